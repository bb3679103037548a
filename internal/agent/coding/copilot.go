package coding

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/prompt"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

func copilot() *layout.Layout {
	servers := mcpconfig.Usual(reference.Copilot).With(func(f *mcpconfig.Format) {
		f.Dir, f.OnlyTools, f.ClientID, f.ToolTimeout = "cwd", "tools", "oauthClientId", mcpconfig.Timeout{Key: "timeout", Unit: time.Millisecond}
	})
	editorServers := mcpconfig.Usual(reference.VSCode).With(func(f *mcpconfig.Format) { f.Dir, f.ClientID = "cwd", "oauth.clientId" })
	// Claude Code reads a project's .mcp.json too, and would ignore a tool filter there.
	sharedServers := servers.With(func(f *mcpconfig.Format) {
		f.OnlyTools, f.ReadMore = "", func(e *mcpconfig.Entry, server *kit.Server) {
			if tools := edit.Texts(e.Take("tools")); !slices.Contains(tools, "*") {
				server.OnlyTools = tools
			}
		}
	})
	subagents := func(dir layout.Path) layout.Part {
		return layout.Subagents{Dir: dir, Document: layout.Document{Suffix: ".agent.md"}, Only: "tools", Tools: map[kit.Tool]string{
			kit.ToolShell: "execute", kit.ToolRead: "read", kit.ToolEdit: "edit", kit.ToolWrite: "edit",
			kit.ToolGrep: "search", kit.ToolGlob: "search", kit.ToolFetch: "web", kit.ToolSearch: "web"}}
	}
	settings := layout.JSON("settings.json")
	return &layout.Layout{
		Name: "copilot", Title: "Copilot", Aliases: []string{"vscode"}, Checked: "1.0.102", Home: layout.HomeAt("COPILOT_HOME", ".copilot"),
		PrivateInProject: []kit.Kind{kit.KindApproval},
		Credentials:      []layout.Path{"$home/config.json", "$home/providers.json"},
		ProjectMarks:     []layout.Path{".github/copilot-instructions.md", ".github/instructions", ".github/prompts", ".vscode/mcp.json"},
		User: append(textsAndRules(layout.Instructions{File: "copilot-instructions.md"}, copilotRuleFiles("instructions")),
			layout.Servers{File: layout.JSON("mcp-config.json"), Keys: mcpServers, Format: servers, Off: layout.List{File: settings, Keys: []string{"disabledMcpServers"}}},
			layout.Skills{Dir: "skills", Shared: sharedSkills, NeedsFields: true, Manual: true},
			layout.Custom{Reader: func(r *layout.Reading) {
				r.DisableSkills(edit.Texts(r.Config(settings, kit.KindSkill).Take("disabledSkills")))
			}},
			subagents("agents"), layout.OwnHooks(settings),
			layout.Mention("hooks", kit.KindHook, "other agents' hooks get another payload"),
			layout.Mention("permissions-config.json", kit.KindApproval, "its rules belong to single projects; carry them with --project"),
		),
		Project: append(textsAndRules(layout.Instructions{File: ".github/copilot-instructions.md", Also: []layout.Path{"AGENTS.md", "CLAUDE.md", "GEMINI.md"}}, copilotRuleFiles(".github/instructions")),
			layout.Servers{File: layout.JSON(".mcp.json"), Keys: mcpServers, Format: sharedServers},
			layout.ReadOnly(layout.Servers{File: layout.JSON(".github/mcp.json"), Keys: mcpServers, Format: servers}),
			layout.ReadOnly(layout.Servers{File: layout.JSON(".vscode/mcp.json"), Keys: []string{"servers"}, Format: editorServers}),
			layout.Custom{Kinds: []kit.Kind{kit.KindApproval}, Reader: readCopilotRules, Writer: writeCopilotRules},
			layout.Skills{Dir: ".github/skills", Shared: storeSkills, Sees: []layout.Path{".claude/skills"}, NeedsFields: true, Manual: true},
			layout.Commands{Dir: ".github/prompts", Document: layout.Document{Suffix: ".prompt.md"}, Dialect: prompt.Plain, Hints: true, Flat: true},
			subagents(".github/agents"),
			layout.Mention(".github/hooks", kit.KindHook, "other agents' hooks get another payload"),
		),
	}
}

