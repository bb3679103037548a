package coding

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/prompt"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

const claudeHops = 4

var (
	// claudeState also holds the account, so only its servers are ever looked at.
	claudeState = layout.File{Path: "$state", Syntax: edit.JSON, Strict: true, Only: func(keys []string) bool {
		return keys[0] == "mcpServers" || keys[0] == "projects" && (len(keys) < 3 || keys[2] == "mcpServers" || keys[2] == "disabledMcpServers")
	}}
	claudeServers = mcpconfig.Usual(reference.Claude).With(func(f *mcpconfig.Format) {
		f.Transports[kit.WebSocket], f.HeadersCommand, f.ToolTimeout = "ws", "headersHelper", mcpconfig.Timeout{Key: "timeout", Unit: time.Millisecond}
		f.ClientID, f.CallbackPort, f.MetadataURL = "oauth.clientId", "oauth.callbackPort", "oauth.authServerMetadataUrl"
		f.Scopes, f.JoinedScopes = "oauth.scopes", true
		f.ReadMore = func(_ *mcpconfig.Entry, server *kit.Server) {
			if server.ToolTimeout > 0 && server.ToolTimeout < time.Second {
				server.ToolTimeout, server.Item = 0, server.Noted("not carried: a timeout under 1000 ms, which Claude Code ignores")
			}
		}
	})
	claudeEvents = map[kit.Event]string{kit.BeforeTool: "PreToolUse", kit.AfterTool: "PostToolUse", kit.PromptSubmit: "UserPromptSubmit", kit.TurnEnd: "Stop",
		kit.SessionStart: "SessionStart", kit.SessionEnd: "SessionEnd", kit.BeforeCompact: "PreCompact", kit.SubagentEnd: "SubagentStop"}
)

// ClaudeSubagents returns a folder of subagents in Claude Code's format, which playbooks share.
func ClaudeSubagents(dir layout.Path) layout.Subagents {
	return layout.Subagents{Dir: dir, Document: layout.Markdown, Only: "tools", Blocked: "disallowedTools", MaxTurns: "maxTurns", Models: []string{"haiku", "sonnet", "opus"},
		Tools: map[kit.Tool]string{kit.ToolShell: "Bash", kit.ToolRead: "Read", kit.ToolEdit: "Edit", kit.ToolWrite: "Write",
			kit.ToolGrep: "Grep", kit.ToolGlob: "Glob", kit.ToolFetch: "WebFetch", kit.ToolSearch: "WebSearch"}}
}

