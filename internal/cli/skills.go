package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/doctor"
	"github.com/kitbag/kitbag/internal/playbook/wellknown"
	"github.com/kitbag/kitbag/internal/transfer"
)

func skillsCommand(c *console.Console) *cobra.Command {
	return console.Group("skills", "List an agent's skills, and install skills from the web", listSkillsCommand(c), searchSkillsCommand(c), installSkillCommand(c))
}

func listSkillsCommand(c *console.Console) *cobra.Command {
	var name, profile, project string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show the skills that an agent will reach for, and why it passes over others",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			d, err := disk.New()
			if err != nil {
				return err
			}
			end, err := findAgent(d, name, profile, project)
			if err != nil {
				return err
			}
			end.Forbid(d)
			skills := doctor.Skills(d, end, end.Read(d, agent.Options{OnlySkillNames: true}).Kit)
			if c.JSON {
				return c.WriteJSON(map[string]any{"version": 1, "agent": end.Agent.Name, "skills": append([]doctor.Skill{}, skills...)})
			}
			var shown, hidden [][]string
			for _, skill := range skills {
				if skill.Hidden == "" {
					shown = append(shown, []string{skill.Name, skill.Origin, render.Clip(skill.Description, 140)})
				} else {
					hidden = append(hidden, []string{skill.Name, d.Show(skill.Path) + ": " + skill.Hidden})
				}
			}
			page := render.NewPage(c)
			defer page.Print()
			page.Wrap(console.Plain, "", fmt.Sprintf("%s (%s) offers %s.", end.Agent.Title, d.Show(end.Place.Dir()), render.Count(len(shown), "skill")))
			page.Table([]string{"SKILL", "FROM", "DESCRIPTION"}, shown)
			page.Table([]string{"HIDDEN", "WHY"}, hidden)
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "agent", hermes.Name, "list this `AGENT`'s skills")
	cmd.Flags().StringVarP(&profile, "profile", "p", "", "the Hermes profile of this `NAME`")
	cmd.Flags().StringVar(&project, "project", "", "list those of the project in `DIR`")
	_ = cmd.RegisterFlagCompletionFunc("agent", completeAgents)
	return cmd
}

func searchSkillsCommand(c *console.Console) *cobra.Command {
	var source string
	cmd := &cobra.Command{
		Use:   "search URL",
		Short: "List the skills that a site publishes under /.well-known/",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if source != wellknown.Name {
				return console.Usagef("the only source is %s", wellknown.Name)
			}
			index, err := wellknown.Find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if c.JSON {
				return c.WriteJSON(map[string]any{"version": 1, "index": index.URL.Redacted(), "skills": append([]wellknown.Entry{}, index.Skills...)})
			}
			page := render.NewPage(c)
			defer page.Print()
			page.Wrap(console.Plain, "", render.Count(len(index.Skills), "skill")+" at "+index.URL.Redacted())
			for _, entry := range index.Skills {
				page.Heading(entry.Name)
				page.Wrap(console.Plain, "  ", render.Clip(entry.Description, 300))
				page.Line(console.Faint, "  ", "kitbag skills install "+entry.Identifier)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&source, "source", wellknown.Name, "the `KIND` of index")
	return cmd
}

func installSkillCommand(c *console.Console) *cobra.Command {
	i := &importer{runner: runner{Console: c, command: "skills install"}}
	var names []string
	cmd := &cobra.Command{
		Use:     "install well-known:URL",
		Short:   "Install a published skill, or all that a site publishes",
		Example: "  kitbag skills install well-known:https://example.com/.well-known/skills/lint --to claude-code",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			terms, err := i.terms()
			if err != nil {
				return err
			}
			var spool disk.Spool
			defer spool.Close()
			done := c.Progress("Downloading")
			download, err := wellknown.Download(cmd.Context(), args[0], names, &spool)
			if done(); err != nil {
				return err
			}
			download.Adjust = terms.Adjust
			return i.run(cmd.Context(), func(engine *transfer.Engine) error {
				targets, err := i.targets(engine)
				if err != nil {
					return err
				}
				var deliveries []transfer.Delivery
				for _, download.Target = range targets {
					download.Command = "kitbag skills install " + approval.Quote(args[0]) + " --to " + download.Target.Agent.Name
					deliveries = append(deliveries, download)
				}
				return engine.Deliver(deliveries...)
			})
		},
	}
	i.addTargetFlags(cmd)
	i.runner.addFlags(cmd.Flags())
	i.addChoiceFlags(cmd.Flags())
	cmd.Flags().StringSliceVar(&names, "skill", nil, "install only the skills of these `NAMES`")
	cmd.Flags().StringVar(&i.skillConflict, "skill-conflict", "skip", "`WHAT` becomes of a skill whose name is taken: skip, overwrite or rename")
	return cmd
}
