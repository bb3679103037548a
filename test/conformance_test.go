package test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

// These tests have each real agent load what kitbag wrote. 'make conformance' installs the agents and runs them.

func withAgents(t *testing.T) bool {
	peer(t, "KITBAG_TEST_NPM")
	t.Parallel()
	return offline(t)
}

// installed returns an agent's program. Install scripts are not run, so the native ones are taken from their own packages.
func installed(t *testing.T, name string) string {
	t.Helper()
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	native := map[string]string{"claude": "@anthropic-ai/claude-code-linux-" + arch + "/claude", "opencode": "opencode-linux-" + arch + "/bin/opencode",
		"copilot": "@github/copilot-linux-" + arch + "/copilot"}[name]
	if native == "" {
		native = ".bin/" + name
	}
	path := filepath.Join(peer(t, "KITBAG_TEST_NPM"), "node_modules", native)
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// importedInto returns a home in which the example, with a real server and some stub commands, has been imported from another home.
func importedInto(t *testing.T, target string) *clitest.Home {
	source, h := exampleHome(t), clitest.NewHome(t)
	source.Write(".claude.json", asJSON(map[string]any{"mcpServers": map[string]any{
		"everything": map[string]any{"command": "node", "args": []string{everything(t), "${MODE}"}, "env": map[string]string{"RENAMED": "${MODE}"}, "timeout": 60000},
		"remote":     map[string]any{"type": "http", "url": "http://127.0.0.1:9/mcp", "headers": map[string]string{"Authorization": "Bearer ${REMOTE_KEY}"}},
	}}))
	source.Write(".claude/settings.json", `{"permissions": {"allow": ["Bash(zz:*)", "Bash(yy a)"], "ask": ["Bash(zz ask:*)"], "deny": ["Bash(zz no:*)", "Bash(ww * main)", "mcp__everything__get-env"]},
		"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "log-command"}]}]}}`)
	source.Write(".claude/skills/bare/SKILL.md", "A skill without frontmatter.")
	for _, stub := range []string{"zz", "zzz", "yy", "ww"} {
		h.Write("bin/"+stub, "#!/bin/sh\ntouch \"$HOME/ran\"\n")
		_ = os.Chmod(h.Path("bin/"+stub), 0o755)
	}
	h.Write("app/.keep", "")
	h.Env = []string{"PATH=" + h.Path("bin") + ":" + os.Getenv("PATH"), "MODE=stdio", "REMOTE_KEY=none", "DO_NOT_TRACK=1"}
	h.Run("import", "claude-code", "--source", source.Path(".claude"), "--to", target, "--allow-unsandboxed", "--convert", "commands", "--yes")
	return h
}

// runs reports whether something made a stub command run.
func runs(h *clitest.Home, attempt func()) bool {
	_ = os.Remove(h.Path("ran"))
	attempt()
	_, err := os.Stat(h.Path("ran"))
	return err == nil
}

func TestConformanceClaudeCode(t *testing.T) {
	if !withAgents(t) {
		return
	}
	h := importedInto(t, "claude-code")
	claude := func(dir string, args ...string) string { return runIn(h, dir, installed(t, "claude"), args...) }
	h.Write(".claude.json", strings.Replace(h.Read(".claude.json"), "{", `{"projects": {`+asJSON(h.Path("app"))+`: {"hasTrustDialogAccepted": true}},`, 1))
	requireText(t, "mcp get", claude("app", "mcp", "get", "everything"), "Connected")
	requireText(t, "mcp list", claude("app", "mcp", "list"), "remote: http://127.0.0.1:9/mcp (HTTP)")
	requireText(t, "/context", claude("app", "-p", "/context"), ".claude/CLAUDE.md", "release-notes", "git:review", "reviewer")
	for command, want := range map[string]string{"zz": "", "zz a b": "", "yy a": "", "zzz": "approval", "yy a b": "approval", "zz ask": "granted", "zz no x": "denied", "ww a main": "denied"} {
		h.Write(".claude/commands/t.md", "!`"+command+"`")
		out := ""
		if ran := runs(h, func() { out = claude("app", "-p", "/t", "--permission-mode", "default") }); ran != (want == "") || !strings.Contains(out, want) {
			t.Errorf("%q ran: %t\n%s", command, ran, out)
		}
	}
	h.Write("app/AGENTS.md", "Project text.")
	h.Write("app/.cursorrules", "Old rules.")
	h.Run("import", "cursor", "--to", "claude-code", "--project", "app", "--yes")
	requireText(t, "/context in a project", claude("app", "-p", "/context"), "app/CLAUDE.md", "app/AGENTS.md")
}

func TestConformanceCodex(t *testing.T) {
	if !withAgents(t) {
		return
	}
	h := importedInto(t, "codex")
	codex := func(args ...string) string { return runIn(h, "app", installed(t, "codex"), args...) }
	requireText(t, "mcp get", codex("mcp", "get", "everything", "--json"), `"get-env"`, `"MODE"`, `"tool_timeout_sec": 60`)
	requireText(t, "mcp list", codex("mcp", "list", "--json"), `"bearer_token_env_var": "REMOTE_KEY"`)
	requireText(t, "the prompt", codex("debug", "prompt-input"), "Never release on a Friday", "release-notes/SKILL.md", "bare/SKILL.md")
	for command, want := range map[string]string{"zz a": `"decision":"allow"}`, "zz ask": `"decision":"prompt"}`, "zz no x": `"decision":"forbidden"}`, "zzz": `[]}`, "yy a b": `[]}`} {
		verdict := codex(append([]string{"execpolicy", "check", "--rules", h.Path(".codex/rules/kitbag.rules"), "--"}, strings.Fields(command)...)...)
		requireText(t, command, verdict, want+"\n")
	}
	h.Write("requests", `{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
{"method": "initialized"}
{"id": 2, "method": "hooks/list", "params": {"cwds": [`+asJSON(h.Path("app"))+`]}}
{"id": 3, "method": "mcpServerStatus/list", "params": {}}
`)
	// The server's input stays open until it has answered.
	runIn(h, "app", "sh", "-c", `(cat ../requests; until grep -q '"id":3' ../replies; do sleep 0.2; done) | "$0" app-server > ../replies`, installed(t, "codex"))
	requireText(t, "app-server", h.Read("replies"), "log-command", `"get-sum"`)
	for line := range strings.Lines(h.Read("replies")) {
		if strings.Contains(line, "configWarning") && !strings.Contains(line, "bubblewrap") {
			t.Errorf("Codex warns: %s", line)
		}
	}
}

func TestConformanceGemini(t *testing.T) {
	if !withAgents(t) {
		return
	}
	h := importedInto(t, "gemini")
	h.Write(".gemini/trustedFolders.json", asJSON(map[string]string{h.Path("app"): "TRUST_FOLDER"}))
	gemini := func(args ...string) string { return runIn(h, "app", installed(t, "gemini"), args...) }
	servers, skills := gemini("mcp", "list"), gemini("skills", "list")
	requireText(t, "mcp list", servers, "(stdio) - Connected", "remote: http://127.0.0.1:9/mcp (http)")
	requireText(t, "skills list", skills, "release-notes", "db-migrations", "A skill without frontmatter")
	// It names each policy, subagent or settings file that it refuses. A broken one shows that it would.
	complains := func(out string) bool {
		return strings.Contains(out, "kitbag.toml") || strings.Contains(out, "reviewer.md") || strings.Contains(out, "settings.json")
	}
	h.Write(".gemini/policies/kitbag.toml", strings.Replace(h.Read(".gemini/policies/kitbag.toml"), "999", "1000", 1))
	if complains(servers+skills) || !complains(gemini("skills", "list")) {
		t.Errorf("Gemini CLI complains, or never does:\n%s", skills)
	}
}

func TestConformanceOpenCode(t *testing.T) {
	if !withAgents(t) {
		return
	}
	h := importedInto(t, "opencode")
	h.Env = append(h.Env, "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_fetch_retries=0")
	openCode := func(args ...string) string { return runIn(h, "app", installed(t, "opencode"), args...) }
	requireText(t, "debug config", openCode("debug", "config"), `"RENAMED": "stdio"`, `"git/review"`, `"reviewer"`, `"everything_get-env": "deny"`)
	requireText(t, "debug skill", openCode("debug", "skill"), "release-notes", "A skill without frontmatter")
	requireText(t, "mcp list", openCode("mcp", "list"), "connected")
	for command, want := range map[string]bool{"zz a": true, "zz no": false, "zz a && zz no x": false, "ww a main": false} {
		out := ""
		if ran := runs(h, func() {
			out = openCode("debug", "agent", "build", "--tool", "bash", "--params", asJSON(map[string]string{"command": command, "description": "d"}))
		}); ran != want {
			t.Errorf("%q ran: %t\n%s", command, ran, out)
		}
	}
}

func TestConformanceOpenCodeDeniesHold(t *testing.T) {
	if !withAgents(t) {
		return
	}
	for name, setUp := range openCodeCases {
		h := clitest.NewHome(t)
		h.Write("app/.keep", "")
		h.Write("bin/zz", "#!/bin/sh\ntouch \"$HOME/ran\"\n")
		_ = os.Chmod(h.Path("bin/zz"), 0o755)
		h.Env = []string{"PATH=" + h.Path("bin") + ":" + os.Getenv("PATH"), "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_fetch_retries=0"}
		setUp(h)
		for command, want := range map[string]bool{"zz a": true, "zz no": false} {
			params, out := asJSON(map[string]string{"command": command, "description": "d"}), ""
			ran := runs(h, func() {
				out = runIn(h, "app", installed(t, "opencode"), "debug", "agent", "build", "--tool", "bash", "--params", params)
			})
			if ran != want {
				t.Errorf("%s: %q ran: %t\n%s", name, command, ran, out)
			}
		}
	}
}

func TestConformanceCopilot(t *testing.T) {
	if !withAgents(t) {
		return
	}
	h := importedInto(t, "copilot")
	copilot := func(args ...string) string { return runIn(h, "app", installed(t, "copilot"), args...) }
	requireText(t, "mcp list", copilot("mcp", "list", "--json"), `"remote"`, "127.0.0.1:9")
	requireText(t, "skill list", copilot("skill", "list", "--json"), "release-notes", "git-review", "A skill without frontmatter")
	requireText(t, "instruction list", copilot("instruction", "list", "--json"), "copilot-instructions.md", "claude-code-sql.instructions.md")
}

func TestConformanceDoctorConnects(t *testing.T) {
	if withAgents(t) {
		out := importedInto(t, "hermes").Run("doctor", "--agent", "hermes", "--connect")
		requireText(t, "the doctor", out, "everything answered in", "the server remote did not answer")
	}
}
