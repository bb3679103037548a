// Package transfer drives the pipeline: it reads sources, has targets render them, and has the reconciler decide.
// It knows no agent by name, and spells no command line.
package transfer

import (
	"context"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/reconcile"
)

// Engine makes one plan, on one view of the machine. Routes are added by Import, Deliver and Put, and each sees
// what was decided for those before it. Finish completes the plan, and nothing is written before Commit.
type Engine struct {
	Disk    *disk.Reader
	Journal *apply.Journal
	Plan    *plan.Plan
	// Choose, if set, gives the user's choice of a side for an item.
	Choose func(*plan.Route, kit.Item) reconcile.Choice

	findAgent func(name string) (*agent.Agent, error)
	ledgers   map[string]*plan.Ledger
	routes    []*route
	// termsChanged is set if the run changes what later syncs do.
	termsChanged bool
}

// New returns an engine that has read nothing yet. findAgent returns the agent that a ledger names.
func New(d *disk.Reader, findAgent func(name string) (*agent.Agent, error)) *Engine {
	return &Engine{Disk: d, Journal: apply.Open(d), Plan: plan.New(d), findAgent: findAgent, ledgers: map[string]*plan.Ledger{}}
}

// route is a plan's route while it is being planned.
type route struct {
	*plan.Route
	Delivery
	// registration is what the ledger is to remember of the source.
	registration registration
	// records are the source's in the ledger, and configs its configuration files that had content, before this run.
	records []*plan.Record
	configs []string
	// covers reports whether the run is about an item.
	covers func(kit.Kind, string) bool
	// scrubbed is the kit as the writer saw it, and output what that made of it.
	scrubbed *kit.Kit
	output   plan.Output
}

// Finish works out every file's new content, the rows and the ledgers, and verifies the plan.
func (e *Engine) Finish() error {
	holdCrossedWrites(e.Plan)
	e.holdWritesIntoGaps()
	e.Plan.Render(nil)
	for _, r := range e.routes {
		e.remark(r)
		e.register(r)
	}
	return e.Plan.Seal()
}

// Commit carries the finished plan out. The caller holds the journal's lock.
func (e *Engine) Commit(ctx context.Context, command string) error {
	// The list comes first: a target without sources does no harm, and one that is missing would never sync.
	if err := e.listTargets(); err != nil {
		return err
	}
	if err := e.Journal.Commit(ctx, e.Plan, command); err != nil {
		return err
	}
	// A run that only touched up its ledgers must not stand between undo and the last real one.
	if !e.termsChanged && !slices.ContainsFunc(e.Plan.Decisions, (*plan.Decision).Changes) {
		e.ForgetRun()
	}
	return nil
}

// ForgetRun takes the committed run out of the journal, so that it cannot be undone.
func (e *Engine) ForgetRun() {
	if e.Plan.Run > 0 {
		e.Journal.Discard(e.Plan.Run)
		e.Plan.Run = 0
	}
}

// holdCrossedWrites keeps two routes from swapping versions: an item is not copied out of a place that the run replaces.
func holdCrossedWrites(p *plan.Plan) {
	type itemAt struct {
		path string
		kind kit.Kind
		name string
	}
	replaced := map[itemAt]bool{}
	var overwrites []*plan.Decision
	for _, d := range p.Decisions {
		replacesUsersOwn := d.Action == plan.Update && d.Code != kit.Merged && (d.Record == nil || plan.Digest(d.Old) != d.Record.Digest)
		if replacesUsersOwn && !d.Untracked {
			overwrites = append(overwrites, d)
			replaced[itemAt{p.State.Resolve(d.Path), d.Item.Kind, d.Item.Name}] = true
		}
	}
	for _, d := range overwrites {
		if replaced[itemAt{p.State.Resolve(d.Item.From.Path), d.Item.Kind, d.Item.Name}] {
			d.Overrule(plan.Conflict, kit.Crossed, "this run would also replace it in the source; choose a side for one route only")
			d.Settles = true
		}
	}
}
