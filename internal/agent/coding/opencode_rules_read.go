package coding

import (
	"cmp"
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
	var merged, switches any
	written := make([][]openCodeEntry, len(configs))
	origins := map[openCodeEntry]*agent.Config{}
	for i, config := range configs {
		tools, _ := config.Get("tools")
		switches = mergeOpenCode(switches, tools)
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
	ofAgent := readOpenCodeDefaultAgent(r, configs)
	// A key that is also a tool switch takes the switch's position, so a switch can follow an allow.
	shared := openCodeEntries(mergeOpenCode(switchesAsPermission(switches), merged))
	limits := newOpenCodeLimits(servers, shared, ofAgent)
	for i, entry := range entries {
		config := origins[entry]
		inForce[entry] = config
		item := entry.item(config)
		effect, known := openCodeEffects[entry.value]
		rule := openCodeRule(servers, kit.Rule{Item: item, Effect: effect}, entry.tool, entry.pattern)
		allowsMCPTool := effect == kit.Allow && rule.Subject == kit.MCPTool
		heldBack := limits.whyHeldBack(entry, rule)
		switch {
		case !known:
			config.Fail(item, "must be allow, ask or deny", kit.KindApproval)
		case isDefaultWithExceptions(entries, i):
			r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Unenforced: true,
				Reason: "it is a default with exceptions, and in other agents the strictest rule always wins"})
		case strings.Contains(entry.tool+entry.pattern, "?") && effect == kit.Allow:
			r.Kit.Leave(item, kit.Unmapped, "other agents have no ? in their rules")
		case allowsMCPTool && !newPolicyEntry(entry).matchesEverything():
			r.Kit.Leave(item, kit.Unmapped, "it has a pattern, and other agents would allow every call of the tool")
		case heldBack != "":
			r.Kit.Leave(item, kit.Unmapped, heldBack)
		default:
			carryOpenCodeRule(r, servers, rule, entry.tool)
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

func isDefaultWithExceptions(entries []openCodeEntry, i int) bool {
	hasExceptions := i+1 < len(entries) && entries[i+1].tool == entries[i].tool
	return entries[i].pattern == "*" && openCodeEffects[entries[i].value] != kit.Allow && hasExceptions
}

// readOpenCodeDefaultAgent gives rows to the rules of the agent that OpenCode starts with, and returns them.
func readOpenCodeDefaultAgent(r *layout.Reading, configs []*agent.Config) (entries []openCodeEntry) {
	name := "build"
	for _, config := range configs {
		name = cmp.Or(edit.Text(config.Root(), "default_agent"), name)
	}
	for _, key := range openCodeAgentKeys {
		for _, config := range configs {
			definition, _ := config.Get(key, name)
			for _, entry := range openCodeAgentEntries(definition) {
				config.Take(key, name, "permission")
				config.Take(key, name, "tools")
				item := entry.item(config)
				item.Name = key + " " + name + " " + item.Name
				r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Unenforced: entry.value != "allow",
					Reason: "it is a rule for only one of OpenCode's agents"})
				entries = append(entries, entry)
			}
		}
	}
	return entries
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
				carryOpenCodeRule(r, servers, openCodeRule(servers, kit.Rule{Item: item, Effect: kit.Deny}, tool.Key, "*"), tool.Key)
			default:
				r.Kit.Leave(item, kit.Skipped, "tools are on unless switched off")
			}
		}
	}
}

// carryOpenCodeRule adds a rule to the kit, unless its key reaches MCP tools without naming their server.
func carryOpenCodeRule(r *layout.Reading, servers map[string]string, rule kit.Rule, tool string) {
	if rule.Subject == kit.OtherTool && mayMatchMCPTool(servers, tool) {
		r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: rule.Item, Code: kit.Unmapped, Unenforced: rule.Effect != kit.Allow,
			Reason: "its wildcard can match MCP tools, and kitbag carries a rule for those only if it starts with the server's name"})
		return
	}
	r.Kit.Rules = append(r.Kit.Rules, rule)
}

func mayMatchMCPTool(servers map[string]string, tool string) bool {
	globs := openCodeGlobs(plainTool(tool))
	for prefix := range servers {
		if globsOverlap(globs, openCodeGlobs(prefix+"_*")) {
			return true
		}
	}
	return false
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
			rule.Subject, rule.Server, rule.Tool = kit.MCPTool, server, strings.ReplaceAll(strings.TrimPrefix(tool[i:], "_"), "?", "*")
		}
	}
	return rule
}
