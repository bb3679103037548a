package test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/transfer"
)

// readKit returns what an agent holds in a home, at user scope or in its folder "app".
func readKit(t *testing.T, h *clitest.Home, name string, project bool) *kit.Kit {
	t.Helper()
	d, query := disk.At(h.Dir, "linux", func(string) string { return "" }), agent.Query{}
	if project {
		query.Project = h.Path("app")
	}
	known, _ := registry.Find(name)
	place, err := known.Locate(d, query)
	if err != nil {
		t.Fatal(err)
	}
	return transfer.End{Agent: known, Place: place}.Read(d, agent.Options{}).Kit
}

// richHome returns a home in which only the named agent has a setup: all of the example that it can hold.
func richHome(t *testing.T, name string, project bool) *clitest.Home {
	t.Helper()
	seed, h := exampleHome(t), clitest.NewHome(t)
	args := []string{"import", "claude-code", "--source", seed.Path(".claude"), "--to", name, "--yes", "--allow-unsandboxed"}
	if project {
		// A project's source and target share a folder, so the example goes in and is taken out again.
		if err := os.CopyFS(h.Path("app/.claude"), os.DirFS(seed.Path(".claude"))); err != nil {
			t.Fatal(err)
		}
		h.Write("app/.mcp.json", seed.Read(".claude.json"))
		if name == "claude-code" {
			return h
		}
		args = []string{"import", "claude-code", "--project", "app", "--to", name, "--yes", "--allow-unsandboxed"}
		defer os.RemoveAll(h.Path("app/.claude"))
	}
	h.Run(args...)
	h.Run("import", "--forget", "claude-code")
	if project && name != "copilot" {
		_ = os.Remove(h.Path("app/.mcp.json"))
	}
	return h
}

func TestEveryPairOfAgents(t *testing.T) {
	var names []string
	for _, known := range registry.Probed() {
		if known.NewWriter != nil {
			names = append(names, known.Name)
		}
	}
	for _, project := range []bool{false, true} {
		for _, from := range names {
			t.Run(fmt.Sprintf("%s project=%t", from, project), func(t *testing.T) {
				t.Parallel()
				rich := richHome(t, from, project)
				for _, to := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == from }) {
					t.Run(to, func(t *testing.T) {
						h := clitest.NewHome(t)
						if err := os.CopyFS(h.Dir, os.DirFS(rich.Dir)); err != nil {
							t.Fatal(err)
						}
						checkPair(t, h, from, to, project)
					})
				}
			})
		}
	}
}

func checkPair(t *testing.T, h *clitest.Home, from, to string, project bool) {
	route := func(from, to string) []string {
		args := []string{"import", from, "--to", to, "--yes", "--allow-unsandboxed"}
		if project {
			return append(args, "--project", "app")
		}
		return args
	}
	source := readKit(t, h, from, project)
	if len(source.Texts) == 0 {
		t.Fatalf("the fixture has no text in %s", from)
	}
	first := report(t, h, route(from, to)...)
	target := readKit(t, h, to, project)
	for _, item := range source.Items() {
		i := slices.IndexFunc(first.Rows, func(row plan.Row) bool { return row.Kind == item.Kind && strings.HasPrefix(row.Name, item.Name) })
		switch {
		case i < 0:
			t.Errorf("%s %s has no row", item.Kind, item.Name)
		case first.Rows[i].Action == plan.Add:
			checkMeaning(t, *item, source, target)
		case first.Rows[i].Action != plan.Unchanged && first.Rows[i].Reason == "":
			t.Errorf("%s %s is not carried, and its row does not say why", item.Kind, item.Name)
		}
	}
	for _, probe := range []string{"git status", "git status -s", "git diff x", "git difftool", "git push", "rm -rf /", "docker compose ps", "docker compose up"} {
		if effect(target, probe) == "allow" && effect(source, probe) != "allow" {
			t.Errorf("%q is newly allowed", probe)
		}
	}
	requireSettled(t, report(t, h, route(from, to)...))
	if h.Try("import", to, "--to", from, "--dry-run").Status == 0 || project {
		// Nothing comes back to where it came from.
		requireSettled(t, report(t, h, route(to, from)...))
	}
	requireSettled(t, report(t, h, "import", "--sync"))
}

func effect(k *kit.Kit, command string) string {
	strictest := kit.Effect(-1)
	for _, rule := range k.Rules {
		if rule.Subject == kit.Shell && slices.ContainsFunc(approval.Globs(rule), func(g approval.Glob) bool { return g.Matches(command) }) {
			strictest = max(strictest, rule.Effect)
		}
	}
	if strictest < 0 {
		return ""
	}
	return strictest.String()
}

// checkMeaning requires that the target, read back, has an item that was carried.
func checkMeaning(t *testing.T, item kit.Item, source, target *kit.Kit) {
	t.Helper()
	if want, got := meanings(source)[transfer.Selector{Kind: item.Kind, Name: item.Name}], meanings(target); item.Kind != kit.KindApproval {
		all := fmt.Sprint(got)
		for _, skill := range target.Skills {
			file, _ := skill.Files.Find(kit.SkillFile)
			all += string(file.Data)
		}
		for line := range strings.Lines(strings.ReplaceAll(want, "`", "")) {
			requireText(t, "the target", strings.ReplaceAll(all, "`", ""), strings.TrimSpace(line))
		}
	}
	for _, rule := range source.Rules {
		if line := strings.Join(rule.Words, " "); rule.Name == item.Name && line != "" && effect(target, line) != effect(source, line) {
			t.Errorf("%q is %q in the target, and %q in the source", line, effect(target, line), effect(source, line))
		}
	}
}

func meanings(k *kit.Kit) map[transfer.Selector]string {
	all := map[transfer.Selector]string{}
	note := func(item kit.Item, meaning ...any) {
		all[transfer.Selector{Kind: item.Kind, Name: item.Name}] = fmt.Sprint(meaning...)
	}
	for _, text := range k.Texts {
		note(text.Item, text.Body, "\n", strings.Join(text.Globs, "\n"))
	}
	for _, server := range k.Servers {
		note(server.Item, server.Transport, server.Command, server.Args, server.URL, server.Headers, len(server.Env))
	}
	for _, skill := range k.Skills {
		note(skill.Item, skill.Description, " in ", len(skill.Files), " files")
	}
	for _, command := range k.Commands {
		note(command.Item, command.Body[0].Text)
	}
	for _, subagent := range k.Subagents {
		note(subagent.Item, subagent.Description, "\n", subagent.Prompt)
	}
	for _, hook := range k.Hooks {
		note(hook.Item, hook.Event, hook.Matcher, hook.Command, hook.Timeout)
	}
	return all
}
