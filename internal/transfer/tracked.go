package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/apply"
)

func (e *Engine) targetsPath() string { return filepath.Join(e.Journal.Dir, "targets.json") }

func (e *Engine) listedTargets() (places []agent.Place, err error) {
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
	places, err := e.listedTargets()
	for _, place := range places {
		known, unknown := e.findAgent(place.Agent)
		if unknown == nil && !slices.ContainsFunc(first, func(other End) bool { return other.Place.Same(place) }) {
			first = append(first, End{known, place})
		}
	}
	return first, err
}

// listTargets adds the targets of the run's imports to the list that syncs go through.
func (e *Engine) listTargets() error {
	places, err := e.listedTargets()
	if err != nil {
		return err
	}
	listed := len(places)
	for _, r := range e.routes {
		isImport := r.Kit != nil && !r.registration.Manual
		if isImport && !slices.ContainsFunc(places, r.Terms.Target.Place.Same) {
			places = append(places, r.Terms.Target.Place)
		}
	}
	if len(places) == listed {
		return nil
	}
	data, _ := json.MarshalIndent(places, "", "  ")
	return e.Disk.Explain(e.targetsPath(), apply.WriteFile(e.targetsPath(), data))
}

// Tracked is a source that a target follows, as the import that brings it up to date.
type Tracked struct {
	Import
	Name string
	// Paused is set after an undo.
	Paused bool
}

// Tracked returns the sources of a target, those of another importer included.
func (e *Engine) Tracked(target End) (sources []Tracked, err error) {
	ledger, err := e.ledger(e.ledgerLocation(target))
	if err != nil {
		return nil, err
	}
	terms := Terms{Target: target, Resumes: true, Unattended: true}
	for _, id := range slices.Sorted(maps.Keys(ledger.Sources)) {
		known, err := e.registered(ledger, id)
		if err != nil {
			return nil, err
		}
		source, err := e.findAgent(known.Place.Agent)
		if err == nil && !known.Manual {
			sources = append(sources, Tracked{Import{End{source, known.Place}, terms}, id, slices.Contains(ledger.Paused, id)})
		}
	}
	for _, earlier := range e.predecessors(target, ledger) {
		source, err := e.findAgent(earlier.Agent)
		if err != nil {
			continue
		}
		place, err := source.Locate(e.Disk, agent.Query{Dir: earlier.Dir})
		if err == nil && !slices.ContainsFunc(sources, func(other Tracked) bool { return other.Source.Place.Same(place) }) {
			sources = append(sources, Tracked{Import: Import{End{source, place}, terms}, Name: earlier.Agent})
		}
	}
	return sources, nil
}

// ErrNotFollowed means that none of the targets follows a source.
var ErrNotFollowed = errors.New("no target follows")

// Forget plans to stop tracking a source, named by its agent or its id. What it brought stays, as the user's own.
func (e *Engine) Forget(name string, targets []End) error {
	if known, err := e.findAgent(name); err == nil {
		name = known.Name
	}
	for _, target := range targets {
		ledger, err := e.ledger(e.ledgerLocation(target))
		if err != nil {
			return err
		}
		found := ledger.Sources[name] != nil
		for _, earlier := range e.predecessors(target, ledger) {
			if earlier.Agent == name {
				found = true
				dropForeign(ledger, earlier.Keys)
			}
		}
		if found {
			route := NewRoute(e.Disk, Sender{Title: name, Place: agent.Place{Agent: name}}, target)
			route.ID, route.Ledger = name, ledger
			e.Plan.Routes, e.termsChanged = append(e.Plan.Routes, route), true
			e.Plan.Forget(route)
		}
	}
	if len(e.Plan.Routes) == 0 {
		return fmt.Errorf("%w %q", ErrNotFollowed, name)
	}
	return e.Plan.Seal()
}
