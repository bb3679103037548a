package test

import (
	"os"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/plan"
)

func playbookHome(t *testing.T) *clitest.Home {
	h := clitest.NewHome(t)
	h.Write("app/AGENTS.md", "Team rules.\n")
	h.Write("app/.agents/persona.md", "You are terse.\n")
	h.Write("app/.agents/skills/lint/SKILL.md", "---\nname: lint\ndescription: Lints the code\n---\nRun the linter.\n")
	h.Write("app/.agents/mcp.json", `{"mcpServers": {"files": {"command": "npx", "args": ["files-mcp"], "env": {"ROOT": "/srv"}}}}`)
	return h
}

func TestAPBAndKitbagAgree(t *testing.T) {
	apb := peer(t, "KITBAG_TEST_APB")
	if t.Parallel(); !offline(t) {
		return
	}
	const targets = "--target=claude,cursor,codex,hermes"
	ours, theirs := playbookHome(t), playbookHome(t)
	ours.Run("sync", "app", targets, "--apply")
	runIn(theirs, "app", apb, "sync", targets, "--apply")
	for file, syntax := range map[string]edit.Syntax{"app/.mcp.json": edit.JSON, "app/.cursor/mcp.json": edit.JSON, "app/.codex/config.toml": edit.TOML,
		".hermes/config.yaml": edit.YAML, ".hermes/SOUL.md": edit.Lines, "app/.claude/skills/lint/SKILL.md": edit.Lines} {
		parse := func(h *clitest.Home) any {
			document, err := edit.Parse(syntax, []byte(strings.ReplaceAll(h.Read(file), h.Dir, "~")))
			if err != nil || h.Read(file) == "" {
				t.Fatalf("%s: %v", file, err)
			}
			return document.Root()
		}
		if !edit.Equal(parse(ours), parse(theirs)) {
			t.Errorf("%s differs:\n%s\n%s", file, ours.Read(file), theirs.Read(file))
		}
	}
	// Each tool then goes on from the other's manifest.
	if out := runIn(ours, "app", apb, "sync", "--apply"); strings.Contains(out, "conflict") || strings.Contains(out, "rror") {
		t.Errorf("apb on our project:\n%s", out)
	}
	for _, h := range []*clitest.Home{ours, theirs} {
		for _, row := range rowsWith(report(t, h, "sync", "app", "--apply"), plan.Add, plan.Update, plan.Remove, plan.Conflict, plan.Error) {
			if row.Name != "agentplaybook.json" {
				t.Errorf("after apb: %+v", row)
			}
		}
	}
	_ = os.RemoveAll(theirs.Path("app/.agents/skills/lint"))
	if theirs.Run("sync", "app", "--apply"); theirs.Read("app/.claude/skills/lint/SKILL.md") != "" {
		t.Error("a deletion did not reach the copy that apb made")
	}
}
