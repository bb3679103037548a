package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/playbook"
	"github.com/kitbag/kitbag/internal/transfer"
)

func pushCommand(u *hubUser) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push [PATH]",
		Short: "Send a project's playbook to a hub, keeping others' edits",
		Args:  cobra.MaximumNArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return u.push(cmd.Context(), strings.Join(args, "")) },
	}
	u.addFlags(cmd.Flags())
	u.addChoiceFlags(cmd.Flags())
	cmd.Flags().BoolVar(&u.global, "global", false, "push the skills in ~/.agents/skills")
	acceptUnused(cmd, "include-vendored")
	return cmd
}

func (u *hubUser) push(ctx context.Context, dir string) error {
	if err := u.open(dir); err != nil {
		return err
	}
	hub, err := u.user()
	var spool disk.Spool
	defer spool.Close()
	book := playbook.Fetched{Address: u.address}
	if err == nil && u.link.GUID != "" {
		book, err = u.project.Fetch(ctx, hub, u.link.GUID, &spool)
	}
	choose, failure := u.chooser()
	if err = cmp.Or(failure, err); err != nil {
		return err
	}
	push, err := u.project.PlanPush(book, choose, "kitbag push "+projectArgument(u.project)+" --apply")
	if err != nil {
		return err
	}
	if u.Diff {
		push.AddDiffs()
	}
	if len(push.Rows) == 0 && book.ID == "" {
		return errors.New("there is no playbook here to push; 'kitbag sync --apply' gathers one from the project's agent folders")
	}
	u.show(&push.Report)
	applies := u.yes && !u.dryRun
	if push.Summary[plan.Error] > 0 {
		u.Warnf("nothing was pushed; correct the errors first")
		u.dryRun, applies = true, false
	} else if !u.yes && !u.dryRun && u.Interactive() && push.Writes() > 0 {
		if applies, err = u.Confirm(ctx, "\nPush this?", false); err != nil {
			return err
		}
	}
	if applies {
		engine := transfer.New(u.project.Disk, registry.Find)
		release, err := lock(ctx, u.Console, engine)
		if err != nil {
			return err
		}
		defer release()
		defer u.Progress("Pushing")()
		if err := push.Send(ctx, hub, engine.Journal); err != nil {
			return err
		}
	}
	return u.conclude(&push.Report)
}
