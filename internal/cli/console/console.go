// Package console is what every command shares: its streams, JSON output, questions and exit status.
package console

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// Console is one run's connection to its user.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	// JSON reserves Out for a single document.
	JSON bool

	wroteJSON bool
}

// New returns a console on the given streams.
func New(in io.Reader, out, errOut io.Writer) *Console {
	return &Console{In: in, Out: out, Err: errOut}
}

// Text returns the stream for output meant for people.
func (c *Console) Text() io.Writer {
	if c.JSON {
		return c.Err
	}
	return c.Out
}

// Printf writes for people. Control characters in the result cannot drive the terminal.
func (c *Console) Printf(format string, args ...any) {
	_, _ = io.WriteString(c.Text(), Safe(fmt.Sprintf(format, args...)))
}

// Warnf writes one line to standard error.
func (c *Console) Warnf(format string, args ...any) {
	_, _ = io.WriteString(c.Err, "kitbag: "+Safe(fmt.Sprintf(format, args...))+"\n")
}

// WriteJSON prints the run's one document.
func (c *Console) WriteJSON(document any) error {
	c.wroteJSON = true
	encoder := json.NewEncoder(c.Out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// Interactive reports whether a person can see a question and answer it.
func (c *Console) Interactive() bool {
	return IsTerminal(c.In) && IsTerminal(c.Text())
}

// Confirm asks a yes-or-no question. Closed input counts as no.
func (c *Console) Confirm(ctx context.Context, question string, preselected bool) (bool, error) {
	choices := "[y/N]"
	if preselected {
		choices = "[Y/n]"
	}
	c.Printf("%s %s ", question, choices)
	answers := make(chan bool, 1)
	go func() {
		line, err := bufio.NewReader(c.In).ReadString('\n')
		word := strings.ToLower(strings.TrimSpace(line))
		answers <- err == nil && (word == "y" || word == "yes" || word == "" && preselected)
	}()
	select {
	case yes := <-answers:
		return yes, nil
	case <-ctx.Done():
		c.Printf("\n")
		return false, ctx.Err()
	}
}

// ReadSecret reads a value from standard input: one unseen line on a terminal, else all of it less a final line break.
func (c *Console) ReadSecret(prompt string) (string, error) {
	if file, ok := c.In.(*os.File); ok && IsTerminal(file) {
		fmt.Fprint(c.Err, Safe(prompt)+": ")
		defer fmt.Fprintln(c.Err)
		data, err := term.ReadPassword(int(file.Fd()))
		return string(data), err
	}
	data, err := io.ReadAll(io.LimitReader(c.In, 1<<20))
	return strings.TrimSuffix(strings.TrimSuffix(string(data), "\n"), "\r"), err
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Width returns the columns to wrap text at.
func (c *Console) Width() int {
	const usual, widest = 100, 120
	if file, ok := c.Text().(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return min(width, widest)
		}
	}
	return usual
}

// Progress shows a spinner on a terminal once work has taken a moment. Call the result when the work ends.
func (c *Console) Progress(work string) (done func()) {
	if !IsTerminal(c.Err) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	stop, stopped, began := make(chan struct{}), make(chan struct{}), time.Now()
	go func() {
		defer close(stopped)
		ticks := time.Tick(200 * time.Millisecond)
		for frame := 0; ; frame++ {
			select {
			case <-ticks:
				fmt.Fprintf(c.Err, "\r%c %s… %.1f s", `|/-\`[frame%4], work, time.Since(began).Seconds())
			case <-stop:
				if frame > 0 {
					fmt.Fprint(c.Err, "\r\x1b[K")
				}
				return
			}
		}
	}()
	return func() { close(stop); <-stopped }
}
