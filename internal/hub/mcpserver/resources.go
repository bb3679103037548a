package mcpserver

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/kit"
)

func (v *visit) listPrompts(ctx context.Context) (*mcp.ListPromptsResult, error) {
	skills, err := listed[hub.SkillSummary](ctx, v, "list_skills")
	result := &mcp.ListPromptsResult{Prompts: []*mcp.Prompt{}, Cacheable: private}
	for _, skill := range skills {
		result.Prompts = append(result.Prompts, &mcp.Prompt{Name: skill.Name, Description: cmp.Or(skill.Description, skill.Name)})
	}
	return result, err
}

func (v *visit) getPrompt(ctx context.Context, name string) (*mcp.GetPromptResult, error) {
	result, err := v.call(ctx, "get_skill", map[string]any{"skill_id": name})
	if err != nil && v.Explain(err).Status == http.StatusNotFound {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "there is no such prompt"}
	} else if err != nil {
		return nil, err
	}
	skill := result.(*hub.Skill)
	return &mcp.GetPromptResult{Description: skill.Description, Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: skill.Content}}}}, nil
}

func (v *visit) listResources(ctx context.Context) (*mcp.ListResourcesResult, error) {
	result := &mcp.ListResourcesResult{Resources: []*mcp.Resource{}, Cacheable: private}
	for _, resource := range hub.Resources(v.book.GUID) {
		if hub.Permits(hub.Find(resource.Operation), v.caller, v.book) == nil {
			result.Resources = append(result.Resources, &mcp.Resource{URI: resource.URI, Name: resource.Name, Description: resource.Description, MIMEType: resource.MIMEType})
		}
	}
	skills, err := listed[hub.SkillSummary](ctx, v, "list_skills")
	for _, skill := range skills {
		result.Resources = append(result.Resources, &mcp.Resource{URI: "skill://" + v.book.GUID + "/" + skill.Name + "/" + kit.SkillFile, Name: skill.Name, Description: skill.Description, MIMEType: "text/markdown"})
	}
	servers, failure := v.connected(ctx)
	for _, server := range servers {
		for _, resource := range server.Resources {
			proxied := *resource
			proxied.URI = "mcp-proxy://" + server.ID + "/" + base64.RawURLEncoding.EncodeToString([]byte(resource.URI))
			result.Resources = append(result.Resources, &proxied)
		}
	}
	return result, cmp.Or(err, failure)
}

// reader returns the operation that reads an address, and its arguments.
func (v *visit) reader(ctx context.Context, uri string) (string, map[string]any) {
	scheme, rest, _ := strings.Cut(uri, "://")
	owner, path, _ := strings.Cut(rest, "/")
	first, rest, _ := strings.Cut(path, "/")
	switch skill, file, attached := strings.Cut(rest, "/attachments/"); {
	case scheme == "mcp-proxy":
		original, _ := base64.RawURLEncoding.DecodeString(path)
		return "read_connected_resource", map[string]any{"server_id": owner, "uri": string(original)}
	case owner != v.book.GUID && owner != v.book.ID:
	case scheme == "skill" && rest == kit.SkillFile:
		return "get_skill", map[string]any{"skill_id": first}
	case scheme == "skill":
		return "get_skill_reference", map[string]any{"skill_id": first, "attachment_id": rest}
	case first == "skills" && attached:
		return "get_skill_reference", map[string]any{"skill_id": skill, "attachment_id": file}
	case first == "canvas" && rest != "":
		// The address names no run, so it means the newest document with that slug.
		documents, _ := listed[hub.CanvasSummary](ctx, v, "list_canvas")
		for _, document := range documents {
			if document.Slug == rest {
				return "read_canvas", map[string]any{"run_id": document.RunID, "slug": rest}
			}
		}
	default:
		for _, resource := range hub.Resources(owner) {
			if resource.URI == uri {
				return resource.Operation, map[string]any{"brief": true}
			}
		}
	}
	return "", nil
}

func (v *visit) readResource(ctx context.Context, uri string) (*mcp.ReadResourceResult, error) {
	operation, arguments := v.reader(ctx, uri)
	result, err := v.call(ctx, operation, arguments)
	if err != nil && v.Explain(err).Status == http.StatusNotFound {
		return nil, mcp.ResourceNotFoundError(uri)
	} else if err != nil {
		return nil, err
	}
	content := &mcp.ResourceContents{URI: uri, MIMEType: "text/markdown"}
	switch result := result.(type) {
	case *mcp.ReadResourceResult:
		return &mcp.ReadResourceResult{Contents: result.Contents, Cacheable: private}, nil
	case hub.Detail:
		content.Text = strings.TrimSpace(result.Prompt() + "\n\n" + guide)
	case *hub.Skill:
		content.Text = result.Content
	case *hub.Canvas:
		content.Text = result.Content
	case hub.Attachment:
		if content.MIMEType, content.Text = "text/plain", *result.Content; result.Encoding != "" {
			content.Blob, err = base64.StdEncoding.DecodeString(content.Text)
			content.MIMEType, content.Text = "application/octet-stream", ""
		}
	default:
		content.MIMEType = "application/json"
		content.Text, err = asText(result)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{content}, Cacheable: private}, err
}
