package coding

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// readOpenCodeRules reads ordered rules, of which the last match wins, as rules of which the strictest does. That is never more permissive.
func readOpenCodeRules(r *layout.Reading) {
	configs := readOpenCodeConfigs(r, kit.KindApproval)
	servers := map[string]string{}
	for _, server := range slices.Backward(r.Kit.Servers) {
		servers[toolName(server.Name)] = server.Name
	}
	readOpenCodePermission(r, configs, servers)
	readOpenCodeSwitches(r, configs, servers)
}

const replacedByLaterFile = "a file that OpenCode loads later replaces it"

func (e openCodeEntry) item(config *agent.Config) kit.Item {
	return kit.Item{Kind: kit.KindApproval, Name: e.tool + " " + e.pattern + ": " + e.value, From: kit.Position{Path: config.Path, Line: e.line}}
}

func readOpenCodePermission(r *layout.Reading, configs []*agent.Config, servers map[string]string) {
	var merged any
	written := make([][]openCodeEntry, len(configs))
	origins := map[openCodeEntry]*agent.Config{}
	for i, config := range configs {
		permission := permissionMap(config.Take("permission"), config.Line("permission"))
		if permission != nil && edit.Pairs(permission) == nil {
			config.TakeMap(kit.KindApproval, "permission") // gives the error its row
			continue
		}
		merged, written[i] = mergeOpenCode(merged, permission), openCodeEntries(permission)
		for _, entry := range written[i] {
			origins[entry] = config
		}
	}
	entries, inForce := openCodeEntries(merged), map[openCodeEntry]*agent.Config{}
	for i, entry := range entries {
		config := origins[entry]
		inForce[entry] = config
		item := entry.item(config)
		effect, known := openCodeEffects[entry.value]
		hasExceptions := i+1 < len(entries) && entries[i+1].tool == entry.tool
		switch {
		case !known:
			config.Fail(item, "must be allow, ask or deny", kit.KindApproval)
		case entry.pattern == "*" && effect != kit.Allow && hasExceptions:
			r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Unenforced: true,
				Reason: "it is a default with exceptions, and in other agents the strictest rule always wins"})
		case strings.Contains(entry.pattern, "?") && effect == kit.Allow:
			r.Kit.Leave(item, kit.Unmapped, "other agents have no ? in their rules")
		default:
			r.Kit.Rules = append(r.Kit.Rules, openCodeRule(servers, kit.Rule{Item: item, Effect: effect}, entry.tool, entry.pattern))
		}
	}
	for i, config := range configs {
		for _, entry := range written[i] {
			if inForce[entry] != config {
				r.Kit.Leave(entry.item(config), kit.Skipped, replacedByLaterFile)
			}
		}
	}
}

func readOpenCodeSwitches(r *layout.Reading, configs []*agent.Config, servers map[string]string) {
	last := map[string]*agent.Config{}
	for _, config := range configs {
		for _, tool := range edit.Pairs(config.Root(), "tools") {
			last[tool.Key] = config
		}
	}
	for _, config := range configs {
		for _, tool := range edit.Pairs(config.Take("tools")) {
			item := config.Item(kit.KindApproval, "tools."+tool.Key, "tools", tool.Key)
			switch {
			case last[tool.Key] != config:
				r.Kit.Leave(item, kit.Skipped, replacedByLaterFile)
			case tool.Value == false:
				r.Kit.Rules = append(r.Kit.Rules, openCodeRule(servers, kit.Rule{Item: item, Effect: kit.Deny}, tool.Key, "*"))
			default:
				r.Kit.Leave(item, kit.Skipped, "tools are on unless switched off")
			}
		}
	}
}

// openCodeRule reads one rule. servers holds each server's name by what its tools start with.
func openCodeRule(servers map[string]string, rule kit.Rule, tool, pattern string) kit.Rule {
	tool, pattern = plainTool(tool), strings.ReplaceAll(pattern, "?", "*")
	if tool == openCodeShell {
		setGlob(&rule, strings.Split(pattern, "*"))
		return rule
	}
	rule.Subject, rule.Tool = kit.OtherTool, tool+" "+pattern
	for i := range len(tool) {
		if server, known := servers[tool[:i]]; known && (tool[i] == '_' || tool[i] == '*') {
			rule.Subject, rule.Server, rule.Tool = kit.MCPTool, server, strings.TrimPrefix(tool[i:], "_")
		}
	}
	return rule
}
