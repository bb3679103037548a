package reconcile

import "github.com/kitbag/kitbag/internal/plan"

// Files returns the target that is this machine's files, as a plan sees them.
func Files(p *plan.Plan) Target { return files{p.State, p} }

type files struct {
	*plan.State
	plan *plan.Plan
}

func (f files) InSource(at plan.Address, route *plan.Route) bool { return f.Touches(at, route.Area) }

func (f files) IsOriginal(slot *plan.Slot) bool {
	return f.Resolve(slot.Path) == f.Resolve(slot.Item.From.Path)
}

func (f files) Written(at plan.Address) *plan.Decision { return f.plan.Written(at) }
