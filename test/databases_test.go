package test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

// liveDatabase returns an open database whose rows are still in its write-ahead log, as a running program leaves it.
func liveDatabase(t *testing.T, path, script string) *sql.DB {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(WAL)")
	if err == nil {
		_, err = db.Exec(script)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// openClawHome returns a home with OpenClaw's current layout, and a canary in every place that can hold a secret.
func openClawHome(t *testing.T) (*clitest.Home, *sql.DB) {
	t.Helper()
	h := clitest.NewHome(t)
	read := func(name string) string {
		data, err := os.ReadFile("testdata/openclaw/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(data), "<<CANARY>>", clitest.Canary(1))
	}
	h.Write(".openclaw/openclaw.json", read("openclaw.json"))
	h.Write(".openclaw/secrets.json", `{"slack": {"bot": "`+clitest.Canary(2)+`"}}`)
	h.Write("studio/SOUL.md", "Calm and exact.")
	h.Write("studio/IDENTITY.md", "Name: Pip")
	h.Write("studio/MEMORY.md", "The old key was "+clitest.Canary(1))
	h.Write("studio/skills/deep/er/notes/SKILL.md", "---\nname: notes\ndescription: Takes notes\n---\n")
	h.Write(".openclaw/skills/notes/SKILL.md", "Hidden by the workspace's.")
	h.Write(".openclaw/skills/weather/SKILL.md", "---\nname: weather\ndescription: Off\n---\n")
	return h, liveDatabase(t, h.Path(".openclaw/state/openclaw.sqlite"), read("state.sql"))
}

func TestOpenClawCurrentLayout(t *testing.T) {
	h, _ := openClawHome(t)
	// Opening the database's files here would drop this process's locks on them, so another looks.
	listing := func() string {
		return h.Exec(h.Command("sh", "-c", "find .openclaw -type f | sort | xargs cksum")).Stdout
	}
	before := listing()
	out := h.Run("import", "openclaw", "--yes", "--diff", "--json")
	if after := listing(); after != before {
		t.Errorf("the source changed:\n%s\n%s", before, after)
	}
	for _, dir := range []string{".hermes", ".local"} {
		for name, content := range snapshot(t, h.Path(dir)) {
			if strings.Contains(content+out, clitest.Canary(1)) || strings.Contains(content+out, clitest.Canary(2)) {
				t.Errorf("a secret is in %s or in the output", name)
			}
		}
	}
	requireText(t, "config.yaml", strings.Join(strings.Fields(h.Read(".hermes/config.yaml")), " "),
		`providers: local: base_url: "http://127.0.0.1:9/v1" api_mode: "codex_responses" key_env: "LOCAL_API_KEY"`,
		`model: default: "small" provider: "custom:local"`, `fallback_providers: - provider: "anthropic" model: "claude-haiku-4-5"`,
		`reasoning_effort: "max"`, `compression: enabled: false`, `timeout: 900`, `headed: true`, `voice_id: "voice-1"`, `mode: "smart"`,
		`connect_timeout: 5 timeout: 20`, `exclude: - "drop"`, `disabled: - "weather"`, `- "python3 safe.py"`, "cwd: \""+h.Path("studio"))
	requireText(t, ".env", h.Read(".hermes/.env"), "TELEGRAM_ALLOWED_USERS", "11,33", "SIGNAL_HTTP_URL", "IRC_NICKNAME", "MATTERMOST_URL")
	requireText(t, "jobs.json", h.Read(".hermes/cron/jobs.json"), `"expr": "30 7 * * 1-5"`, `"enabled": false`)
	requireText(t, "the notes", h.Read(".hermes/openclaw-import/main-event-routines.md"), "backup.sh")
	requireText(t, "the skill", h.Read(".hermes/skills/openclaw-imports/notes/SKILL.md"), "Takes notes")
	requireSettled(t, report(t, h, "import", "--sync"))

	h.Run("claw", "migrate", "--migrate-secrets", "--preset", "user-data", "--yes")
	if strings.Contains(h.Read(".hermes/.env"), clitest.Canary(1)) {
		t.Error("the preset user-data carried a secret")
	}
	h.Run("claw", "migrate", "--migrate-secrets", "--preset", "full", "--yes")
	requireText(t, ".env", strings.ReplaceAll(h.Read(".hermes/.env"), `"`, ""), "TELEGRAM_BOT_TOKEN="+clitest.Canary(1), "SLACK_BOT_TOKEN="+clitest.Canary(2),
		"LOCAL_API_KEY="+clitest.Canary(1), "DEEPSEEK_API_KEY="+clitest.Canary(1), "BRAVE_SEARCH_API_KEY="+clitest.Canary(1), "MATTERMOST_TOKEN=")
}

func TestDatabaseIsReadInEveryState(t *testing.T) {
	running, db := openClawHome(t)
	copied := func(suffixes ...string) *clitest.Home {
		h := clitest.NewHome(t)
		h.Write(".openclaw/state/.keep", "")
		for _, suffix := range suffixes {
			const name = ".openclaw/state/openclaw.sqlite"
			h.Exec(h.Command("cp", running.Path(name+suffix), name+suffix))
		}
		return h
	}
	homes := map[string]*clitest.Home{"crashed": copied("", "-wal", "-shm"), "copied without its index": copied("", "-wal")}
	_ = db.Close()
	homes["stopped"] = copied("")
	for name, h := range homes {
		before := snapshot(t, h.Path(".openclaw"))
		requireText(t, name, h.Run("import", "openclaw"), "standup")
		if diff := before.Diff(snapshot(t, h.Path(".openclaw"))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOpenBot(t *testing.T) {
	h := clitest.NewHome(t)
	script, err := os.ReadFile("testdata/openbot.sql")
	if err != nil {
		t.Fatal(err)
	}
	liveDatabase(t, h.Path(".config/OpenBot/openbot.db"), strings.ReplaceAll(string(script), "<<CANARY>>", clitest.Canary(1)))
	h.Write("OpenBot/Agents/a1/.claude/skills/mine/SKILL.md", "Mine.")
	h.Write("OpenBot/Agents/a1/.claude/skills/theirs/SKILL.md", "Theirs.")
	h.Write("OpenBot/Agents/a1/.claude/skills/theirs/.openbot-managed.json", "{}")
	h.Write(".hermes/SOUL.md", "My own persona.")
	h.Run("import", "openbot", "--yes", "--activate-routines")
	requireText(t, "memory", h.Read(".hermes/memories/MEMORY.md"), "Keeps the books.", "Invoices go out on the first.")
	requireText(t, "jobs.json", h.Read(".hermes/cron/jobs.json"), `"15 9 * * 1-5"`, `"5-59/15 * * * *"`, `"minutes": 7`, `"0 18 1,15 3 *"`, `"state": "scheduled"`, `"state": "paused"`)
	requireText(t, "the notes", h.Read(".hermes/openbot-import/ledger-event-routines.md"), "5/10")
	requireText(t, "config.yaml", h.Read(".hermes/config.yaml"), `API_TOKEN: "${API_TOKEN}"`, `LANG: "${LANG}"`, "enabled: false")
	if h.Read(".hermes/skills/openbot-imports/mine/SKILL.md") == "" || h.Read(".hermes/skills/openbot-imports/theirs/SKILL.md") != "" || h.Read(".hermes/SOUL.md") != "My own persona." {
		t.Error("wrong skills or persona")
	}
}
