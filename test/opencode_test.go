package test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/plan"
)

const (
	openCodeOldest = ".config/opencode/config.json"
	openCodeJSON   = ".config/opencode/opencode.json"
	openCodeJSONC  = ".config/opencode/opencode.jsonc"
)

// openCodeOrder is the order in which OpenCode loads its files, when it runs in the folder "app".
var openCodeOrder = []string{openCodeOldest, openCodeJSON, openCodeJSONC, "app/opencode.json", "app/.opencode/opencode.json"}

func layOver(under, over any) any {
	if edit.Pairs(under) == nil || edit.Pairs(over) == nil {
		return over
	}
	merged := slices.Clone(edit.Pairs(under))
	for _, pair := range edit.Pairs(over) {
		old, _ := merged.Get(pair.Key)
		merged.Set(pair.Key, layOver(old, pair.Value))
	}
	return merged
}

func openCodeMatches(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	if bare, ok := strings.CutSuffix(expression, " .*"); ok {
		expression = bare + "( .*)?"
	}
	return regexp.MustCompile("^" + expression + "$").MatchString(text)
}

// openCodeVerdict returns the effect and the pattern of the last rule that matches a call. It shares no code with the adapter.
func openCodeVerdict(t *testing.T, h *clitest.Home, tool, command string) (effect, pattern string) {
	t.Helper()
	var config any
	for _, name := range openCodeOrder {
		if h.Read(name) == "" {
			continue
		}
		document, err := edit.Parse(edit.JSON, []byte(h.Read(name)))
		if err != nil {
			t.Fatal(err)
		}
		config = layOver(config, document.Root())
	}
	switches := edit.Map{}
	for _, pair := range edit.Pairs(config, "tools") {
		switches.Set(pair.Key, map[any]string{true: "allow", false: "deny"}[pair.Value])
	}
	shared := layOver(switches, append(edit.Map{}, edit.Pairs(config, "permission")...))
	effect = "allow"
	for _, key := range slices.Concat(edit.Pairs(shared), edit.Pairs(config, "agent", "build", "permission")) {
		rules, isMap := key.Value.(edit.Map)
		if !isMap {
			rules = edit.Map{{Key: "*", Value: key.Value}}
		}
		for _, rule := range rules {
			if openCodeMatches(key.Key, tool) && openCodeMatches(rule.Key, command) {
				effect, pattern = edit.Text(rule.Value), rule.Key
			}
		}
	}
	return effect, pattern
}

func claudeRules(h *clitest.Home, dir, lists string) {
	h.Write(dir+".claude/settings.json", `{"permissions": {`+lists+`}}`)
}

func importToOpenCode(h *clitest.Home, more ...string) {
	h.Run(append([]string{"import", "claude-code", "--to", "opencode", "--yes"}, more...)...)
}

// openCodeCases each end with "zz no" denied and "zz a" allowed.
var openCodeCases = map[string]func(*clitest.Home){
	"a deny beside the empty file": func(h *clitest.Home) {
		h.Write(openCodeJSON, `{"permission": {"bash": {"*": "ask", "zz no *": "deny"}}}`)
		h.Write(openCodeJSONC, `{"$schema": "https://opencode.ai/config.json"}`)
		claudeRules(h, "", `"allow": ["Bash(zz:*)"]`)
		importToOpenCode(h)
	},
	"a deny in an earlier file": func(h *clitest.Home) {
		h.Write(openCodeOldest, `{"permission": {"bash": {"zz no *": "deny"}}}`)
		h.Write(openCodeJSONC, `{"permission": {"bash": {"ls": "allow"}}}`)
		claudeRules(h, "", `"allow": ["Bash(zz:*)", "Bash(zz no:*)"]`)
		importToOpenCode(h)
	},
	"the user's deny under a project's allow": func(h *clitest.Home) {
		h.Write(openCodeJSON, `{"permission": {"bash": {"zz no *": "deny"}}}`)
		claudeRules(h, "app/", `"allow": ["Bash(zz:*)"]`)
		importToOpenCode(h, "--project", "app")
	},
	"an allow in the project's later file": func(h *clitest.Home) {
		h.Write("app/.opencode/opencode.json", `{"permission": {"bash": {"zz *": "allow"}}}`)
		claudeRules(h, "app/", `"deny": ["Bash(zz no:*)"]`)
		importToOpenCode(h, "--project", "app")
	},
	"an allow that became a deny": func(h *clitest.Home) {
		claudeRules(h, "", `"allow": ["Bash(zz no:*)", "Bash(zz:*)"]`)
		importToOpenCode(h)
		claudeRules(h, "", `"allow": ["Bash(zz:*)"], "deny": ["Bash(zz no:*)"]`)
		h.Run("import", "--sync")
	},
	"a later allow for every tool": func(h *clitest.Home) {
		h.Write(openCodeJSON, `{"permission": {"bash": {"ls *": "allow"}, "*": "allow"}}`)
		claudeRules(h, "", `"deny": ["Bash(zz no)"]`)
		importToOpenCode(h)
	},
	"one value for the shell": func(h *clitest.Home) {
		h.Write(openCodeJSON, `{"permission": {"bash": "allow"}}`)
		claudeRules(h, "", `"deny": ["Bash(zz no:*)"]`)
		importToOpenCode(h)
	},
	"an allow that the user added afterwards": func(h *clitest.Home) {
		claudeRules(h, "", `"deny": ["Bash(zz no:*)"]`)
		importToOpenCode(h)
		h.Write(openCodeJSONC, `{"permission": {"bash": {"zz *": "allow"}}}`)
		h.Run("import", "--sync")
	},
	"two sources in one run": func(h *clitest.Home) {
		claudeRules(h, "", `"allow": ["Bash(ww:*)"]`)
		h.Write(".gemini/settings.json", `{"tools": {"allowed": ["run_shell_command(yy)"]}}`)
		importToOpenCode(h)
		h.Run("import", "gemini", "--to", "opencode", "--yes")
		claudeRules(h, "", `"deny": ["Bash(zz no:*)"]`)
		h.Write(".gemini/settings.json", `{"tools": {"allowed": ["run_shell_command(zz)"]}}`)
		h.Run("import", "--sync")
	},
}

