package test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

// hermesIn returns a function that runs the real Hermes in a home.
func hermesIn(t *testing.T, h *clitest.Home) func(...string) string {
	program := peer(t, "KITBAG_TEST_HERMES")
	h.Env = append(h.Env, "COLUMNS=200")
	return func(args ...string) string { return runIn(h, ".", program, args...) }
}

func withHermes(t *testing.T) bool {
	peer(t, "KITBAG_TEST_HERMES")
	t.Parallel()
	return offline(t)
}

func TestHermesLoadsAnImport(t *testing.T) {
	if !withHermes(t) {
		return
	}
	h := exampleHome(t)
	h.Write(".claude.json", asJSON(map[string]any{"mcpServers": map[string]any{"everything": map[string]any{"command": "node", "args": []string{everything(t)}}}}))
	h.Write(".claude/settings.json", `{"permissions": {"allow": ["Bash(git reset --hard:*)"], "deny": ["Bash(rm:*)", "Bash(git push:*)"]}}`)
	h.Write(".claude/rules/long.md", strings.Repeat("A rule that takes room.\n\n", 400))
	h.Run("import", "--yes")
	hermes := hermesIn(t, h)
	for command, verdict := range map[string]string{
		"rm": "deny", "rm a": "deny", "cd x && rm a": "deny", "x&&rm a": "deny", "git push; ls": "deny", "(git push)": "deny", "ls | rm": "deny", "ls\ngit push o": "deny",
		"rmdir a": "allow", "git rm a": "allow", "echo rm": "allow", "git reset --hard HEAD": "allow", "git clean -fd": "ask",
	} {
		requireText(t, command, regexp.MustCompile(`"verdict": *"[^"]*"`).FindString(hermes("approvals", "test", "--json", command)), verdict)
	}
	requireText(t, "mcp test", hermes("mcp", "test", "everything"), "Connected", "echo")
	requireText(t, "skills list", hermes("skills", "list"), "release-notes", "db-migrations", "triage")

	// A model of the test's own asks the memory tool to add an entry.
	model := newFakeModel(t, `{"action": "add", "target": "memory", "content": "A new memory."}`)
	h.Write(".hermes/config.yaml", h.Read(".hermes/config.yaml")+fmt.Sprintf("model: {provider: custom, base_url: %q, default: fake, api_key: none, context_length: 128000}\n", model.URL))
	out := hermes("chat", "-Q", "-q", "hi")
	requireText(t, "memory, after "+out, h.Read(".hermes/memories/MEMORY.md"), "A new memory.")
	requireText(t, "the prompt", model.requests(), "Never release on a Friday", "| e2e | before a release |", "claude-code-instructions")
	if strings.Contains(model.requests(), "[BLOCKED") {
		t.Error("Hermes blanked an entry")
	}
	requireSettled(t, report(t, h, "import", "--sync"))
}

func TestHermesImporterIsTakenOver(t *testing.T) {
	if !withHermes(t) {
		return
	}
	h := exampleHome(t)
	hermesIn(t, h)("import-agent", "claude-code", "--yes")
	requireText(t, "its import", h.Read(".hermes/config.yaml"), "git diff*")
	h.Run("import", "claude-code", "--yes")
	memory := h.Read(".hermes/memories/MEMORY.md")
	if strings.Count(memory, "Prefer small functions") != 1 || strings.Contains(h.Read(".hermes/config.yaml"), "git diff*") {
		t.Errorf("doubled or too wide:\n%s\n%s", memory, h.Read(".hermes/config.yaml"))
	}
	requireText(t, "config.yaml", h.Read(".hermes/config.yaml"), "TRACKER_TOKEN", "REPORTS_PASSWORD")
}

func TestHermesRunsThePlugin(t *testing.T) {
	if !withHermes(t) {
		return
	}
	h := exampleHome(t)
	if err := os.CopyFS(h.Path("repo/integrations/hermes"), os.DirFS("../integrations/hermes")); err != nil {
		t.Fatal(err)
	}
	runIn(h, "repo", "sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.test commit -qm plugin")
	hermes := hermesIn(t, h)
	hermes("profile", "create", "work", "--no-alias")
	installed := hermes("-p", "work", "plugins", "install", "file://"+h.Path("repo")+"#integrations/hermes", "--enable")
	requireText(t, "after "+installed, hermes("-p", "work", "kitbag", "import", "codex", "--yes"), "~/.hermes/profiles/work")
	requireText(t, "memory", h.Read(".hermes/profiles/work/memories/MEMORY.md"), "imperative mood")
	requireText(t, "a leading flag", hermes("-p", "work", "kitbag", "--version"), "kitbag version")
	requireText(t, "Hermes's own commands", hermes("-p", "work", "kitbag", "history")+hermes("-p", "work", "claw", "--help"), "import codex", "migrate")
}

func TestHermesLoadsOpenClaw(t *testing.T) {
	if !withHermes(t) {
		return
	}
	h, _ := openClawHome(t)
	model := newFakeModel(t, "")
	h.Write(".openclaw/openclaw.json", strings.NewReplacer("http://127.0.0.1:9/v1", model.URL, "openai-responses", "openai-completions").Replace(h.Read(".openclaw/openclaw.json")))
	h.Run("claw", "migrate", "--migrate-secrets", "--yes")
	hermes := hermesIn(t, h)
	requireText(t, "cron list", hermes("cron", "list", "--all"), "standup", "30 7 * * 1-5", "paused")
	requireText(t, "cron resume", hermes("cron", "resume", "standup"), "Resumed")
	requireText(t, "skills list", hermes("skills", "list"), "notes")
	requireText(t, "mcp list", hermes("mcp", "list"), "web")
	requireText(t, "chat", hermes("chat", "-Q", "-q", "hi"), "Hello from the fake model")
	requireText(t, "the request", model.requests(), `"small"`, "Calm and exact.", "Bearer "+clitest.Canary(1))
	requireSettled(t, report(t, h, "import", "--sync"))
}

func TestHermesSeesTheStoreLive(t *testing.T) {
	if !withHermes(t) {
		return
	}
	h := clitest.NewHome(t)
	h.Write("app/.agents/skills/first/SKILL.md", "---\nname: first\ndescription: One\n---\n")
	h.Run("sync", "app", "--target=hermes", "--apply")
	h.Write("app/.agents/skills/later/SKILL.md", "---\nname: later\ndescription: Two\n---\n")
	requireText(t, "skills list", hermesIn(t, h)("skills", "list"), "first", "later")
}

func TestOpenClawAcceptsTheFixture(t *testing.T) {
	program := peer(t, "KITBAG_TEST_OPENCLAW")
	if t.Parallel(); offline(t) {
		h, db := openClawHome(t)
		_, _ = db.Close(), os.RemoveAll(h.Path(".openclaw/state"))
		requireText(t, "config validate", runIn(h, ".", program, "config", "validate", "--json"), `"valid":true`)
	}
}
