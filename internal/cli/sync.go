package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/playbook"
	"github.com/kitbag/kitbag/internal/transfer"
)

func syncCommand(c *console.Console) *cobra.Command {
	r := &runner{Console: c, previews: true}
	var targets []string
	var profile string
	var global bool
	cmd := &cobra.Command{
		Use:   "sync [PATH]",
		Short: "Carry a project's playbook into every agent",
		Long: "Carry AGENTS.md and the store in .agents/ into each target. Without a manifest, the store is first\n" +
			"gathered from the project's agent folders. Only the plan is shown unless you add --apply.",
		Example: "  kitbag sync --target=hermes,claude --apply",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(append(args, ".")[0])
			if err != nil {
				return err
			}
			if global && len(args) > 0 {
				return console.Usagef("--global is about your home folder, and takes no PATH")
			}
			r.command, r.cacheKey = "sync", fmt.Sprintf("playbook %q %q %q %v", dir, targets, profile, global)
			r.Changes = r.yes && !r.dryRun
			return r.run(cmd.Context(), func(engine *transfer.Engine) error {
				project, err := playbook.Open(engine.Disk, dir, global)
				if err == nil && !engine.Disk.IsDir(dir) {
					err = fmt.Errorf("there is no folder %s", dir)
				}
				if err != nil {
					return err
				}
				command := func(agent string) string {
					return "kitbag sync " + projectArgument(project) + " --target=" + agent + " --apply"
				}
				return asUsage(project.Sync(engine, playbook.Targets{Names: targets, Profile: profile, Command: command}))
			})
		},
	}
	r.addFlags(cmd.Flags())
	r.addChoiceFlags(cmd.Flags())
	cmd.Flags().StringSliceVar(&targets, "target", nil, "the `AGENTS` to write to, instead of those that the manifest enables")
	cmd.Flags().StringVarP(&profile, "profile", "p", "", "the Hermes profile of this `NAME`")
	cmd.Flags().BoolVar(&global, "global", false, "sync the skills in ~/.agents/skills into your agents' own folders")
	acceptUnused(cmd, "include-vendored")
	_ = cmd.RegisterFlagCompletionFunc("target", completeAgents)
	return cmd
}

// projectArgument spells a playbook for a command line.
func projectArgument(project playbook.Project) string {
	if project.Place.Part == store.Global {
		return "--global"
	}
	return approval.Quote(project.Place.Project)
}

// asUsage makes bad usage of a target that does not exist.
func asUsage(err error) error {
	if _, unknown := errors.AsType[playbook.UnknownTarget](err); unknown {
		return console.Usagef("%v", err)
	}
	return err
}
