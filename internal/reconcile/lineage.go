package reconcile

import (
	"strings"

	"github.com/kitbag/kitbag/internal/plan"
)

// A member's address changes with its value. Its lineage makes the old and the new member one update, or one conflict.

type lineage struct{ source, list, name string }

type lineages struct {
	// ancestors are the members that their only source no longer wants.
	ancestors map[lineage]*plan.Record
	// succeeded marks the members that a claim has dealt with, by address.
	succeeded map[string]bool
}

func (r *reconciler) findAncestors() {
	r.lineages = lineages{ancestors: map[lineage]*plan.Record{}, succeeded: map[string]bool{}}
	for _, key := range r.order {
		record := r.records[key]
		if record.Lineage != "" && len(record.Sources) == 1 && r.claims[key] == nil {
			r.ancestors[lineage{record.Sources[0], record.ListKey(), record.Lineage}] = record
		}
	}
}

// succeed returns the record of the member that a new one takes over from, or nil.
func (r *reconciler) succeed(c claim) *plan.Record {
	ancestor := r.ancestors[lineage{c.source(), c.ListKey(), c.Lineage}]
	if ancestor == nil || r.succeeded[ancestor.MapKey()] {
		return nil
	}
	r.succeeded[ancestor.MapKey()] = true
	return ancestor
}

// descendant returns what has become of a member: itself, or an untracked one that opens with the same heading.
func (r *reconciler) descendant(ancestor *plan.Record, c claim) any {
	if value, _ := r.target.Value(ancestor.Address); value != nil {
		return value
	}
	for _, member := range r.target.Neighbours(c.Address) {
		key := member.MapKey()
		isUsersOwn := r.records[key] == nil && r.claims[key] == nil && !r.succeeded[key]
		if isUsersOwn && sameHeading(member.Value, c.Value) {
			r.succeeded[key] = true
			return member.Value
		}
	}
	return nil
}

// retire drops an ancestor's record with the decision that takes over from it.
func (r *reconciler) retire(ancestor *plan.Record, decision *plan.Decision) {
	old, _ := r.target.Value(ancestor.Address)
	if decision.Action == plan.Unchanged && old != nil {
		// The user added the new text beside the old, which is still ours to remove.
		r.succeeded[ancestor.MapKey()] = false
		return
	}
	r.revise(decision, ancestor.Address, nil)
}

// sameHeading reports whether two memory entries open with the same heading.
func sameHeading(a, b any) bool {
	first := func(value any) string {
		text, _ := value.(string)
		line, _, _ := strings.Cut(text, "\n")
		return line
	}
	return strings.HasPrefix(first(a), "#") && first(a) == first(b)
}
