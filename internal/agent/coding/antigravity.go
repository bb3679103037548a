package coding

import (
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/reference"
)

func antigravity() *layout.Layout {
	servers := serverURLFormat(reference.None)
	return &layout.Layout{
		Name: "antigravity", Title: "Antigravity", Home: layout.HomeAt("", ".gemini"), Credentials: geminiCredentials,
		Marks:        []layout.Path{"config", "antigravity", "antigravity-cli"},
		ProjectMarks: []layout.Path{".agents/rules", ".agents/workflows", ".agents/mcp_config.json"},
		User: []layout.Part{
			layout.Instructions{File: "GEMINI.md"},
			layout.Servers{File: layout.JSON("antigravity/mcp_config.json|config/mcp_config.json"), Keys: mcpServers, Format: servers},
			layout.Permissions{File: layout.JSON("antigravity-cli/settings.json"), Lists: layout.ThreeLists, Grammar: prefixGrammar("command")},
			layout.Skills{Dir: "config/skills", Shared: []layout.Path{"antigravity-cli/skills"}, Flat: true, NeedsFields: true},
			workflows("antigravity/global_workflows|config/global_workflows"),
		},
		Project: append(textsAndRules(layout.Instructions{File: "AGENTS.md"}, triggeredRuleFiles(".agents/rules")),
			layout.Servers{File: layout.JSON(".agents/mcp_config.json"), Keys: mcpServers, Format: servers},
			layout.Skills{Dir: ".agents/skills", Flat: true, NeedsFields: true},
			workflows(".agents/workflows"),
		),
	}
}
