// Package cli is the command line: flags, prompts and output. It makes no decisions.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/hubcmd"
	"github.com/kitbag/kitbag/internal/version"
)

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second interrupt ends the process at once.
	context.AfterFunc(ctx, stop)

	c := console.New(os.Stdin, os.Stdout, os.Stderr)
	root := rootFor(c, os.Args[1:])
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = console.Usagef("%v", err)
	}
	return c.Finish(cmd.CommandPath(), err)
}

// commands holds what builds each command, by its name.
var commands = map[string]func(*console.Console) *cobra.Command{
	"import":  importCommand,
	"status":  statusCommand,
	"history": historyCommand,
	"undo":    undoCommand,
	"agents":  agentsCommand,
	"setup":   setupCommand,
	"doctor":  doctorCommand,
	"sync":    syncCommand,
	"claw":    clawCommand,
	"skills":  skillsCommand,

	"login":     hubClient(loginCommand),
	"logout":    hubClient(logoutCommand),
	"playbooks": hubClient(playbooksCommand),
	"pull":      hubClient(pullCommand),
	"push":      hubClient(pushCommand),
	"connect":   hubClient(connectCommand),
	"secrets":   hubClient(secretsCommand),
	"auth":      hubClient(authCommand),

	"serve": hubcmd.ServeCommand,
	"admin": hubcmd.AdminCommand,
}

// rootFor builds only as much of the command tree as the arguments can reach. All of it is a twentieth of the start-up time.
func rootFor(c *console.Console, args []string) *cobra.Command {
	switch {
	case len(args) > 0 && commands[args[0]] != nil:
		root := bareRoot(c)
		root.AddCommand(commands[args[0]](c))
		return root
	case slices.Equal(args, []string{"--version"}):
		return bareRoot(c)
	}
	return Root(c)
}

// Root returns the whole command tree.
func Root(c *console.Console) *cobra.Command {
	root := bareRoot(c)
	for _, build := range commands {
		root.AddCommand(build(c))
	}
	root.Commands() // sorts them, so that suggestions come in one order
	return root
}

func bareRoot(c *console.Console) *cobra.Command {
	root := &cobra.Command{
		Use:           "kitbag",
		Short:         "Move what you have taught an AI agent to another, keep it in step, and share it",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(c.Out)
	root.SetErr(c.Err)
	root.PersistentFlags().BoolVar(&c.JSON, "json", false, "print one JSON document on standard output, and all else on standard error")
	return root
}
