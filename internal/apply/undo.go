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

	"github.com/kitbag/kitbag/internal/plan"
)

// Undo is the plan that reverses one run.
type Undo struct {
	*plan.Plan
	Of Run
}

// PlanUndo plans the reversal of a run: the latest that is not undone, if id is 0.
func (s *Store) PlanUndo(id int) (*Undo, error) {
	runs, err := s.History()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(runs, func(run Run) bool { return run.ID == id || id == 0 && !run.Undone })
	switch {
	case i < 0 && id == 0:
		return nil, errors.New("there is no run to undo")
	case i < 0:
		return nil, fmt.Errorf("the journal has no run %d; 'kitbag history' lists them", id)
	case runs[i].Undone:
		return nil, fmt.Errorf("run %d has been undone already", id)
	}
	e, err := s.read(s.runPath(runs[i].ID), whole)
	if err != nil {
		return nil, err
	}
	p, err := s.reverse(e, false)
	return &Undo{p, e.Run}, err
}

// CommitUndo is Commit for an undo.
func (s *Store) CommitUndo(ctx context.Context, undo *Undo) error {
	return s.commit(ctx, undo.Plan, Run{Command: "undo", Undoes: undo.Of.ID})
}

// finishUndo marks the run as undone, which is the undo's commit, and drops the undo's own entry.
// Until then, the undo can be rolled back like any other run.
func (s *Store) finishUndo(undo *entry, commit bool) error {
	if commit {
		e, err := s.read(s.runPath(undo.Undoes), withoutSlots)
		if err == nil {
			err = s.fault()
		}
		if err != nil {
			return err
		}
		e.Undone = true
		done := entry{Run: e.Run, Sources: make([]sourceEntry, len(e.Sources)), Created: e.Created}
		if err := done.save(s.runPath(e.ID)); err != nil {
			return s.disk.Explain(s.runPath(e.ID), err)
		}
	}
	if e, err := s.read(s.runPath(undo.Undoes), withoutSlots); err == nil {
		removeCreated(e.Created)
	}
	_ = os.Remove(s.dataPath(undo.Undoes))
	return s.dropPending(undo)
}

func (s *Store) dropPending(e *entry) error {
	if err := os.Remove(s.pendingPath()); err != nil {
		return s.disk.Explain(s.pendingPath(), err)
	}
	s.Discard(e.ID)
	return syncDirs(s.journalDir())
}

// removeCreated removes the folders and lock files that a run made, where they hold nothing now.
func removeCreated(paths []string) {
	for _, path := range slices.Backward(paths) {
		if info, err := os.Lstat(path); err == nil && (info.IsDir() || strings.HasSuffix(path, ".lock") && info.Size() == 0) {
			_ = os.Remove(path)
		}
	}
}

// rollBack reverses whatever part of the pending run was done. It can itself be cut short and run again.
func (s *Store) rollBack(ctx context.Context) error {
	e, err := s.read(s.pendingPath(), whole)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// This comes first: on a full disk it makes the room that the rest needs.
	for _, dir := range e.Staging {
		names, _ := os.ReadDir(dir)
		for _, name := range names {
			if strings.HasPrefix(name.Name(), tempPrefix(e.ID)) {
				_ = os.RemoveAll(filepath.Join(dir, name.Name()))
			}
		}
	}
	if undone, err := s.read(s.runPath(e.Undoes), onlyRun); err == nil && undone.Undone {
		return s.finishUndo(e, false)
	}
	p, err := s.reverse(e, true)
	if err != nil {
		return err
	}
	if !p.Empty() {
		t := s.newTransaction(p, e.ID)
		e.Staging = append(e.Staging, t.staging...)
		if err := s.savePending(e); err != nil {
			return err
		}
		if err := t.run(ctx, p); err != nil {
			return err
		}
	}
	removeCreated(e.Created)
	return s.dropPending(e)
}
