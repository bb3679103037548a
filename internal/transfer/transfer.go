// Package transfer drives the pipeline: it reads sources, has targets render them, and has the plan decided.
// Import, sync, pull and skill install differ only in the routes that they give it.
package transfer

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/secret"
)

// Engine plans runs on one view of the machine.
type Engine struct {
	Disk    *disk.Reader
	Journal *apply.Journal

	ledgers map[string]*plan.Ledger
}

// New returns an engine that has read nothing yet.
func New(d *disk.Reader) *Engine {
	return &Engine{Disk: d, Journal: apply.Open(d), ledgers: map[string]*plan.Ledger{}}
}

// location returns where a target's ledger is.
func (e *Engine) location(target End) plan.Location {
	if target.Agent.Ledger != nil {
		if at, own := target.Agent.Ledger(target.Place); own {
			return at
		}
	}
	name := target.Agent.Name + "-" + string(kit.DigestOf([]byte(disk.Resolve(target.Place.Dir())))[:12]) + ".json"
	return plan.Location{Path: filepath.Join(e.Journal.Dir, "ledgers", name), Base: target.Place.Dir()}
}

func (e *Engine) ledger(at plan.Location) (*plan.Ledger, error) {
	if e.ledgers[at.Path] == nil {
		ledger, err := plan.ReadLedger(e.Disk, at)
		if err != nil {
			return nil, err
		}
		e.ledgers[at.Path] = ledger
	}
	return e.ledgers[at.Path], nil
}

// leg is a route while it is being planned.
type leg struct {
	Route
	shown        *plan.Route
	registration registration
	// scope is what this run covers.
	scope  func(kit.Kind, string) bool
	inputs []string
	// raw may hold secrets; kit does not.
	raw, kit *kit.Kit
	output   plan.Output
	writer   agent.Writer
}

// Plan works out a job. It writes nothing. An engine makes one plan.
func (e *Engine) Plan(job Job) (*plan.Plan, error) {
	p := plan.New(e.Disk)
	p.Notes = job.Notes
	var legs []*leg
	for _, route := range job.Routes {
		if route.Provide == nil && route.Source.Place.Same(route.Target.Place) {
			return nil, errors.New(e.Disk.Show(route.Target.Place.Dir()) + " is both the source and the target; name another with --to")
		}
		route.Source.Forbid(e.Disk)
		route.Target.Forbid(e.Disk)
		l, err := e.begin(route, legs)
		if err != nil {
			return nil, err
		}
		legs, p.Routes = append(legs, l), append(p.Routes, l.shown)
	}
	for _, l := range legs {
		if err := e.read(l); err != nil {
			return nil, err
		}
	}
	for i, l := range legs {
		if !slices.ContainsFunc(legs[:i], func(other *leg) bool { return other.shown.Ledger == l.shown.Ledger }) {
			e.decide(p, job, slices.DeleteFunc(slices.Clone(legs), func(other *leg) bool { return other.shown.Ledger != l.shown.Ledger }))
		}
	}
	p.Settle(nil)
	for _, l := range legs {
		e.remark(p, l)
		e.register(p, l)
	}
	if job.Diff {
		p.AddDiffs()
	}
	return p, p.Seal()
}

func (e *Engine) begin(route Route, earlier []*leg) (*leg, error) {
	at := e.location(route.Target)
	if route.Ledger != nil {
		at = *route.Ledger
	}
	ledger, err := e.ledger(at)
	if err != nil {
		return nil, err
	}
	l := &leg{Route: route}
	id, known, err := e.identify(ledger, route, earlier)
	if err != nil {
		return nil, err
	}
	l.registration, l.scope = known.next(route)
	l.shown = &plan.Route{
		Source: route.Source.Agent.Name, SourceTitle: route.Source.Agent.Title, From: e.Disk.Show(route.Source.Place.Dir()),
		Target: route.Target.Agent.Name, TargetTitle: route.Target.Agent.Title, To: e.Disk.Show(route.Target.Place.Dir()),
		Again: e.Again(route), ID: id, Ledger: ledger, Root: route.Target.Place.Dir(), Private: route.Target.Place.Project == "",
	}
	return l, nil
}

func (e *Engine) read(l *leg) error {
	switch dir := l.Source.Place.Dir(); {
	case l.Provide != nil:
	case l.Source.Missing(e.Disk), l.registration.known && dir != "-" && !e.Disk.Exists(dir) && l.hadItemsIn(dir):
		l.raw = &kit.Kit{}
		l.raw.Fail(kit.Item{Kind: kit.KindSetting, Name: l.Source.Agent.Title, From: kit.Position{Path: dir}},
			errors.New(e.Disk.Show(dir)+" is missing, so nothing from it was changed; if it is gone for good, run 'kitbag import --forget "+l.shown.ID+"'"), kit.Kinds...)
	default:
		masked, echoes, err := e.echoes(l.Source, l.Target)
		if err != nil {
			return err
		}
		view := e.Disk.View(masked)
		l.raw = l.Source.Read(view, l.registration.Options).Kit
		l.raw.Leftovers, l.inputs = append(l.raw.Leftovers, echoes...), view.Inputs()
	}
	return nil
}

func (l *leg) hadItemsIn(dir string) bool {
	return slices.ContainsFunc(l.shown.Ledger.Records(), func(record *plan.Record) bool {
		_, inside := disk.Within(dir, record.From)
		return inside
	})
}

// decide renders the legs that share a ledger, and decides their slots together.
func (e *Engine) decide(p *plan.Plan, job Job, legs []*leg) {
	ledger := legs[0].shown.Ledger
	namer := secret.NewNamer(ledger.Variables)
	for _, l := range legs {
		if l.Provide != nil {
			l.raw = l.Provide(p)
			if l.Live != nil {
				l.inputs = append(e.Disk.LinksBelow(l.Live.Skills), l.Live.Skills)
				for _, item := range l.raw.Items() {
					l.inputs = append(l.inputs, item.From.Path)
				}
			}
		}
		namer.Reserve(l.raw)
	}
	var wants []*plan.Want
	var writers []*leg // the first leg of each target
	for _, l := range legs {
		if i := slices.IndexFunc(writers, func(other *leg) bool { return other.Target.Place.Same(l.Target.Place) }); i >= 0 {
			l.writer = writers[i].writer
		} else {
			l.writer, writers = l.Target.Agent.NewWriter(&agent.Target{Place: l.Target.Place, Disk: e.Disk, Ledger: ledger, State: p.State}), append(writers, l)
		}
		l.kit = l.withhold(secret.Scrub(l.raw, l.shown.ID, namer))
		l.output = l.writer.Render(agent.Input{ID: l.shown.ID, Title: l.Source.Agent.Title, Place: l.Source.Place, Options: l.registration.Options,
			Kit: l.kit, Unscrubbed: l.raw, Live: l.Live})
		wants = append(wants, e.want(p, job, l))
	}
	ledger.Variables = namer.Assigned()
	p.Decide(ledger, wants...)
	for _, l := range writers {
		if finisher, ok := l.writer.(agent.Finisher); ok {
			last := finisher.Finish(p)
			p.Leave(l.shown, last.Leftovers...)
			p.DecideUntracked(l.shown, last.Slots)
			l.output.Notes = append(l.output.Notes, last.Notes...)
		}
	}
}
