package transfer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// registration is what a ledger keeps of one source, so that a sync can repeat its import.
type registration struct {
	Place   agent.Place   `json:"place"`
	Options agent.Options `json:"options,omitzero"`
	Scope
	// Configs lists the source's configuration files that have had content, as the ledger names paths.
	Configs []string `json:"configs,omitempty"`
	// Manual sources are refreshed by a command of their own, not by a sync.
	Manual bool `json:"manual,omitempty"`

	known bool
}

func (e *Engine) registered(ledger *plan.Ledger, id string) (r registration, err error) {
	data, known := ledger.Sources[id]
	if r.known = known; known {
		if err = json.Unmarshal(data, &r); err != nil || r.Place.Agent == "" {
			return r, fmt.Errorf("%s is damaged: its entry for %q cannot be read; restore the file, or stop following that source", e.Disk.Show(ledger.Path), id)
		}
	}
	return r, nil
}

// identify returns a source's name in a ledger, and what is registered under it.
func (e *Engine) identify(ledger *plan.Ledger, delivery Delivery) (string, registration, error) {
	if delivery.ID != "" {
		known, err := e.registered(ledger, delivery.ID)
		return delivery.ID, known, err
	}
	place, moved := delivery.Sender.Place, ""
	for _, id := range slices.Sorted(maps.Keys(ledger.Sources)) {
		known, err := e.registered(ledger, id)
		if err != nil || !known.Manual && known.Place.Same(place) {
			return id, known, err
		}
		// A setup whose folder is gone has moved, and its items follow it.
		alike := known.Place.Agent == place.Agent && known.Place.Part == place.Part
		if alike && !known.Manual && !e.Disk.Exists(known.Place.Dir()) {
			moved = id
		}
	}
	taken := func(id string) bool {
		return slices.ContainsFunc(e.routes, func(r *route) bool { return r.Ledger == ledger && r.Route.ID == id })
	}
	if moved != "" && !taken(moved) && !delivery.Resumes {
		known, err := e.registered(ledger, moved)
		return moved, known, err
	}
	id := place.Agent
	for n := 2; ledger.Sources[id] != nil || taken(id); n++ {
		id = place.Agent + "-" + strconv.Itoa(n)
	}
	return id, registration{}, nil
}

// next returns the registration after a run, and what that run covers.
func (r registration) next(delivery Delivery) (registration, func(kit.Kind, string) bool) {
	r.Place, r.Manual = delivery.Sender.Place, delivery.ID != ""
	if delivery.Adjust != nil {
		delivery.Adjust(&r.Options)
	}
	r.Options.Unattended = delivery.Unattended
	switch {
	case !r.known:
		r.Scope = delivery.Scope
	case delivery.Resumes:
		remembered, asked := r.coverage(), delivery.Scope.coverage()
		return r, func(kind kit.Kind, name string) bool { return remembered(kind, name) && asked(kind, name) }
	default:
		r.Scope = r.after(delivery.Scope)
	}
	return r, delivery.Scope.coverage()
}

// terms returns what decides how a sync treats the source.
func (r registration) terms() []byte {
	r.Configs = nil
	data, _ := json.Marshal(r) // it holds only plain values
	return data
}

// register records a source in its ledger. Slots that were handed over have no source to remember.
func (e *Engine) register(r *route) {
	ledger, id, now := r.Ledger, r.Route.ID, r.registration
	if ledger == nil || r.Kit == nil || !now.known && !e.isWorthFollowing(r) {
		return
	}
	now.Configs = r.configsAfter()
	now.Options.Unattended, now.Options.MigrateSecrets, now.Options.Overwrite = false, false, false
	if ledger.Portable {
		now.Place = agent.Place{Agent: now.Place.Agent}
	}
	was, _ := e.registered(ledger, id) // begin has read it
	e.termsChanged = e.termsChanged || !bytes.Equal(was.terms(), now.terms()) || slices.Contains(ledger.Paused, id)
	ledger.Sources[id], _ = json.Marshal(now)
	ledger.Paused = plan.Without(ledger.Paused, id)
	for _, earlier := range e.predecessors(r.Terms.Target, ledger) {
		if (agent.Place{Agent: earlier.Agent, Root: earlier.Dir}).Same(now.Place) {
			e.Plan.Warnings, e.termsChanged = append(e.Plan.Warnings, earlier.Warnings...), true
			dropForeign(ledger, earlier.Keys)
		}
	}
}

// isWorthFollowing reports whether a new source is to be remembered: it has brought something, or a sync may find it to.
func (e *Engine) isWorthFollowing(r *route) bool {
	changes := slices.ContainsFunc(e.Plan.Decisions, func(d *plan.Decision) bool { return d.Route == r.Route && d.Changes() })
	failed := slices.ContainsFunc(e.Plan.Rows, func(row plan.Row) bool { return e.Plan.Routes[row.Route] == r.Route && row.Action == plan.Error })
	return changes || !failed && !r.registration.Manual
}

// configsAfter returns the source's configuration files that have content, and those that had and cannot be read now.
func (r *route) configsAfter() (names []string) {
	gaps := map[string]bool{}
	for _, gap := range r.scrubbed.Reading.Gaps {
		gaps[gap.Path] = true
	}
	for _, path := range r.configs {
		if gaps[r.Sender.Place.Dir()] || disk.AtOrBelow(gaps, path) {
			names = append(names, r.Ledger.Relative(path))
		}
	}
	for _, path := range r.Kit.Reading.Configs {
		names = append(names, r.Ledger.Relative(path))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (e *Engine) predecessors(target End, ledger *plan.Ledger) []agent.Predecessor {
	if target.Agent.Predecessors == nil {
		return nil
	}
	return target.Agent.Predecessors(&agent.Target{Place: target.Place, Disk: e.Disk, Ledger: ledger})
}

// dropForeign removes another importer's entry, so that it does not sync the same source a second time.
func dropForeign(ledger *plan.Ledger, keys []string) {
	document, err := edit.Parse(edit.JSON, ledger.Foreign[keys[0]])
	if err == nil {
		document, err = document.Apply(edit.Op{Verb: edit.Delete, Path: keys[1:]})
	}
	if err == nil {
		ledger.Foreign[keys[0]] = document.Bytes()
	}
}
