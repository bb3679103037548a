package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/transfer"
)

// importer holds the flags of 'import', which 'claw migrate', 'setup' and 'status' share in part.
type importer struct {
	runner
	flags *pflag.FlagSet

	source, profile, project    string
	to, only, skip, convert     []string
	instructions, skillConflict string
	options                     agent.Options
	allAgents                   bool

	sync, watch bool
	forget      string
}

func importCommand(c *console.Console) *cobra.Command {
	i := &importer{runner: runner{Console: c}}
	cmd := &cobra.Command{
		Use:     "import [AGENT]",
		Aliases: []string{"import-agent"},
		Short:   "Carry an agent's setup into Hermes or another agent",
		Long: "Carry instructions, approval rules, MCP servers, skills and more from one agent into another.\n" +
			"Without AGENT, every installed one but the target is read. The plan is shown first; without a\n" +
			"terminal to ask on, nothing is written unless you add --yes.",
		Example: "  kitbag import claude-code\n  kitbag import claude-code --to codex,gemini --project .\n  kitbag import --sync",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeAgents,
		RunE: func(cmd *cobra.Command, args []string) error {
			i.command = commandName(cmd, args...)
			return i.start(cmd.Context(), strings.Join(args, ""))
		},
	}
	i.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&i.sync, "sync", false, "bring every earlier import up to date, without asking")
	flags.BoolVar(&i.watch, "watch", false, "sync, and again whenever something changes")
	flags.StringVar(&i.forget, "forget", "", "stop following `AGENT`; what it brought stays")
	flags.StringSliceVar(&i.options.Bots, "bot", nil, "Grok Bot, OpenBot: carry only the bot of this `NAME`")
	flags.BoolVar(&i.options.ActivateRoutines, "activate-routines", false, "start scheduled jobs at once instead of paused")
	flags.Bool("from-setup", false, "")
	_ = flags.MarkHidden("from-setup")
	cmd.MarkFlagsMutuallyExclusive("watch", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("watch", "overwrite")
	cmd.MarkFlagsMutuallyExclusive("forget", "sync", "source")
	return cmd
}

func (i *importer) addTargetFlags(cmd *cobra.Command) {
	i.flags = cmd.Flags()
	i.flags.StringSliceVar(&i.to, "to", []string{hermes.Name}, "the target `AGENTS`")
	i.flags.StringVarP(&i.profile, "profile", "p", "", "the Hermes profile of this `NAME`, instead of the active one")
	i.flags.StringVar(&i.project, "project", "", "work on the project in `DIR`, instead of your own setup")
	_ = cmd.RegisterFlagCompletionFunc("to", completeAgents)
}

