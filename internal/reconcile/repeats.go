package reconcile

import (
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// dropRepeatedTexts keeps a new unique text out of a file that will have it under another key.
// It comes last, since a text that this run removes or changes is no reason to leave another out.
func (r *reconciler) dropRepeatedTexts() {
	textsByFile := map[string]map[string]bool{}
	for _, decision := range r.decisions {
		if !decision.Unique || decision.Action != plan.Add {
			continue
		}
		if textsByFile[decision.Path] == nil {
			textsByFile[decision.Path] = r.textsThatStay(decision.Address)
		}
		texts, text := textsByFile[decision.Path], plan.Fold(edit.Text(decision.New))
		if texts[text] {
			decision.Overrule(plan.Unchanged, kit.Present, "the target already has this text")
		}
		texts[text] = true
	}
}

// textsThatStay returns what a slot's neighbours will hold after the run, folded.
func (r *reconciler) textsThatStay(at plan.Address) map[string]bool {
	changed := map[string]*plan.Decision{}
	for _, decision := range r.decisions {
		if decision.Action.Writes() && decision.Path == at.Path {
			changed[decision.MapKey()] = decision
		}
	}
	texts := map[string]bool{}
	for _, held := range r.target.Neighbours(at) {
		change := changed[held.MapKey()]
		if change == nil {
			change = r.target.Written(held.Address)
		}
		if change != nil {
			held.Value = change.New
		}
		texts[plan.Fold(edit.Text(held.Value))] = true
	}
	return texts
}
