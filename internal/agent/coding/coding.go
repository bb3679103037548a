// Package coding describes the coding agents, one file each. What they share is in package layout.
package coding

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
)

// Layouts lists the agents, in the order that they are probed.
func Layouts() []*layout.Layout {
	return []*layout.Layout{claude(), codex(), cursor(), gemini(), openCode(), copilot(), windsurf(), antigravity()}
}

var (
	mcpServers   = []string{"mcpServers"}
	sharedSkills = []layout.Path{"~/.agents/skills"}
	storeSkills  = []layout.Path{".agents/skills"}
)

func configHome(d *disk.Reader, name string) string {
	return filepath.Join(d.Expand(cmp.Or(d.Getenv("XDG_CONFIG_HOME"), "~/.config"), ""), name)
}

// call splits "Tool(argument)".
func call(text string) (tool, argument string, ok bool) {
	tool, argument, opened := strings.Cut(strings.TrimSpace(text), "(")
	argument, closed := strings.CutSuffix(argument, ")")
	return tool, argument, opened == closed
}

// setGlob makes a shell rule of literal pieces with wildcards between them. "P *" is a prefix: the agents let it match P alone.
func setGlob(rule *kit.Rule, pieces []string) {
	rule.Subject = kit.Shell
	switch head := pieces[0]; {
	case len(pieces) == 1:
		rule.Match, rule.Words = kit.Exact, approval.Split(head)
	case strings.Join(pieces, "") == "":
		rule.Match = kit.AnyCommand
	case len(pieces) == 2 && pieces[1] == "" && strings.HasSuffix(head, " "):
		rule.Match, rule.Words = kit.Prefix, approval.Split(head)
	default:
		rule.Match, rule.Pieces = kit.Wildcard, pieces
	}
}

// asPrefix returns the words of a shell rule for an agent that has only prefixes, or says why there are none.
// An exact prohibition may grow into a prefix; an exact allow may not.
func asPrefix(rule kit.Rule) (words []string, lacks string) {
	switch {
	case rule.Subject != kit.Shell:
		return nil, "the target's rules cover only shell commands"
	case rule.Match == kit.Prefix, rule.Match == kit.Exact && rule.Effect != kit.Allow:
		return rule.Words, ""
	case rule.Match == kit.Exact:
		return nil, "the target has only prefix rules, which would also allow any arguments"
	case rule.Match == kit.AnyCommand:
		return nil, "the target has no rule for every command"
	}
	return nil, "the target's rules have no wildcards"
}

// prefixGrammar is for an agent whose rules are tool(words), matched as a prefix.
func prefixGrammar(tool string) layout.Grammar {
	return layout.Grammar{
		Parse: func(_ *layout.Reading, text string, rule *kit.Rule) string {
			name, argument, _ := call(text)
			switch {
			case name != tool:
				rule.Subject, rule.Tool = kit.OtherTool, text
			case argument == "" || argument == "*":
				rule.Match = kit.AnyCommand
			default:
				rule.Words = approval.Split(argument)
			}
			return ""
		},
		Spell: func(rule kit.Rule) ([]string, string) {
			words, lacks := asPrefix(rule)
			return []string{tool + "(" + strings.Join(words, " ") + ")"}, lacks
		},
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
