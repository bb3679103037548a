// Package clitest runs the real kitbag command line in tests, always in a throwaway home.
package clitest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kitbag/kitbag/internal/cli"
)

// Main is a TestMain that puts the test binary on PATH as kitbag.
func Main(m *testing.M) {
	testscript.Main(m, map[string]func(){"kitbag": func() { os.Exit(withinMemory(cli.Main)) }})
}

// Home is a throwaway home directory.
type Home struct {
	Dir string
	// Env holds variables besides the home and PATH, as NAME=value.
	Env []string
	t   testing.TB
}

// NewHome returns an empty home that is removed with the test.
func NewHome(t testing.TB) *Home {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &Home{Dir: dir, t: t}
}

// Path returns the full path of a slash-separated name in the home.
func (h *Home) Path(name string) string {
	return filepath.Join(h.Dir, filepath.FromSlash(name))
}

// Write creates a file and the folders above it.
func (h *Home) Write(name, content string) {
	h.t.Helper()
	path := h.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		h.t.Fatal(err)
	}
}

// Read returns a file's content, or "" if there is no such file.
func (h *Home) Read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(h.Path(name))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		h.t.Fatal(err)
	}
	return string(content)
}

// Command prepares a program to run in the home, with none of the caller's variables but PATH.
func (h *Home) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = h.Dir
	cmd.Env = append(homeVariables(h.Dir), h.Env...)
	return cmd
}

func homeVariables(dir string) []string {
	// The race detector otherwise sleeps for a second in every process that exits.
	return []string{"HOME=" + dir, "USERPROFILE=" + dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
}

// Result is what a finished command left.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Exec runs a prepared command to its end.
func (h *Home) Exec(cmd *exec.Cmd) Result {
	h.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		h.t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Try runs kitbag and returns whatever came of it.
func (h *Home) Try(args ...string) Result {
	h.t.Helper()
	return h.Exec(h.Command("kitbag", args...))
}

// Run runs kitbag, requires success, and returns its standard output.
func (h *Home) Run(args ...string) string {
	h.t.Helper()
	result := h.Try(args...)
	if result.Status != 0 {
		h.t.Fatalf("kitbag %q: exit status %d\n%s%s", args, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}