func claude() *layout.Layout {
	strict := func(path layout.Path) layout.File { return layout.File{Path: path, Syntax: edit.JSON, Strict: true} }
	user, project, local := strict("settings.json"), strict(".claude/settings.json"), strict(".claude/settings.local.json")
	settings := func(file layout.File) (permissions, hooks layout.Part) {
		return layout.Permissions{File: file, Lists: layout.ThreeLists, Grammar: claudeGrammar}, layout.Hooks{File: file, Events: claudeEvents}
	}
	common := func(dir layout.Path, file layout.File) []layout.Part {
		permissions, hooks := settings(file)
		return []layout.Part{
			permissions, hooks,
			layout.Skills{Dir: dir + "skills", Flat: true, Manual: true, Foreign: map[string]string{"synced": "synced from the Claude account"}},
			layout.Commands{Dir: dir + "commands", Document: layout.Markdown, Dialect: prompt.Claude, Hints: true},
			ClaudeSubagents(dir + "agents"),
			layout.Mention(dir+"output-styles", kit.KindSetting, "output styles replace parts of Claude Code's own prompt"),
		}
	}
	localPermissions, localHooks := settings(local)
	userLocalPermissions, userLocalHooks := settings(strict("settings.local.json"))
	return &layout.Layout{
		Name: "claude-code", Title: "Claude Code", Aliases: []string{"claude"}, Checked: "2.1.358", Telltales: []string{"CLAUDE.md", ".claude.json"},
		Home: layout.HomeAt("CLAUDE_CONFIG_DIR", ".claude"), Relocate: locateClaudeState, Credentials: []layout.Path{"$home/.credentials.json"},
		Marks: []layout.Path{".", "$state"}, ProjectMarks: []layout.Path{".claude", "CLAUDE.md", ".mcp.json"},
		User: slices.Concat(textsAndRules(layout.Instructions{File: "CLAUDE.md", Hops: claudeHops}, claudeRuleFiles("rules")), []layout.Part{
			layout.Servers{File: claudeState, Keys: mcpServers, Format: claudeServers, Denies: user},
			layout.ReadOnly(layout.Servers{File: user, Keys: mcpServers, Format: claudeServers}),
		}, common("", user), []layout.Part{
			layout.Custom{Reader: func(r *layout.Reading) { readProhibitions(r, userLocalPermissions, userLocalHooks) }},
			layout.Custom{Reader: mentionClaudeProjects},
			layout.Custom{Reader: func(r *layout.Reading) { mentionClaudePlugins(r, user) }},
			layout.Mention(".mcp.json", kit.KindServer, "Claude Code does not load servers from here; move them to ~/.claude.json, or import that folder with --project"),
			layout.Mention("keybindings.json", kit.KindSetting, "a setting of Claude Code itself"),
		}),
		Project: slices.Concat(textsAndRules(layout.Instructions{File: ".claude/CLAUDE.md|CLAUDE.md", Also: []layout.Path{"CLAUDE.md", "CLAUDE.local.md"},
			Hops: claudeHops, Hides: "AGENTS.md", Bridge: importHidden}, claudeRuleFiles(".claude/rules")), []layout.Part{
			layout.Custom{Reader: readClaudeProject},
			layout.Servers{File: strict(".mcp.json"), Keys: mcpServers, Format: claudeServers, Denies: project, Off: layout.List{File: project, Keys: []string{"disabledMcpjsonServers"}}},
			layout.Custom{Reader: func(r *layout.Reading) {
				r.SwitchOff(local, "disabledMcpjsonServers")
				r.SwitchOff(claudeState, "projects", claudeProjectKey(r), "disabledMcpServers")
			}},
		}, common(".claude/", project), []layout.Part{layout.ReadOnly(localPermissions), layout.ReadOnly(localHooks)}),
	}
}

// textsAndRules reads the main file first, and lets the rule files take their texts first.
func textsAndRules(main layout.Instructions, rules ...layout.RuleFiles) []layout.Part {
	parts := []layout.Part{layout.ReadOnly(main)}
	for i, files := range rules {
		if i == 0 {
			parts = append(parts, files)
		} else {
			parts = append(parts, layout.ReadOnly(files))
		}
	}
	return append(parts, layout.Custom{Kinds: main.Takes(), Writer: main.Write})
}

func locateClaudeState(d *disk.Reader, q agent.Query, place *agent.Place) {
	inside, beside := place.Path(".claude.json"), filepath.Join(filepath.Dir(place.Root), ".claude.json")
	switch {
	case q.Dir == "" && d.Getenv("CLAUDE_CONFIG_DIR") == "":
		place.Files["state"] = beside
	case q.Dir == "" || d.Exists(inside) || !d.Exists(beside):
		place.Files["state"] = inside
	default:
		place.Files["state"] = beside
	}
}

func claudeRuleFiles(dir layout.Path) layout.RuleFiles {
	return layout.RuleFiles{Dir: dir, Suffixes: []string{".md"}, Hops: claudeHops,
		Conditions: func(fields edit.Map, text *kit.Text) []string {
			paths, _ := fields.Get("paths")
			text.Globs = layout.Globs(paths)
			return []string{"paths"}
		},
		Frontmatter: func(text kit.Text) (string, bool) {
			return edit.JoinFrontmatter(edit.Map{{Key: "paths", Value: edit.Strings(text.Globs)}}, ""), text.Globs != nil
		},
	}
}