func TestOpenCodeDeniesHold(t *testing.T) {
	for name, setUp := range openCodeCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := clitest.NewHome(t)
			setUp(h)
			for command, want := range map[string]string{"zz no": "deny", "zz a": "allow"} {
				if got, pattern := openCodeVerdict(t, h, "bash", command); got != want {
					t.Errorf("%q: %s by %q, want %s", command, got, pattern, want)
				}
			}
			requireSettled(t, report(t, h, "import", "--sync"))
		})
	}
}

func TestOpenCodeToolDenyHoldsAndIsReadBack(t *testing.T) {
	h := clitest.NewHome(t)
	h.Write(openCodeJSON, `{"mcp": {"db": {"type": "local", "command": ["db"]}}, "permission": {"db_drop": "allow", "bash": {}, "*": "allow"}}`)
	claudeRules(h, "", `"deny": ["mcp__db__drop", "Bash(zz no:*)"]`)
	importToOpenCode(h)
	for tool, want := range map[string]string{"db_drop": "deny", "db_drop_hint": "allow"} {
		if got, _ := openCodeVerdict(t, h, tool, "*"); got != want {
			t.Errorf("%s: %s, want %s", tool, got, want)
		}
	}
	h.Run("import", "opencode", "--to", "gemini", "--yes")
	requireText(t, "Gemini's policy", h.Read(".gemini/policies/kitbag.toml"), `commandPrefix = "zz no"`, `toolName = "drop"`)
}

func TestOpenCodeAgentThatOverridesADenyIsReported(t *testing.T) {
	h := clitest.NewHome(t)
	h.Write(openCodeJSON, `{"agent": {"build": {"permission": {"bash": {"zz *": "allow"}}}}}`)
	claudeRules(h, "", `"allow": ["Bash(zz:*)"], "deny": ["Bash(zz no:*)", "Bash(ww:*)"]`)
	var left []string
	for _, row := range rowsWith(report(t, h, "import", "claude-code", "--to", "opencode", "--yes"), plan.Unmapped) {
		left = append(left, fmt.Sprint(row.Name, " ", row.Unenforced))
	}
	slices.Sort(left)
	if want := []string{"Bash(zz no:*) true", "Bash(zz:*) false"}; !slices.Equal(left, want) {
		t.Errorf("left out: %q, want %q", left, want)
	}
	requireText(t, "the rules for the other agents", h.Read(openCodeJSON), `"zz no *": "deny"`)
}

func TestOpenCodeAllowThatTheUserDeletedStaysAway(t *testing.T) {
	h := clitest.NewHome(t)
	claudeRules(h, "", `"allow": ["Bash(zz:*)"]`)
	importToOpenCode(h)
	h.Write(openCodeJSON, `{"permission": {"bash": "ask"}}`)
	h.Run("import", "--sync")
	if got, _ := openCodeVerdict(t, h, "bash", "zz a"); got != "ask" {
		t.Errorf("zz a: %s, want ask:\n%s", got, h.Read(openCodeJSON))
	}
}

