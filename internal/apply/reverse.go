package apply

import (
	"fmt"
	"os"
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// reverser plans the way back from one run.
type reverser struct {
	*Journal
	*entry
	plan *plan.Plan
	// partial is set for a run that was cut short: any of its steps may not have happened.
	partial bool
	files   map[string]fileEntry
	// spared lists the files in which some slot stays as it is.
	spared map[string]bool
	data   []byte
}

func (j *Journal) reverse(e *entry, partial bool) (*plan.Plan, error) {
	d := j.disk.Fresh()
	r := reverser{Journal: j, entry: e, plan: plan.New(d), partial: partial, files: map[string]fileEntry{}, spared: map[string]bool{}}
	for _, file := range e.Files {
		r.files[r.plan.State.Resolve(file.Path)] = file
	}
	ledgers := map[string]*plan.Ledger{}
	for _, kept := range e.Ledgers {
		if partial {
			r.restoreLedger(kept.Path)
			continue
		}
		ledger, err := plan.ReadLedger(d, kept.Location)
		if err != nil {
			return nil, err
		}
		if kept.Foreign != nil {
			ledger.Foreign = kept.Foreign
		}
		ledgers[kept.Path], r.plan.Ledgers = ledger, append(r.plan.Ledgers, ledger)
	}
	for i, source := range e.Sources {
		route := *e.Routes[i]
		route.ID, route.Root, route.Private, route.Ledger, route.Again = source.ID, source.Root, source.Private, ledgers[source.Ledger], ""
		var sources []string
		if route.Ledger != nil {
			for _, record := range route.Ledger.Records() {
				if record.From != "" && record.From != route.Root && slices.Contains(record.Sources, route.ID) {
					sources = append(append(sources, record.From), d.LinksBelow(record.From)...)
				}
			}
		}
		for _, slot := range e.Slots {
			if slot.Route == i && slot.From != "" && slot.From != slot.Path {
				sources = append(append(sources, slot.From), d.LinksBelow(slot.From)...)
			}
		}
		route.Area = disk.NewArea(disk.Resolver{}, sources...)
		r.plan.Routes = append(r.plan.Routes, &route)
	}
	ledgerEdits := r.plan.Edits
	r.plan.Edits = nil
	r.plan.State.Prefetch(len(e.Slots), func(i int) plan.Address { return e.Slots[i].Address })
	for _, slot := range e.Slots {
		decision, err := r.slot(slot)
		if err != nil {
			return nil, err
		}
		r.plan.Add(decision)
	}
	r.plan.Settle(r.exact)
	r.plan.Edits = append(r.plan.Edits, ledgerEdits...)
	for _, decision := range r.plan.Decisions {
		if decision.Action == plan.Error {
			return nil, fmt.Errorf("run %d cannot be reversed: %s", e.ID, decision.Reason)
		}
	}
	r.stopSyncing()
	return r.plan, r.plan.Seal()
}

// before returns a file's bytes now and before the run, if nobody has saved it since.
func (r *reverser) before(file plan.File) (now, old []byte, ok bool) {
	kept, changed := r.files[r.plan.State.Resolve(file.Path)]
	now, err := r.plan.State.Bytes(file)
	if !changed || err != nil || digestOfFile(now) != kept.Now {
		return nil, nil, false
	}
	old, err = kept.before(now)
	return now, old, err == nil
}

func (r *reverser) restoreLedger(path string) {
	if now, old, ok := r.before(plan.File{Path: path}); ok {
		r.plan.Edits = append(r.plan.Edits, &plan.Edit{File: plan.File{Path: path}, Was: now, Now: old, Private: true})
	}
}

// exact restores the very bytes of a file that is going back as a whole.
func (r *reverser) exact(e *plan.Edit) (done bool) {
	e.Disposable = !r.files[r.plan.State.Resolve(e.Path)].Existed
	if !r.spared[e.Path] {
		e.Was, e.Now, done = r.before(e.File)
	}
	return done
}

func (r *reverser) slot(slot slotEntry) (*plan.Decision, error) {
	route := r.plan.Routes[slot.Route]
	d := &plan.Decision{Address: slot.Address, Route: route, Item: kit.Item{Kind: slot.Kind, Name: slot.Name}, Action: plan.Unchanged,
		Prune: slot.Made, Secret: slot.Secret, Ledger: route.Ledger}
	if other := r.records(d, slot); other != "" && slot.Action == plan.Add {
		d.Action, d.Reason, r.spared[slot.Path] = plan.Keep, "still wanted by "+other, true
		return d, nil
	}
	if !slot.Action.Writes() {
		return d, nil
	}
	if r.plan.State.Touches(slot.Address, route.Area) {
		d.Reason, r.spared[slot.Path] = "now linked with the source, so it stays as it is", true
		return d, nil
	}
	current, err := r.plan.State.Value(slot.Address)
	if err != nil {
		return nil, err
	}
	untouched := plan.Digest(current) == slot.Now
	if d.Old = current; slot.Next != "" {
		d.Before = slot.Next
	}
	if d.New, err = r.oldValue(slot, current); err != nil {
		return nil, err
	}
	if back, _ := r.plan.State.Value(slot.Holding(d.New)); plan.Digest(back) == plan.Digest(d.New) && (current == nil || !untouched) && (d.New != nil || current == nil) {
		return d, nil
	}
	switch {
	case !untouched && (!r.partial || len(slot.Parts) == 0):
		d.Action, d.Reason, r.spared[slot.Path] = plan.Conflict, "changed since that run, so it stays as it is", true
	case d.New == nil:
		d.Action = plan.Remove
	case current == nil:
		d.Action = plan.Add
	default:
		d.Action = plan.Update
	}
	return d, nil
}

// records reverses a slot's changes to the ledger, except where a later run has made its own.
// It returns a source that has come to want the slot since.
func (r *reverser) records(d *plan.Decision, slot slotEntry) (other string) {
	if d.Ledger == nil {
		return ""
	}
	for _, change := range slot.Records {
		at := slot.Address
		if change.Was != nil {
			at = change.Was.Address
		}
		now, tracked := d.Ledger.Get(at)
		later := slices.DeleteFunc(slices.Clone(now.Sources), func(source string) bool { return slices.Contains(change.Sources, source) })
		switch {
		case now.Digest != change.Digest:
		case len(later) > 0 && change.Was == nil:
			shared := now
			other, shared.Sources = later[0], later
			d.Revisions = append(d.Revisions, plan.Revision{Was: &now, Now: &shared})
		case tracked:
			d.Revisions = append(d.Revisions, plan.Revision{Was: &now, Now: change.Was})
		case change.Was != nil:
			d.Revisions = append(d.Revisions, plan.Revision{Now: change.Was})
		}
	}
	return other
}

func (r *reverser) oldValue(slot slotEntry, current any) (any, error) {
	switch slot.Form {
	case plan.FormTree:
		files, _ := current.(kit.Tree)
		return r.oldTree(slot, files)
	case plan.FormFile:
		_, old, ok := r.before(slot.File)
		if !ok && slot.Action != plan.Add {
			// Without the run's own bytes the old ones cannot be rebuilt. Any other value shows the conflict.
			return []byte("(as it was before that run)\n"), nil
		}
		if old != nil {
			return old, nil
		}
	default:
		if slot.Old != nil {
			document, err := edit.Parse(edit.JSON, slot.Old)
			if err != nil {
				return nil, err
			}
			value, _ := document.Get("value")
			return value, nil
		}
	}
	return nil, nil
}

// oldTree puts back each file that is as the run left it.
func (r *reverser) oldTree(slot slotEntry, current kit.Tree) (any, error) {
	if slot.Action == plan.Add {
		return nil, nil
	}
	files := map[string]kit.File{}
	for _, file := range current {
		files[file.Name] = file
	}
	for _, part := range slot.Parts {
		if files[part.Name].Digest != part.Now {
			continue
		}
		if delete(files, part.Name); part.Was == nil {
			continue
		}
		if r.data == nil {
			r.data, _ = os.ReadFile(r.dataPath(r.ID))
		}
		if part.Was.Offset+part.Was.Size > int64(len(r.data)) {
			return nil, fmt.Errorf("%s is missing or damaged, so run %d cannot be reversed", r.disk.Show(r.dataPath(r.ID)), r.ID)
		}
		file := kit.NewFile(part.Name, r.data[part.Was.Offset:][:part.Was.Size])
		file.Executable, file.Private = part.Was.Executable, part.Was.Private
		files[part.Name] = file
	}
	var old kit.Tree
	for _, file := range files {
		old = append(old, file)
	}
	old.Sort()
	return old, nil
}

// stopSyncing keeps the next sync from doing again what is being undone.
func (r *reverser) stopSyncing() {
	for i, route := range r.plan.Routes {
		ledger, was := route.Ledger, r.Sources[i].Was
		if ledger == nil {
			continue
		}
		if was != nil {
			ledger.Sources[route.ID] = was
		}
		wrote := slices.ContainsFunc(r.Slots, func(slot slotEntry) bool { return slot.Route == i && slot.Action.Writes() })
		switch {
		case was == nil && !slices.ContainsFunc(ledger.Records(), func(record *plan.Record) bool { return slices.Contains(record.Sources, route.ID) }):
			ledger.Forget(route.ID)
		case (wrote || was == nil) && ledger.Sources[route.ID] != nil && !slices.Contains(ledger.Paused, route.ID):
			ledger.Paused = append(ledger.Paused, route.ID)
			r.plan.Notes = append(r.plan.Notes, route.SourceTitle+" stops syncing into "+route.TargetTitle+" until it is imported again.")
		}
	}
}
