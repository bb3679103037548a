package coding

import (
	"cmp"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

const geminiShell = "run_shell_command"

var (
	geminiDecisions = map[string]kit.Effect{"allow": kit.Allow, "ask_user": kit.Ask, "deny": kit.Deny}
	// The highest priority wins, so these never weaken a rule of the user's own.
	geminiOutcomes = []edit.Map{
		kit.Allow: {{Key: "decision", Value: "allow"}, {Key: "priority", Value: int64(0)}},
		kit.Ask:   {{Key: "decision", Value: "ask_user"}, {Key: "priority", Value: int64(1)}},
		kit.Deny:  {{Key: "decision", Value: "deny"}, {Key: "priority", Value: int64(999)}},
	}
)

func geminiPolicies(dir layout.Path) layout.Part {
	return layout.Custom{
		Kinds: []kit.Kind{kit.KindApproval},
		Reader: func(r *layout.Reading) {
			var uncarried []kit.Rule
			for _, file := range r.Files(kit.KindApproval, r.At(dir), ".toml") {
				config := r.ReadConfig(edit.TOML, file.From.Path, kit.KindApproval)
				for i, entry := range config.TakeList(kit.KindApproval, "rule") {
					item := config.Item(kit.KindApproval, "rule "+strconv.Itoa(i+1), "rule", strconv.Itoa(i))
					lostProhibition := readGeminiRule(r, config, item, entry)
					if lostProhibition {
						uncarried = append(uncarried, geminiReach(item, entry)...)
					}
				}
				config.LeaveRest("a setting of Gemini CLI itself")
			}
			leaveOverlappingAllows(r.Kit, uncarried)
		},
		Writer: func(w *layout.Writing) {
			file := plan.File{Path: filepath.Join(w.At(dir), "kitbag.toml"), Syntax: edit.TOML}
			lacks := func(rule kit.Rule) string { _, why := geminiMatch(rule); return why }
			for _, rule := range approval.Screen(w.Out, layout.Take(&w.Rest.Rules, nil), lacks) {
				match, _ := geminiMatch(rule)
				w.Out.Add(file.Member(rule.Item, append(match, geminiOutcomes[rule.Effect]...), "rule"))
			}
		},
	}
}

func geminiMatch(rule kit.Rule) (edit.Map, string) {
	if rule.Subject == kit.MCPTool && !strings.Contains(rule.Server+strings.TrimPrefix(rule.Tool, "*"), "*") {
		return edit.Map{{Key: "mcpName", Value: rule.Server}, {Key: "toolName", Value: cmp.Or(rule.Tool, "*")}}, ""
	}
	match := edit.Map{{Key: "toolName", Value: geminiShell}}
	switch {
	case rule.Subject != kit.Shell:
		return nil, "Gemini CLI has no equivalent for this kind of rule"
	case rule.Match == kit.Prefix:
		match.Set("commandPrefix", strings.Join(rule.Words, " "))
	case rule.Match != kit.AnyCommand:
		var pieces []string
		for _, piece := range approval.Globs(rule)[0] {
			pieces = append(pieces, regexp.QuoteMeta(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(piece)))
		}
		// The pattern runs over JSON, in which a quote ends the command. A wildcard errs wide in a prohibition and narrow in an allow.
		wildcard := ".*"
		if rule.Effect == kit.Allow {
			wildcard = `[^"\\]*`
		}
		match.Set("commandRegex", strings.Join(pieces, wildcard)+`"`)
	}
	return match, ""
}

// geminiReach returns rules that cover all that an entry could match, whatever its conditions.
func geminiReach(item kit.Item, entry any) (reach []kit.Rule) {
	for _, prefix := range edit.Texts(entry, "commandPrefix") {
		reach = append(reach, kit.Rule{Item: item, Words: approval.Split(prefix)})
	}
	if reach != nil {
		return reach
	}
	tools, server := edit.Texts(entry, "toolName"), edit.Text(entry, "mcpName")
	if tools == nil {
		tools = []string{"*"}
	}
	for _, tool := range tools {
		if server == "" && (tool == geminiShell || tool == "*") {
			reach = append(reach, kit.Rule{Item: item, Match: kit.AnyCommand})
		}
		if server != "" || tool == "*" {
			reach = append(reach, kit.Rule{Item: item, Subject: kit.MCPTool, Server: server, Tool: tool})
		}
	}
	return reach
}

// leaveOverlappingAllows takes out the allows that overlap a prohibition which no target will hear of.
func leaveOverlappingAllows(k *kit.Kit, uncarried []kit.Rule) {
	index := approval.NewIndex(uncarried)
	k.Rules = slices.DeleteFunc(k.Rules, func(rule kit.Rule) bool {
		if rule.Effect != kit.Allow {
			return false
		}
		stricter, overlaps := index.Overlapping(rule)
		if overlaps {
			k.Leave(rule.Item, kit.Unmapped, "it could approve what "+stricter.Name+" holds back, and that rule is not carried")
		}
		return overlaps
	})
}

// readGeminiRule reads one entry, and reports whether it is an ask or deny that no rule stands for.
func readGeminiRule(r *layout.Reading, config *agent.Config, item kit.Item, entry any) (lostProhibition bool) {
	effect, known := geminiDecisions[edit.Text(entry, "decision")]
	if !known {
		config.Fail(item, "must have the decision allow, ask_user or deny", kit.KindApproval)
		return false
	}
	rule := kit.Rule{Item: item, Effect: effect, Justification: cmp.Or(edit.Text(entry, "denyMessage"), edit.Text(entry, "deny_message"))}
	add := func(name string, rule kit.Rule) {
		rule.Name = edit.Text(entry, "decision") + " " + name
		r.Kit.Rules = append(r.Kit.Rules, rule)
	}
	limits := agent.Unknown(edit.Pairs(entry), "toolName", "mcpName", "commandPrefix", "commandRegex", "decision", "priority", "denyMessage", "deny_message", "allowRedirection", "allow_redirection")
	if limits != nil {
		r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Unenforced: effect != kit.Allow,
			Reason: "other agents' rules have no " + strings.Join(limits, " or ")})
		return effect != kit.Allow
	}
	tools, prefixes, pattern := edit.Texts(entry, "toolName"), edit.Texts(entry, "commandPrefix"), edit.Text(entry, "commandRegex")
	for _, prefix := range prefixes {
		rule.Words = approval.Split(prefix)
		add(prefix, rule)
	}
	if pieces, exact := regexPieces(pattern); pattern != "" && (exact || effect != kit.Allow && pieces[0] != "") {
		setGlob(&rule, pieces)
		add(pattern, rule)
	} else if pattern != "" {
		r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Unenforced: effect != kit.Allow, Reason: "other agents' rules have no regular expressions"})
		lostProhibition = effect != kit.Allow
	}
	if tools == nil {
		tools = []string{"*"}
	}
	for _, tool := range tools {
		switch server := edit.Text(entry, "mcpName"); {
		case prefixes != nil || pattern != "":
		case server != "":
			add(server+" "+tool, kit.Rule{Item: item, Effect: effect, Subject: kit.MCPTool, Server: server, Tool: tool})
		case tool == geminiShell:
			add(tool, kit.Rule{Item: item, Effect: effect, Match: kit.AnyCommand})
		default:
			add(tool, kit.Rule{Item: item, Effect: effect, Subject: kit.OtherTool, Tool: tool})
		}
	}
	return lostProhibition
}

