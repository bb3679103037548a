package transfer

import (
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// NewRoute returns a route as a plan shows it.
func NewRoute(d *disk.Reader, from Sender, to End) *plan.Route {
	dir, inProject := to.Place.Dir(), to.Place.Project != ""
	return &plan.Route{
		Source: from.Place.Agent, SourceTitle: from.Title, From: d.Show(from.Place.Dir()),
		Target: to.Agent.Name, TargetTitle: to.Agent.Title, To: d.Show(dir),
		Root: dir, Private: !inProject, Team: inProject,
	}
}

// Put adds a route to the plan for slots that are already made. The route's evidence is the caller's to give.
func (e *Engine) Put(handover Handover) error {
	r := &route{Route: handover.Route, output: handover.Output, covers: Scope{}.coverage(), scrubbed: &kit.Kit{Secrets: handover.Secrets}}
	ledger := plan.NewLedger()
	if handover.LedgerAt != nil {
		var err error
		if ledger, err = e.ledger(*handover.LedgerAt); err != nil {
			return err
		}
		r.Ledger = ledger
		ledger.Unregister(r.Route.ID)
		e.Plan.Track(ledger)
	}
	e.routes, e.Plan.Routes = append(e.routes, r), append(e.Plan.Routes, r.Route)
	e.Plan.Leave(r.Route, r.output.Leftovers...)
	r.Evidence.Presence = plan.PresenceAmong(r.output.Leftovers)

	want := e.want(r.Route, r.output.SlotPointers())
	want.Inherited = tracked(want.Slots)
	e.reconcile(ledger, want)
	return nil
}

// PutAfter adds to a route that was put the untracked slots that depend on what it does.
func (e *Engine) PutAfter(to *plan.Route, out plan.Output) {
	e.putUntracked(e.routes[slices.IndexFunc(e.routes, func(r *route) bool { return r.Route == to })], out)
}
