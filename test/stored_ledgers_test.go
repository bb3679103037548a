package test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// versionOneHome returns a home in which the first release has made a ledger of each sort, in five runs:
// an import into Codex and its sync, an import in the project app, a playbook's sync in team, and a pull into pulled.
func versionOneHome(t *testing.T) *clitest.Home {
	t.Helper()
	t.Parallel()
	h := clitest.NewHome(t)
	// A ledger in the state folder is named after its target's path.
	renames := []string{storedHome, h.Dir}
	for _, target := range []string{"/.codex", "/app", "/team"} {
		renames = append(renames, string(kit.DigestOf([]byte(storedHome + target))[:12]), string(kit.DigestOf([]byte(h.Dir + target))[:12]))
	}
	moved := strings.NewReplacer(renames...)
	for name, content := range snapshot(t, "testdata/ledgers/1") {
		if mode, data, _ := strings.Cut(content, "\n"); mode[0] == '-' {
			h.Write(moved.Replace(name), moved.Replace(data))
		}
	}
	return h
}

func TestVersionOneLedgersGoOnTracking(t *testing.T) {
	h := versionOneHome(t)
	h.Write(".claude/skills/lint/SKILL.md", skillText("lint", "Three"))
	h.Write(".claude/settings.json", "{}")
	h.Run("import", "--sync")
	requireText(t, "the updated skill", h.Read(".codex/skills/lint/SKILL.md"), "Three")
	equal(t, "the lifted deny is left", strings.Contains(h.Read(".codex/rules/kitbag.rules"), "dd"), false)

	h.Write("team/.agents/skills/ship/SKILL.md", skillText("ship", "Two"))
	h.Run("sync", "team", "--apply")
	requireText(t, "the playbook's copy", h.Read("team/.claude/skills/ship/SKILL.md"), "Two")

	address, _ := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/manage/playbooks" {
			fmt.Fprint(w, `[]`)
			return
		}
		fmt.Fprint(w, `{"id": "1", "guid": "2", "name": "b", "instructions": "Two"}`)
	})
	h.Run("pull", "2", "pulled", "--url", address, "--apply")
	equal(t, "the pulled project", h.Read("pulled/AGENTS.md")+h.Read("pulled/.agents/skills/old/SKILL.md"), "Two")
}

func TestTheUpgradeTakesPersonalItemsOutOfSharedFiles(t *testing.T) {
	h := versionOneHome(t)
	shared := func() string {
		return strings.ToLower(h.Read("app/AGENTS.md") + h.Read("app/.codex/config.toml") + h.Read("app/.codex/rules/kitbag.rules"))
	}
	requireText(t, "the shared files before", shared(), "private text", "mcp_servers.private", `["private"]`)
	h.Run("import", "--sync")
	requireText(t, "the shared files", shared(), "team text")
	equal(t, "something private is left", strings.Contains(shared(), "private"), false)
}

func TestVersionOneRunsCanBeUndone(t *testing.T) {
	h := versionOneHome(t)
	// This only brings a ledger up to date, and so is no run to undo.
	requireSettled(t, report(t, h, "sync", "team", "--apply"))
	for range 5 {
		equal(t, "what an undo leaves", len(rowsWith(report(t, h, "undo", "--yes"), plan.Conflict, plan.Keep)), 0)
	}
	for _, name := range []string{".codex/AGENTS.md", ".codex/skills/lint/SKILL.md", "app/AGENTS.md", "team/.agents/skills/ship/SKILL.md", "pulled/AGENTS.md"} {
		equal(t, name, h.Read(name), "")
	}
	equal(t, "Codex's own file", h.Read(".codex/config.toml"), "model = \"mine\"\n")
	requireText(t, "the original", h.Read("team/.claude/skills/ship/SKILL.md"), "One")
}

func TestUndoOfAVersionOneRunSparesWhatLinksLeadTo(t *testing.T) {
	h := versionOneHome(t)
	for link, target := range map[string]string{".codex/skills": ".claude/skills", "team/.claude/skills": "team/.agents/skills"} {
		equal(t, "the failure to remove", os.RemoveAll(h.Path(link)), nil)
		equal(t, "the failure to link", os.Symlink(h.Path(target), h.Path(link)), nil)
	}
	for range 5 {
		h.Run("undo", "--yes")
	}
	requireText(t, "the original", h.Read(".claude/skills/lint/SKILL.md"), "Two")
	requireText(t, "the project's only copy", h.Read("team/.claude/skills/ship/SKILL.md"), "One")
}

func TestALedgerIsFoundAfterItsTargetHasMovedBehindALink(t *testing.T) {
	h := versionOneHome(t)
	equal(t, "the failure to move", os.Rename(h.Path(".codex"), h.Path("dotfiles")), nil)
	equal(t, "the failure to link", os.Symlink("dotfiles", h.Path(".codex")), nil)
	h.Write(".claude/CLAUDE.md", "Use spaces.\n")
	h.Run("import", "--sync")
	requireText(t, "the copy", h.Read("dotfiles/AGENTS.md"), "Use spaces")
}
