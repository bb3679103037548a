package apply

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/kitbag/kitbag/internal/plan"
)

// errOvertaken means that a file was saved while the run was being staged.
var errOvertaken = errors.New("keeps being rewritten by another program; close that and try again")

// Commit carries a plan out, all or nothing. The caller holds the journal's lock.
func (j *Journal) Commit(ctx context.Context, p *plan.Plan, command string) error {
	return j.commit(ctx, p, Run{Command: command})
}

func (j *Journal) commit(ctx context.Context, p *plan.Plan, run Run) error {
	if !p.Sealed() {
		return errors.New("the plan was never verified, so nothing was written; this is a fault in kitbag")
	}
	if p.Empty() && run.Undoes == 0 {
		p.Applied = true
		return nil
	}
	ids, err := j.ids()
	if err != nil {
		return err
	}
	run.ID = slices.Max(append(ids, 0)) + 1
	for range 3 {
		if err = j.attempt(ctx, p, run); err == nil {
			break
		}
		if errors.Is(err, errCrash) {
			return err
		}
		if failure := j.rollBack(context.WithoutCancel(ctx)); failure != nil {
			return fmt.Errorf("%w\nThe run could not be rolled back either (%w); the next run tries again", err, failure)
		}
		if !errors.Is(err, errOvertaken) {
			break
		}
	}
	if err != nil {
		return err
	}
	if p.Applied = true; run.Undoes == 0 {
		p.Run = run.ID
		j.prune(append(ids, run.ID))
	}
	return nil
}

// errCrash is the fault by which a test ends a commit as a kill would.
var errCrash = errors.New("crashed")

func (j *Journal) attempt(ctx context.Context, p *plan.Plan, run Run) error {
	if err := p.Refresh(); err != nil {
		return err
	}
	t := j.newTransaction(p, run.ID)
	// An undo is never undone, so what it removes need not outlast its commit.
	var aside map[*plan.Decision]string
	if run.Undoes != 0 {
		aside = t.aside
	}
	e, err := j.record(p, run, aside)
	if err != nil {
		j.Discard(run.ID)
		return err
	}
	e.Created, e.Staging = t.created, t.staging
	if err := j.savePending(e); err != nil {
		j.Discard(run.ID)
		return err
	}
	if err := t.run(ctx, p); err != nil {
		return err
	}
	if run.Undoes != 0 {
		return j.finishUndo(e, true)
	}
	clearStaging(e)
	if err := t.do(j.pendingPath(), func() error { return os.Rename(j.pendingPath(), j.runPath(run.ID)) }); err != nil {
		return err
	}
	return syncDirs(j.journalDir())
}

func (j *Journal) savePending(e *entry) error {
	return j.disk.Explain(j.pendingPath(), errors.Join(e.save(j.pendingPath()), syncDirs(j.journalDir())))
}

// run stages every file, makes that durable, and only then moves anything into place.
func (t *transaction) run(ctx context.Context, p *plan.Plan) error {
	if err := t.stage(ctx); err != nil {
		return err
	}
	for _, path := range t.locks {
		if err := t.do(path, func() error { return t.makeParent(path, true) }); err != nil {
			return err
		}
		release, err := t.lockFile(ctx, path, 30*time.Second)
		if err != nil {
			return err
		}
		defer release()
	}
	// Agents save their files at any time, so this is the last thing before the renames.
	now := plan.NewState(t.disk.Fresh())
	for _, e := range p.Edits {
		if data, err := now.Bytes(e.File); err != nil || digestOfFile(data) != digestOfFile(e.Was) {
			return t.disk.Explain(e.Path, errOvertaken)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.publish()
}
