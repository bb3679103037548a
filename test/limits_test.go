package test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

// bounded runs kitbag with 400 MB of memory and 20 seconds of processor time, neither of which depends on the load.
// The race detector needs more of both.
func bounded(h *clitest.Home, args ...string) clitest.Result {
	if testing.Short() {
		return h.Try(args...)
	}
	cmd := h.Command("sh", append([]string{"-c", `ulimit -t 20 && exec kitbag "$@"`, "sh"}, args...)...)
	// Each further core would add its share of the collector's time to the count.
	cmd.Env = append(cmd.Env, clitest.MemoryVariable+"=400", "GOMAXPROCS=2")
	return h.Exec(cmd)
}

func TestTheBoundOnMemoryHolds(t *testing.T) {
	t.Parallel()
	h := clitest.NewHome(t)
	h.Write(".claude/settings.json", `{"a": "`+strings.Repeat("a", 40<<20)+`"}`)
	h.Env = []string{clitest.MemoryVariable + "=40"}
	requireText(t, "the complaint", h.Try("import", "--to", "gemini").Stderr, "the test allows 40")
}

// setup fills a home.
type setup func(*testing.T, *clitest.Home)

func file(name, content string) setup {
	return func(_ *testing.T, h *clitest.Home) { h.Write(name, content) }
}

