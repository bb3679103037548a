package transfer

import (
	"slices"

	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// echoes finds what kitbag wrote into a source on behalf of the target, and has not been edited since.
// It returns the source's files without those slots, and a row for each of their items.
func (e *Engine) echoes(source, target End) (masked map[string][]byte, rows []kit.Leftover, err error) {
	if source.Agent.NewWriter == nil {
		return nil, nil, nil
	}
	ledger, err := e.ledger(e.location(source))
	if err != nil {
		return nil, nil, err
	}
	echoed := map[string]bool{}
	for id := range ledger.Sources {
		echoed[id] = e.feeds(target, ledger, id, map[*plan.Ledger]bool{ledger: true})
	}
	state, removals := plan.NewState(e.Disk), map[plan.File][]edit.Op{}
	masked, named := map[string][]byte{}, map[Selector]bool{}
	for _, record := range ledger.Records() {
		if !slices.ContainsFunc(record.Sources, func(id string) bool { return echoed[id] }) {
			continue
		}
		current, _ := state.Value(record.Address)
		if plan.Digest(current) != record.Digest {
			continue
		}
		if record.Syntax == "" {
			masked[record.Path] = nil
		} else {
			removal := plan.Decision{Address: record.Address, Old: current, Prune: len(record.Keys)}
			removals[record.File] = append(removals[record.File], removal.Op())
		}
		if key := (Selector{record.Kind, record.Name}); !named[key] {
			named[key] = true
			rows = append(rows, kit.Leftover{Item: kit.Item{Kind: record.Kind, Name: record.Name, From: kit.Position{Path: record.Path}},
				Code: kit.Present, Reason: "it came from " + target.Agent.Title})
		}
	}
	for file, ops := range removals {
		document, err := state.Document(file)
		if err == nil {
			document, err = document.Apply(ops...)
		}
		if err != nil {
			return nil, nil, e.Disk.Explain(file.Path, err)
		}
		masked[file.Path] = append([]byte{}, document.Bytes()...)
	}
	return masked, rows, nil
}

// feeds reports whether a ledger's source is the target, or gets items from it by way of other agents.
func (e *Engine) feeds(target End, ledger *plan.Ledger, id string, seen map[*plan.Ledger]bool) bool {
	known, err := e.registered(ledger, id)
	if err != nil || known.Place.Same(target.Place) {
		return err == nil
	}
	upstream, err := registry.Find(known.Place.Agent)
	if err != nil || upstream.NewWriter == nil {
		return false
	}
	theirs, err := e.ledger(e.location(End{upstream, known.Place}))
	if err != nil || seen[theirs] {
		return false
	}
	seen[theirs] = true
	defer delete(seen, theirs)
	for id := range theirs.Sources {
		if e.feeds(target, theirs, id, seen) {
			return true
		}
	}
	return false
}
