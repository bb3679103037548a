package reconcile

import (
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// No route changes its own source. Where a link joins a slot to the source, the slot is no copy any more.

// dropLinked stops tracking a slot that has become part of one of its sources, and reports whether it has.
func (r *reconciler) dropLinked(record *plan.Record) bool {
	for _, source := range record.Sources {
		want := r.wants[source]
		if want == nil || !r.target.InSource(record.Address, want.Route) {
			continue
		}
		decision := r.aboutRecord(record, source)
		decision.Action, decision.Code, decision.Reason = plan.Unchanged, kit.Linked, "now linked with the source, and no longer tracked"
		decision.Revisions = []plan.Revision{{Was: record}}
		r.add(decision)
		return true
	}
	return false
}

// decideInSource decides a wanted slot that is part of its own source.
func (r *reconciler) decideInSource(c claim) {
	current, _ := r.target.Value(c.Address) // what cannot be read is not the same
	if r.target.IsOriginal(c.Slot) || plan.Digest(current) == c.digest || isEquivalent(c.Slot, current) {
		r.add(c.decision(plan.Unchanged, kit.Linked, "the two agents share this file"))
		return
	}
	decision := c.decision(plan.Conflict, kit.Linked, "its place is also part of the source, which is never changed; give the target a file of its own")
	decision.Old = current
	r.add(decision)
}

// detour returns the way by which a slot was last written. A link that has come since may lead to the user's own.
func (r *reconciler) detour(decision *plan.Decision, record *plan.Record) string {
	if record != nil && !record.IsOfVersion1() && !decision.Action.Writes() {
		return record.Detour
	}
	return r.target.Detour(decision.Address, decision.Route.Root)
}

// isRelinked reports whether a slot is reached through a link that kitbag has not written through.
func (r *reconciler) isRelinked(record *plan.Record, route *plan.Route) bool {
	detour := r.target.Detour(record.Address, route.Root)
	return r.target.IsLink(record.Address) || detour != "" && detour != record.Detour && !record.IsOfVersion1()
}
