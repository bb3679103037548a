package test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/plan"
)

func TestWatchFollowsAtomicSaves(t *testing.T) {
	t.Parallel()
	h := exampleHome(t)
	h.Run("import", "claude-code", "--yes")
	cmd := h.Command("kitbag", "import", "--sync", "--watch")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill() }()
	for _, word := range []string{"first", "second"} {
		h.Write(".claude/CLAUDE.md.tmp", "The "+word+" save.")
		if err := os.Rename(h.Path(".claude/CLAUDE.md.tmp"), h.Path(".claude/CLAUDE.md")); err != nil {
			t.Fatal(err)
		}
		eventually(t, word+" save", func() bool { return strings.Contains(h.Read(".hermes/memories/MEMORY.md"), word) })
	}
	h.Write(".claude/skills/fresh/SKILL.md", "New.")
	eventually(t, "a new skill", func() bool { return h.Read(".hermes/skills/claude-code-imports/fresh/SKILL.md") != "" })
	if _ = cmd.Process.Signal(os.Interrupt); cmd.Wait() != nil {
		t.Error("an interrupt is no failure")
	}
}

// patience is how long a test waits for something to happen. It only ends a test that has failed, so it is far
// more than any load calls for.
const patience = 5 * time.Minute

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestKeptResultNoticesEveryEdit(t *testing.T) {
	t.Parallel()
	h := exampleHome(t)
	h.Run("import", "claude-code", "--yes")
	for _, text := range []string{"aaaa", "bbbb"} {
		eventually(t, "a kept result", func() bool {
			h.Run("import", "--sync")
			kept, _ := os.ReadDir(h.Path(".local/state/kitbag/results"))
			return len(kept) > 0
		})
		// The same size and the same time of modification.
		const file = ".claude/skills/db-migrations/references/checklist.md"
		info, _ := os.Stat(h.Path(file))
		h.Write(file, text)
		_ = os.Chtimes(h.Path(file), info.ModTime(), info.ModTime())
		h.Run("import", "--sync")
		requireText(t, "the copy", h.Read(".hermes/skills/claude-code-imports/db-migrations/references/checklist.md"), text)
		_ = os.RemoveAll(h.Path(".local/state/kitbag/results"))
	}
}

// Each step keeps the size and the time of modification of the file that it edits.
func TestKeptDigestsNoticeEveryEdit(t *testing.T) {
	t.Parallel()
	const source, copied = ".claude/skills/a/notes.md", ".hermes/skills/claude-code-imports/a/notes.md"
	h, token := clitest.NewHome(t), "ghp_"+strings.Repeat("aB3dE9", 6)
	words := func(letter string) string { return strings.Repeat(letter, len(token)) }
	h.Write(".claude/skills/a/SKILL.md", "A skill.")
	h.Write(source, words("a"))
	h.Run("import", "claude-code", "--yes")
	round := 0
	// sync changes something else too, so that no kept result answers for the run.
	sync := func() plan.Report {
		round++
		h.Write(".claude/CLAUDE.md", fmt.Sprint("Round ", round))
		time.Sleep(50 * time.Millisecond) // a file's stamp is trusted only once the clock has moved on
		return report(t, h, "import", "--sync")
	}
	disguised := func(name, text string) {
		sync()
		info, _ := os.Stat(h.Path(name))
		h.Write(name, text)
		if err := os.Chtimes(h.Path(name), info.ModTime(), info.ModTime()); err != nil {
			t.Fatal(err)
		}
	}
	disguised(source, words("b"))
	if sync(); h.Read(copied) != words("b") {
		t.Errorf("an edit did not arrive: %q", h.Read(copied))
	}
	disguised(source, token)
	for range 3 {
		if r := sync(); h.Read(copied) != "[redacted]" || len(r.Secrets) != 1 {
			t.Errorf("the copy is %q, and the plan lists %v", h.Read(copied), r.Secrets)
		}
	}
	disguised(copied, "[my notes]")
	h.Write(source, words("c"))
	if conflicts := rowsWith(sync(), plan.Conflict); len(conflicts) != 1 || h.Read(copied) != "[my notes]" {
		t.Errorf("an edit in the target was lost: %q, with the conflicts %v", h.Read(copied), conflicts)
	}
	if kept, _ := os.ReadDir(h.Path(".local/state/kitbag/digests")); len(kept) != 1 {
		t.Errorf("%d files of digests, want 1", len(kept))
	}
}
