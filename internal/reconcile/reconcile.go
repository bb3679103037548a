// Package reconcile decides what becomes of each slot. It compares what the sources want, what they are known
// to have lost, what the ledger says was last written, and what the target holds now.
// It is pure: it reads only its arguments, and changes none of them.
package reconcile

import (
	"slices"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Target is what a target holds now, on disk or on a hub.
type Target interface {
	// Value returns what a slot holds, or nil.
	Value(plan.Address) (any, error)
	// Neighbours returns all that the map of a key holds, or the list of a member.
	Neighbours(plan.Address) []plan.Held
	// IsAway reports whether the file or folder that a slot belongs in is missing or empty.
	IsAway(plan.Address) bool
	// Detour returns where links inside a target's folder lead a whole file or tree, or "".
	Detour(at plan.Address, root string) string
	// IsLink reports whether a whole file or folder is a link, or has one inside it.
	IsLink(plan.Address) bool
	// InSource reports whether a change to a slot would reach into a route's source.
	InSource(plan.Address, *plan.Route) bool
	// IsOriginal reports whether a slot is the very file or folder that its item was read from.
	IsOriginal(*plan.Slot) bool
	// Written returns the decision for another target of the run that writes the same slot, or nil.
	Written(plan.Address) *plan.Decision
}

// Choice is the side that the user has chosen for an item.
type Choice int

// The choices.
const (
	Undecided  Choice = iota
	TakeSource        // replace what the target has
	KeepTarget        // leave it, until the source changes again
)

// Want is what one source asks of one target.
type Want struct {
	// Route names the source, and has its evidence.
	Route *plan.Route
	Slots []*plan.Slot
	// Inherited slots become the source's own wherever the target holds just their value.
	Inherited []plan.Slot
	// Choose may be nil.
	Choose func(kit.Item) Choice
	// Unattended is set where nobody approves the plan.
	Unattended bool
	// Replaced is set if the source's folder has none of its former content, as when its program has made it anew.
	Replaced bool
	// Garbled holds the source's files that have a prohibition which cannot be understood.
	Garbled map[string]bool
	// Refills puts back what went with a file or folder that was wiped. Otherwise nothing is added to such a place.
	Refills bool
	// SparesEdits limits TakeSource to conflicts. Otherwise it also resets a copy whose source has not changed.
	SparesEdits bool
}

func (w *Want) choice(item kit.Item) Choice {
	if w.Choose == nil {
		return Undecided
	}
	return w.Choose(item)
}

// claim is one source's wish for one slot.
type claim struct {
	*plan.Slot
	want   *Want
	digest kit.Digest
	after  any // the value of the source's previous member of the same list
}

func (c claim) source() string { return c.want.Route.ID }

type reconciler struct {
	target Target
	wants  map[string]*Want
	// records are the ledger's and the adopted ones, by address. order lists their keys.
	records map[string]*plan.Record
	order   []string
	// adopted marks the records that the ledger does not have yet.
	adopted map[string]bool
	claims  map[string][]claim
	lineages
	wiped map[*Want]bool
	// containers holds the files and folders that the records are in.
	containers map[string]bool
	decisions  []*plan.Decision
}

// Decide returns a decision for every slot that the sources want, or wanted before according to one ledger's records.
func Decide(target Target, records []*plan.Record, wants ...*Want) []*plan.Decision {
	r := &reconciler{target: target, wants: map[string]*Want{}, records: make(map[string]*plan.Record, len(records)),
		adopted: map[string]bool{}, claims: map[string][]claim{}, wiped: map[*Want]bool{}, containers: map[string]bool{}}
	for _, want := range wants {
		r.wants[want.Route.ID] = want
	}
	for _, record := range records {
		if !r.dropLinked(record) {
			r.track(record)
		}
	}
	var claimed []string
	for _, want := range wants {
		claimed = append(claimed, r.gather(want)...)
		r.adopt(want)
		r.wiped[want] = want.Refills && r.isWiped(want)
	}
	r.findAncestors()
	for _, key := range claimed {
		r.decideClaimed(r.claims[key])
	}
	for _, key := range r.order {
		if r.claims[key] == nil && !r.succeeded[key] {
			r.decideUnclaimed(r.records[key])
		}
	}
	r.holdPartialRemovals()
	for _, want := range wants {
		if want.Unattended {
			r.holdMassRemoval(want)
			r.holdMisspelt(want)
		}
	}
	r.dropRepeatedTexts()
	return r.decisions
}

func (r *reconciler) track(record *plan.Record) {
	key := record.MapKey()
	r.records[key], r.order = record, append(r.order, key)
	r.containers[record.Container()] = true
}

// gather notes a source's claims, and returns the keys of the slots that nobody had claimed before.
func (r *reconciler) gather(want *Want) (keys []string) {
	previous := map[string]any{}
	for _, slot := range want.Slots {
		c := claim{Slot: slot, want: want, digest: plan.Digest(slot.Value)}
		if r.target.InSource(slot.Address, want.Route) {
			r.decideInSource(c)
			continue
		}
		if c.Lineage != "" {
			c.after, previous[c.ListKey()] = previous[c.ListKey()], c.Value
		}
		key := c.MapKey()
		if r.claims[key] == nil {
			keys = append(keys, key)
		}
		r.claims[key] = append(r.claims[key], c)
	}
	return keys
}

// adopt tracks the inherited slots that are still as they were left.
func (r *reconciler) adopt(want *Want) {
	for i := range want.Inherited {
		slot := &want.Inherited[i]
		if r.records[slot.MapKey()] != nil || r.target.InSource(slot.Address, want.Route) {
			continue
		}
		c := claim{Slot: slot, want: want, digest: plan.Digest(slot.Value)}
		current, _ := r.target.Value(slot.Address) // what cannot be read is not adopted
		if plan.Digest(current) == c.digest || isEquivalent(slot, current) {
			r.track(c.record([]string{c.source()}))
			r.adopted[slot.MapKey()] = true
		}
	}
}

// isWiped reports whether the target has lost every one of several items that a source brought.
func (r *reconciler) isWiped(want *Want) bool {
	brought := map[item]bool{}
	for _, key := range r.order {
		record := r.records[key]
		if !slices.Contains(record.Sources, want.Route.ID) {
			continue
		}
		current, err := r.target.Value(record.Address)
		if current != nil || err != nil {
			return false
		}
		brought[item{record.Kind, record.Name}] = true
	}
	return len(brought) > 1
}

// item tells one of a source's items from its others.
type item struct {
	kind kit.Kind
	name string
}

func (r *reconciler) add(decision *plan.Decision) { r.decisions = append(r.decisions, decision) }
