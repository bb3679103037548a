package kit

// SettingKey names a setting in no agent's terms.
type SettingKey string

// The settings, each with the type of its value.
const (
	DefaultModel    SettingKey = "model"            // Model
	FallbackModels  SettingKey = "fallback-models"  // []Model
	CompactionModel SettingKey = "compaction-model" // Model
	ModelProvider   SettingKey = "provider"         // Provider
	Compaction      SettingKey = "compaction"       // bool
	Reasoning       SettingKey = "reasoning"        // "none", "minimal", "low" and so on up
	Timezone        SettingKey = "timezone"         // string
	WorkingFolder   SettingKey = "working-folder"   // string
	CommandTimeout  SettingKey = "command-timeout"  // int64, in seconds
	Sandbox         SettingKey = "sandbox"          // "docker"
	SandboxImage    SettingKey = "sandbox-image"    // string
	SandboxNetwork  SettingKey = "sandbox-network"  // bool
	ApprovalMode    SettingKey = "approval-mode"    // "ask" or "reviewed"
	BrowserAddress  SettingKey = "browser-address"  // string
	BrowserVisible  SettingKey = "browser-visible"  // bool
	MemoryHub       SettingKey = "memory-hub"       // Hub
)

// Families of settings. A key is the family, then a name and a field, joined by dots: "channel.telegram.token".
const (
	ChannelSettings SettingKey = "channel."
	SpeechSettings  SettingKey = "speech."
	SessionSettings SettingKey = "session."
	DelaySettings   SettingKey = "reply-delay."
	// ProviderKeys are followed by a provider's name.
	ProviderKeys SettingKey = "key."
)

// Setting is one choice of model, channel or behaviour. Name is the source's own key.
type Setting struct {
	Item
	Key   SettingKey
	Value any
	// Credential marks a key or token. Its Value is a string if the user asked to carry it for this one run,
	// and nil otherwise. It is not scrubbed, shown or tracked.
	Credential bool
}

// Model is a model at a provider.
type Model struct{ Provider, Name string }

// Hub is a playbook at a hub.
type Hub struct{ URL, Playbook string }

// Provider is a service for models at an address of the user's choosing.
type Provider struct {
	Name, URL string
	API       API
	Models    []string
}

// API is the protocol that a provider speaks.
type API string

// The protocols.
const (
	ChatCompletions API = "chat-completions"
	Responses       API = "responses"
	Messages        API = "messages"
)
