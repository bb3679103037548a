// Package cli is the command line: flags, prompts and output. It makes no decisions.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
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
	root := Root(c)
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

// Root returns the whole command tree.
func Root(c *console.Console) *cobra.Command {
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
	root.AddCommand(importCommand(c), statusCommand(c), historyCommand(c), undoCommand(c), agentsCommand(c), setupCommand(c), doctorCommand(c), syncCommand(c), clawCommand(c), skillsCommand(c))
	root.AddCommand(hubClientCommands(c)...)
	root.AddCommand(hubcmd.Commands(c)...)
	return root
}
