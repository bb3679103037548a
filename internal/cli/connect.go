package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/playbook"
	"github.com/kitbag/kitbag/internal/transfer"
)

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
			return u.run(cmd.Context(), func(engine *transfer.Engine) error {
				u.project.Disk = engine.Disk
				command := func(agent string) string { return connectAgain(u.project, connection, agent, profile) }
				return asUsage(u.project.Connect(engine, connection, playbook.Targets{Names: targets, Profile: profile, Command: command}))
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

// connectAgain returns the command that makes the same connection for one agent.
func connectAgain(project playbook.Project, c playbook.Connection, agent, profile string) string {
	flags := " --name " + c.Name + " --key-env " + c.Variable + " --key-header " + approval.Quote(c.Header)
	if c.Memory {
		flags = " --memory"
	}
	if profile != "" {
		flags += " --profile " + approval.Quote(profile)
	}
	return "kitbag connect " + c.GUID + " --url " + c.URL + " --target " + agent + " " + projectArgument(project) + flags + " --apply"
}

func isVariableName(name string) bool {
	return name != "" && !strings.ContainsFunc(strings.ToLower(name), func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_", r) })
}
