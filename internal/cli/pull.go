package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/transfer"
)

func pullCommand(u *hubUser) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull [PLAYBOOK] [PATH]",
		Short: "Bring a hub's playbook into a project, keeping your own edits",
		Args:  cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			args = append(args, "", "")
			if err := u.open(args[1]); err != nil {
				return err
			}
			if cmp.Or(args[0], u.link.GUID) == "" {
				return console.Usagef("say which playbook; 'kitbag playbooks' lists them")
			}
			var spool disk.Spool
			defer spool.Close()
			done := u.Progress("Downloading")
			book, err := u.project.Fetch(cmd.Context(), u.logins.User(u.address), cmp.Or(args[0], u.link.GUID), &spool)
			if done(); err != nil {
				return err
			}
			u.command = "pull " + book.GUID
			return u.run(cmd.Context(), func(engine *transfer.Engine) error {
				u.project.Disk = engine.Disk
				return u.project.Pull(engine, book, "kitbag pull "+book.GUID+" "+projectArgument(u.project)+" --apply")
			})
		},
	}
	u.addFlags(cmd.Flags())
	u.addChoiceFlags(cmd.Flags())
	cmd.Flags().BoolVar(&u.global, "global", false, "pull its skills into ~/.agents/skills")
	return cmd
}
