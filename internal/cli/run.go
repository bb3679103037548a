package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/reconcile"
	"github.com/kitbag/kitbag/internal/transfer"
)

// runner takes a run from its plan to its result. Every command that writes to an agent goes through it.
type runner struct {
	*console.Console
	render.Style
	dryRun, yes bool
	// previews is set for the commands that never ask, and apply only when told to.
	previews bool
	// command names the run in the history.
	command string
	// noBackup drops the run from the journal once it has committed.
	noBackup bool
	// cacheKey, if set, names a run whose result may be kept for as long as nothing changes.
	cacheKey string
	// quiet runs repeat, and show a plan only if it writes or if what needs attention has changed since the last.
	quiet bool
	last  *string

	overwrite  bool
	take, keep []string
}

func (r *runner) addConsentFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&r.dryRun, "dry-run", false, "show the plan and write nothing")
	flags.BoolVarP(&r.yes, "yes", "y", false, "apply the plan without asking")
	flags.BoolVar(&r.yes, "apply", false, "the same as --yes")
}

func (r *runner) addFlags(flags *pflag.FlagSet) {
	r.addConsentFlags(flags)
	flags.BoolVar(&r.Diff, "diff", false, "show what changes in each item")
	flags.BoolVarP(&r.Verbose, "verbose", "v", false, "show every row")
}

func (r *runner) addChoiceFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&r.overwrite, "overwrite", false, "settle every conflict in the source's favour, for this run only")
	flags.StringArrayVar(&r.take, "take", nil, "settle the conflict on `KIND:NAME` in the source's favour")
	flags.StringArrayVar(&r.keep, "keep", nil, "settle the conflict on `KIND:NAME` in the target's favour, until the source changes again")
}

func (r *runner) settles() bool { return r.overwrite || len(r.take)+len(r.keep) > 0 }

// chooser returns the user's choice of a side for each item, as the flags give it.
func (r *runner) chooser() (func(*plan.Route, kit.Item) reconcile.Choice, error) {
	take, err := transfer.ParseSelectors(r.take...)
	if err != nil {
		return nil, console.Usagef("--take: %v", err)
	}
	keep, err := transfer.ParseSelectors(r.keep...)
	if err != nil {
		return nil, console.Usagef("--keep: %v", err)
	}
	keeps, takes := transfer.Picker(keep), transfer.Picker(take)
	return func(_ *plan.Route, item kit.Item) reconcile.Choice {
		switch {
		case keeps(item.Kind, item.Name):
			return reconcile.KeepTarget
		case r.overwrite || takes(item.Kind, item.Name):
			return reconcile.TakeSource
		}
		return reconcile.Undecided
	}, nil
}

func newEngine() (*transfer.Engine, error) {
	limitMemory()
	d, err := disk.New()
	if err != nil {
		return nil, err
	}
	return transfer.New(d, registry.Find), nil
}

// lock waits for other runs, and says so if it had to roll one back.
func lock(ctx context.Context, c *console.Console, engine *transfer.Engine) (release func(), err error) {
	release, recovered, err := engine.Journal.Lock(ctx)
	if recovered {
		c.Warnf("an earlier run was cut short, and has been rolled back")
	}
	return release, err
}

// run plans the routes that addRoutes gives the engine, shows the plan, and applies it if that is wanted.
func (r *runner) run(ctx context.Context, addRoutes func(*transfer.Engine) error) error {
	report, err := r.carry(ctx, addRoutes)
	if err != nil {
		return err
	}
	return r.conclude(report)
}

