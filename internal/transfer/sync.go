package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/plan"
)

func (e *Engine) targetsPath() string { return filepath.Join(e.Journal.Dir, "targets.json") }

func (e *Engine) places() (places []agent.Place, err error) {
	data, err := e.Disk.ReadFile(e.targetsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		if err = json.Unmarshal(data, &places); err != nil {
			err = fmt.Errorf("%w; delete it and import again to rebuild it", e.Disk.Explain(e.targetsPath(), err))
		}
	}
	return places, err
}

// Targets lists every setup that has been imported into, after the given ones.
func (e *Engine) Targets(first ...End) ([]End, error) {
	places, err := e.places()
	for _, place := range places {
		known, unknown := registry.Find(place.Agent)
		if unknown == nil && !slices.ContainsFunc(first, func(other End) bool { return other.Place.Same(place) }) {
			first = append(first, End{known, place})
		}
	}
	return first, err
}

// Commit carries out a job's plan. The caller holds the journal's lock.
func (e *Engine) Commit(ctx context.Context, job Job, p *plan.Plan, command string) error {
	places, err := New(e.Disk.Fresh()).places()
	if err != nil {
		return err
	}
	listed := len(places)
	for _, route := range job.Routes {
		if route.ID == "" && !slices.ContainsFunc(places, route.Target.Place.Same) {
			places = append(places, route.Target.Place)
		}
	}
	// The list comes first: a target without sources does no harm, and one that is missing would never sync.
	if len(places) > listed {
		data, _ := json.MarshalIndent(places, "", "  ")
		if err := apply.WriteFile(e.targetsPath(), data); err != nil {
			return e.Disk.Explain(e.targetsPath(), err)
		}
	}
	return e.Journal.Commit(ctx, p, command)
}

// Tracked is a source that a target follows.
type Tracked struct {
	Route
	Name string
	// Paused is set after an undo.
	Paused bool
}

// Tracked returns the sources of a target, those of another importer included.
func (e *Engine) Tracked(target End) (sources []Tracked, err error) {
	ledger, err := e.ledger(e.location(target))
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(ledger.Sources)) {
		known, err := e.registered(ledger, id)
		if err != nil {
			return nil, err
		}
		if source, err := registry.Find(known.Place.Agent); err == nil && !known.Manual {
			sources = append(sources, Tracked{Route{Source: End{source, known.Place}, Target: target, Resumes: true, Unattended: true}, id, slices.Contains(ledger.Paused, id)})
		}
	}
	for _, earlier := range e.predecessors(target, ledger) {
		source, err := registry.Find(earlier.Agent)
		if err != nil {
			continue
		}
		place, err := source.Locate(e.Disk, agent.Query{Dir: earlier.Dir})
		if err == nil && !slices.ContainsFunc(sources, func(other Tracked) bool { return other.Source.Place.Same(place) }) {
			sources = append(sources, Tracked{Route: Route{Source: End{source, place}, Target: target, Resumes: true, Unattended: true}, Name: earlier.Agent})
		}
	}
	return sources, nil
}

// Forget plans to stop tracking a source, named by its agent or its id. What it brought stays, as the user's own.
func (e *Engine) Forget(name string, targets []End) (*plan.Plan, error) {
	p := plan.New(e.Disk)
	if known, err := registry.Find(name); err == nil {
		name = known.Name
	}
	for _, target := range targets {
		ledger, err := e.ledger(e.location(target))
		if err != nil {
			return nil, err
		}
		route := &plan.Route{Source: name, SourceTitle: name, Target: target.Agent.Name, TargetTitle: target.Agent.Title, To: e.Disk.Show(target.Place.Dir()),
			ID: name, Ledger: ledger, Root: target.Place.Dir()}
		found := ledger.Sources[name] != nil
		for _, earlier := range e.predecessors(target, ledger) {
			if earlier.Agent == name {
				found = true
				dropForeign(ledger, earlier.Keys)
			}
		}
		if found {
			p.Routes = append(p.Routes, route)
			p.Forget(route)
		}
	}
	if len(p.Routes) == 0 {
		return nil, fmt.Errorf("no target follows %q; 'kitbag status' lists the sources", name)
	}
	return p, p.Seal()
}
