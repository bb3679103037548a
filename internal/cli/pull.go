package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/playbook"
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
			return u.run(cmd.Context(), func(engine *transfer.Engine) (transfer.Job, error) {
				u.project.Disk = engine.Disk
				return u.job(u.project.PullJob(book))
			})
		},
	}
	u.addFlags(cmd.Flags())
	u.addChoiceFlags(cmd.Flags())
	cmd.Flags().BoolVar(&u.global, "global", false, "pull its skills into ~/.agents/skills")
	return cmd
}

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
	job, failure := u.job(transfer.Job{})
	if err = cmp.Or(failure, err); err != nil {
		return err
	}
	push, err := u.project.PlanPush(book, job)
	if err != nil {
		return err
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
		engine := transfer.New(u.project.Disk)
		release, err := lock(ctx, u.Console, engine)
		if err != nil {
			return err
		}
		defer release()
		defer u.Progress("Pushing")()
		if err := push.Send(ctx, hub, engine.Store); err != nil {
			return err
		}
	}
	return u.conclude(&push.Report)
}

func connectCommand(u *hubUser) *cobra.Command {
	var connection playbook.Connection
	var targets []string
	var profile string
	cmd := &cobra.Command{
		Use:   "connect GUID [PATH]",
		Short: "Add a hub's playbook to an agent, as an MCP server or as Hermes's memory",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := u.open(append(args, "")[1]); err != nil {
				return err
			}
			connection.URL, connection.GUID, u.command = u.address, args[0], "connect "+args[0]
			connection.Variable = cmp.Or(connection.Variable, "APBKS_KEY_"+strings.ToUpper(strings.ReplaceAll(connection.Name, "-", "_")))
			if strings.Trim(connection.GUID, "0123456789abcdef-") != "" || !isVariableName(connection.Variable) || strings.HasPrefix(connection.Variable, "apb_") {
				return console.Usagef("give the playbook's guid, and with --key-env the name of a variable, never the key")
			}
			if connection.Memory && !cmd.Flags().Changed("target") {
				targets = []string{hermes.Name}
			}
			return u.run(cmd.Context(), func(engine *transfer.Engine) (transfer.Job, error) {
				u.project.Disk = engine.Disk
				return u.playbookJob(u.project.ConnectJob(connection, targets, profile))
			})
		},
	}
	flags := cmd.Flags()
	u.addFlags(flags)
	u.addChoiceFlags(flags)
	flags.StringSliceVar(&targets, "target", []string{"claude-code"}, "the `AGENTS` to connect")
	flags.StringVarP(&profile, "profile", "p", "", "the Hermes profile of this `NAME`")
	flags.StringVar(&connection.Name, "name", "agentplaybooks", "the server's `NAME` in the agent")
	flags.StringVar(&connection.Variable, "key-env", "", "the `VARIABLE` that will hold the key, instead of APBKS_KEY_ and the name")
	flags.StringVar(&connection.Header, "key-header", "X-API-Key", "the `HEADER` that carries the key")
	flags.BoolVar(&connection.Memory, "memory", false, "make the playbook Hermes's memory provider")
	flags.BoolVar(&u.global, "global", false, "write to the agent's own setup, not to the project")
	_ = cmd.RegisterFlagCompletionFunc("target", completeAgents)
	return cmd
}

func isVariableName(name string) bool {
	return name != "" && !strings.ContainsFunc(strings.ToLower(name), func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_", r) })
}
