// Package kit is the neutral model of what a person has taught an agent.
// No agent's spelling lives here: readers parse into it and writers render from it.
package kit

import "slices"

// Kind is a sort of item, as plans name it.
type Kind string

// The kinds of item.
const (
	KindInstructions Kind = "instructions"
	KindMemory       Kind = "memory"
	KindPersona      Kind = "persona"
	KindApproval     Kind = "approval"
	KindServer       Kind = "mcp-server"
	KindSkill        Kind = "skill"
	KindCommand      Kind = "command"
	KindSubagent     Kind = "subagent"
	KindHook         Kind = "hook"
	KindJob          Kind = "job"
	KindSetting      Kind = "setting"
)

// Kinds lists every kind, in the order that plans show them.
var Kinds = []Kind{
	KindPersona, KindInstructions, KindMemory, KindApproval, KindServer, KindSkill,
	KindCommand, KindSubagent, KindHook, KindJob, KindSetting,
}

// Position is where an item was read. Path is absolute (or a URL) and keeps the links it was reached by.
type Position struct {
	Path string
	Line int // from 1; 0 for the whole file
}

// Item is what every part of a kit has: it becomes one row of a plan.
type Item struct {
	Kind Kind
	// Name is what the user calls the item. For an approval it is the rule as the source spells it.
	Name string
	From Position
	// Notes are shown with the row: fields left behind, by name, and changes of meaning.
	Notes []string
}

// Noted returns a copy of the item with more notes.
func (i Item) Noted(notes ...string) Item {
	i.Notes = slices.Concat(i.Notes, notes)
	return i
}

// Kit is everything read from one source.
type Kit struct {
	Texts     []Text // persona, instructions and memories, in the order that the agent loads them
	Rules     []Rule
	Servers   []Server
	Skills    []Skill
	Commands  []Command
	Subagents []Subagent
	Hooks     []Hook
	Jobs      []Job
	Settings  []Setting

	// Leftovers are the items that were found and cannot be carried.
	Leftovers []Leftover
	// Secrets are the literal credentials that scrubbing took out.
	Secrets []Secret
	// Warnings concern the source as a whole, such as a gateway that is still running.
	Warnings []string
}

func (i Item) item() Item { return i }

func itemsOf[T interface{ item() Item }](parts []T) []Item {
	items := make([]Item, len(parts))
	for i, part := range parts {
		items[i] = part.item()
	}
	return items
}

// Items lists everything in the kit but its leftovers.
func (k *Kit) Items() []Item {
	return slices.Concat(itemsOf(k.Texts), itemsOf(k.Rules), itemsOf(k.Servers), itemsOf(k.Skills), itemsOf(k.Commands),
		itemsOf(k.Subagents), itemsOf(k.Hooks), itemsOf(k.Jobs), itemsOf(k.Settings))
}

// Code is why an item is left behind.
type Code string

// The fates, spelled as plans spell them.
const (
	Present  Code = "unchanged" // the target has it already, outside any slot
	Skipped  Code = "skip"      // left on purpose
	Unmapped Code = "unmapped"  // the target has no true equivalent
	Clashing Code = "conflict"  // it cannot stand beside something else
	Broken   Code = "error"     // it could not be read
)

// Leftover is an item that is not carried, and why.
type Leftover struct {
	Item
	Code   Code
	Reason string
	// Unenforced marks a deny or ask rule that the target will not honour. Plans show these first.
	Unenforced bool
	// Holds keeps what was carried earlier from From.Path, or from under it, although it was not
	// read this time: a dangling link is not a deletion. A Broken leftover always holds.
	Holds bool
	// Blinds lists the kinds that are incomplete because this could not be read.
	// Items of those kinds are still added, but none is updated or removed.
	Blinds []Kind
}

// Leave records an item that is not carried.
func (k *Kit) Leave(item Item, code Code, reason string) {
	k.Leftovers = append(k.Leftovers, Leftover{Item: item, Code: code, Reason: reason})
}

// Fail records a file that could not be read, and the kinds that it may have held.
func (k *Kit) Fail(item Item, cause error, blinds ...Kind) {
	k.Leftovers = append(k.Leftovers, Leftover{Item: item, Code: Broken, Reason: cause.Error(), Blinds: blinds})
}

// Secret is the place of a literal credential. It never holds the value.
type Secret struct {
	Place string `json:"place"`
	// Variable now stands for the value. It is empty where the value was cut from text.
	Variable string `json:"variable"`
	// Kind and Name are those of the item that held it.
	Kind Kind   `json:"-"`
	Name string `json:"-"`
}
