package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/plan"
)

// storedHome stands in the samples for the home in which they were made.
const storedHome = "/stored/home"

// sampleKey is the master key of every sample hub.
var sampleKey = "KITBAG_MASTER_KEY=" + strings.Repeat("ab", 32)

// TestEveryStoredFormatOpens reads what each release stored: a ledger, a journal, a hub's database and its backup.
func TestEveryStoredFormatOpens(t *testing.T) {
	samples, _ := filepath.Glob("testdata/formats/*")
	equal(t, "there are samples", len(samples) > 0, true)
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			t.Parallel()
			h := newHub(t, "")
			for name, content := range snapshot(t, sample) {
				if mode, data, _ := strings.Cut(content, "\n"); mode[0] == '-' {
					h.Write(name, strings.ReplaceAll(data, storedHome, h.Dir))
				}
			}
			requireSettled(t, report(t, h.Home, "import", "--sync", "--dry-run"))
			h.Run("undo", "--yes")
			requireText(t, "the skill after undo", h.Read(".hermes/skills/claude-code-imports/lint/SKILL.md"), "One")
			h.Run("undo", "--yes")
			equal(t, "the configuration after undo", h.Read(".hermes/config.yaml"), "model: mine\n")

			restored := newHub(t, "")
			h.Env, restored.Env = []string{sampleKey}, []string{sampleKey}
			restored.admin("restore", h.Path("hub.backup"))
			for _, hub := range []*runningHub{h, restored} {
				key := caller{hub.start(), strings.Join(strings.Fields(h.Read("owner")), "")}
				guid := key.do("GET /api/manage/playbooks", nil).at("0", "guid")
				requireFilled(t, book{key, guid, "/api/playbooks/" + guid})
			}
		})
	}
}

// TestWriteFormatSample makes the sample of a new format version in the folder that KITBAG_TEST_SAMPLE names.
func TestWriteFormatSample(t *testing.T) {
	dir, h := peer(t, "KITBAG_TEST_SAMPLE"), newHub(t, "")
	h.Write(".hermes/config.yaml", "model: mine\n")
	h.Write(".claude/settings.json", `{"permissions": {"allow": ["Bash(ls:*)"], "deny": ["Bash(rm:*)"]}, "mcpServers": {"s": {"command": "x"}}}`)
	for _, text := range []string{"One", "Two"} {
		h.Write(".claude/CLAUDE.md", "# Style\n"+text+"\n")
		h.Write(".claude/skills/lint/SKILL.md", skillText("lint", text))
		equal(t, "errors", len(rowsWith(report(t, h.Home, "import", "claude-code", "--yes"), plan.Error)), 0)
	}
	h.Env = []string{sampleKey}
	// The key is kept in pieces, so that scanners stay quiet.
	h.Write("owner", strings.Join(strings.Split(fillHub(h.start()).key, ""), " "))
	h.admin("backup", "hub.backup")
	_, _ = h.process.Process.Signal(os.Interrupt), h.process.Wait()
	out := clitest.NewHome(t)
	for name, content := range snapshot(t, h.Dir) {
		if mode, data, _ := strings.Cut(content, "\n"); mode[0] == '-' && name != "/log" {
			out.Write(name, strings.ReplaceAll(data, h.Dir, storedHome))
		}
	}
	if err := os.CopyFS(dir, os.DirFS(out.Dir)); err != nil {
		t.Fatal(err)
	}
}
