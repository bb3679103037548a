package coding

import (
	"cmp"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// openCodeKeys returns where a rule goes in the file, or why it has no place.
func openCodeKeys(rule kit.Rule) (keys []string, lacks string) {
	if rule.Subject == kit.MCPTool {
		if rule.Effect == kit.Allow {
			return nil, "OpenCode uses MCP tools without asking anyway"
		}
		return []string{"permission", toolName(rule.Server) + "_" + toolName(cmp.Or(rule.Tool, "*"))}, ""
	}
	if rule.Subject != kit.Shell {
		return nil, "OpenCode has no equivalent for this kind of rule"
	}
	globs := approval.Globs(rule)
	glob := globs[len(globs)-1]
	pattern := strings.Join(glob, "*")
	hasLiteralWildcard := strings.ContainsAny(strings.Join(glob, ""), "*?")
	gainsBareCommand := rule.Match == kit.Wildcard && strings.HasSuffix(pattern, " *")
	if rule.Effect == kit.Allow && (hasLiteralWildcard || gainsBareCommand) {
		return nil, "OpenCode would match more commands with it"
	}
	return []string{"permission", openCodeShell, pattern}, ""
}

// writeOpenCodeRules places allows, then asks, then denies, each behind the weaker rules and ahead of the stricter ones
// that it overlaps in any of the target's files, because the last match wins.
func writeOpenCodeRules(w *layout.Writing, usual layout.File) {
	lacks := func(rule kit.Rule) string { _, why := openCodeKeys(rule); return why }
	rules := approval.Screen(w.Out, layout.Take(&w.Rest.Rules, nil), lacks)
	if len(rules) == 0 {
		return
	}
	err := placeOpenCodeRules(w, usual, rules)
	if err != nil {
		for _, rule := range rules {
			w.Out.Fail(rule.Item, err)
		}
	}
}

func placeOpenCodeRules(w *layout.Writing, usual layout.File, rules []kit.Rule) error {
	draft, err := openCodeDraftOf(w, usual)
	if err != nil {
		return err
	}
	p := newPlacer(w, draft)
	needed, covered := withoutCovered(rules)
	var byEffect [kit.Deny + 1][]*placement
	for _, one := range needed {
		byEffect[one.rule.Effect] = append(byEffect[one.rule.Effect], one)
	}
	for effect, alike := range byEffect {
		if alike == nil {
			continue
		}
		err := p.place(alike, kit.Effect(effect))
		if err != nil {
			return w.Disk.Explain(p.files[p.newRules].Path, err)
		}
	}
	for _, rule := range covered {
		w.Out.Leave(rule.Item, kit.Skipped, "a stricter rule covers the same commands")
	}
	p.checkAgents()
	unenforced := p.leaveTroubled(needed)
	p.addSlots(approval.NewIndex(unenforced))
	return nil
}

// withoutCovered sets aside each rule whose key a stricter one needs.
func withoutCovered(rules []kit.Rule) (needed []*placement, covered []kit.Rule) {
	all, strictest := make([]*placement, len(rules)), map[openCodeKey]kit.Effect{}
	for i, rule := range rules {
		keys, _ := openCodeKeys(rule)
		all[i] = &placement{rule: rule, keys: keys}
		strictest[keyAt(keys)] = max(strictest[keyAt(keys)], rule.Effect)
	}
	for _, one := range all {
		if one.rule.Effect < strictest[keyAt(one.keys)] {
			covered = append(covered, one.rule)
		} else {
			needed = append(needed, one)
		}
	}
	return needed, covered
}

// checkAgents notes the prohibitions that one of the target's agents overrides. No spot comes after an agent's own rules.
func (p *placer) checkAgents() {
	for _, agent := range p.agents() {
		for _, one := range p.placed {
			key := keyAt(one.keys)
			entry := newPolicyEntry(openCodeEntry{tool: key.tool, pattern: key.pattern, value: one.rule.Effect.String()})
			weaker := entry.overridingIn(agent.entries)
			if weaker != nil && one.trouble == "" {
				one.trouble = "the rule " + weaker.String() + " of the target's agent " + agent.name + " overrides it"
			}
		}
	}
}

// leaveTroubled gives a row to each rule that has no spot or is overridden, and returns the prohibitions among them.
func (p *placer) leaveTroubled(rules []*placement) (unenforced []kit.Rule) {
	var policy *openCodePolicy
	for _, one := range rules {
		hasSpot := len(one.spots) > 0
		if hasSpot && one.trouble == "" {
			continue
		}
		if policy == nil {
			policy = newOpenCodePolicy(p.documents, p.history, p.weakest)
		}
		same := policy.byKey[keyAt(one.keys)]
		targetIsStricter := same != nil && !same.movable && same.effect > one.rule.Effect && policy.overriding(same) == nil
		if !hasSpot && targetIsStricter {
			p.w.Out.Leave(one.rule.Item, kit.Skipped, "the target has a stricter rule for the same commands")
			continue
		}
		p.w.Out.LeaveRule(one.rule, cmp.Or(one.trouble, p.whyNoSpot()))
		if one.rule.Effect != kit.Allow {
			unenforced = append(unenforced, one.rule)
		}
	}
	return unenforced
}

func (p *placer) whyNoSpot() string {
	if edit.Text(p.documents[p.newRules].Root(), "permission") != "" {
		return `the target sets one value for all; write it as a map, such as {"*": "ask"}, to make room for rules`
	}
	return "the target has a rule of its own in each place where it could go"
}

// addSlots asks for the placed rules, less the allows that overlap a prohibition which does not hold.
func (p *placer) addSlots(unenforced *approval.Index) {
	for _, one := range p.placed {
		if one.rule.Effect == kit.Allow {
			stricter, overlaps := unenforced.Overlapping(one.rule)
			if overlaps {
				p.w.Out.LeaveRule(one.rule, "it could approve what the rule "+stricter.Name+" holds back, and the target does not enforce that rule")
				continue
			}
		}
		p.claimed[keyAt(one.spots[0].keys)] = true
		p.w.Out.Add(p.slot(one.rule.Item, one.rule.Effect, one.spots[0]))
	}
}
