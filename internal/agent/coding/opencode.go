package coding

import (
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
				// A list in a later file would replace the user's.
				file := lastOpenCodeFileWith(w, "instructions", config)
				w.Into(file, func(at plan.File, _ any) { w.Out.Add(at.Member(item, string(claudeFile), "instructions")) })
			}},
			openCodeServers(layout.Servers{File: config, Keys: []string{"mcp"}, Format: servers, Denies: config}),
			layout.Custom{Kinds: []kit.Kind{kit.KindApproval}, Reader: readOpenCodeRules, Writer: func(w *layout.Writing) { writeOpenCodeRules(w, config) }},
			layout.Skills{Dir: dir + "skills", Shared: []layout.Path{dir + "skill", others + ".agents/skills"}, Sees: []layout.Path{others + ".claude/skills"}, NeedsFields: true},
			commands, layout.ReadOnly(olderCommands), subagents, layout.ReadOnly(olderSubagents),
			layout.Mention(dir+"plugin|"+dir+"plugins", kit.KindHook, "OpenCode's plugins are programs for it alone"),
		}
	}
	return &layout.Layout{
		Name: "opencode", Title: "OpenCode", Checked: "1.19.5", ProjectMarks: []layout.Path{".opencode", "opencode.json", "opencode.jsonc"},
		Marks: []layout.Path{".", "$config"},
		Home: func(d *disk.Reader) string {
			if dir := d.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
				return d.Expand(dir, "")
			}
			return configHome(d, "opencode")
		},
		Relocate:    locateOpenCodeFiles,
		Credentials: []layout.Path{"~/.local/share/opencode/auth.json", "~/.local/share/opencode/mcp-auth.json"},
		User:        parts(layout.JSON("$config"), "", "~/"),
		Project:     parts(layout.JSON("opencode.jsonc|opencode.json"), ".opencode/", ""),
	}
}
