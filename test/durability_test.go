package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kitbag/kitbag/internal/clitest"
)

func manySkills(h *clitest.Home, version string) {
	for i := range 25 {
		h.Write(fmt.Sprintf(".claude/skills/k%d/SKILL.md", i), "Skill "+version)
		h.Write(fmt.Sprintf(".claude/skills/k%d/references/%s.md", i, version), strings.Repeat(version, 2000))
	}
	h.Write(".claude/CLAUDE.md", "## Rule\n\n"+version)
	h.Write(".claude.json", `{"mcpServers": {"a": {"command": "`+version+`"}}}`)
}

// TestKilledRunsLeaveTheOldStateOrTheNew kills import, sync and undo at random moments, 201 times in all.
func TestKilledRunsLeaveTheOldStateOrTheNew(t *testing.T) {
	t.Parallel()
	h, r := clitest.NewHome(t), rand.New(rand.NewPCG(7, 7))
	h.Write(".hermes/config.yaml", "# mine\n")
	h.Write("empty/.codex/config.toml", "")
	state := func() clitest.Snapshot { return snapshot(t, h.Path(".hermes")) }
	timed := func(args ...string) time.Duration {
		began := time.Now()
		h.Run(args...)
		return time.Since(began)
	}
	recovered := 0
	// kill runs a command that leads from one state to another, and leaves the profile in the first.
	kill := func(there, back []string) {
		before := state()
		took := timed(there...)
		after := state()
		h.Run(back...)
		for range repeats(67) {
			cmd := h.Command("kitbag", there...)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(took/3 + time.Duration(r.Int64N(int64(took*2/3))))
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			// Any run that may write recovers first, even one that then finds nothing to do.
			if strings.Contains(h.Try("undo", "999", "--yes").Stderr, "rolled back") {
				recovered++
			}
			if now := state(); after.Diff(now) == "" {
				h.Run(back...)
			} else if diff := before.Diff(now); diff != "" {
				t.Fatalf("kitbag %v left neither state:\n%s", there, diff)
			}
		}
	}
	imports, undo := []string{"import", "claude-code", "--yes"}, []string{"undo", "--yes"}
	manySkills(h, "one")
	kill(imports, undo)
	h.Run(imports...)
	kill(undo, imports)
	manySkills(h, "two")
	h.Run("import", "--sync")
	h.Run(undo...)
	kill(append(imports, "--only", "skills,instructions,mcp-servers"), undo)
	if t.Logf("%d runs were cut short in the middle of writing", recovered); recovered == 0 {
		t.Skip("no kill landed inside a write on this machine")
	}
}

func TestRunsAtOnceDoNotInterleave(t *testing.T) {
	t.Parallel()
	h := exampleHome(t)
	var wg sync.WaitGroup
	for _, source := range []string{"claude-code", "codex", "cursor", "claude-code", "codex", "cursor"} {
		wg.Go(func() {
			if result := h.Try("import", source, "--yes"); result.Status != 0 {
				t.Errorf("%s: %s", source, result.Stderr)
			}
		})
	}
	wg.Wait()
	requireSettled(t, report(t, h, "import"))
	if runs := strings.Count(h.Run("history", "--json"), `"id"`); runs != 3 {
		t.Errorf("%d runs in the journal, want 3", runs)
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	if exec.Command("unshare", "-rm", "true").Run() != nil {
		t.Skip("needs a mount namespace")
	}
	h := clitest.NewHome(t)
	manySkills(h, "one")
	if err := os.Mkdir(h.Path(".hermes"), 0o700); err != nil {
		t.Fatal(err)
	}
	result := h.Exec(h.Command("unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size=128k none .hermes && echo '# mine' > .hermes/config.yaml
		kitbag import --yes >/dev/null; echo "status $?"; find .hermes -type f; cat .hermes/config.yaml
		mount -o remount,size=8m .hermes && kitbag import --yes >/dev/null && ls .hermes/skills/claude-code-imports | wc -l`))
	if want := "status 1\n.hermes/config.yaml\n# mine\n25\n"; result.Stdout != want {
		t.Errorf("got %q, want %q\n%s", result.Stdout, want, result.Stderr)
	}
	requireText(t, "the error", result.Stderr, "no space left")
}
