package test

import (
	"os"
	"testing"

	"github.com/kitbag/kitbag/internal/plan"
)

func TestPushRemovesNothingThatItCouldNotRead(t *testing.T) {
	t.Parallel()
	for _, part := range []string{".agents/skills", ".agents/skills/lint", ".agents/agents", ".agents/mcp.json", "AGENTS.md"} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			h, b := pushed(t, newHub(t, "").start().addUser("ann"))
			before := b.do("GET "+b.path, nil).Body
			equal(t, "the failure to remove", os.RemoveAll(h.Path("app/"+part)), nil)
			equal(t, "the failure to link", os.Symlink("/unmounted/"+part, h.Path("app/"+part)), nil)
			result := h.Try("push", "app", "--apply")
			requireText(t, "the plan", result.Stdout, "is a link to something that does not exist")
			equal(t, "the hub's playbook", b.do("GET "+b.path, nil).Body, before)
		})
	}
}

func TestPushRemovesWhatWasDeleted(t *testing.T) {
	t.Parallel()
	h, _ := pushed(t, newHub(t, "").start().addUser("ann"))
	for _, part := range []string{".agents/skills/lint", ".agents/agents/scout.md", ".agents/persona.md"} {
		equal(t, "the failure to remove", os.RemoveAll(h.Path("app/"+part)), nil)
	}
	equal(t, "removals", len(rowsWith(report(t, h, "push", "app", "--apply"), plan.Remove)), 3)
}

func TestPushKeepsASkillThatItCouldNotReadWhole(t *testing.T) {
	t.Parallel()
	h, b := pushed(t, newHub(t, "").start().addUser("ann"))
	const skill = "app/.agents/skills/lint/"
	h.Write(skill+"ref/notes.md", "Only here.\n")
	h.Run("push", "app", "--apply")
	before := b.do("GET "+b.path, nil).Body

	equal(t, "the failure to remove", os.RemoveAll(h.Path(skill+"ref")), nil)
	equal(t, "the failure to link", os.Symlink("/unmounted", h.Path(skill+"ref")), nil)
	equal(t, "updates after a link broke", len(rowsWith(report(t, h, "push", "app", "--apply"), plan.Update)), 0)

	equal(t, "the failure to unlink", os.Remove(h.Path(skill+"ref")), nil)
	h.Write(skill+"SKILL.md", "")
	h.Try("push", "app", "--apply")
	equal(t, "the hub's playbook", b.do("GET "+b.path, nil).Body, before)
}
