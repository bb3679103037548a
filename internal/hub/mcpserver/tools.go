package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/federation"
)

func toolLists() map[hub.Toolset][]*mcp.Tool {
	lists := map[hub.Toolset][]*mcp.Tool{}
	for _, set := range []hub.Toolset{"full", hub.RuntimeTools, hub.MemoryTools, hub.AdminTools, hub.ManageTools} {
		for _, op := range hub.Tools(set) {
			fields := op.Fields
			if set == hub.ManageTools && op.InPlaybook() {
				fields = append([]hub.Field{{Name: "playbook_id", Type: "string", Required: true, Doc: "The playbook's id or guid"}}, fields...)
			}
			schema, _ := json.Marshal(hub.Schema(fields))
			lists[set] = append(lists[set], &mcp.Tool{Name: op.Name, Description: op.Summary, InputSchema: json.RawMessage(schema), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !op.Writes}})
		}
	}
	return lists
}

func (v *visit) federates() bool { return v.toolset == "full" || v.toolset == hub.RuntimeTools }

func (v *visit) connected(ctx context.Context) ([]hub.Connected, error) {
	if !v.federates() {
		return nil, nil
	}
	return listed[hub.Connected](ctx, v, "list_connected_tools")
}

// longestToolName is the most that clients take.
const longestToolName = 128

func (v *visit) listTools(ctx context.Context) (*mcp.ListToolsResult, error) {
	servers, err := v.connected(ctx)
	tools, seen := slices.Clip(v.tools[v.toolset]), map[string]bool{}
	for _, server := range servers {
		for _, tool := range server.Tools {
			renamed := *tool
			if renamed.Name = server.Prefix + federation.Slug(tool.Name); !seen[renamed.Name] && len(renamed.Name) <= longestToolName {
				seen[renamed.Name], tools = true, append(tools, &renamed)
			}
		}
	}
	return &mcp.ListToolsResult{Tools: tools, Cacheable: private}, err
}

func (v *visit) callTool(ctx context.Context, params *mcp.CallToolParamsRaw) (*mcp.CallToolResult, error) {
	op, request := hub.Find(params.Name), hub.Request{Caller: v.caller, Playbook: v.book.ID, Head: v.book, Operation: params.Name, Arguments: params.Arguments}
	switch {
	case op == nil && v.federates() && strings.Contains(params.Name, "__"):
		request = hub.ConnectedCall(request, params.Name, params.Arguments)
	case op == nil || !op.In(v.toolset):
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "there is no such tool in the toolset " + string(v.toolset)}
	case v.toolset == hub.ManageTools && op.InPlaybook():
		var named struct {
			ID string `json:"playbook_id"`
		}
		if _ = json.Unmarshal(params.Arguments, &named); named.ID == "" {
			return nil, &jsonrpc.Error{Code: codeFailed, Message: "playbook_id is required"}
		}
		request.Playbook = named.ID
	}
	result, err := v.Call(ctx, request)
	if upstream, ok := result.(*mcp.CallToolResult); ok || err != nil {
		return upstream, err
	}
	wrapped := op.Wrap != "" && reflect.TypeOf(result).Kind() == reflect.Slice
	if wrapped {
		result = map[string]any{op.Wrap: result}
	}
	text, err := asText(result)
	reply := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	if wrapped {
		reply.StructuredContent = json.RawMessage(text)
	}
	return reply, err
}

func asText(result any) (string, error) {
	if text, ok := result.(hub.Markdown); ok {
		return string(text), nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(result)
	return string(bytes.TrimSpace(text.Bytes())), err
}
