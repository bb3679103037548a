package transfer

import (
	"slices"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// copies is what kitbag has written into a source.
type copies struct {
	// hidden gives the source's files without the unedited copies that came from the route's target. nil hides a whole one.
	hidden map[string][]byte
	// returning has a row for each of those, which are not sent back.
	returning []kit.Leftover
	origins   map[copyAt]*kit.Origin
}

type copyAt struct {
	kind kit.Kind
	// name is empty for a copy that is a whole file or folder.
	path, name string
}

// copiesIn looks through the ledger of a source that is also a target.
func (e *Engine) copiesIn(source, target End) (copies, error) {
	found := copies{hidden: map[string][]byte{}, origins: map[copyAt]*kit.Origin{}}
	if source.Agent.NewWriter == nil {
		return found, nil
	}
	ledger, err := e.ledger(e.ledgerLocation(source))
	if err != nil {
		return found, err
	}
	fromTarget, agents := map[string]bool{}, map[string]string{}
	for id := range ledger.Sources {
		fromTarget[id] = e.feeds(target, ledger, id, map[*plan.Ledger]bool{ledger: true})
		known, _ := e.registered(ledger, id) // a damaged entry is reported by its own route
		agents[id] = known.Place.Agent
	}
	var returning []*plan.Record
	for _, record := range ledger.Records() {
		found.noteOrigin(record, agents[record.Sources[0]])
		if slices.ContainsFunc(record.Sources, func(id string) bool { return fromTarget[id] }) {
			returning = append(returning, record)
		}
	}
	err = found.hide(e, returning, target.Agent.Title)
	return found, err
}

func (c *copies) noteOrigin(record *plan.Record, agent string) {
	at := copyAt{kind: record.Kind, path: record.Path}
	if record.Syntax != "" {
		at.name = record.Name
	}
	c.origins[at] = record.Origin
	if record.Origin == nil {
		c.origins[at] = &kit.Origin{Agent: agent, Name: record.Name}
	}
}

// hide takes those of the records' slots out of the reader's sight that are still as they were written.
func (c *copies) hide(e *Engine, records []*plan.Record, cameFrom string) error {
	state, removals, named := plan.NewState(e.Disk), map[plan.File][]edit.Op{}, map[Selector]bool{}
	for _, record := range records {
		current, _ := state.Value(record.Address) // the reader reports what cannot be read
		if plan.Digest(current) != record.Digest {
			continue
		}
		if record.Syntax == "" {
			c.hidden[record.Path] = nil
		} else {
			removal := plan.Decision{Slot: &plan.Slot{Address: record.Address}, Old: current, Prune: len(record.Keys)}
			removals[record.File] = append(removals[record.File], removal.Op())
		}
		if key := (Selector{record.Kind, record.Name}); !named[key] {
			named[key] = true
			item := kit.Item{Kind: record.Kind, Name: record.Name, From: kit.Position{Path: record.Path}}
			c.returning = append(c.returning, kit.Leftover{Item: item, Code: kit.Present, Reason: "it came from " + cameFrom})
		}
	}
	for file, ops := range removals {
		document, err := state.Document(file)
		if err == nil {
			document, err = document.Apply(ops...)
		}
		if err != nil {
			return e.Disk.Explain(file.Path, err)
		}
		c.hidden[file.Path] = append([]byte{}, document.Bytes()...)
	}
	return nil
}

// account gives a kit the rows of the copies that were hidden from its reader, and each other copy its origin.
func (c *copies) account(k *kit.Kit) {
	k.Leftovers = append(k.Leftovers, c.returning...)
	if len(c.origins) == 0 {
		return
	}
	for _, item := range k.Items() {
		item.Origin = c.origins[copyAt{item.Kind, item.From.Path, item.Name}]
		if item.Origin == nil {
			item.Origin = c.origins[copyAt{kind: item.Kind, path: item.From.Path}]
		}
	}
}

// feeds reports whether a ledger's source is the target, or gets items from it by way of other agents.
func (e *Engine) feeds(target End, ledger *plan.Ledger, id string, seen map[*plan.Ledger]bool) bool {
	known, err := e.registered(ledger, id)
	if err != nil || known.Place.Same(target.Place) {
		return err == nil
	}
	upstream, err := e.findAgent(known.Place.Agent)
	if err != nil || upstream.NewWriter == nil {
		return false
	}
	theirs, err := e.ledger(e.ledgerLocation(End{upstream, known.Place}))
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
