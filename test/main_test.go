// Package test runs the real command line, always in a throwaway home.
package test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/plan"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func TestScripts(t *testing.T) { clitest.Scripts(t, "testdata/scripts") }

// exampleHome returns a home that holds the example setup.
func exampleHome(t *testing.T) *clitest.Home {
	t.Helper()
	h := clitest.NewHome(t)
	if err := os.CopyFS(h.Dir, os.DirFS("../examples/home")); err != nil {
		t.Fatal(err)
	}
	return h
}

// report runs a command that must succeed, and returns its plan.
func report(t *testing.T, h *clitest.Home, args ...string) plan.Report {
	t.Helper()
	var r plan.Report
	if err := json.Unmarshal([]byte(h.Run(append(args, "--json")...)), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func rowsWith(r plan.Report, actions ...plan.Action) []plan.Row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row plan.Row) bool { return !slices.Contains(actions, row.Action) })
}

func requireSettled(t *testing.T, r plan.Report) {
	t.Helper()
	for _, row := range rowsWith(r, plan.Add, plan.Update, plan.Remove, plan.Error) {
		t.Errorf("not settled: %s → %s: %s %s %s (%s)", row.Source, row.Target, row.Action, row.Kind, row.Name, row.Reason)
	}
}

func requireText(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%.3000s", what, want, text)
		}
	}
}

func snapshot(t *testing.T, dir string) clitest.Snapshot {
	t.Helper()
	taken, err := clitest.Take(dir)
	if err != nil {
		t.Fatal(err)
	}
	return taken
}

// repeats cuts a count under -short, which the race detector's run uses.
func repeats(count int) int {
	if testing.Short() {
		return count/10 + 1
	}
	return count
}
