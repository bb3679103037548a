package reconcile

import (
	"slices"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// releases reports whether a source has given a slot up: it does not ask for it, and there is evidence that it means that.
func (r *reconciler) releases(record *plan.Record, source string) bool {
	want := r.wants[source]
	if want == nil {
		return false
	}
	asks := slices.ContainsFunc(r.claims[record.MapKey()], func(c claim) bool { return c.want == want })
	return !asks && want.Route.Evidence.AllowsRemoval(record)
}

// stillWanting returns the sources of a record that have not given it up.
func (r *reconciler) stillWanting(record *plan.Record) []string {
	if record == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(record.Sources), func(source string) bool { return r.releases(record, source) })
}

func (r *reconciler) aboutRecord(record *plan.Record, source string) *plan.Decision {
	return &plan.Decision{Slot: &plan.Slot{Address: record.Address, Item: record.Item()}, Route: r.wants[source].Route, Record: record}
}

// decideUnclaimed decides a tracked slot that no source of this run asks for.
func (r *reconciler) decideUnclaimed(record *plan.Record) {
	remaining := r.stillWanting(record)
	released := slices.IndexFunc(record.Sources, func(source string) bool { return !slices.Contains(remaining, source) })
	if released < 0 {
		r.hold(record)
		return
	}
	current, err := r.target.Value(record.Address)
	if current == nil && err == nil && r.target.IsAway(record.Address) {
		return // the target may come back with the slot in it, which must go then
	}
	decision := r.aboutRecord(record, record.Sources[released])
	r.add(decision)
	if len(remaining) > 0 {
		decision.Action, decision.Code, decision.Reason = plan.Keep, kit.OtherSource, "gone from the source, but still wanted by "+remaining[0]
		r.revise(decision, record.Address, withSources(record, remaining))
		return
	}
	if err != nil {
		decision.Overrule(plan.Error, kit.Broken, err.Error())
		return
	}
	gone := r.whenGone(record, current, decision.Route)
	decision.Action, decision.Code, decision.Reason, decision.Old = gone.action, gone.code, gone.reason, current
	if record.Form == plan.FormMember {
		// Some agents take an empty list for a choice.
		decision.Prune = 1
	}
	r.revise(decision, record.Address, nil)
}

// holdPartialRemovals keeps all of an item while one of its slots cannot be read, so that its row's error is the whole truth.
func (r *reconciler) holdPartialRemovals() {
	type itemOfRoute struct {
		route *plan.Route
		item
	}
	of := func(d *plan.Decision) itemOfRoute { return itemOfRoute{d.Route, item{d.Item.Kind, d.Item.Name}} }
	failures := map[itemOfRoute]*plan.Decision{}
	for _, decision := range r.decisions {
		if decision.Action == plan.Error {
			failures[of(decision)] = decision
		}
	}
	for _, decision := range r.decisions {
		if failure := failures[of(decision)]; failure != nil && decision.Action == plan.Remove {
			decision.Overrule(plan.Error, failure.Code, failure.Reason)
		}
	}
}

// whenGone is the table for a slot that every source has given up. In each case the ledger stops tracking it.
func (r *reconciler) whenGone(record *plan.Record, current any, route *plan.Route) verdict {
	gone, withdrawn := "gone from the source", route.Evidence.PresenceOf(record) == plan.Withdrawn
	if withdrawn {
		gone = "no longer carried"
	}
	switch {
	case r.target.Written(record.Address) != nil:
		return verdict{action: plan.Unchanged, code: kit.OtherSource, reason: "another target shares this place"}
	case plan.Digest(current) != record.Digest:
		code, what := usersChange(current)
		return verdict{action: plan.Keep, code: code, reason: gone + ", but " + what + " here; no longer tracked"}
	case r.isRelinked(record, route):
		// What the link leads to may be the user's only copy.
		return verdict{action: plan.Keep, code: kit.Linked, reason: gone + ", but now a link here; no longer tracked"}
	case withdrawn:
		return verdict{action: plan.Remove, code: kit.Gone, reason: gone + ", so its earlier copy goes"}
	case r.adopted[record.MapKey()]:
		return verdict{action: plan.Remove, code: kit.Gone, reason: "written by the earlier importer, and replaced by this import"}
	}
	return verdict{action: plan.Remove, code: kit.Gone, reason: "no longer comes from the source"}
}

// hold leaves a slot that its source has not asked for, and is not known to have given up.
func (r *reconciler) hold(record *plan.Record) {
	running := slices.IndexFunc(record.Sources, func(source string) bool { return r.wants[source] != nil })
	if running < 0 {
		return
	}
	decision := r.aboutRecord(record, record.Sources[running])
	decision.Action, decision.Code, decision.Reason = plan.Keep, kit.NoEvidence, untilRead
	r.revise(decision, record.Address, record)
	// An item that is retained has its row already, or lies outside the run.
	unexplained := decision.Route.Evidence.PresenceOf(record) != plan.Retained
	current, _ := r.target.Value(record.Address)
	if unexplained && current != nil || len(decision.Revisions) > 0 {
		r.add(decision)
	}
}
