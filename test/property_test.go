package test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/plan"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// eachSeed runs a property with several fixed seeds.
func eachSeed(t *testing.T, seeds int, property func(*testing.T, *rand.Rand, *clitest.Home)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			property(t, rand.New(rand.NewPCG(uint64(seed), 1)), clitest.NewHome(t))
		})
	}
}

var awkward = []string{"yes", "off", "0755", "12:30", "1_000", "2027-01-02", "a: b #c", "*star", "é ü 日本", `quote"d`, "null", "~", " pad ", "[x]"}

func randomSource(r *rand.Rand, h *clitest.Home) {
	servers, text := map[string]any{}, ""
	var allow, deny []string
	for i := range r.IntN(5) + 1 {
		servers[fmt.Sprint("s", i)] = map[string]any{"command": "x", "args": []string{pick(r, awkward...)}, "env": map[string]string{"MODE": pick(r, awkward...)}}
		text += fmt.Sprintf("%s Part %d\n\n%s\n\n", pick(r, "#", "##", "###"), i, pick(r, "- a\n  - b", "```\n§\n```", "| a |\n|---|", "Never cat .env files.", pick(r, awkward...)))
		allow, deny = append(allow, fmt.Sprintf("Bash(tool%d go:*)", i)), append(deny, fmt.Sprintf("Bash(bad%d:*)", i))
		h.Write(fmt.Sprintf(".claude/skills/k%d/SKILL.md", i), "---\nname: k"+fmt.Sprint(i)+"\ndescription: d\n---\n"+pick(r, awkward...))
	}
	h.Write(".claude/CLAUDE.md", text)
	h.Write(".claude.json", asJSON(map[string]any{"mcpServers": servers}))
	h.Write(".claude/settings.json", asJSON(map[string]any{"permissions": map[string]any{"allow": allow, "deny": deny}}))
}

func TestImportSettlesAndUndoRestoresEveryByte(t *testing.T) {
	eachSeed(t, 16, func(t *testing.T, r *rand.Rand, h *clitest.Home) {
		randomSource(r, h)
		saved := func(text string) string {
			return pick(r, "", "\uFEFF") + strings.ReplaceAll(strings.TrimSuffix(text, pick(r, "\n", "")), "\n", pick(r, "\n", "\r\n"))
		}
		h.Write(".hermes/config.yaml", saved(pick(r, "# only a comment\n", "mcp_servers: {}\ncommand_allowlist: []\n", "approvals:\n    mode: manual # why\nmcp_servers:\n", "{a: 1}\n")))
		h.Write(".hermes/memories/MEMORY.md", saved(pick(r, "", "One.\n§\nTwo.\n")))
		h.Write(".codex/config.toml", saved(pick(r, "# c\n", "model = 'x'\n[mcp_servers]\n", "[mcp_servers.a]\ncommand = 'x'\n\n[other]\n")))
		h.Write(".codex/AGENTS.md", saved("Mine.\n"))
		h.Write(".gemini/settings.json", saved(pick(r, "{}\n", "{\n\t// c\n\t\"mcpServers\": {},\n}\n")))
		h.Env = []string{"KITBAG_HOME=" + t.TempDir()}
		before := snapshot(t, h.Dir)
		args := []string{"import", "claude-code", "--to", "hermes,codex,gemini,opencode", "--yes"}
		h.Run(args...)
		imported := snapshot(t, h.Dir)
		requireSettled(t, report(t, h, args...))
		if diff := imported.Diff(snapshot(t, h.Dir)); diff != "" {
			t.Errorf("a second import changed:\n%s", diff)
		}
		h.Run("undo", "--yes")
		if diff := before.Diff(snapshot(t, h.Dir)); diff != "" {
			t.Errorf("undo left:\n%s", diff)
		}
	})
}

// fnmatch is Python's, by which Hermes matches both lists.
func fnmatch(pattern, text string) bool {
	expression := regexp.MustCompile(`(?s)\[\]?[^\]]*\]|.`).ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token == "*":
			return ".*"
		case token == "?":
			return "."
		case len(token) > 2 && token[0] == '[':
			return "[" + regexp.QuoteMeta(token[1:len(token)-1]) + "]"
		}
		return regexp.QuoteMeta(token)
	})
	return regexp.MustCompile("(?s)^" + expression + "$").MatchString(text)
}

// claudeMatches is Claude Code's matcher for one simple command.
func claudeMatches(rule, command string) bool {
	pattern := strings.TrimSuffix(strings.TrimPrefix(rule, "Bash("), ")")
	if prefix, ok := strings.CutSuffix(strings.Replace(pattern, ":*", " *", 1), " *"); ok && !strings.Contains(prefix, "*") {
		return command == prefix || strings.HasPrefix(command, prefix+" ")
	}
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(command)
}

