package reconcile

import (
	"fmt"
	"slices"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// A run that nobody approves holds back, as conflicts, the deletions that look like accidents.

// mostUnattendedRemovals is how many items such a run may remove, however few their source brought.
const mostUnattendedRemovals = 10

// holdMassRemoval holds a source's removals if they are many and over half of what it brought, or if its folder was replaced.
func (r *reconciler) holdMassRemoval(want *Want) {
	removals := r.unexplainedRemovals(want)
	removed, brought := map[item]bool{}, map[item]bool{}
	for _, decision := range removals {
		removed[item{decision.Item.Kind, decision.Item.Name}] = true
	}
	if len(removed) <= mostUnattendedRemovals && !want.Replaced {
		return
	}
	for _, record := range r.records {
		if slices.Contains(record.Sources, want.Route.ID) {
			brought[item{record.Kind, record.Name}] = true
		}
	}
	if 2*len(removed) <= len(brought) && !want.Replaced {
		return
	}
	reason := fmt.Sprintf("%d of the %d items that came from the source are gone from it, so nothing was removed unasked", len(removed), len(brought))
	for _, decision := range removals {
		// A revoked allow rule goes in any case.
		if decision.Item.Stance != kit.Permits {
			decision.Overrule(plan.Conflict, kit.MassRemoval, reason)
		}
	}
}

// unexplainedRemovals returns the removals of whole items that were neither withdrawn, chosen nor replaced.
func (r *reconciler) unexplainedRemovals(want *Want) (removals []*plan.Decision) {
	// A section whose heading is reworded is removed, and added under its new name.
	lostSections := map[string]int{}
	for _, decision := range r.decisions {
		if decision.Route != want.Route {
			continue
		}
		if decision.Action == plan.Add && decision.Lineage != "" {
			lostSections[decision.Item.From.Path]--
		}
		if decision.Action != plan.Remove {
			continue
		}
		explained := r.adopted[decision.MapKey()] || want.Route.Evidence.PresenceOf(decision.Record) == plan.Withdrawn
		if !explained && want.choice(decision.Item) != TakeSource {
			removals = append(removals, decision)
			lostSections[decision.Item.From.Path]++
		}
	}
	if len(removals) == 0 {
		return nil
	}
	wanted := map[item]bool{}
	for _, slot := range want.Slots {
		for _, carried := range slot.Items() {
			wanted[item{carried.Kind, carried.Name}] = true
		}
	}
	return slices.DeleteFunc(removals, func(decision *plan.Decision) bool {
		isReworded := decision.Record.Lineage != "" && lostSections[decision.Item.From.Path] <= 0
		return isReworded || wanted[item{decision.Item.Kind, decision.Item.Name}]
	})
}

// holdMisspelt holds the loss of a rule's prohibition from a file that has one which cannot be understood: that may be the same.
func (r *reconciler) holdMisspelt(want *Want) {
	if len(want.Garbled) == 0 {
		return
	}
	for _, decision := range r.decisions {
		mayLift := decision.Route == want.Route && decision.Record != nil && decision.Record.Stance.MayProhibit()
		if mayLift && liftsBanFrom(want.Garbled, decision) && want.choice(decision.Item) != TakeSource {
			decision.Overrule(plan.Conflict, kit.Misspelt, "a prohibition is gone from a file that has one which cannot be understood; check that for a typo")
		}
	}
}

func liftsBanFrom(files map[string]bool, decision *plan.Decision) bool {
	if decision.Action == plan.Remove {
		return decision.Record.Kind == kit.KindApproval && files[decision.Record.From]
	}
	lost := 0
	for _, input := range decision.Record.Inputs {
		if files[input] {
			lost++
		}
	}
	for _, carried := range decision.Also {
		if files[carried.From.Path] {
			lost--
		}
	}
	return decision.Action == plan.Update && lost > 0
}
