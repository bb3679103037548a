package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/doctor"
	"github.com/kitbag/kitbag/internal/transfer"
)

// findAgent locates an agent by the flags that several commands share.
func findAgent(d *disk.Reader, name, profile, project string) (transfer.End, error) {
	known, err := registry.Find(name)
	if err != nil {
		return transfer.End{}, console.Usagef("%v", err)
	}
	if project != "" {
		project = d.Expand(project, "")
	}
	place, err := known.Locate(d, agent.Query{Profile: profile, Project: project})
	return transfer.End{Agent: known, Place: place}, err
}

func doctorCommand(c *console.Console) *cobra.Command {
	var name, profile string
	var connect, strict, global bool
	cmd := &cobra.Command{
		Use:   "doctor [PATH]",
		Short: "Check that an agent's setup or a project will work, and is safe",
		Long: "Check the project in PATH or the current folder, one agent with --agent, or all your agents with --global.\n" +
			"Nothing is started or contacted without --connect.",
		Example: "  kitbag doctor --agent hermes --connect\n  kitbag doctor . --strict",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := disk.New()
			if err != nil {
				return err
			}
			checker, path := doctor.New(d), append(args, "")[0]
			checker.Connect = connect
			done := c.Progress("Checking")
			switch {
			case name != "" || profile != "":
				err = checkAgent(checker, cmp.Or(name, "hermes"), profile, path)
			case global || path == "" && disk.Resolve(d.Expand(".", "")) == disk.Resolve(d.Home):
				checker.Spec = true
				for _, known := range registry.Probed() {
					if end, err := findAgent(d, known.Name, "", ""); err == nil && end.Installed(d) {
						checker.Agent(end)
					}
				}
			default:
				err = checker.Project(d.Expand(cmp.Or(path, "."), ""))
			}
			report := checker.Finish(cmd.Context())
			if done(); err != nil {
				return err
			}
			if !c.JSON {
				render.Findings(c, report)
			} else if err := c.WriteJSON(report); err != nil {
				return err
			}
			if strict && report.Serious() {
				return console.BadUsage
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&name, "agent", "", "check this `AGENT`'s setup; with PATH, its part of that project")
	flags.StringVarP(&profile, "profile", "p", "", "the Hermes profile of this `NAME`")
	flags.BoolVar(&connect, "connect", false, "start or contact each enabled MCP server, and list its tools")
	flags.BoolVar(&strict, "strict", false, "exit with status 2 on a critical or high finding")
	flags.BoolVar(&global, "global", false, "check every agent's own setup")
	acceptUnused(cmd, "include-vendored")
	_ = cmd.RegisterFlagCompletionFunc("agent", completeAgents)
	return cmd
}

// acceptUnused lets a command take a switch of the tool that it replaces, which changes nothing here.
func acceptUnused(cmd *cobra.Command, name string) {
	cmd.Flags().Bool(name, false, "")
	_ = cmd.Flags().MarkHidden(name)
}

func checkAgent(checker *doctor.Doctor, name, profile, project string) error {
	end, err := findAgent(checker.Disk, name, profile, project)
	if err == nil && !end.Installed(checker.Disk) && project == "" {
		err = fmt.Errorf("found no %s setup in %s", end.Agent.Title, checker.Disk.Show(end.Place.Dir()))
	}
	if err == nil {
		checker.Agent(end)
	}
	return err
}