// carry is run without its last words.
func (r *runner) carry(ctx context.Context, addRoutes func(*transfer.Engine) error) (*plan.Report, error) {
	engine, err := newEngine()
	if err != nil {
		return nil, err
	}
	applies := r.yes && !r.dryRun
	reusable := r.cacheKey != "" && !r.settles() && !r.Verbose
	if reusable {
		if report, cached := engine.CachedResult(r.cacheKey, r.JSON); cached {
			report.Applied = applies
			r.show(report)
			return report, nil
		}
	}
	if r.cacheKey != "" {
		engine.UseCachedDigests(r.cacheKey)
	}
	asks := !r.yes && !r.dryRun && !r.previews && r.Interactive()
	// Planning under the lock keeps two unattended runs from refusing each other's result.
	if applies || asks && engine.Journal.Interrupted() {
		release, err := lock(ctx, r.Console, engine)
		if err != nil {
			return nil, err
		}
		defer release()
		if asks {
			release()
		}
	} else if engine.Journal.Interrupted() {
		r.Warnf("another run is under way or was cut short, so this plan may be out of date; the next run that writes rolls it back")
	}
	if engine.Choose, err = r.chooser(); err != nil {
		return nil, err
	}
	done := r.Progress("Reading")
	err = makePlan(ctx, engine, addRoutes)
	done()
	if err != nil {
		return nil, err
	}
	p := engine.Plan
	if r.Diff {
		p.AddDiffs()
	}
	r.show(&p.Report)
	if asks && !p.Empty() {
		if applies, err = r.Confirm(ctx, "\nApply this plan?", true); !applies {
			return &p.Report, err
		}
		release, err := lock(ctx, r.Console, engine)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	if applies {
		if err := r.commit(ctx, engine); err != nil {
			return nil, err
		}
		if reusable {
			engine.Cache(r.cacheKey)
		}
	}
	return &p.Report, nil
}

// makePlan returns at once when the user interrupts. Planning writes nothing, so it can be left unfinished.
func makePlan(ctx context.Context, engine *transfer.Engine, addRoutes func(*transfer.Engine) error) error {
	finished := make(chan error, 1)
	go func() {
		err := addRoutes(engine)
		if err == nil {
			err = engine.Finish()
		}
		finished <- err
	}()
	select {
	case err := <-finished:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *runner) show(report *plan.Report) {
	if r.quiet {
		pending, last := "", r.last
		for _, row := range report.Rows {
			if row.Action == plan.Conflict || row.Action == plan.Error {
				pending += row.Name + row.Reason + row.Diff
			}
		}
		if r.last = &pending; report.Writes() == 0 && last != nil && *last == pending {
			return
		}
	}
	if !r.JSON || r.Interactive() && !r.yes {
		render.Plan(r.Console, report, r.Style)
	}
	r.warnUnseen(report)
}

// warnUnseen names on standard error what waits for the user, where the plan of a sync went to no terminal.
// Cron mails that line, and a service's log keeps it.
func (r *runner) warnUnseen(report *plan.Report) {
	if !r.Changes || !r.yes || r.dryRun || console.IsTerminal(r.Out) {
		return
	}
	if line := render.Waiting(report); line != "" {
		r.Warnf("%s", line)
	}
}

func (r *runner) commit(ctx context.Context, engine *transfer.Engine) error {
	defer r.Progress("Writing")()
	err := engine.Commit(ctx, r.command)
	if err == nil && r.noBackup {
		engine.ForgetRun()
	}
	return err
}

// conclude says what came of a run, and returns its exit status.
func (r *runner) conclude(report *plan.Report) error {
	switch {
	case r.JSON:
		if err := r.WriteJSON(report); err != nil {
			return err
		}
	case report.Writes() == 0:
	case report.Applied && report.Run > 0:
		r.Printf("Done. 'kitbag undo %d' restores what was there before.\n", report.Run)
	case report.Applied:
		r.Printf("Done.\n")
	case r.dryRun || r.Interactive() && !r.previews:
		r.Printf("Nothing was written.\n")
	case r.previews:
		r.Printf("Nothing was written. Add --apply to apply this plan.\n")
	default:
		r.Printf("Nothing was written. Add --yes to apply this plan.\n")
	}
	if !r.JSON {
		render.Steps(r.Console, report.Steps)
	}
	if report.Summary[plan.Error] > 0 {
		return console.Failed
	}
	return nil
}

// commandName returns a command as the history shows it: its path and its arguments, without flags.
func commandName(cmd *cobra.Command, args ...string) string {
	return strings.Join(append(strings.Fields(cmd.CommandPath())[1:], args...), " ")
}
