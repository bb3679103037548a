package plan

import (
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
)

// Evidence is what one run knows for sure about one source. The zero value knows nothing, and so removes nothing.
type Evidence struct {
	// Whole holds the places that were read whole, or were seen to be gone.
	Whole map[string]bool
	// Kinds holds the kinds for which every file that feeds them was read.
	Kinds map[kit.Kind]bool
	// Gaps holds the places that could not be read, with all that lies below them.
	Gaps map[string]bool
	// Presence, if set, says what is known of an item that has no slot.
	Presence func(kit.Kind, string) Presence
}

// Presence is what a run knows of an item that its source asks no slot for.
type Presence int

// The answers.
const (
	// Absent items were not found.
	Absent Presence = iota
	// Withdrawn items were found, and must not stay in the target.
	Withdrawn
	// Retained items were found, or lie outside the run. Their copies stay as they are.
	Retained
)

// PresenceAmong returns what says of an item whether it is among a route's leftovers, and what that means for its copy.
func PresenceAmong(leftovers []kit.Leftover) func(kit.Kind, string) Presence {
	type item struct {
		kind kit.Kind
		name string
	}
	known := map[item]Presence{}
	for _, left := range leftovers {
		key := item{left.Kind, left.Name}
		known[key] = max(known[key], presenceOf(left))
	}
	return func(kind kit.Kind, name string) Presence {
		return max(known[item{kind, name}], known[item{kind, kit.WholeOf(name)}])
	}
}

func presenceOf(left kit.Leftover) Presence {
	// A rule or hook that cannot go any more says something else than its copy does, whatever its name.
	isAnother := left.Kind.Info().Policy && (left.Code == kit.Skipped || left.Code == kit.Unmapped)
	if left.Code.Withdraws() || isAnother {
		return Withdrawn
	}
	return Retained
}

// Complete returns the evidence of a source that has listed all its items, from the given places.
func Complete(places ...string) Evidence {
	return Evidence{Whole: kit.Set(places), Kinds: kit.Set(kit.Kinds)}
}

// PresenceOf says what is known of the item that a record was made for.
func (e Evidence) PresenceOf(record *Record) Presence {
	if e.Presence == nil {
		return Absent
	}
	return e.Presence(record.Kind, record.Name)
}

// AllowsRemoval reports whether a record's slot is known to be wanted no more.
func (e Evidence) AllowsRemoval(record *Record) bool {
	unread := slices.ContainsFunc(record.Places(), func(place string) bool { return !e.Whole[place] || e.inGap(place) })
	if unread || e.PresenceOf(record) == Retained {
		return false
	}
	// An allow that was revoked goes, even if another file might grant it again.
	return record.Stance == kit.Permits || e.knowsKind(record)
}

// AllowsUpdate reports whether all that fed a record's value has been read, so that a new value lacks nothing by accident.
// current and wanted are the slot's values.
func (e Evidence) AllowsUpdate(record *Record, current, wanted any) bool {
	return e.knowsKind(record) && !slices.ContainsFunc(record.Places(), e.inGap) && !e.losesUnreadFile(record, current, wanted)
}

func (e Evidence) knowsKind(record *Record) bool {
	limitIsUnread := slices.ContainsFunc(record.Kind.Info().LimitedBy, func(kind kit.Kind) bool { return !e.Kinds[kind] })
	return e.Kinds[record.Kind] && (!limitIsUnread || !record.Stance.MayProhibit())
}

func (e Evidence) inGap(place string) bool { return len(e.Gaps) > 0 && disk.AtOrBelow(e.Gaps, place) }

// losesUnreadFile reports whether a folder would lose a file that its source keeps behind a dangling link.
func (e Evidence) losesUnreadFile(record *Record, current, wanted any) bool {
	had, _ := current.(kit.Tree)
	files, _ := wanted.(kit.Tree)
	return slices.ContainsFunc(had, func(file kit.File) bool {
		_, stays := files.Find(file.Name)
		return !stays && e.inGap(filepath.Join(record.From, file.Name))
	})
}
