package console

import (
	"context"
	"errors"
	"fmt"
)

// Status is an exit status. As an error it ends a command that has already said all it had to.
type Status int

// The exit statuses other than success.
const (
	Failed   Status = 1 // an item or the run failed
	BadUsage Status = 2 // also a finding under --strict
	Pending  Status = 3 // --exit-code found changes or conflicts
)

func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

type usageError struct{ message string }

func (e usageError) Error() string { return e.message }

// Usagef returns an error in how the command was called.
func Usagef(format string, args ...any) error {
	return usageError{fmt.Sprintf(format, args...)}
}

// Finish reports a command's error, if any, and returns the exit status.
func (c *Console) Finish(command string, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[Status](err); ok {
		return int(status)
	}
	status, message := Failed, err.Error()
	if _, ok := errors.AsType[usageError](err); ok {
		status = BadUsage
		c.Warnf("%s\nRun '%s --help' for usage.", message, command)
	} else {
		if errors.Is(err, context.Canceled) {
			message = "interrupted"
		}
		c.Warnf("%s", message)
	}
	if c.JSON && !c.wroteJSON {
		_ = c.WriteJSON(map[string]any{"version": 1, "error": message})
	}
	return int(status)
}
