package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/transfer"
)

// followers returns the targets that the flags name, else all that were ever imported into.
func (i *importer) followers(engine *transfer.Engine) ([]transfer.End, error) {
	targets, err := i.targets(engine)
	switch {
	case i.flags.Changed("to") || i.flags.Changed("profile"):
		return targets, err
	case i.project == "":
		// A Hermes profile that has gone must not stop the other targets.
		return engine.Targets(targets...)
	}
	targets, err = engine.Targets()
	return slices.DeleteFunc(targets, func(target transfer.End) bool { return target.Place.Project != engine.Disk.Expand(i.project, "") }), err
}

// syncRoutes returns what plans to bring the named source, or all, up to date.
func (i *importer) syncRoutes(name string, terms transfer.Terms) func(*transfer.Engine) error {
	if known, err := registry.Find(name); err == nil {
		name = known.Name
	}
	return func(engine *transfer.Engine) error {
		targets, err := i.followers(engine)
		if err != nil {
			return err
		}
		var imports []transfer.Import
		notes := missingTargets(engine, targets)
		for _, target := range targets {
			sources, err := engine.Tracked(target)
			if err != nil {
				return err
			}
			for _, source := range sources {
				source.Scope, source.Adjust = terms.Scope, terms.Adjust
				switch {
				case name != "" && name != source.Name && name != source.Source.Agent.Name:
				case source.Paused:
					notes = append(notes, fmt.Sprintf("%s → %s is paused since an undo. '%s' starts it again.",
						source.Source.Agent.Title, target.Agent.Title, commandFor(engine.Disk, source.Import)))
				default:
					imports = append(imports, source.Import)
				}
			}
		}
		if len(imports)+len(notes) == 0 {
			notes = []string{"Nothing is being kept in step yet. 'kitbag import' starts that."}
		}
		engine.Plan.Notes = notes
		return addImports(engine, imports)
	}
}

// missingTargets names each target that was imported into and has gone, with the ledger that it kept in its own folder.
func missingTargets(engine *transfer.Engine, targets []transfer.End) (notes []string) {
	listed, _ := engine.Targets() // followers has reported a failure
	for _, target := range listed {
		dir := target.Place.Dir()
		isAsked := slices.ContainsFunc(targets, func(other transfer.End) bool { return other.Place.Same(target.Place) })
		if !isAsked || engine.Disk.IsDir(dir) {
			continue
		}
		if sources, _ := engine.Tracked(target); len(sources) == 0 && target.Agent.Ledger != nil {
			notes = append(notes, fmt.Sprintf("%s (%s) is missing, so nothing reaches it. Put the folder back, or import again.",
				target.Agent.Title, engine.Disk.Show(dir)))
		}
	}
	return notes
}

// syncName is the same for two syncs that do the same.
func (i *importer) syncName(name string) string {
	dir := ""
	if i.project != "" {
		dir, _ = os.Getwd()
	}
	for _, flag := range []string{"convert", "instructions", "skill-conflict", "allow-unsandboxed", "preset", "workspace-target", "bot", "activate-routines", "migrate-secrets"} {
		if i.flags.Changed(flag) {
			return ""
		}
	}
	return fmt.Sprintf("sync %q", []any{name, i.to, fmt.Sprint(i.flags.Changed("to")), i.profile, i.project, dir, i.only, i.skip})
}

func (i *importer) syncSources(ctx context.Context, name string, terms transfer.Terms) error {
	i.yes, i.Changes, i.command = true, true, i.command+" --sync"
	if i.watch {
		return i.watchSources(ctx, i.syncRoutes(name, terms))
	}
	i.cacheKey = i.syncName(name)
	return i.run(ctx, i.syncRoutes(name, terms))
}

func (i *importer) watchSources(ctx context.Context, addRoutes func(*transfer.Engine) error) error {
	if i.JSON {
		return console.Usagef("--watch never ends, so it has no --json")
	}
	i.Printf("Watching for changes. Ctrl-C stops.\n")
	i.quiet = true
	err := transfer.Watch(ctx, func() (seen *disk.Reader) {
		err := i.run(ctx, func(engine *transfer.Engine) error {
			seen = engine.Disk
			return addRoutes(engine)
		})
		if err != nil && !errors.Is(err, console.Failed) && ctx.Err() == nil {
			i.Warnf("%v", err)
		}
		return seen
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (i *importer) forgetSource(ctx context.Context) error {
	engine, err := newEngine()
	if err != nil {
		return err
	}
	if !i.dryRun {
		release, err := lock(ctx, i.Console, engine)
		if err != nil {
			return err
		}
		defer release()
	}
	targets, err := i.followers(engine)
	if err != nil {
		return err
	}
	p, err := engine.Plan, engine.Forget(i.forget, targets)
	if errors.Is(err, transfer.ErrNotFollowed) {
		return fmt.Errorf("%w; 'kitbag status' lists the sources", err)
	}
	if err == nil && !i.dryRun {
		err = engine.Commit(ctx, "import --forget "+i.forget)
	}
	if err != nil {
		return err
	}
	verb := "no longer follows"
	if i.dryRun {
		verb = "would stop following"
	}
	for _, route := range p.Routes {
		i.Printf("%s (%s) %s %s. What that brought stays, as your own.\n", route.TargetTitle, route.To, verb, route.Source)
	}
	if i.JSON {
		return i.WriteJSON(p.Report)
	}
	return nil
}

func statusCommand(c *console.Console) *cobra.Command {
	i := &importer{runner: runner{Console: c, dryRun: true, Style: render.Style{Changes: true}}}
	var exitCode bool
	cmd := &cobra.Command{
		Use:   "status [AGENT]",
		Short: "Show what a sync would change, for every source and target",
		Args:  cobra.MaximumNArgs(1), ValidArgsFunction: completeAgents,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "")[0]
			i.cacheKey = i.syncName(name)
			report, err := i.carry(cmd.Context(), i.syncRoutes(name, transfer.Terms{}))
			if err == nil && c.JSON {
				err = c.WriteJSON(report)
			} else if err == nil && report.Writes() > 0 {
				c.Printf("'kitbag import --sync' applies this.\n")
			}
			switch {
			case err != nil:
				return err
			case report.Summary[plan.Error] > 0:
				return console.Failed
			case exitCode && report.Writes()+report.Summary[plan.Conflict] > 0:
				return console.Pending
			}
			return nil
		},
	}
	i.addTargetFlags(cmd)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with status 3 if there are changes or conflicts")
	cmd.Flags().BoolVar(&i.Diff, "diff", false, "show what would change in each item")
	cmd.Flags().BoolVarP(&i.Verbose, "verbose", "v", false, "show every row")
	return cmd
}
