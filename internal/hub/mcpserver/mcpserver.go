// Package mcpserver offers the hub's operations as MCP tools, on the official SDK and without sessions.
//
// There is one server for all playbooks. What differs between requests is answered in its middleware,
// since building a server for each request would cost a hundred times as much as the call.
package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/wire"
	"github.com/kitbag/kitbag/internal/version"
)

// The error codes that clients of AgentPlaybooks expect.
const (
	codeFailed    = -32000
	codeNoAccess  = -32001
	codeMalformed = -32700
)

const guide = "This is a playbook. Its guide resource has the persona and instructions to follow. Call get_memory_context when you start, " +
	"list_skills to see what you can do, and write_memory for what is worth keeping. Use secrets with use_secret; you never see their values."

type server struct {
	*wire.Front
	sdk   http.Handler
	tools map[hub.Toolset][]*mcp.Tool
}

// visit is who is asking, and at which playbook.
type visit struct {
	*server
	caller  hub.Caller
	book    hub.Head
	toolset hub.Toolset
}

type visitKey struct{}

// Mount adds /api/mcp/:guid and /api/mcp/manage to a mux.
func Mount(mux *http.ServeMux, f *wire.Front) {
	sdk := mcp.NewServer(&mcp.Implementation{Name: "kitbag", Version: version.String()}, &mcp.ServerOptions{Instructions: guide,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}, Prompts: &mcp.PromptCapabilities{}}})
	sdk.AddReceivingMiddleware(answer)
	s := &server{Front: f, tools: toolLists()}
	// The hub checks the Host and the size of every request itself.
	s.sdk = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sdk },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: 32 << 20})
	mux.HandleFunc("/api/mcp/{playbook}", s.serve)
}

func (s *server) serve(w http.ResponseWriter, r *http.Request) {
	var message envelope
	v, err := s.admit(w, r, &message)
	switch {
	case err != nil:
		refusal := s.Explain(err)
		code := codeOf(refusal)
		if refusal.Status == http.StatusBadRequest {
			code = codeMalformed
		}
		wire.JSON(w, refusal.Status, map[string]any{"jsonrpc": "2.0", "id": message.ID, "error": jsonrpc.Error{Code: code, Message: refusal.Message}})
	case message.isPlainCall(r):
		v.answerPlainCall(w, r, &message)
	case r.Method == http.MethodPost:
		// Clients written for AgentPlaybooks need not send these.
		r.Header["Accept"], r.Header["Content-Type"] = []string{"application/json, text/event-stream"}, []string{"application/json"}
		s.sdk.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
	case v.toolset == hub.ManageTools:
		wire.JSON(w, http.StatusOK, map[string]any{"serverInfo": map[string]string{"name": "kitbag", "version": version.String()}, "tools": s.tools[v.toolset]})
	default:
		if manifest, err := v.call(r.Context(), "get_playbook", map[string]any{"format": "mcp"}); err != nil {
			s.Fail(w, err)
		} else {
			wire.JSON(w, http.StatusOK, manifest)
		}
	}
}

// greetings need no key, so that a client can tell a hub that wants one from one that is not there.
var greetings = []string{"initialize", "notifications/initialized", "server/discover", "ping"}

func (s *server) admit(w http.ResponseWriter, r *http.Request, message *envelope) (v *visit, err error) {
	if r.Method != http.MethodPost && (r.Method != http.MethodGet || strings.Contains(r.Header.Get("Accept"), "text/event-stream")) {
		w.Header().Set("Allow", "POST")
		return nil, hub.Refuse(http.StatusMethodNotAllowed, "this server has no sessions and no stream; send each message by POST")
	}
	v = &visit{server: s, toolset: hub.Toolset(cmp.Or(r.URL.Query().Get("toolset"), "full"))}
	v.caller, err = s.Caller(r)
	v.caller.OverMCP = true
	if r.Method == http.MethodPost {
		body, failure := wire.Body(w, r, v.caller)
		if r.Body = io.NopCloser(bytes.NewReader(body)); failure == nil && json.Unmarshal(body, message) != nil {
			failure = hub.Refuse(http.StatusBadRequest, "the body is not one JSON-RPC message")
		}
		err = cmp.Or(err, failure)
	}
	member := v.caller.UserID != ""
	switch playbook := r.PathValue("playbook"); {
	case err != nil:
	case playbook == "manage":
		v.toolset = hub.ManageTools
	case s.tools[v.toolset] == nil || v.toolset == hub.ManageTools:
		err = hub.Refuse(http.StatusBadRequest, "toolset is one of full, runtime, memory and admin")
	default:
		v.book, err = s.Head(r.Context(), v.caller, playbook)
		member = v.book.Role != "" || v.book.Visibility == hub.Public
	}
	switch {
	case err != nil || member || slices.Contains(greetings, message.Method):
		return v, err
	case v.caller.IsAnonymous():
		return v, hub.ErrNoKey
	}
	return v, hub.Refuse(http.StatusForbidden, "this key is not for this server")
}

func answer(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		v, _ := ctx.Value(visitKey{}).(*visit)
		switch request := request.(type) {
		case *mcp.ListToolsRequest:
			result, err = v.listTools(ctx)
		case *mcp.CallToolRequest:
			result, err = v.callTool(ctx, request.Params)
		case *mcp.ListPromptsRequest:
			result, err = v.listPrompts(ctx)
		case *mcp.GetPromptRequest:
			result, err = v.getPrompt(ctx, request.Params.Name)
		case *mcp.ListResourcesRequest:
			result, err = v.listResources(ctx)
		case *mcp.ReadResourceRequest:
			result, err = v.readResource(ctx, request.Params.URI)
		default:
			return next(ctx, method, request)
		}
		if err == nil {
			return result, nil
		}
		return nil, v.rpcError(err)
	}
}

func (v *visit) rpcError(err error) error {
	if _, ready := errors.AsType[*jsonrpc.Error](err); ready {
		return err
	}
	refusal := v.Explain(err)
	data, _ := json.Marshal(map[string]any{"status": refusal.Status, "code": refusal.Code})
	return &jsonrpc.Error{Code: codeOf(refusal), Message: refusal.Message, Data: data}
}

func codeOf(refusal *hub.Error) int64 {
	if refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden {
		return codeNoAccess
	}
	return codeFailed
}

func (v *visit) call(ctx context.Context, operation string, arguments map[string]any) (any, error) {
	data, _ := json.Marshal(arguments)
	return v.Call(ctx, hub.Request{Caller: v.caller, Playbook: v.book.ID, Head: v.book, Operation: operation, Arguments: data})
}

// listed returns a list that the caller may not be allowed to see. It is then empty.
func listed[T any](ctx context.Context, v *visit, operation string) ([]T, error) {
	result, err := v.call(ctx, operation, nil)
	if _, refused := errors.AsType[*hub.Error](err); refused {
		return nil, nil
	}
	list, _ := result.([]T)
	return list, err
}

// private keeps caches from sharing a result between callers.
var private = mcp.Cacheable{CacheScope: "private"}