// sparse makes files that have a size and take no room, beside a skill.
func sparse(size int64, names ...string) setup {
	return func(t *testing.T, h *clitest.Home) {
		h.Write(".claude/skills/a/SKILL.md", "A skill.")
		for _, name := range names {
			h.Write(name, "")
			if err := os.Truncate(h.Path(name), size); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// fanOut makes a folder that, with its links followed, holds width to the power of three files.
func fanOut(dir string, width int) setup {
	return func(t *testing.T, h *clitest.Home) {
		h.Write(dir+"/SKILL.md", "A skill.")
		h.Write("middle/.gitkeep", "")
		for n := range width {
			h.Write(fmt.Sprintf("inner/%d.txt", n), "")
			for from, to := range map[string]string{dir: "middle", "middle": "inner"} {
				if err := os.Symlink(h.Path(to), h.Path(fmt.Sprint(from, "/", n))); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

func numbered(format string, count int) (all []string) {
	for n := range count {
		all = append(all, fmt.Sprintf(format, n))
	}
	return all
}

func aliasBomb() string {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for n := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%sx]\n", n+1, strings.Repeat(fmt.Sprintf("*a%d, ", n), 8))
	}
	return bomb
}

func includes(depth, count int, content string) setup {
	return func(_ *testing.T, h *clitest.Home) {
		h.Write(".openclaw/openclaw.json", `{$include: [`+strings.Repeat(`"0.json",`, count)+`]}`)
		for n := range depth {
			h.Write(fmt.Sprintf(".openclaw/%d.json", n), fmt.Sprintf(`{$include: "%d.json"}`, n+1))
		}
		h.Write(fmt.Sprintf(".openclaw/%d.json", depth), content)
	}
}

func TestInputPastALimitIsRefusedWithinBounds(t *testing.T) {
	t.Parallel()
	const rules, deep = ".codex/rules/a.rules", 200_000
	choices := `["` + strings.Join(numbered("%d", 100), `", "`) + `"], `
	for name, c := range map[string]struct {
		setup
		refusal string
	}{
		"a configuration file": {sparse(4<<30, ".claude/settings.json"), "limit of 128 MiB"},
		"a file of a skill":    {sparse(129<<20, ".claude/skills/a/data"), "limit of 128 MiB"},
		"instructions":         {sparse(8<<20+1, ".claude/CLAUDE.md"), "limit of 8 MiB"},
		"a skill's size":       {sparse(120<<20, numbered(".claude/skills/a/%d", 9)...), "1024 MiB for one skill"},
		"a skill's files":      {fanOut(".claude/skills/a", 28), "limit of 20000 files"},
		"a folder's entries":   {fanOut(".claude/commands", 60), "limit of 200000 files"},
		"a folder's depth":     {file(".claude/commands/"+strings.Repeat("a/", 33)+"a.md", "Deep."), "limit of 32 folders"},
		"JSON's depth":         {file(".claude/settings.json", strings.Repeat(`{"a":`, deep)), "200 levels"},
		"YAML's depth":         {file(".hermes/config.yaml", "a: "+strings.Repeat("[", deep)), "200 levels"},
		"YAML's block depth":   {file(".hermes/config.yaml", "a:\n"+strings.Repeat("- ", deep)), "200 levels"},
		"TOML's depth":         {file(".codex/config.toml", "a = "+strings.Repeat("[", 25*deep)), "200 levels"},
		"TOML's dotted depth":  {file(".codex/config.toml", strings.Repeat("a.", deep)+"a = 1"), "200 levels"},
		"YAML's aliases":       {file(".hermes/config.yaml", aliasBomb()), "aliases expand"},
		"a program's rules":    {file(rules, "prefix_rule(pattern=["+strings.Repeat(choices, 9)+"])"), "100000 rules"},
		"a program's steps":    {file(rules, "for a in range(100000):\n  for b in range(100000):\n    pass\n"), "too many steps"},
		"a program's depth":    {file(rules, "a = "+strings.Repeat("[", 25*deep)), "a.rules: line 1"},
		"a doubled text":       {file(rules, "a = 'a'\nfor n in range(99):\n  a += a\n"), "more than 1 MB"},
		"a replaced text":      {file(rules, "a = 'aa'\nfor n in range(99):\n  a = a.replace('a', a)\n"), "a.rules: line 3"},
		"a program's memory":   {file(rules, "a = [[{}, {}, {}, {}, {}, {}, {}, {}] for n in range(100000)]"), "MB of memory"},
		"a repeated text":      {file(rules, "a = 'a' * 1000000000"), "operator *"},
		"a range":              {file(rules, "a = list(range(1000000000))"), "100000 numbers"},
		"a text's imports":     {file(".claude/CLAUDE.md", strings.Join(numbered("@%d.md\n", 100_000), "")), "10000 @imports"},
		"includes' depth":      {includes(11, 1, "{}"), "more than 10 deep"},
		"includes' number":     {includes(0, 501, "{}"), "more than 500"},
		"an include's size":    {includes(0, 1, strings.Repeat(" ", 2<<20)+"{}"), "over 2 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			h := clitest.NewHome(t)
			c.setup(t, h)
			result := bounded(h, "import", "--to", "gemini", "--json")
			if requireText(t, "the plan", result.Stdout, c.refusal); result.Status != 1 {
				t.Errorf("exit status %d: %.300s", result.Status, result.Stderr)
			}
		})
	}
}

// Each of these took minutes while some step compared every part with every other.
func TestOddInputWithinTheLimitsStaysWithinBounds(t *testing.T) {
	t.Parallel()
	size := repeats(1 << 20)
	fill := func(text string) string { return strings.Repeat(text, size/len(text)) }
	for name, c := range map[string]struct{ file, content, target string }{
		"nested quotations":               {"CLAUDE.md", fill("> "), "hermes"},
		"nested lists":                    {"CLAUDE.md", fill("- ") + "a", "hermes"},
		"flagged items":                   {"CLAUDE.md", strings.Join(numbered("- ~/.ssh %d\n", size/16), ""), "hermes"},
		"empty headings":                  {"CLAUDE.md", fill("#\n"), "hermes"},
		"underlined headings":             {"CLAUDE.md", fill("a\n=\n"), "hermes"},
		"empty items":                     {"CLAUDE.md", strings.Repeat(fill("-\n"), 7), "hermes"},
		"a long title over many sections": {"CLAUDE.md", "# A\n## " + fill("a") + strings.Repeat("\n### b\nc", 4000), "hermes"},
		"a long title over flagged items": {"CLAUDE.md", "# " + fill("a ") + strings.Repeat("\n- ~/.ssh", 20_000), "hermes"},
		"open braces":                     {"commands/a.md", fill("!{") + fill("!{"), "gemini"},
	} {
		t.Run(name, func(t *testing.T) {
			h := clitest.NewHome(t)
			h.Write(".claude/"+c.file, c.content)
			if result := bounded(h, "import", "claude-code", "--to", c.target, "--yes", "--json"); result.Status != 0 || !strings.Contains(result.Stdout, `"action": "add"`) {
				t.Errorf("exit status %d: %.300s%.300s", result.Status, result.Stderr, result.Stdout)
			}
		})
	}
}

func TestALongScopeIsNotRepeatedInEverySection(t *testing.T) {
	t.Parallel()
	h := clitest.NewHome(t)
	h.Write(".claude/rules/a.md", "---\npaths: ["+strings.Repeat("a", 500_000)+"]\n---\n"+strings.Repeat("# b\nc\n", 1000))
	result := bounded(h, "import", "claude-code", "--to", "hermes", "--json")
	requireText(t, "the plan", result.Stdout, "shorten its paths")
	equal(t, "the exit status", result.Status, 1)
}

func TestOddInputDoesNotStallTheHub(t *testing.T) {
	t.Parallel()
	b, size := newHub(t, "").start().addUser("ann").newBook("public"), repeats(900_000)
	run := b.tool("create_run", object{"name": "Run"}).at("id")
	for slug, unit := range map[string]string{"items": "- a\n", "nested": "- + "} {
		document := object{"run_id": run, "slug": slug, "name": slug, "content": "# A\n# B\n" + strings.Repeat(unit, size/(len(unit)+1))}
		b.tool("write_canvas", document)
		document["section_id"], document["content"] = "s1", "New."
		equal(t, "the patched section", b.tool("patch_canvas_section", document).at("sections", "0", "content"), "New.")
	}
	for _, text := range []string{
		strings.Repeat("|a", 5000) + "\n" + strings.Repeat("|-", 5000) + strings.Repeat("\na", 500),
		"[a]: " + strings.Repeat("b", 20_000) + "\n\n" + strings.Repeat("[a] ", 1000),
	} {
		b.do("PUT "+b.path, object{"instructions": text})
		if page := b.do("GET /playbooks/"+b.guid, nil).Body; len(page) > 3*len(text) {
			t.Errorf("%d bytes of Markdown made a page of %d", len(text), len(page))
		}
	}
	nested := strings.Repeat(`["-a",`, 90) + "1" + strings.Repeat("]", 90)
	b.do("POST "+b.path+"/mcp-servers", `{"name": "s", "transport_config": {"nested": `+nested+`, `+strings.Join(numbered(`"%d":1`, size/12), ",")+`}}`)
	requireText(t, "an agent's view", b.tool("list_mcp_servers", nil).Body, nested)
}