func (i *importer) addFlags(cmd *cobra.Command) {
	i.addTargetFlags(cmd)
	flags := cmd.Flags()
	i.runner.addFlags(flags)
	i.addChoiceFlags(flags)
	flags.StringVar(&i.source, "source", "", "read the agent's setup from `DIR`")
	flags.StringArrayVar(&i.only, "only", nil, "carry only these `KINDS`, or the item KIND:NAME")
	flags.StringArrayVar(&i.skip, "skip", nil, "leave out these `KINDS`, or the item KIND:NAME")
	flags.StringSliceVar(&i.convert, "convert", nil, "rewrite `KINDS` as skills where the target lacks them: commands, subagents or none")
	flags.StringVar(&i.instructions, "instructions", "memory", "`WHERE` instructions go in Hermes: memory or skill")
	flags.StringVar(&i.skillConflict, "skill-conflict", "skip", "`WHAT` becomes of a skill whose name is taken: skip, overwrite or rename")
	flags.BoolVar(&i.options.AllowUnsandboxed, "allow-unsandboxed", false, "carry allow rules into Codex, where they also lift the sandbox")
	flags.StringVar(&i.options.Preset, "preset", "full", "OpenClaw: `WHAT` to carry: full, or user-data, which never has credentials")
	flags.BoolVar(&i.options.MigrateSecrets, "migrate-secrets", false, "OpenClaw: copy provider keys and bot tokens into Hermes's .env, for this run only")
	flags.StringVar(&i.options.WorkspaceTarget, "workspace-target", "", "OpenClaw: put the workspace's instructions into `DIR`/AGENTS.md")
	flags.BoolVar(&i.allAgents, "all-agents", false, "OpenClaw: give each of its other agents a Hermes profile")
	flags.BoolVar(&i.noBackup, "no-backup", false, "keep no journal entry, so that the run cannot be undone")
	for name, values := range choices {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
}

// choices lists the values of the flags that take one of a few.
var choices = map[string][]string{"instructions": {"memory", "skill"}, "skill-conflict": {"skip", "overwrite", "rename"}, "preset": {"full", "user-data"}}

func completeAgents(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, known := range registry.All() {
		names = append(names, known.Name+"\t"+known.Title)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (i *importer) start(ctx context.Context, name string) error {
	terms, err := i.terms()
	switch {
	case err != nil:
		return err
	case i.forget != "":
		return i.forgetSource(ctx)
	case i.sync || i.watch:
		return i.syncSources(ctx, name, terms)
	}
	// Finding nothing to import must not leave a state folder behind.
	engine, err := newEngine()
	if err != nil {
		return err
	}
	imports, err := i.imports(engine, name, terms)
	if err != nil {
		return err
	}
	return i.run(ctx, func(engine *transfer.Engine) error {
		if name == "" && i.source == "" {
			engine.Plan.Notes = unreadSharedSkills(engine.Disk, imports)
		}
		return addImports(engine, imports)
	})
}

// terms returns all that the flags say, but no target.
func (i *importer) terms() (terms transfer.Terms, err error) {
	for name, values := range choices {
		if flag := i.flags.Lookup(name); flag != nil && !slices.Contains(values, flag.Value.String()) {
			return terms, console.Usagef("--%s is one of %s", name, strings.Join(values, ", "))
		}
	}
	var skipErr error
	terms.Scope.Only, err = transfer.ParseSelectors(i.only...)
	terms.Scope.Skip, skipErr = transfer.ParseSelectors(i.skip...)
	if err = errors.Join(err, skipErr); err != nil {
		return terms, console.Usagef("%v", err)
	}
	for _, word := range slices.DeleteFunc(i.convert, func(word string) bool { return word == "none" }) {
		kind, _ := transfer.ParseKind(word)
		if kind != kit.KindCommand && kind != kit.KindSubagent {
			return terms, console.Usagef("--convert takes commands, subagents or none")
		}
		i.options.Convert = append(i.options.Convert, kind)
	}
	if i.skillConflict == "overwrite" {
		i.take = append(i.take, string(kit.KindSkill))
	}
	terms.Adjust, terms.Resumes = i.adjust, len(i.take)+len(i.keep) > 0 && terms.Scope.Only == nil && i.skillConflict != "overwrite"
	return terms, nil
}

// adjust replaces the remembered options whose flags were given.
func (i *importer) adjust(options *agent.Options) {
	for flag, set := range map[string]func(){
		"convert":           func() { options.Convert = i.options.Convert },
		"instructions":      func() { options.InstructionsAsSkill = i.instructions == "skill" },
		"skill-conflict":    func() { options.RenameSkills = i.skillConflict == "rename" },
		"allow-unsandboxed": func() { options.AllowUnsandboxed = i.options.AllowUnsandboxed },
		"preset":            func() { options.Preset = i.options.Preset },
		"workspace-target":  func() { options.WorkspaceTarget = i.options.WorkspaceTarget },
		"bot":               func() { options.Bots = i.options.Bots },
		"activate-routines": func() { options.ActivateRoutines = i.options.ActivateRoutines },
	} {
		if i.flags.Changed(flag) {
			set()
		}
	}
	options.MigrateSecrets, options.Overwrite = i.options.MigrateSecrets, i.overwrite
}
