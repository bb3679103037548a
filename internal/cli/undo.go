package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
)

func undoCommand(c *console.Console) *cobra.Command {
	r := &runner{Console: c}
	cmd := &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Reverse the latest run, or the one with that number",
		Long:  "Reverse a run item by item. What you have edited since stays, and its source stops syncing until you import it again.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := strconv.Atoi(append(args, "0")[0])
			if err != nil || id < len(args) {
				return console.Usagef("a run is a number; 'kitbag history' lists them")
			}
			return r.undo(cmd.Context(), id)
		},
	}
	r.addFlags(cmd.Flags())
	return cmd
}

func (r *runner) undo(ctx context.Context, id int) error {
	engine, err := newEngine()
	if err != nil {
		return err
	}
	applies := r.yes && !r.dryRun
	asks := !r.yes && !r.dryRun && r.Interactive()
	if applies || asks {
		release, err := lock(ctx, r.Console, engine)
		if err != nil {
			return err
		}
		defer release()
	}
	undo, err := engine.PlanUndo(id)
	if errors.Is(err, apply.ErrNoSuchRun) {
		return fmt.Errorf("%w; 'kitbag history' lists them", err)
	}
	if err != nil {
		return err
	}
	if r.Diff {
		undo.AddDiffs()
	}
	r.Printf("Undoing run %d, '%s' of %s:\n", undo.Of.ID, undo.Of.Command, undo.Of.Time.Local().Format(minute))
	r.show(&undo.Report)
	if asks {
		if applies, err = r.Confirm(ctx, "\nUndo it?", true); err != nil {
			return err
		}
	}
	if applies {
		if err := engine.Journal.CommitUndo(ctx, undo); err != nil {
			return err
		}
	}
	return r.conclude(&undo.Report)
}

const minute = "2006-01-02 15:04"

func historyCommand(c *console.Console) *cobra.Command {
	return &cobra.Command{
		Use:   "history",
		Short: "List the runs that can be undone",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			engine, err := newEngine()
			if err != nil {
				return err
			}
			runs, err := engine.Journal.History()
			switch {
			case err != nil:
				return err
			case c.JSON:
				return c.WriteJSON(map[string]any{"version": 1, "runs": append([]apply.Run{}, runs...)})
			case len(runs) == 0:
				c.Printf("No runs yet. 'kitbag import' makes the first.\n")
				return nil
			}
			var rows [][]string
			for _, run := range runs {
				var routes []string
				for _, route := range run.Routes {
					routes = append(routes, route.SourceTitle+" → "+route.TargetTitle)
				}
				result := strings.NewReplacer("to add", "added", "to update", "updated", "to remove", "removed", "Nothing found", "no items").Replace(render.Summary(run.Summary))
				if run.Undone {
					result = "undone"
				}
				rows = append(rows, []string{strconv.Itoa(run.ID), run.Time.Local().Format(minute), run.Command, strings.Join(routes, ", ") + ": " + result})
			}
			page := render.NewPage(c)
			page.Table([]string{"RUN", "WHEN", "COMMAND", "RESULT"}, rows)
			page.Print()
			return nil
		},
	}
}
