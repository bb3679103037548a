package coding

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/prompt"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

func windsurf() *layout.Layout {
	servers := serverURLFormat(reference.Windsurf)
	// Newer releases, called Devin Desktop, moved the project's folder.
	dir := func(name layout.Path) layout.Path { return ".devin/" + name + "|.windsurf/" + name }
	return &layout.Layout{
		Name: "windsurf", Title: "Windsurf", Aliases: []string{"devin"}, Home: layout.HomeAt("", ".codeium/windsurf"),
		ProjectMarks: []layout.Path{".windsurf", ".devin", ".windsurfrules"},
		User: []layout.Part{
			layout.Instructions{File: "memories/global_rules.md", Limit: 6000},
			layout.Servers{File: layout.JSON("mcp_config.json"), Keys: mcpServers, Format: servers},
			layout.Skills{Dir: "skills", Flat: true, NeedsFields: true},
			workflows("global_workflows"), layout.OwnHooks(layout.JSON("hooks.json")),
		},
		Project: slices.Concat(textsAndRules(layout.Instructions{File: "AGENTS.md", Also: []layout.Path{".windsurfrules"}}, triggeredRuleFiles(dir("rules"))), []layout.Part{
			layout.Servers{File: layout.JSON(".devin/mcp_config.json"), Keys: mcpServers, Format: servers},
			layout.Permissions{File: layout.JSON(".devin/config.json"), Lists: layout.ThreeLists, Grammar: prefixGrammar("Exec")},
			layout.Skills{Dir: dir("skills"), Shared: storeSkills, Flat: true, NeedsFields: true},
			workflows(dir("workflows")), layout.OwnHooks(layout.JSON(".devin/hooks.v1.json|.windsurf/hooks.json")),
		}),
	}
}

// What follows is shared with Antigravity, which has the same origin.

func serverURLFormat(dialect reference.Dialect) *mcpconfig.Format {
	return mcpconfig.Usual(dialect).With(func(f *mcpconfig.Format) {
		f.Transports = map[kit.Transport]string{kit.Stdio: "", kit.HTTP: ""}
		f.URL, f.Disabled, f.BlockedTools = "serverUrl url", "disabled", "disabledTools"
	})
}

func workflows(dir layout.Path) layout.Part {
	return layout.Commands{Dir: dir, Document: layout.Markdown, Dialect: prompt.Plain, Flat: true}
}

func triggeredRuleFiles(dir layout.Path) layout.RuleFiles {
	return layout.RuleFiles{Dir: dir, Suffixes: []string{".md"},
		Conditions: func(fields edit.Map, text *kit.Text) []string {
			switch globs, _ := fields.Get("globs"); edit.Text(fields, "trigger") {
			case "glob":
				text.Globs = layout.Globs(globs)
			case "model_decision":
				text.OnDemand, text.Description = true, edit.Text(fields, "description")
			case "manual":
				text.OnDemand = true
			}
			return []string{"trigger", "globs", "description"}
		},
		Frontmatter: func(text kit.Text) (string, bool) {
			fields := edit.Map{{Key: "trigger", Value: "manual"}}
			if text.Globs != nil {
				fields = edit.Map{{Key: "trigger", Value: "glob"}, {Key: "globs", Value: strings.Join(text.Globs, ",")}}
			} else if text.Description != "" {
				fields = edit.Map{{Key: "trigger", Value: "model_decision"}, {Key: "description", Value: oneLine(text.Description)}}
			}
			// A longer rule file is cut off.
			return edit.JoinFrontmatter(fields, ""), len(text.Body) < 11_000
		},
	}
}
