package coding

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// openCodeKeys returns where a rule goes in the file, or why it has no place.
func openCodeKeys(rule kit.Rule) (keys []string, lacks string) {
	if rule.Subject == kit.MCPTool {
		if rule.Tool == "" {
			rule.Tool = "*"
		}
		if rule.Effect == kit.Allow {
			return nil, "OpenCode uses MCP tools without asking anyway"
		}
		return []string{"permission", toolName(rule.Server) + "_" + toolName(rule.Tool)}, ""
	}
	globs := approval.Globs(rule)
	glob := globs[len(globs)-1]
	pattern := strings.Join(glob, "*")
	switch {
	case rule.Subject != kit.Shell:
		return nil, "OpenCode has no equivalent for this kind of rule"
	case rule.Effect != kit.Allow:
	case strings.ContainsAny(strings.Join(glob, ""), "*?") || rule.Match == kit.Wildcard && strings.HasSuffix(pattern, " *"):
		return nil, "OpenCode would match more commands with it"
	}
	return []string{"permission", "bash", pattern}, ""
}

// writeOpenCodeRules puts allows before asks and asks before denies, the user's own included, because the last match wins.
func writeOpenCodeRules(w *layout.Writing, at plan.File, current any) {
	permission, _ := edit.Lookup(current, "permission")
	shell, _ := edit.Lookup(permission, "bash")
	deniesRest := edit.Text(permission, "*") == "deny" || edit.Text(shell, "*") == "deny"
	lacks := func(rule kit.Rule) string {
		if edit.Text(permission) != "" || rule.Subject == kit.Shell && edit.Text(shell) != "" {
			return `the target sets one value for all; write it as a map, such as {"*": "ask"}, to make room for rules`
		}
		if rule.Effect != kit.Deny && deniesRest {
			return "the target denies every command that it does not list, and this would weaken that"
		}
		_, why := openCodeKeys(rule)
		return why
	}
	rules := approval.Screen(w.Out, layout.Take(&w.Rest.Rules, nil), lacks)
	slices.SortStableFunc(rules, func(a, b kit.Rule) int { return int(a.Effect - b.Effect) })
	stricterTool, stricterCommand := firstStricter(edit.Pairs(permission)), firstStricter(edit.Pairs(shell))
	strictest := map[string]kit.Effect{}
	for _, rule := range rules {
		keys, _ := openCodeKeys(rule)
		strictest[strings.Join(keys, "\x00")] = rule.Effect
	}
	for _, rule := range rules {
		keys, _ := openCodeKeys(rule)
		if rule.Effect < strictest[strings.Join(keys, "\x00")] {
			w.Out.Leave(rule.Item, kit.Skipped, "a stricter rule covers the same commands")
			continue
		}
		slot := at.Key(rule.Item, rule.Effect.String(), keys...)
		if slot.Before = stricterTool[rule.Effect]; rule.Subject == kit.Shell {
			slot.Before = stricterCommand[rule.Effect]
		}
		w.Out.Add(slot)
	}
}

// firstStricter returns, for each effect, the first key among ordered rules that is stricter.
func firstStricter(rules edit.Map) map[kit.Effect]any {
	first := map[kit.Effect]any{}
	for i, rule := range slices.Backward(rules) {
		// A leading "*" is the user's default, to which rules are exceptions.
		if i == 0 && rule.Key == "*" {
			break
		}
		for effect := range openCodeEffects[edit.Text(rule.Value)] {
			first[effect] = rule.Key
		}
	}
	return first
}