var (
	strictness     = map[string]int{"allow": 0, "ask": 1, "deny": 2}
	randomPatterns = []string{"git *", "git push *", "git push", "git push -f *", "git * main", "git*", "rm *", "rm -f *", "*"}
	probeCommands  = []string{"git", "git log", "gitk", "git push", "git push main", "git push -f x", "git pull main", "rm", "rm -f x", "ls"}
)

func randomOpenCodeFile(r *rand.Rand) string {
	effect := func() string { return pick(r, "allow", "allow", "ask", "deny") }
	permission := edit.Map{}
	for range r.IntN(3) {
		patterns := edit.Map{}
		for range r.IntN(4) {
			patterns.Set(pick(r, randomPatterns...), effect())
		}
		permission.Set(pick(r, "bash", "bash", "bash", "*", "b*"), pick[any](r, patterns, patterns, patterns, effect()))
	}
	config := edit.Map{}
	if len(permission) > 0 {
		config.Set("permission", permission)
	}
	if r.IntN(12) == 0 {
		config.Put(false, "tools", "bash")
	}
	if r.IntN(12) == 0 {
		config.Put(effect(), "agent", "build", "permission", "bash", pick(r, randomPatterns...))
	}
	return asJSON(config)
}

// TestOpenCodeKeepsEveryProhibition changes the source's rules at random, over random files of the user's.
func TestOpenCodeKeepsEveryProhibition(t *testing.T) {
	eachSeed(t, repeats(60), func(t *testing.T, r *rand.Rand, h *clitest.Home) {
		dir, files := "", openCodeOrder[:3]
		args := []string{"import", "claude-code", "--to", "opencode", "--yes"}
		if r.IntN(3) == 0 {
			dir, files, args = "app/", openCodeOrder, append(args, "--project", "app")
		}
		for _, name := range files {
			if r.IntN(2) == 0 {
				h.Write(name, randomOpenCodeFile(r))
			}
		}
		// The least that each command must get is what the user's own rules gave it. Only a default of asking takes exceptions.
		users := map[string]string{}
		for _, command := range probeCommands {
			effect, pattern := openCodeVerdict(t, h, "bash", command)
			if effect != "ask" || pattern != "*" {
				users[command] = effect
			}
		}
		for step := range 4 {
			effects, lists := map[string]string{}, map[string][]string{}
			for _, i := range r.Perm(len(randomPatterns))[:r.IntN(6)+1] {
				rule, effect := "Bash("+randomPatterns[i]+")", pick(r, "allow", "allow", "ask", "deny")
				effects[rule], lists[effect] = effect, append(lists[effect], rule)
			}
			h.Write(dir+".claude/settings.json", asJSON(map[string]any{"permissions": lists}))
			rows := report(t, h, args...).Rows
			fail := func(format string, values ...any) {
				for _, name := range files {
					t.Log(name, h.Read(name))
				}
				t.Fatalf("step %d, source %v: %s", step, lists, fmt.Sprintf(format, values...))
			}
			for _, command := range probeCommands {
				got, _ := openCodeVerdict(t, h, "bash", command)
				if strictness[got] < strictness[users[command]] {
					fail("%q went from the user's %s to %s", command, users[command], got)
				}
				for rule, effect := range effects {
					reported := slices.ContainsFunc(rows, func(row plan.Row) bool { return row.Name == rule && row.Unenforced })
					if claudeMatches(rule, command) && strictness[got] < strictness[effect] && !reported {
						fail("%q gets %s in spite of the %s rule %s", command, got, effect, rule)
					}
					// Only an agent's own rules come after every place that a deny can take.
					hasAgent := slices.ContainsFunc(files, func(name string) bool { return strings.Contains(h.Read(name), `"agent"`) })
					if reported && effect == "deny" && !hasAgent {
						fail("the deny %s is not enforced", rule)
					}
				}
			}
		}
	})
}

func TestOpenCodeDefaultAgentLimitsAllowsUnderEitherName(t *testing.T) {
	for _, agents := range []string{
		`"agent": {"build": {"permission": {"bash": {"rm *": "deny"}}}}`,
		`"mode": {"build": {"permission": {"bash": {"rm *": "deny"}}}}`,
		`"mode": {"build": {"tools": {"bash": false}}}`,
		`"mode": {"build": {"permission": "ask"}}, "agent": {"build": {"model": "m"}}`,
		`"mode": {"mine": {"permission": {"bash": "ask"}}}, "default_agent": "mine"`,
	} {
		h := clitest.NewHome(t)
		claudeRules(h, "", "")
		h.Write(openCodeJSON, `{"permission": {"bash": "allow"}, `+agents+`}`)
		left := rowsWith(report(t, h, "import", "opencode", "--to", "claude-code", "--yes"), plan.Unmapped)
		if settings := h.Read(".claude/settings.json"); strings.Contains(settings, "Bash") {
			t.Errorf("%s: the allow was carried:\n%s", agents, settings)
		}
		if !slices.ContainsFunc(left, func(row plan.Row) bool { return row.Unenforced }) {
			t.Errorf("%s: no row says that the agent's rule is not enforced", agents)
		}
	}
}

