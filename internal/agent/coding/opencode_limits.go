package coding

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// openCodeLimits finds the allows of a source that would approve more in another agent,
// because an ask or deny that follows them does not come along.
type openCodeLimits struct {
	positions    map[openCodeKey]int
	prohibitions []openCodeLimit // in order
}

// openCodeLimit is an ask or deny that other agents get in part, or not at all.
type openCodeLimit struct {
	*policyEntry
	// carried is set if it becomes a rule for some MCP tools.
	carried bool
	// wholeFor is the server, if any, for which that rule holds back all that the entry does.
	wholeFor string
}

func newOpenCodeLimits(servers map[string]string, shared, ofAgent []openCodeEntry) *openCodeLimits {
	limits := &openCodeLimits{positions: map[openCodeKey]int{}}
	for i, entry := range shared {
		limits.positions[openCodeKey{entry.tool, entry.pattern}] = i
	}
	for i, entry := range slices.Concat(shared, ofAgent) {
		if entry.value == "allow" {
			continue
		}
		_, known := openCodeEffects[entry.value]
		becomesRule := known && i < len(shared) && !isDefaultWithExceptions(shared, i)
		rule := openCodeRule(servers, kit.Rule{}, entry.tool, entry.pattern)
		if becomesRule && rule.Subject == kit.Shell {
			continue
		}
		limit := openCodeLimit{policyEntry: newPolicyEntry(entry), carried: becomesRule && rule.Subject == kit.MCPTool}
		limit.position = i
		// In "gh*_delete", the underscore may be the one after the server's name, which the carried rule cannot match.
		keepsItsTools := rule.Tool == "*" || strings.HasPrefix(entry.tool, toolName(rule.Server)+"_")
		if limit.carried && keepsItsTools {
			limit.wholeFor = rule.Server
		}
		limits.prohibitions = append(limits.prohibitions, limit)
	}
	return limits
}

// whyHeldBack returns why the allow that an entry was read as must be left out. For any other rule it returns "".
func (l *openCodeLimits) whyHeldBack(entry openCodeEntry, rule kit.Rule) string {
	if rule.Effect != kit.Allow {
		return ""
	}
	position := l.positions[openCodeKey{entry.tool, entry.pattern}]
	if rule.Subject == kit.MCPTool {
		// The rule approves tools of one server, even where its key matches those of several.
		entry.tool = toolName(rule.Server) + "_" + cmp.Or(rule.Tool, "*")
	}
	allow := newPolicyEntry(entry)
	for _, limit := range l.prohibitions {
		comesAlong := rule.Subject == kit.MCPTool && limit.wholeFor == rule.Server
		if limit.position <= position || comesAlong || !limit.overlaps(allow) {
			continue
		}
		fate := "is not carried"
		if limit.carried {
			fate = "is carried for only some of the tools that it can match"
		}
		return "it could approve what the rule " + limit.String() + " holds back, and that rule " + fate
	}
	return ""
}
