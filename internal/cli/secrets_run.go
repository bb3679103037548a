package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/playbook/client"
)

// steersPrograms reports whether a variable decides what a program loads. A vault that others can write to must not.
func steersPrograms(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || strings.HasSuffix(name, "PATH") || strings.HasSuffix(name, "_PROXY") ||
		slices.Contains(steeringVariables, name)
}

var steeringVariables = strings.Fields("HOME SHELL ENV BASH_ENV ZDOTDIR EDITOR VISUAL PAGER NODE_OPTIONS NODE_EXTRA_CA_CERTS SSL_CERT_FILE PYTHONSTARTUP PYTHONHOME " +
	"PERL5OPT PERL5LIB RUBYOPT RUBYLIB JAVA_TOOL_OPTIONS GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS GIT_EXTERNAL_DIFF GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT")

func (u *hubUser) runWithSecrets(ctx context.Context, command []string) error {
	vault, list, err := u.vault(ctx, "", false)
	if err != nil {
		return err
	}
	names := u.needed()
	if len(names) == 0 {
		for _, entry := range list {
			if entry.Revealable {
				names = append(names, entry.Name)
			}
		}
	}
	child := exec.Command(command[0], command[1:]...)
	child.Stdin, child.Stdout, child.Stderr = u.In, u.Out, u.Err
	// The keys could fetch more than the command was given.
	child.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, client.UserKeyVariable+"=") || strings.HasPrefix(pair, client.PlaybookKeyVariable+"=")
	})
	for _, name := range names {
		if steersPrograms(name) {
			u.Warnf("%s decides what programs load, so it is never taken from a vault", name)
			continue
		}
		value, err := vault.Reveal(ctx, name)
		if err == nil {
			child.Env = append(child.Env, name+"="+value)
		} else if os.Getenv(name) == "" {
			return fmt.Errorf("%s is neither set here nor readable in the vault, so nothing was run: %w", name, err)
		}
	}
	return runChild(child)
}

// runChild waits for a command and passes its exit status on. Ctrl-C reaches it from the terminal, and is its to act on.
func runChild(child *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return err
	}
	go func() {
		for received := range signals {
			if received != os.Interrupt || !console.IsTerminal(os.Stdin) {
				_ = child.Process.Signal(received)
			}
		}
	}()
	err := child.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return console.Status(max(exit.ExitCode(), 1))
	}
	return err
}
