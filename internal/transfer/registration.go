package transfer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// registration is what a ledger keeps of one source, so that a sync can repeat its import.
type registration struct {
	Place   agent.Place   `json:"place"`
	Options agent.Options `json:"options,omitzero"`
	Scope
	// Digest covers what the source asked for in the last run that changed the target.
	Digest kit.Digest `json:"digest,omitempty"`
	// Manual sources are refreshed by a command of their own, not by a sync.
	Manual bool `json:"manual,omitempty"`

	known bool
}

func (e *Engine) registered(ledger *plan.Ledger, id string) (r registration, err error) {
	data, known := ledger.Sources[id]
	if r.known = known; known {
		if err = json.Unmarshal(data, &r); err != nil || r.Place.Agent == "" {
			return r, fmt.Errorf("%s is damaged: its entry for %q cannot be read; restore the file, or run 'kitbag import --forget %[2]s'", e.Disk.Show(ledger.Path), id)
		}
	}
	return r, nil
}

// identify returns a source's name in a ledger, and what is registered under it.
func (e *Engine) identify(ledger *plan.Ledger, route Route, earlier []*leg) (string, registration, error) {
	if route.ID != "" {
		known, err := e.registered(ledger, route.ID)
		return route.ID, known, err
	}
	name, moved := route.Source.Agent.Name, ""
	for _, id := range slices.Sorted(maps.Keys(ledger.Sources)) {
		known, err := e.registered(ledger, id)
		if err != nil || !known.Manual && known.Place.Same(route.Source.Place) {
			return id, known, err
		}
		// A setup whose folder is gone has moved, and its items follow it.
		if known.Place.Agent == name && known.Place.Part == route.Source.Place.Part && !known.Manual && !e.Disk.Exists(known.Place.Dir()) {
			moved = id
		}
	}
	taken := func(id string) bool {
		return slices.ContainsFunc(earlier, func(l *leg) bool { return l.shown.Ledger == ledger && l.shown.ID == id })
	}
	if moved != "" && !taken(moved) && !route.Resumes {
		known, err := e.registered(ledger, moved)
		return moved, known, err
	}
	id := name
	for n := 2; ledger.Sources[id] != nil || taken(id); n++ {
		id = name + "-" + strconv.Itoa(n)
	}
	return id, registration{}, nil
}

// next returns the registration after a run, and what that run covers.
func (r registration) next(route Route) (registration, func(kit.Kind, string) bool) {
	if r.Place, r.Manual = route.Source.Place, route.ID != ""; route.Adjust != nil {
		route.Adjust(&r.Options)
	}
	r.Options.Unattended = route.Unattended
	switch {
	case !r.known:
		r.Scope = route.Scope
	case route.Resumes:
		remembered, asked := r.coverage(), route.Scope.coverage()
		return r, func(kind kit.Kind, name string) bool { return remembered(kind, name) && asked(kind, name) }
	default:
		r.Scope = r.after(route.Scope)
	}
	return r, route.Scope.coverage()
}

// register records a source in its ledger. A run that changes nothing leaves the ledger as it is.
func (e *Engine) register(p *plan.Plan, l *leg) {
	ledger, id, r := l.shown.Ledger, l.shown.ID, l.registration
	if l.Once {
		return
	}
	var wanted []byte
	changes := false
	for _, decision := range p.Decisions {
		if decision.Route == l.shown {
			changes = changes || decision.Action.Writes() || len(decision.Revisions) > 0
		}
	}
	if changes || !r.known {
		for _, slot := range l.output.Slots {
			if !slot.Untracked {
				wanted = append(append(wanted, slot.Item.Name...), plan.Digest(slot.Value)...)
			}
		}
		r.Digest = kit.DigestOf(wanted)
	}
	if ledger.Portable {
		r.Place, r.Digest = agent.Place{Agent: r.Place.Agent}, ""
	}
	failed := slices.ContainsFunc(p.Rows, func(row plan.Row) bool { return p.Routes[row.Route] == l.shown && row.Action == plan.Error })
	if !r.known && !changes && (failed || r.Manual) {
		return
	}
	r.Options.Unattended, r.Options.MigrateSecrets, r.Options.Overwrite, r.Options.Targets = false, false, false, nil
	data, _ := json.Marshal(r)
	var old bytes.Buffer
	if _ = json.Compact(&old, ledger.Sources[id]); !bytes.Equal(old.Bytes(), data) {
		ledger.Sources[id] = data
	}
	ledger.Paused = slices.DeleteFunc(slices.Clone(ledger.Paused), func(other string) bool { return other == id })
	for _, earlier := range e.predecessors(l.Target, ledger) {
		if earlier.Agent == r.Place.Agent && (agent.Place{Agent: earlier.Agent, Root: earlier.Dir}).Same(r.Place) {
			p.Warnings = append(p.Warnings, earlier.Warnings...)
			dropForeign(ledger, earlier.Keys)
		}
	}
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
