package apply

import (
	"fmt"
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/plan"
)

// reverser plans the way back from one run.
type reverser struct {
	*Journal
	*entry
	plan *plan.Plan
	// view is the machine as the plan sees it.
	view *disk.Reader
	// partial is set for a run that was cut short: any of its steps may not have happened.
	partial     bool
	sourceParts SourceParts
	// files are those that the run edited, by resolved path.
	files map[string]fileEntry
	// spared marks those in which something that the run wrote stays.
	spared map[string]bool
	// data is the run's data file, once it is needed.
	data []byte
}

// reverse plans the way back from a run. sourceParts is nil for one that was cut short.
func (j *Journal) reverse(e *entry, sourceParts SourceParts) (*plan.Plan, error) {
	view, partial := j.disk.Fresh(), sourceParts == nil
	r := reverser{Journal: j, entry: e, plan: plan.New(view), view: view, partial: partial, sourceParts: sourceParts,
		files: map[string]fileEntry{}, spared: map[string]bool{}}
	for _, file := range e.Files {
		r.files[r.plan.State.Resolve(file.Path)] = file
	}
	if err := r.addRoutes(); err != nil {
		return nil, err
	}
	r.plan.State.Prefetch(len(e.Slots), func(i int) plan.Address { return e.Slots[i].Address })
	for i := range r.plan.Routes {
		if err := r.reverseRoute(i); err != nil {
			return nil, err
		}
	}
	r.plan.Render(r.restoreExactly)
	for _, decision := range r.plan.Decisions {
		if decision.Action == plan.Error {
			return nil, fmt.Errorf("run %d cannot be reversed: %s", e.ID, decision.Reason)
		}
	}
	if partial {
		r.restoreLedgers()
	}
	r.stopSyncing()
	if err := r.plan.Seal(); err != nil || partial {
		return r.plan, err
	}
	return r.plan, r.checkTargetsAreThere()
}

// checkTargetsAreThere refuses an undo in a target's folder that is missing. It may come back with all that the run wrote,
// and one that the undo made anew would pass for one that the user emptied.
func (r *reverser) checkTargetsAreThere() error {
	for _, route := range r.plan.Routes {
		if route.Root == "" || r.view.IsDir(route.Root) {
			continue
		}
		root := map[string]bool{route.Root: true}
		editsThere := slices.ContainsFunc(r.plan.Edits, func(e *plan.Edit) bool { return disk.AtOrBelow(root, e.Path) })
		wroteThere := slices.ContainsFunc(r.Slots, func(slot slotEntry) bool { return disk.AtOrBelow(root, slot.Path) })
		if editsThere || wroteThere {
			return fmt.Errorf("run %d cannot be reversed while %s is missing; put that folder back, or make an empty one", r.ID, r.view.Show(route.Root))
		}
	}
	return nil
}

// addRoutes gives the plan the run's routes, with their ledgers as they are now.
func (r *reverser) addRoutes() error {
	ledgers, err := r.readLedgers()
	if err != nil {
		return err
	}
	for i, source := range r.Sources {
		route := *r.Routes[i]
		route.ID, route.Root, route.Private, route.Ledger, route.Command = source.ID, source.Root, source.Private, ledgers[source.Ledger], ""
		r.plan.Routes = append(r.plan.Routes, &route)
	}
	return nil
}

// readLedgers adds the run's ledgers to the plan, and returns them by path.
// A run that was cut short gets none: its ledgers go back byte for byte.
func (r *reverser) readLedgers() (map[string]*plan.Ledger, error) {
	if r.partial {
		return nil, nil
	}
	ledgers := map[string]*plan.Ledger{}
	for _, kept := range r.Ledgers {
		ledger, err := plan.ReadLedger(r.view, kept.Location)
		if err != nil {
			return nil, err
		}
		if kept.Foreign != nil {
			ledger.Foreign = kept.Foreign
		}
		ledgers[kept.Path] = ledger
		r.plan.Track(ledger)
	}
	return ledgers, nil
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

func (r *reverser) restoreLedgers() {
	for _, kept := range r.Ledgers {
		file := plan.File{Path: kept.Path}
		if now, old, ok := r.before(file); ok {
			r.plan.Edits = append(r.plan.Edits, &plan.Edit{File: file, Was: now, Now: old, Private: true})
		}
	}
}

// restoreExactly gives a file its very bytes again, if all that the run did to it is being reversed.
func (r *reverser) restoreExactly(e *plan.Edit) (done bool) {
	path := r.plan.State.Resolve(e.Path)
	e.Disposable = !r.files[path].Existed
	if !r.spared[path] {
		e.Was, e.Now, done = r.before(e.File)
	}
	return done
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
		wasFirst := was == nil
		wrote := slices.ContainsFunc(r.Slots, func(slot slotEntry) bool { return slot.Route == i && slot.Action.Writes() })
		isSyncing := ledger.Sources[route.ID] != nil && !slices.Contains(ledger.Paused, route.ID)
		switch {
		case wasFirst && len(ledger.RecordsOf(route.ID)) == 0:
			ledger.Forget(route.ID)
		case isSyncing && (wrote || wasFirst):
			ledger.Paused = append(ledger.Paused, route.ID)
			r.plan.Notes = append(r.plan.Notes, route.SourceTitle+" stops syncing into "+route.TargetTitle+" until it is imported again.")
		}
	}
}