func copilotRuleFiles(dir layout.Path) layout.RuleFiles {
	return layout.RuleFiles{Dir: dir, Suffixes: []string{".instructions.md"},
		Conditions: func(fields edit.Map, text *kit.Text) []string {
			globs, _ := fields.Get("applyTo")
			if text.Globs, text.Description = layout.Globs(globs), edit.Text(fields, "description"); slices.Contains(text.Globs, "**") {
				text.Globs = nil
			}
			return []string{"applyTo", "description"}
		},
		Frontmatter: func(text kit.Text) (string, bool) {
			return edit.JoinFrontmatter(edit.Map{{Key: "applyTo", Value: strings.Join(text.Globs, ",")}}, ""), text.Globs != nil
		},
	}
}

var (
	copilotApprovals = layout.File{Path: "$home/permissions-config.json", Syntax: edit.JSON, Only: func([]string) bool { return true }}
	editorSettings   = layout.File{Path: ".vscode/settings.json", Syntax: edit.JSON, Only: func(keys []string) bool { return keys[0] == autoApprove }}
)

const autoApprove = "chat.tools.terminal.autoApprove"

func readCopilotRules(r *layout.Reading) {
	config := r.Config(copilotApprovals, kit.KindApproval)
	for i, entry := range config.TakeList(kit.KindApproval, "locations", r.Project, "tool_approvals") {
		item := config.Item(kit.KindApproval, edit.Text(entry, "kind"), "locations", r.Project, "tool_approvals", strconv.Itoa(i))
		if item.Name != "commands" {
			r.Kit.Leave(item, kit.Unmapped, "only approvals of commands can be carried")
		}
		for _, command := range edit.Texts(entry, "commandIdentifiers") {
			words, isPrefix := strings.CutSuffix(command, ":*")
			rule := kit.Rule{Item: item, Match: kit.Exact, Words: approval.Split(words)}
			if rule.Name = command; isPrefix {
				rule.Match = kit.Prefix
			}
			r.Kit.Rules = append(r.Kit.Rules, rule)
		}
	}
	editor := r.Config(editorSettings, kit.KindApproval)
	for _, pair := range editor.TakeMap(kit.KindApproval, autoApprove) {
		rule := kit.Rule{Item: editor.Item(kit.KindApproval, pair.Key, autoApprove, pair.Key), Effect: kit.Ask, Words: approval.Split(pair.Key)}
		if pair.Value == true {
			rule.Effect = kit.Allow
		}
		if strings.HasPrefix(pair.Key, "/") {
			r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: rule.Item, Code: kit.Unmapped, Unenforced: pair.Value == false, Reason: "other agents' rules have no regular expressions"})
		} else {
			r.Kit.Rules = append(r.Kit.Rules, rule)
		}
	}
}

func writeCopilotRules(w *layout.Writing) {
	lacks := func(rule kit.Rule) string {
		if rule.Effect != kit.Allow {
			return "Copilot keeps no " + rule.Effect.String() + " rules"
		}
		_, why := asPrefix(rule)
		return why
	}
	w.Into(copilotApprovals, func(at plan.File, _ any) {
		for _, rule := range approval.Screen(w.Out, layout.Take(&w.Rest.Rules, nil), lacks) {
			entry := edit.Map{{Key: "kind", Value: "commands"}, {Key: "commandIdentifiers", Value: []any{strings.Join(rule.Words, " ") + ":*"}}}
			w.Out.Add(at.Member(rule.Item, entry, "locations", w.Project, "tool_approvals"))
		}
	})
}
