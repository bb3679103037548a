package coding

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/prompt"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

func geminiHome(d *disk.Reader) string {
	return filepath.Join(d.Expand(cmp.Or(d.Getenv("GEMINI_CLI_HOME"), "~"), ""), ".gemini")
}

var geminiCredentials = []layout.Path{"$home/oauth_creds.json", "$home/google_accounts.json", "$home/gemini-credentials.json", "$home/mcp-oauth-tokens.json", "$home/.env"}

func gemini() *layout.Layout {
	servers := mcpconfig.Usual(reference.Gemini).With(func(f *mcpconfig.Format) {
		f.URL, f.Dir, f.OnlyTools, f.BlockedTools = "url httpUrl", "cwd", "includeTools", "excludeTools"
		f.ToolTimeout = mcpconfig.Timeout{Key: "timeout", Unit: time.Millisecond}
		f.ClientID, f.ClientSecret, f.Scopes = "oauth.clientId", "oauth.clientSecret", "oauth.scopes"
	})
	common := func(dir layout.Path, shared []layout.Path) []layout.Part {
		settings := layout.JSON(dir + "settings.json")
		return []layout.Part{
			layout.Instructions{File: "GEMINI.md", Hops: 5},
			layout.Servers{File: settings, Keys: mcpServers, Format: servers, Off: layout.List{File: settings, Keys: []string{"mcp", "excluded"}}},
			layout.Custom{Reader: func(r *layout.Reading) { readGeminiSwitches(r, settings) }},
			layout.ReadOnly(layout.Permissions{File: settings, Grammar: prefixGrammar(geminiShell),
				Lists: map[kit.Effect][]string{kit.Allow: {"tools", "allowed"}, kit.Deny: {"tools", "exclude"}}}),
			layout.Skills{Dir: dir + "skills", Shared: shared, Flat: true, NeedsFields: true},
			layout.Custom{Reader: func(r *layout.Reading) {
				r.DisableSkills(edit.Texts(r.Config(settings, kit.KindSkill).Take("skills", "disabled")))
			}},
			layout.Commands{Dir: dir + "commands", Document: layout.Document{Suffix: ".toml", BodyKey: "prompt"}, Dialect: prompt.Gemini},
			layout.Subagents{Dir: dir + "agents", Document: layout.Markdown, Only: "tools", MaxTurns: "max_turns",
				Tools: map[kit.Tool]string{kit.ToolShell: geminiShell, kit.ToolRead: "read_file", kit.ToolEdit: "replace", kit.ToolWrite: "write_file",
					kit.ToolGrep: "grep_search", kit.ToolGlob: "glob", kit.ToolFetch: "web_fetch", kit.ToolSearch: "google_web_search"}},
			layout.OwnHooks(settings),
			layout.Mention(dir+"extensions", kit.KindSetting, "extensions are their authors' work; install the equivalent in the target"),
		}
	}
	return &layout.Layout{
		Name: "gemini", Title: "Gemini CLI", Aliases: []string{"gemini-cli"}, Checked: "0.72.0", Home: geminiHome, Credentials: geminiCredentials,
		ProjectMarks: []layout.Path{".gemini", "GEMINI.md"},
		User:         append(common("", sharedSkills), geminiPolicies("policies")),
		Project:      common(".gemini/", storeSkills),
	}
}

// readGeminiSwitches reads the two other ways in which a server is off.
func readGeminiSwitches(r *layout.Reading, settings layout.File) {
	allowed := kit.Set(edit.Texts(r.Config(settings, kit.KindServer).Take("mcp", "allowed")))
	switches := r.Config(layout.File{Path: "$home/mcp-server-enablement.json", Syntax: edit.JSON, Only: func([]string) bool { return true }}, kit.KindServer)
	for i, server := range r.Kit.Servers {
		if len(allowed) > 0 && !allowed[server.Name] {
			r.Kit.Servers[i].Disabled = true
		}
		if edit.Text(switches.Root(), strings.ToLower(server.Name), "enabled") == "false" {
			r.DisableServer(&r.Kit.Servers[i], switches.Path)
		}
	}
}