func TestHermesAllowsNothingNewAndDeniesEveryForm(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand, h *clitest.Home) {
		command := func() string {
			words := []string{pick(r, "git", "gi", "gitk", "rm", "rmdir", "ls")}
			for range r.IntN(3) {
				words = append(words, pick(r, "diff", "difftool", "rm", "-f", "a?", "[ab]", "a"))
			}
			return strings.Join(words, " ")
		}
		lists := map[string][]string{}
		for range 14 {
			effect := pick(r, "allow", "allow", "allow", "ask", "deny")
			lists[effect] = append(lists[effect], "Bash("+command()+pick(r, "", ":*", " *", "*", " * a")+")")
		}
		h.Write(".claude/settings.json", asJSON(map[string]any{"permissions": lists}))
		h.Run("import", "--yes")
		config, err := edit.Parse(edit.YAML, []byte(h.Read(".hermes/config.yaml")))
		if err != nil {
			t.Fatal(err)
		}
		hermes := func(line string, keys ...string) bool {
			return slices.ContainsFunc(edit.Texts(config.Root(), keys...), func(pattern string) bool { return fnmatch(pattern, line) })
		}
		for range 60 {
			line := command()
			source := func(effect string) bool {
				return slices.ContainsFunc(lists[effect], func(rule string) bool { return claudeMatches(rule, line) })
			}
			denied := hermes(line, "approvals", "deny")
			if hermes(line, "command_allowlist") && !denied && (!source("allow") || source("ask") || source("deny")) {
				t.Errorf("%q is newly allowed by %v", line, lists)
			}
			// A denied command is denied with further arguments too, but no other command is.
			startsDenied := slices.ContainsFunc(lists["deny"], func(rule string) bool { return claudeMatches(strings.TrimSuffix(rule, ")")+" *)", line) })
			if denied != source("deny") && !startsDenied {
				t.Errorf("%q denied: %t, under %v", line, denied, lists["deny"])
			}
			for _, form := range []string{"cd x && %s", "x&&%s", "x; %s", "x | %s", "%s; ls", "%s && ls", "x\n%s"} {
				if source("deny") && !hermes(fmt.Sprintf(form, line), "approvals", "deny") {
					t.Errorf("%q gets past %v", fmt.Sprintf(form, line), lists["deny"])
				}
			}
		}
	})
}

// TestSyncNeverLosesAnEditAndSettles edits both sides at random, with syncs and undos between.
func TestSyncNeverLosesAnEditAndSettles(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, r *rand.Rand, h *clitest.Home) {
		source := map[string]string{"section0": "v0x", "server0": "v1x", "skill0": "v2x", "rule0": "v3x"}
		save := func() {
			text, servers, allow := "", map[string]any{}, []string{}
			for i := range 3 {
				if value := source[fmt.Sprint("section", i)]; value != "" {
					text += fmt.Sprintf("## Section %d\n\n%s\n\n", i, value)
				}
				if value := source[fmt.Sprint("server", i)]; value != "" {
					servers[fmt.Sprint("s", i)] = map[string]any{"command": value}
				}
				if value := source[fmt.Sprint("rule", i)]; value != "" {
					allow = append(allow, "Bash("+value+")")
				}
				_ = os.RemoveAll(h.Path(fmt.Sprint(".claude/skills/k", i)))
				if value := source[fmt.Sprint("skill", i)]; value != "" {
					h.Write(fmt.Sprintf(".claude/skills/k%d/SKILL.md", i), value)
				}
			}
			h.Write(".claude/CLAUDE.md", text)
			h.Write(".claude.json", asJSON(map[string]any{"mcpServers": servers}))
			h.Write(".claude/settings.json", asJSON(map[string]any{"permissions": map[string]any{"allow": allow}}))
		}
		files := []string{"config.yaml", "memories/MEMORY.md", "skills/claude-code-imports/k0/SKILL.md", "skills/claude-code-imports/k1/SKILL.md", "skills/claude-code-imports/k2/SKILL.md"}
		target := func() (all string) {
			for _, file := range files {
				all += h.Read(".hermes/" + file)
			}
			return all
		}
		save()
		h.Run("import", "--yes")
		var edits []string
		touched := false
		for step := 4; step < 34; step++ {
			key, file := fmt.Sprint(pick(r, "section", "server", "skill", "rule"), r.IntN(3)), ".hermes/"+pick(r, files...)
			switch values := regexp.MustCompile(`v\d+x`).FindAllString(h.Read(file), -1); r.IntN(8) {
			case 0, 1:
				source[key] = fmt.Sprintf("v%dx", step)
				save()
			case 2:
				delete(source, key)
				save()
			case 3:
				if values != nil {
					edits, touched = append(edits, fmt.Sprintf("mine%dx", step)), true
					h.Write(file, strings.Replace(h.Read(file), pick(r, values...), edits[len(edits)-1], 1))
				}
			case 4:
				if values != nil && strings.Contains(file, "SKILL") {
					touched = os.RemoveAll(h.Path(strings.TrimSuffix(file, "/SKILL.md"))) == nil
				}
			case 5:
				h.Try("undo", "--yes")
			case 6:
				h.Run("import", "--yes")
			default:
				h.Run("import", "--sync")
			}
			requireText(t, fmt.Sprint("the profile after step ", step), target(), edits...)
		}
		h.Run("import", "--yes")
		last := report(t, h, "import", "--sync")
		requireSettled(t, last)
		held := len(rowsWith(last, plan.Conflict, plan.Keep))
		for _, value := range source {
			if !strings.Contains(target(), value) {
				held--
			}
		}
		if held < 0 || !touched && len(rowsWith(last, plan.Conflict)) > 0 {
			t.Errorf("the source %v is not accounted for in:\n%s", source, target())
		}
	})
}
