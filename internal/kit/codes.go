package kit

// Code is why a row has its action. Programs go by the code; a row's reason says the same to people.
type Code string

// Why an item is left behind. What was carried for it earlier stays.
const (
	Present       Code = "present"        // the target has it already, outside any slot
	Skipped       Code = "skipped"        // left on purpose
	Unmapped      Code = "unmapped"       // the target has no true equivalent
	Clashing      Code = "clashing"       // it cannot stand beside something else
	Broken        Code = "broken"         // it could not be read or written
	NoTransport   Code = "no-transport"   // a server has neither a command nor an address
	Unread        Code = "unread"         // its link leads nowhere, or to a credential file
	Emptied       Code = "emptied"        // a configuration file that had content is empty or missing
	SourceMissing Code = "source-missing" // the source's folder is gone
	Excluded      Code = "excluded"       // the user left it out
	HeldBack      Code = "held-back"      // a file that may limit it could not be read
	NeedsSecrets  Code = "needs-secrets"  // it is a credential, and goes only when asked for
	TooLarge      Code = "too-large"      // the target would cut its file off
)

// IsError reports whether the code makes its run fail.
func (c Code) IsError() bool {
	return c == Broken || c == NoTransport || c == Emptied || c == SourceMissing
}

// Why an item is left behind, and what was carried for it earlier is taken out.
const (
	Disabled       Code = "disabled"        // the source has it switched off, or does not load it
	CannotRestrict Code = "cannot-restrict" // the target cannot hold it back as the source does
	KeptPersonal   Code = "personal"        // it is personal, and the target's file is shared
	NeedsConvert   Code = "needs-convert"   // it goes only as a skill, when asked for
	Redundant      Code = "redundant"       // the target does the same by itself
)

// Withdraws reports whether the code is a reason to take out an earlier copy of its item.
func (c Code) Withdraws() bool {
	return c == Disabled || c == CannotRestrict || c == KeptPersonal || c == NeedsConvert || c == Redundant
}

// What the reconciler found.
const (
	Gone        Code = "gone"         // the source was read whole, and no longer has it
	NoEvidence  Code = "no-evidence"  // the source could not be read whole
	MassRemoval Code = "mass-removal" // too much is gone for a run that nobody watches
	Misspelt    Code = "misspelt"     // a prohibition is gone from a file that has one which cannot be understood
	TargetAway  Code = "target-away"  // the place that it belongs in is missing or empty
	Edited      Code = "edited"       // the user has edited the copy
	Deleted     Code = "deleted"      // the user has deleted the copy
	Linked      Code = "linked"       // the user has replaced the copy by a link, or the source by a link to it
	Merged      Code = "merged"       // both sides changed, in different fields
	BothChanged Code = "both-changed" // both sides changed
	TargetsOwn  Code = "targets-own"  // the target has another that kitbag did not write
	OtherSource Code = "other-source" // another source or target has the same slot
	Chosen      Code = "chosen"       // the user chose the target's side
	Crossed     Code = "crossed"      // this run also replaces the item in its source
)