func importHidden(w *layout.Writing, blocks *agent.Blocks, item kit.Item, hidden string) {
	relative, _ := filepath.Rel(filepath.Dir(blocks.Path), hidden)
	slot := blocks.Key(item, "@"+filepath.ToSlash(relative), layout.BridgeBlock)
	slot.Before = w.Out.Slots[slices.IndexFunc(w.Out.Slots, func(other plan.Slot) bool { return other.Path == blocks.Path })].Keys[0]
	w.Out.Add(slot)
}

// readProhibitions is for ~/.claude/settings.local.json, which Claude Code loads only when it runs in the home folder itself.
// Carrying its allows would make them hold everywhere.
func readProhibitions(r *layout.Reading, permissions, hooks layout.Part) {
	rules, earlier := len(r.Kit.Rules), len(r.Kit.Hooks)
	permissions.Read(r)
	hooks.Read(r)
	const reason = "settings.local.json holds only where Claude Code runs in your home folder; move this to settings.json to carry it"
	local := r.Kit.Rules[rules:]
	for _, rule := range layout.Take(&local, func(rule kit.Rule) bool { return rule.Effect == kit.Allow }) {
		r.Kit.Leave(rule.Item, kit.Skipped, reason)
	}
	for _, hook := range r.Kit.Hooks[earlier:] {
		r.Kit.Leave(hook.Item, kit.Skipped, reason)
	}
	r.Kit.Rules, r.Kit.Hooks = append(r.Kit.Rules[:rules], local...), r.Kit.Hooks[:earlier]
}

func claudeProjectKey(r *layout.Reading) string {
	if _, known := r.Config(claudeState, kit.KindServer).Get("projects", filepath.ToSlash(r.Project)); known {
		return filepath.ToSlash(r.Project)
	}
	return filepath.ToSlash(disk.Resolve(r.Project))
}

// readClaudeProject reads what Claude Code keeps about a project outside it.
func readClaudeProject(r *layout.Reading) {
	claudeServers.Read(r.Kit, r.Config(claudeState, kit.KindServer), "projects", claudeProjectKey(r), "mcpServers")
	slug := strings.Map(func(c rune) rune {
		if c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' {
			return c
		}
		return '-'
	}, claudeProjectKey(r))
	r.Memories(r.Path("projects", slug, "memory"))
}

func mentionClaudeProjects(r *layout.Reading) {
	state := r.Config(claudeState, kit.KindServer)
	for _, project := range edit.Pairs(state.Root(), "projects") {
		for _, server := range edit.Pairs(project.Value, "mcpServers") {
			item := state.Item(kit.KindServer, server.Key+" ("+r.Disk.Show(project.Key)+")", "projects", project.Key, "mcpServers", server.Key)
			r.Kit.Leave(item, kit.Skipped, "it belongs to one project; carry it with --project")
		}
	}
	projects, _ := r.Disk.ReadDir(r.Path("projects"))
	for _, project := range projects {
		if notes, _ := r.Disk.ReadDir(filepath.Join(project.Path, "memory")); len(notes) > 0 {
			item := kit.Item{Kind: kit.KindMemory, Name: "projects/" + project.Name + "/memory", From: kit.Position{Path: filepath.Join(project.Path, "memory")}}
			r.Kit.Leave(item, kit.Skipped, "it belongs to one project; carry it with --project")
		}
	}
}

func mentionClaudePlugins(r *layout.Reading, settings layout.File) {
	config := r.Config(settings, kit.KindSetting)
	plugins := edit.Pairs(config.Take("enabledPlugins"))
	for _, plugin := range plugins {
		r.Kit.Leave(config.Item(kit.KindSetting, "plugin "+plugin.Key, "enabledPlugins", plugin.Key), kit.Skipped, claudePluginReason)
	}
	if plugins == nil {
		layout.Mention("plugins/installed_plugins.json", kit.KindSetting, claudePluginReason).Read(r)
	}
}

const claudePluginReason = "plugins are their authors' work and update themselves; install the equivalent in the target"
