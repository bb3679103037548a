package apply_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/transfer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func engineIn(h *clitest.Home) *transfer.Engine {
	return transfer.New(disk.At(h.Dir, "linux", func(string) string { return "" }), registry.Find)
}

func planImport(e *transfer.Engine) *plan.Plan {
	end := func(name string) transfer.End {
		known := must(registry.Find(name))
		return transfer.End{Agent: known, Place: must(known.Locate(e.Disk, agent.Query{}))}
	}
	return must(e.Plan, errors.Join(e.Import(transfer.Import{Source: end("claude-code"), Terms: transfer.Terms{Target: end("hermes")}}), e.Finish()))
}

// changedHome has been imported once, and its source has had an item of each form added, changed and removed since.
func changedHome(t *testing.T) *clitest.Home {
	h := clitest.NewHome(t)
	h.Write(".hermes/config.yaml", "# mine\n")
	write := func(version string) {
		_ = os.RemoveAll(h.Path(".claude"))
		h.Write(".claude/CLAUDE.md", "## Rule\n"+version)
		h.Write(".claude.json", `{"mcpServers": {"`+version+`": {"command": "x"}}}`)
		for _, name := range []string{"stays/SKILL.md", "stays/" + version + "/file", version + "/SKILL.md"} {
			h.Write(filepath.Join(".claude/skills", name), version)
		}
	}
	write("one")
	e := engineIn(h)
	release, _, _ := e.Journal.Lock(t.Context())
	defer release()
	if err := e.Journal.Commit(t.Context(), planImport(e), "import"); err != nil {
		t.Fatal(err)
	}
	write("two")
	return h
}

func TestAFailureAtAnyStepLeavesTheOldStateOrTheNew(t *testing.T) {
	runs := map[string]func(*transfer.Engine) error{
		"sync": func(e *transfer.Engine) error { return e.Journal.Commit(t.Context(), planImport(e), "sync") },
		"undo": func(e *transfer.Engine) error { return e.Journal.CommitUndo(t.Context(), must(e.PlanUndo(0))) },
	}
	for name, run := range runs {
		for _, fault := range []error{apply.ErrCrash, errors.New("the disk failed")} {
			for step, failed := 1, true; failed; step++ {
				h := changedHome(t)
				state := func() clitest.Snapshot { return must(clitest.Take(h.Path(".hermes"))) }
				before, e := state(), engineIn(h)
				e.Journal.FailAt(step, fault)
				failed = run(e) != nil
				release, _, err := engineIn(h).Journal.Lock(t.Context())
				if err != nil {
					t.Fatalf("%s, %v at step %d: %v", name, fault, step, err)
				}
				release()
				if !failed && step < 5 {
					t.Fatalf("%s has only %d steps", name, step)
				}
				if diff := before.Diff(state()); failed && diff != "" {
					t.Fatalf("%s, %v at step %d:\n%s", name, fault, step, diff)
				}
				if failed {
					if err := run(engineIn(h)); err != nil {
						t.Fatalf("%s after %v at step %d: %v", name, fault, step, err)
					}
				}
				if got, want := h.Read(".hermes/skills/claude-code-imports/stays/SKILL.md"), map[string]string{"sync": "two"}[name]; got != want {
					t.Fatalf("%s left %q", name, got)
				}
			}
		}
	}
}

func TestAPlanIsRefusedOnceItsSlotHasChanged(t *testing.T) {
	h := changedHome(t)
	e := engineIn(h)
	p := planImport(e)
	h.Write(".hermes/skills/claude-code-imports/stays/SKILL.md", "edited meanwhile")
	before := must(clitest.Take(h.Path(".hermes")))
	if err := e.Journal.Commit(t.Context(), p, "sync"); err == nil || before.Diff(must(clitest.Take(h.Path(".hermes")))) != "" {
		t.Errorf("a stale plan was applied: %v", err)
	}
}

func TestASaveElsewhereInAFileSurvivesThePlan(t *testing.T) {
	h := changedHome(t)
	e := engineIn(h)
	p := planImport(e)
	h.Write(".hermes/config.yaml", h.Read(".hermes/config.yaml")+"saved: meanwhile\n")
	if err := e.Journal.Commit(t.Context(), p, "sync"); err != nil {
		t.Fatal(err)
	}
	want := "# mine\nmcp_servers:\n  two:\n    command: \"x\"\nmemory:\n  memory_char_limit: 2211\nsaved: meanwhile\n"
	if got := h.Read(".hermes/config.yaml"); got != want {
		t.Errorf("got:\n%s", got)
	}
}