// importOpenCodeTools imports a configuration that has the servers gh and ghe into Claude Code.
func importOpenCodeTools(t *testing.T, config string) (settings string, left []plan.Row) {
	t.Helper()
	const server = `{"type": "local", "command": ["x"]}`
	h := clitest.NewHome(t)
	claudeRules(h, "", "")
	h.Write(openCodeJSON, `{"mcp": {"gh": `+server+`, "ghe": `+server+`}, `+config+`}`)
	left = rowsWith(report(t, h, "import", "opencode", "--to", "claude-code", "--yes"), plan.Unmapped)
	return h.Read(".claude/settings.json"), left
}

func TestOpenCodeToolAllowIsNotCarriedWithoutItsLimit(t *testing.T) {
	for config, reason := range map[string]string{
		`"permission": {"gh_*": "allow", "*_delete*": "deny"}`:                                     "that rule is not carried",
		`"permission": {"gh_delete_repo": "allow", "*_repo": "ask"}`:                               "that rule is not carried",
		`"permission": {"gh_*": "allow", "g?_delete": "deny"}`:                                     "that rule is not carried",
		`"permission": {"gh_*": "allow", "gh_delete": {"*": "deny", "x": "ask"}}`:                  "that rule is not carried",
		`"permission": {"gh_*": "allow"}, "tools": {"gh_*": true, "*_delete": false}`:              "that rule is not carried",
		`"permission": {"gh_*": "allow"}, "agent": {"build": {"tools": {"gh_delete": false}}}`:     "that rule is not carried",
		`"permission": {"gh_*": "allow"}, "mode": {"build": {"permission": {"gh_delete": "ask"}}}`: "that rule is not carried",
		`"permission": {"ghe_*": "allow", "gh*": "deny"}`:                                          "only some of the tools",
		`"permission": {"gh_*": "allow", "gh*_delete": "deny"}`:                                    "only some of the tools",
		`"permission": {"gh_delete": {"x": "allow"}}`:                                              "it has a pattern",
		`"permission": {"gh_get?": "allow"}`:                                                       "no ?",
	} {
		settings, left := importOpenCodeTools(t, config)
		if strings.Contains(settings, `"allow"`) {
			t.Errorf("%s: the allow was carried:\n%s", config, settings)
		}
		if !slices.ContainsFunc(left, func(row plan.Row) bool { return strings.Contains(row.Reason, reason) }) {
			t.Errorf("%s: no row says %q: %v", config, reason, left)
		}
	}
}

func TestOpenCodeToolAllowIsCarriedWhereNoLimitIsLost(t *testing.T) {
	for config, rules := range map[string][]string{
		`"permission": {"gh_*": "allow", "gh_delete*": "deny"}`:     {`"mcp__gh__*"`, `"mcp__gh__delete*"`},
		`"permission": {"gh_*": "allow", "gh_delete?repo": "deny"}`: {`"mcp__gh__*"`, `"mcp__gh__delete*repo"`},
		`"permission": {"*_delete*": "deny", "gh_*": "allow"}`:      {`"mcp__gh__*"`},
		`"permission": {"gh_list": "allow", "*_delete*": "deny"}`:   {`"mcp__gh__list"`},
		`"permission": {"gh_*": "allow", "ghe_*": "deny"}`:          {`"mcp__gh__*"`, `"mcp__ghe__*"`},
		`"permission": {"gh_*": "allow", "edit": "deny"}`:           {`"mcp__gh__*"`},
	} {
		settings, _ := importOpenCodeTools(t, config)
		requireText(t, config, settings, rules...)
	}
}

func TestOpenCodeDenyForAnyServerSaysWhyItIsNotEnforced(t *testing.T) {
	_, left := importOpenCodeTools(t, `"permission": {"*_delete*": "deny"}`)
	if len(left) != 1 || !left[0].Unenforced {
		t.Fatalf("left out: %v", left)
	}
	requireText(t, "the reason", left[0].Reason, "starts with the server's name")
}
