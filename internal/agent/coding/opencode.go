package coding

import (
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/prompt"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

func openCode() *layout.Layout {
	servers := mcpconfig.Usual(reference.OpenCode).With(func(f *mcpconfig.Format) {
		// A remote server is tried over HTTP, then over SSE.
		f.Transports = map[kit.Transport]string{kit.Stdio: "local", kit.HTTP: "remote", kit.SSE: "remote"}
		f.JoinedCommand, f.Env, f.Enabled, f.ToolTimeout = true, "environment", "enabled", mcpconfig.Timeout{Key: "timeout", Unit: time.Millisecond}
		f.ClientID, f.ClientSecret, f.Scopes, f.JoinedScopes = "oauth.clientId", "oauth.clientSecret", "oauth.scope", true
	})
	parts := func(config layout.File, dir, others layout.Path) []layout.Part {
		commands := layout.Commands{Dir: dir + "commands", Document: layout.Markdown, Dialect: prompt.OpenCode}
		subagents := layout.Subagents{Dir: dir + "agents", Document: layout.Markdown, Switches: "permission", Fixed: edit.Map{{Key: "mode", Value: "subagent"}},
			Tools: map[kit.Tool]string{kit.ToolShell: "bash", kit.ToolRead: "read", kit.ToolEdit: "edit", kit.ToolWrite: "edit",
				kit.ToolGrep: "grep", kit.ToolGlob: "glob", kit.ToolFetch: "webfetch", kit.ToolSearch: "websearch"}}
		olderCommands, olderSubagents := commands, subagents
		olderCommands.Dir, olderSubagents.Dir = dir+"command", dir+"agent"
		claudeFile := others + ".claude/CLAUDE.md"
		if others == "" {
			claudeFile = "CLAUDE.md"
		}
		return []layout.Part{
			layout.Instructions{File: "AGENTS.md", Hides: claudeFile, Bridge: func(w *layout.Writing, _ *agent.Blocks, item kit.Item, _ string) {
				w.Into(config, func(at plan.File, _ any) { w.Out.Add(at.Member(item, string(claudeFile), "instructions")) })
			}},
			layout.Servers{File: config, Keys: []string{"mcp"}, Format: servers, Denies: config},
			layout.Custom{Kinds: []kit.Kind{kit.KindApproval},
				Reader: func(r *layout.Reading) { readOpenCodeRules(r, r.Config(config, kit.KindApproval)) },
				Writer: func(w *layout.Writing) {
					w.Into(config, func(at plan.File, current any) { writeOpenCodeRules(w, at, current) })
				}},
			layout.Skills{Dir: dir + "skills", Shared: []layout.Path{dir + "skill", others + ".agents/skills"}, Sees: []layout.Path{others + ".claude/skills"}, NeedsFields: true},
			commands, layout.ReadOnly(olderCommands), subagents, layout.ReadOnly(olderSubagents),
			layout.Mention(dir+"plugin|"+dir+"plugins", kit.KindHook, "OpenCode's plugins are programs for it alone"),
		}
	}
	return &layout.Layout{
		Name: "opencode", Title: "OpenCode", Checked: "1.19.5", ProjectMarks: []layout.Path{".opencode", "opencode.json", "opencode.jsonc"},
		Home: func(d *disk.Reader) string {
			if dir := d.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
				return d.Expand(dir, "")
			}
			return configHome(d, "opencode")
		},
		Relocate: func(d *disk.Reader, q agent.Query, place *agent.Place) {
			place.Files["config"] = layout.Path("$home/opencode.jsonc|$home/opencode.json").In(d, *place)
			if file := d.Getenv("OPENCODE_CONFIG"); file != "" && q.Dir == "" {
				place.Files["config"] = d.Expand(file, "")
			}
		},
		Credentials: []layout.Path{"~/.local/share/opencode/auth.json", "~/.local/share/opencode/mcp-auth.json"},
		User:        parts(layout.JSON("$config"), "", "~/"),
		Project:     parts(layout.JSON("opencode.jsonc|opencode.json"), ".opencode/", ""),
	}
}

var openCodeEffects = map[any]kit.Effect{"allow": kit.Allow, "ask": kit.Ask, "deny": kit.Deny}

// readOpenCodeRules reads ordered rules, of which the last match wins, as rules of which the strictest does. That is never more permissive.
func readOpenCodeRules(r *layout.Reading, config *agent.Config) {
	servers := map[string]string{}
	for _, server := range slices.Backward(r.Kit.Servers) {
		servers[toolName(server.Name)] = server.Name
	}
	for _, tool := range edit.Pairs(config.Root(), "permission") {
		patterns := edit.Pairs(config.Take("permission", tool.Key))
		if patterns == nil {
			patterns = edit.Map{{Key: "*", Value: tool.Value, Line: tool.Line}}
		}
		for i, pattern := range patterns {
			effect, known := openCodeEffects[edit.Text(pattern.Value)]
			item := kit.Item{Kind: kit.KindApproval, Name: tool.Key + " " + pattern.Key + ": " + edit.Text(pattern.Value), From: kit.Position{Path: config.Path, Line: pattern.Line}}
			switch {
			case !known:
				config.Fail(item, "must be allow, ask or deny", kit.KindApproval)
			case pattern.Key == "*" && effect != kit.Allow && i < len(patterns)-1:
				r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Unenforced: true,
					Reason: "it is a default with exceptions, and in other agents the strictest rule always wins"})
			case strings.Contains(pattern.Key, "?") && effect == kit.Allow:
				r.Kit.Leave(item, kit.Unmapped, "other agents have no ? in their rules")
			default:
				r.Kit.Rules = append(r.Kit.Rules, openCodeRule(servers, kit.Rule{Item: item, Effect: effect}, tool.Key, strings.ReplaceAll(pattern.Key, "?", "*")))
			}
		}
	}
	for _, tool := range edit.Pairs(config.Take("tools")) {
		item := config.Item(kit.KindApproval, "tools."+tool.Key, "tools", tool.Key)
		if tool.Value == false {
			r.Kit.Rules = append(r.Kit.Rules, openCodeRule(servers, kit.Rule{Item: item, Effect: kit.Deny}, tool.Key, "*"))
		} else {
			r.Kit.Leave(item, kit.Skipped, "tools are on unless switched off")
		}
	}
}

// openCodeRule reads one rule. servers holds each server's name by what its tools start with.
func openCodeRule(servers map[string]string, rule kit.Rule, tool, pattern string) kit.Rule {
	if tool == "bash" {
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
