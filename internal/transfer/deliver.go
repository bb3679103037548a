package transfer

import (
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/reconcile"
	"github.com/kitbag/kitbag/internal/secret"
)

// Deliver adds a route to the plan for each kit.
func (e *Engine) Deliver(deliveries ...Delivery) error {
	var routes []*route
	for _, delivery := range deliveries {
		r, err := e.begin(delivery)
		if err != nil {
			return err
		}
		routes = append(routes, r)
	}
	e.carry(routes)
	return nil
}

// Copy is Deliver for kits that start a target off. No ledger tracks the copies, so they are the target's own from then on.
func (e *Engine) Copy(deliveries ...Delivery) {
	var routes []*route
	for _, delivery := range deliveries {
		routes = append(routes, e.addRoute(delivery, nil, delivery.ID, registration{}))
	}
	e.carry(routes)
}

// begin adds a route to the plan, on the terms that its ledger remembers.
func (e *Engine) begin(delivery Delivery) (*route, error) {
	at := delivery.LedgerAt
	if at == nil {
		at = new(e.ledgerLocation(delivery.Target))
	}
	ledger, err := e.ledger(*at)
	if err != nil {
		return nil, err
	}
	id, known, err := e.identify(ledger, delivery)
	if err != nil {
		return nil, err
	}
	return e.addRoute(delivery, ledger, id, known), nil
}

func (e *Engine) addRoute(delivery Delivery, ledger *plan.Ledger, id string, known registration) *route {
	delivery.Target.Forbid(e.Disk)
	r := &route{Route: NewRoute(e.Disk, delivery.Sender, delivery.Target), Delivery: delivery}
	r.Route.Command, r.Route.ID, r.Ledger = delivery.Command, id, ledger
	r.registration, r.covers = known.next(delivery)
	if ledger != nil {
		r.records = ledger.RecordsOf(id)
	}
	for _, name := range known.Configs {
		r.configs = append(r.configs, ledger.Absolute(name))
	}
	e.routes, e.Plan.Routes = append(e.routes, r), append(e.Plan.Routes, r.Route)
	return r
}

// carry renders and reconciles routes. Those that share a ledger are decided together.
func (e *Engine) carry(routes []*route) {
	for len(routes) > 0 {
		var together, rest []*route
		for _, r := range routes {
			if r.Ledger == routes[0].Ledger {
				together = append(together, r)
			} else {
				rest = append(rest, r)
			}
		}
		e.carryTogether(together)
		routes = rest
	}
}

// targetWriter is the writer of one target, with the first route that leads there.
type targetWriter struct {
	agent.Writer
	first *route
}

func (e *Engine) carryTogether(routes []*route) {
	ledger := routes[0].Ledger
	if ledger == nil {
		ledger = plan.NewLedger()
	} else {
		e.Plan.Track(ledger)
	}
	namer := secret.NewNamer(ledger.Variables).Ignoring(e.Disk.IgnoreList())
	for _, r := range routes {
		namer.Reserve(r.Kit)
	}
	var writers []targetWriter
	var wants []*reconcile.Want
	for _, r := range routes {
		target := r.Terms.Target
		i := slices.IndexFunc(writers, func(w targetWriter) bool { return w.first.Terms.Target.Place.Same(target.Place) })
		if i < 0 {
			writer := target.Agent.NewWriter(&agent.Target{Place: target.Place, Disk: e.Disk, Ledger: ledger, State: e.Plan.State})
			i, writers = len(writers), append(writers, targetWriter{writer, r})
		}
		wants = append(wants, e.render(r, writers[i], namer))
	}
	ledger.Variables = namer.Assigned()
	e.reconcile(ledger, wants...)
	for _, w := range writers {
		if finisher, finishes := w.Writer.(agent.Finisher); finishes {
			e.putUntracked(w.first, finisher.Finish(e.Plan))
		}
	}
}

// render takes one route from its source's kit to what it wants of the target.
func (e *Engine) render(r *route, writer agent.Writer, namer *secret.Namer) *reconcile.Want {
	r.Kit.Label()
	r.Found = r.Kit.Items()
	r.scrubbed = secret.Scrub(r.Kit, r.Route.ID, namer)
	r.Evidence = Weigh(e.Disk, r.Sender.Place.Dir(), r.scrubbed, r.records, r.configs)
	r.withhold()
	r.output = writer.Render(agent.Input{ID: r.Route.ID, Title: r.Sender.Title, Place: r.Sender.Place, Options: r.registration.Options,
		Kit: r.scrubbed, Unscrubbed: r.Kit, Live: r.Live})

	slots, excluded := r.slotsInScope()
	leftovers := slices.Concat(r.scrubbed.Leftovers, r.output.Leftovers, excluded)
	e.Plan.Leave(r.Route, r.inScope(leftovers)...)
	r.Area, r.Evidence.Presence = e.areaOf(r), r.presence(leftovers)

	want := e.want(r.Route, slots)
	want.Unattended, want.Refills = r.Unattended, !r.Resumes
	want.Replaced, want.Garbled = e.isReplaced(r), garbledFiles(r.Kit)
	want.Inherited = slices.DeleteFunc(r.output.Inherited, func(slot plan.Slot) bool { return !r.covers(slot.Item.Kind, slot.Item.Name) })
	if r.Adopts {
		want.Inherited = append(want.Inherited, tracked(slots)...)
	}
	return want
}

func (e *Engine) want(route *plan.Route, slots []*plan.Slot) *reconcile.Want {
	want := &reconcile.Want{Route: route, Slots: slots}
	if e.Choose != nil {
		want.Choose = func(item kit.Item) reconcile.Choice { return e.Choose(route, item) }
	}
	for _, slot := range slots {
		slot.Untracked = slot.Untracked || route.Ledger == nil
	}
	return want
}

func tracked(slots []*plan.Slot) (copies []plan.Slot) {
	for _, slot := range slots {
		if !slot.Untracked {
			copies = append(copies, *slot)
		}
	}
	return copies
}

func (e *Engine) reconcile(ledger *plan.Ledger, wants ...*reconcile.Want) {
	for _, want := range wants {
		e.Plan.State.Prefetch(len(want.Slots), func(i int) plan.Address { return want.Slots[i].Address })
	}
	e.Plan.Add(reconcile.Decide(reconcile.Files(e.Plan), ledger.Records(), wants...)...)
}

// putUntracked adds to a route the slots that depend on all else that it does. The user's choices do not apply to them.
func (e *Engine) putUntracked(r *route, out plan.Output) {
	e.Plan.Leave(r.Route, out.Leftovers...)
	r.output.Notes = append(r.output.Notes, out.Notes...)
	e.reconcile(plan.NewLedger(), &reconcile.Want{Route: r.Route, Slots: out.SlotPointers()})
}
