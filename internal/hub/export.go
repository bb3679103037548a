package hub

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/version"
)

// Markdown is a result that is a text, and no JSON.
type Markdown string

// OpenAPIOf is a result that a front turns into the OpenAPI document of one playbook, since only it knows the hub's address.
type OpenAPIOf struct{ Playbook }

// Prompt is the persona, a blank line, and the instructions.
func (p *Playbook) Prompt() string {
	return strings.TrimSpace(strings.TrimSpace(p.PersonaPrompt) + "\n\n" + string(p.Instructions))
}

// Tools returns the operations in a toolset: "full", "runtime", "memory", "admin" or "manage".
func Tools(set Toolset) []*Operation {
	return slices.DeleteFunc(slices.Clone(Operations()), func(op *Operation) bool { return !op.In(set) })
}

// In reports whether an operation is a tool of a toolset.
func (op *Operation) In(set Toolset) bool {
	return op.Toolset != "" && (op.Toolset == set || set == ManageTools || set == "full" && op.Toolset != ManageTools || set == RuntimeTools && op.Toolset == MemoryTools)
}

func export(d Detail, format string) any {
	tools := func(schemaKey string) (list []map[string]any) {
		for _, op := range Tools("full") {
			list = append(list, map[string]any{"name": op.Name, "description": op.Summary, schemaKey: Schema(op.Fields)})
		}
		return list
	}
	switch format {
	case "markdown":
		parts := []string{"# " + d.Name, strings.TrimSpace(d.Description + "\n\n" + d.Prompt())}
		for _, skill := range d.Skills {
			_, body, _ := edit.SplitFrontmatter(skill.Content)
			parts = append(parts, "## Skill: "+skill.Name, strings.TrimSpace(skill.Description+"\n\n"+strings.TrimSpace(body)))
		}
		for _, server := range d.Servers {
			parts = append(parts, "## MCP server: "+server.Name, strings.TrimSpace(server.Description+" ("+server.Transport+")"))
		}
		return Markdown(strings.Join(parts, "\n\n") + "\n")
	case "openapi":
		return OpenAPIOf{d.Playbook}
	case "mcp":
		return map[string]any{"protocolVersion": "2025-11-25", "serverInfo": map[string]string{"name": d.Name, "version": version.String()},
			"tools": tools("inputSchema"), "resources": Resources(d.GUID), "persona": map[string]string{"name": d.Persona.Name, "systemPrompt": d.Prompt()}}
	case "anthropic":
		return map[string]any{"playbook": map[string]string{"name": d.Name, "description": d.Description, "guid": d.GUID},
			"system_prompt": d.Prompt(), "tools": tools("input_schema"), "mcp_servers": d.Servers}
	}
	return d
}

// Resource is a part of a playbook that MCP can read by address.
type Resource struct {
	URI         string `json:"uri"`
	Name        string `json:"name"`
	Description string `json:"description"`
	MIMEType    string `json:"mimeType"`
	// Operation is what reads it.
	Operation string `json:"-"`
}

// Resources lists those that every playbook has.
func Resources(guid string) []Resource {
	at := "playbook://" + guid + "/"
	return []Resource{
		{at + "guide", "guide", "The playbook's persona and instructions, and how to use its tools.", "text/markdown", "get_playbook"},
		{at + "personas", "personas", "The playbook's persona.", "application/json", "list_personas"},
		{at + "skills", "skills", "The playbook's skills.", "application/json", "list_skills"},
		{at + "memory", "memory", "The newest memories.", "application/json", "search_memory"},
		{at + "canvas", "canvas", "The canvas documents.", "application/json", "list_canvas"},
	}
}
