package apply

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/plan"
)

// Undo is the plan that reverses one run.
type Undo struct {
	*plan.Plan
	Of Run
}

// ErrNoSuchRun means that a run was asked for by a number that the journal lacks.
var ErrNoSuchRun = errors.New("the journal has no run")

// SourceParts lists the files and folders that a route's source is made of now, as far as that can be told.
// files are those that the run wrote for the route.
type SourceParts func(route *plan.Route, files map[string]bool) []string

// PlanUndo plans the reversal of a run: the latest that is not undone, if id is 0.
func (j *Journal) PlanUndo(id int, sourceParts SourceParts) (*Undo, error) {
	runs, err := j.History()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(runs, func(run Run) bool { return run.ID == id || id == 0 && !run.Undone })
	switch {
	case i < 0 && id == 0:
		return nil, errors.New("there is no run to undo")
	case i < 0:
		return nil, fmt.Errorf("%w %d", ErrNoSuchRun, id)
	case runs[i].Undone:
		return nil, fmt.Errorf("run %d has been undone already", id)
	}
	e, err := j.read(j.runPath(runs[i].ID), whole)
	if err != nil {
		return nil, err
	}
	p, err := j.reverse(e, sourceParts)
	return &Undo{p, e.Run}, err
}

// CommitUndo is Commit for an undo.
func (j *Journal) CommitUndo(ctx context.Context, undo *Undo) error {
	return j.commit(ctx, undo.Plan, Run{Command: "undo", Undoes: undo.Of.ID})
}

// finishUndo marks the run as undone, which is the undo's commit, and drops the undo's own entry.
// Until then, the undo can be rolled back like any other run.
func (j *Journal) finishUndo(undo *entry, commit bool) error {
	if commit {
		e, err := j.read(j.runPath(undo.Undoes), withoutSlots)
		if err == nil {
			err = j.fault()
		}
		if err != nil {
			return err
		}
		e.Undone = true
		done := entry{Run: e.Run, Sources: make([]sourceEntry, len(e.Sources)), Created: e.Created}
		if err := done.save(j.runPath(e.ID)); err != nil {
			return j.disk.Explain(j.runPath(e.ID), err)
		}
	}
	clearStaging(undo)
	if e, err := j.read(j.runPath(undo.Undoes), withoutSlots); err == nil {
		removeCreated(e.Created)
	}
	_ = os.Remove(j.dataPath(undo.Undoes))
	return j.dropPending(undo)
}

func (j *Journal) dropPending(e *entry) error {
	if err := os.Remove(j.pendingPath()); err != nil {
		return j.disk.Explain(j.pendingPath(), err)
	}
	j.Discard(e.ID)
	return syncDirs(j.journalDir())
}

// removeCreated removes the folders and lock files that a run made, where they hold nothing now.
func removeCreated(paths []string) {
	for _, path := range slices.Backward(paths) {
		if info, err := os.Lstat(path); err == nil && (info.IsDir() || strings.HasSuffix(path, ".lock") && info.Size() == 0) {
			_ = os.Remove(path)
		}
	}
}

// clearStaging removes a run's temporary files, and the folders that it has moved aside.
func clearStaging(e *entry) {
	var paths []string
	for _, dir := range e.Staging {
		names, _ := os.ReadDir(dir)
		for _, name := range names {
			if strings.HasPrefix(name.Name(), tempPrefix(e.ID)) {
				paths = append(paths, filepath.Join(dir, name.Name()))
			}
		}
	}
	// Freeing a file mostly waits for the disk. What cannot be removed is hidden, and does no harm.
	const workers = 16
	_ = parallel.TryAmong(workers, len(paths), func(i int) error {
		_ = os.RemoveAll(paths[i])
		return nil
	})
}

// bringBack returns the folders that an unfinished undo moved aside, and takes them out of what is left to reverse.
func (j *Journal) bringBack(e *entry) error {
	for _, slot := range e.Slots {
		if _, err := os.Lstat(slot.Aside); err != nil {
			continue
		}
		if _, err := os.Lstat(slot.Path); err == nil {
			continue // the user has put another there since
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(slot.Path), 0o755), os.Rename(slot.Aside, slot.Path)); err != nil {
			return j.disk.Explain(slot.Path, err)
		}
	}
	e.Slots = slices.DeleteFunc(e.Slots, func(slot slotEntry) bool { return slot.Aside != "" })
	return syncDirs(e.Staging...)
}

// rollBack reverses whatever part of the pending run was done. It can itself be cut short and run again.
func (j *Journal) rollBack(ctx context.Context) error {
	e, err := j.read(j.pendingPath(), whole)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if undone, err := j.read(j.runPath(e.Undoes), onlyRun); err == nil && undone.Undone {
		return j.finishUndo(e, false)
	}
	if err := j.bringBack(e); err != nil {
		return err
	}
	// This comes before any writing: on a full disk it makes the room that the rest needs.
	clearStaging(e)
	p, err := j.reverse(e, nil)
	if err != nil {
		return err
	}
	if !p.Empty() {
		t := j.newTransaction(p, e.ID)
		e.Staging = append(e.Staging, t.staging...)
		if err := j.savePending(e); err != nil {
			return err
		}
		if err := t.run(ctx, p); err != nil {
			return err
		}
		clearStaging(e)
	}
	removeCreated(e.Created)
	return j.dropPending(e)
}