// notQuoteOrBackslash is the ranges of the class that geminiMatch writes.
var notQuoteOrBackslash = []rune{0, '"' - 1, '"' + 1, '\\' - 1, '\\' + 1, unicode.MaxRune}

// regexPieces reads a commandRegex as a glob. Where it has more than text and wildcards, the glob is wider and exact is false.
func regexPieces(pattern string) (pieces []string, exact bool) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return []string{"", ""}, false
	}
	parts := []*syntax.Regexp{parsed}
	if parsed.Op == syntax.OpConcat {
		parts = parsed.Sub
	}
	pieces, exact = []string{""}, true
	for _, part := range parts {
		if part.Op == syntax.OpLiteral {
			pieces[len(pieces)-1] += string(part.Rune)
			continue
		}
		exact = exact && part.Op == syntax.OpStar && (part.Sub[0].Op == syntax.OpAnyCharNotNL || slices.Equal(part.Sub[0].Rune, notQuoteOrBackslash))
		pieces = append(pieces, "")
	}
	last := &pieces[len(pieces)-1]
	if closed := strings.HasSuffix(*last, `"`) && !strings.HasSuffix(*last, `\"`); closed {
		*last = strings.TrimSuffix(*last, `"`)
	} else if *last != "" {
		pieces = append(pieces, "")
	}
	for i, piece := range pieces {
		pieces[i] = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(piece)
	}
	return pieces, exact
}
