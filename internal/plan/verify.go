package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/secret"
)

// The promises that a plan can break.
var (
	ErrWritesSource = errors.New("would change its own source")
	ErrNoRow        = errors.New("has no row in the plan")
	ErrNotScrubbed  = errors.New("was not checked for credentials")
	ErrNoEvidence   = errors.New("would be removed or loosened without evidence that its owner did that")
	ErrPersonal     = errors.New("is personal, and would land in a file that others share")
	ErrTooLarge     = errors.New("would take its file past the target's limit")
)

// Verify checks a finished plan against the promises that hold for every run, whoever made the plan.
// A failure is a fault in kitbag, which this keeps from doing harm.
func (p *Plan) Verify() error {
	for _, decision := range p.Decisions {
		if err := p.verifyDecision(decision); err != nil {
			return refusal(decision.Item, err)
		}
	}
	for _, e := range p.Edits {
		if e.overflows() {
			return refusal(e.Decisions[0].Item, ErrTooLarge)
		}
	}
	return p.verifyRows()
}

func refusal(item kit.Item, broken error) error {
	return fmt.Errorf("the plan was refused, and nothing was written: the %s %q %w.\nThis is a fault in kitbag; please report it",
		item.Kind.Info().Noun, secret.MaskProse(item.Name), broken)
}

func (p *Plan) verifyDecision(d *Decision) error {
	switch {
	case !d.Action.Writes():
		return nil
	case p.State.Touches(d.Address, d.Route.Area):
		return ErrWritesSource
	case d.lacksEvidence():
		return ErrNoEvidence
	case d.Action == Remove:
		return nil
	case slices.ContainsFunc(d.Items(), isUnchecked):
		return ErrNotScrubbed
	case slices.ContainsFunc(d.Items(), isPersonal) && p.isShared(d):
		return ErrPersonal
	}
	return nil
}

func (d *Decision) lacksEvidence() bool {
	if d.Action == Remove {
		return d.Record == nil || !d.Route.Evidence.AllowsRemoval(d.Record)
	}
	replacesProhibition := d.Action == Update && d.Record != nil && d.Record.Stance.MayProhibit() && Digest(d.New) != d.Record.Digest
	return replacesProhibition && !d.Route.Evidence.AllowsUpdate(d.Record, d.Old, d.New)
}

func isUnchecked(item kit.Item) bool { return !item.Scrubbed || !item.Kind.Known() }

func isPersonal(item kit.Item) bool { return item.Audience == kit.Personal }

func (p *Plan) isShared(d *Decision) bool {
	_, inside := disk.Within(d.Route.Root, d.Path)
	return d.Route.Team && inside
}

func (p *Plan) verifyRows() error {
	type found struct {
		route  *Route
		serial int32
	}
	hasRow := map[found]bool{}
	for _, decision := range p.Decisions {
		hasRow[found{decision.Route, decision.Item.Serial}] = true
		for _, item := range decision.Also {
			hasRow[found{decision.Route, item.Serial}] = true
		}
	}
	for _, left := range p.leftovers {
		hasRow[found{left.route, left.Serial}] = true
	}
	for _, route := range p.Routes {
		for _, item := range route.Found {
			if item.Serial == 0 || !hasRow[found{route, item.Serial}] {
				return refusal(*item, ErrNoRow)
			}
		}
	}
	return nil
}
