package kit

// SettingKey names a setting in no agent's terms.
type SettingKey string

// Setting is one choice of model, channel or behaviour. Name is the source's own key.
type Setting struct {
	Item
	Key SettingKey
	// Value has the type that Key documents. Credentials are held only as a Template.
	Value any
	// Credential marks a value that the user asked to carry for this one run. It is not scrubbed, shown or tracked.
	Credential bool
}
