package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/openclaw"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/disk"
)

func clawCommand(c *console.Console) *cobra.Command {
	i := &importer{runner: runner{Console: c, command: "claw migrate"}}
	migrate := &cobra.Command{
		Use:   "migrate",
		Short: "Carry OpenClaw into Hermes; the same as 'import openclaw'",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return i.start(cmd.Context(), openclaw.Name) },
	}
	i.addFlags(migrate)

	r, source := &runner{Console: c}, ""
	cleanup := &cobra.Command{
		Use:     "cleanup",
		Aliases: []string{"clean"},
		Short:   "Put OpenClaw's folder aside under another name",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return r.cleanUp(cmd.Context(), source) },
	}
	cleanup.Flags().StringVar(&source, "source", "", "archive this `DIR`")
	r.addConsentFlags(cleanup.Flags())
	return console.Group("claw", "Move from OpenClaw to Hermes", migrate, cleanup)
}

func (r *runner) cleanUp(ctx context.Context, source string) error {
	d, err := disk.New()
	if err != nil {
		return err
	}
	archives, err := openclaw.PlanCleanup(d, source)
	if err != nil {
		return err
	}
	for _, archive := range archives {
		r.Printf("Rename %s to %s\n", d.Show(archive.From), d.Show(archive.To))
	}
	applies := r.yes && !r.dryRun
	if len(archives) > 0 && !r.yes && !r.dryRun && r.Interactive() {
		if applies, err = r.Confirm(ctx, "Go ahead?", false); err == nil && applies {
			// OpenClaw may have been started while the question stood.
			archives, err = openclaw.PlanCleanup(d, source)
		}
	}
	for i := 0; i < len(archives) && applies && err == nil; i++ {
		err = os.Rename(archives[i].From, archives[i].To)
	}
	switch {
	case err != nil:
		return err
	case r.JSON:
		return r.WriteJSON(map[string]any{"version": 1, "applied": applies, "archives": append([]openclaw.Archive{}, archives...)})
	case len(archives) == 0:
		r.Printf("There is no OpenClaw folder to archive.\n")
	case applies:
		r.Printf("Done. Nothing was deleted; rename it back to restore it.\nIf you have imported it, run 'kitbag import --forget openclaw' so that syncs stop looking for it.\n")
	default:
		r.Printf("Nothing was renamed. Add --yes to do it.\n")
	}
	return nil
}
