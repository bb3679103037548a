package test

import (
	"regexp"
	"testing"
)

func TestAPushTakesWhatTheUserIgnores(t *testing.T) {
	t.Parallel()
	h, b := pushed(t, newHub(t, "").start().addUser("owner"))
	values := []string{"Maple" + "Board42", "Velvet" + "Otter42", "Harbor" + "Finch42"}
	h.Write("app/.agents/mcp.json", `{"mcpServers": {"tracker": {"command": "tracker", "env": {"BOARD_TOKEN": "`+values[0]+`"}}}}`)
	h.Write("app/AGENTS.md", "# Demo\n\nThe password is "+values[1]+".\n")
	h.Write("app/.agents/skills/lint/demo.sh", "PASSWORD="+values[2]+"\n")

	refused := h.Try("push", "app", "--apply", "--json")
	advice := regexp.MustCompile(`kitbag secrets ignore ([^']+)'`).FindAllStringSubmatch(refused.Stdout, -1)
	equal(t, "places in the refusal", len(advice), len(values))
	for _, match := range advice {
		h.Run("secrets", "ignore", match[1], "--project", "app")
	}
	h.Run("push", "app", "--apply")
	requireSettled(t, report(t, h, "push", "app"))
	h.Run("pull", b.guid, "copy", "--apply")
	requireText(t, "a pull", h.Read("copy/.agents/mcp.json")+h.Read("copy/AGENTS.md")+h.Read("copy/.agents/skills/lint/demo.sh"), values...)
}
