package kit

import (
	"slices"
	"strings"
)

// Item is what every part of a kit has: it becomes one row of a plan.
type Item struct {
	Kind Kind
	// Name is what the user calls the item. For an approval it is the rule as the source spells it.
	Name string
	From Position
	// Notes are shown with the row: fields left behind, by name, and changes of meaning.
	Notes []string

	// Origin is set for a copy that kitbag made. Any other item's origin is the source that it was read from.
	Origin *Origin
	// Parent is the item that this one is part of, or was brought in by.
	Parent   *Item
	Audience Audience
	Stance   Stance
	// Serial numbers the items of one kit from 1. It stays with every part and respelling that a writer makes.
	Serial int32
	// Scrubbed is set once the item is known to hold no literal credential. No other item may be written.
	Scrubbed bool
}

// Position is where an item was read. Path is absolute (or a URL) and keeps the links it was reached by.
type Position struct {
	Path string
	Line int // from 1; 0 for the whole file
}

// Origin is the agent in which an item was written, and its name there. It stays the same through every hop.
type Origin struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
}

// Audience is who may see an item.
type Audience uint8

// The audiences.
const (
	Shared Audience = iota
	// Personal items never land in a file that a team shares.
	Personal
)

// Stance is what an item does to an agent's freedom.
type Stance string

// The stances. An empty one is not known, and counts as Prohibits.
const (
	Neutral   Stance = "neutral"
	Permits   Stance = "permits"
	Prohibits Stance = "prohibits"
)

// MayProhibit reports whether losing the item could let an agent do more.
func (s Stance) MayProhibit() bool { return s != Neutral && s != Permits }

func prohibitsIf(restricts bool) Stance {
	if restricts {
		return Prohibits
	}
	return Neutral
}

func (r *Rule) stance() Stance {
	if r.Effect == Allow {
		return Permits
	}
	return Prohibits
}

// Restricted reports whether the server is switched off, or some of its tools are.
func (s *Server) Restricted() bool {
	return s.Disabled || s.OnlyTools != nil || len(s.BlockedTools) > 0
}

func (s *Server) stance() Stance { return prohibitsIf(s.Restricted()) }
func (s *Skill) stance() Stance  { return prohibitsIf(s.Disabled || s.ManualOnly) }
func (h *Hook) stance() Stance   { return prohibitsIf(h.Event == BeforeTool || h.Event == PromptSubmit) }
func (*Text) stance() Stance     { return Neutral }
func (*Command) stance() Stance  { return Neutral }
func (*Job) stance() Stance      { return Neutral }
func (*Setting) stance() Stance  { return Neutral }

func (s *Subagent) stance() Stance {
	return prohibitsIf(s.OnlyTools != nil || len(s.BlockedTools) > 0 || s.ReadOnly)
}

// Generated returns an item that kitbag adds by itself, out of its own words and of items that are scrubbed.
func Generated(kind Kind, name, path string) Item {
	return Item{Kind: kind, Name: name, From: Position{Path: path}, Stance: Neutral, Scrubbed: true}
}

// Importer returns the file that led to the item's own, or "".
func (i *Item) Importer() string {
	for parent := i.Parent; parent != nil; parent = parent.Parent {
		if parent.From.Path != i.From.Path {
			return parent.From.Path
		}
	}
	return ""
}

// PartSeparator stands between the name of a text and the headings of one of its sections.
const PartSeparator = " > "

// WholeOf returns the name of the text that a section's name starts with. Any other name stays as it is.
func WholeOf(name string) string {
	whole, _, _ := strings.Cut(name, PartSeparator)
	return whole
}

// Noted returns a copy of the item with more notes.
func (i Item) Noted(notes ...string) Item {
	i.Notes = slices.Concat(i.Notes, notes)
	return i
}
