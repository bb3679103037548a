package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/hub/federation"
	"github.com/kitbag/kitbag/internal/hub/store"
)

// Connected is what one upstream adds to a playbook.
type Connected struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Prefix starts the names of its tools in the playbook.
	Prefix    string          `json:"prefix"`
	Tools     []*mcp.Tool     `json:"tools"`
	Resources []*mcp.Resource `json:"resources"`
	Error     string          `json:"error,omitempty"`
}

// Match is a tool that a search found.
type Match struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	InputSchema any    `json:"inputSchema"`
	score       int
}

// federates reports whether the hub itself can reach a server. One that refers to an agent's variables is for agents to reach.
func (s *Server) federates() bool {
	config := s.config()
	return s.Transport != "stdio" && !strings.Contains(fmt.Sprint(config.URL, config.Headers), "${") && !strings.Contains(strings.ReplaceAll(string(s.Config), " ", ""), `"disabled":true`)
}

// prefixes returns each name under which a server's tools may be called. The first is listed, unless another server has it.
func (s *Server) prefixes() []string {
	name, id := cmp.Or(federation.Slug(s.Name), "server"), strings.ReplaceAll(s.ID, "-", "")
	name = name[:min(len(name), 24)]
	return []string{name + "__", name + "_" + id[:4] + "__", "ext__" + id[:12] + "__"}
}

// upstream gives a server the secrets that it names, under the same rules as any other use of them.
func (c *call) upstream(server *Server) (federation.Server, error) {
	up := federation.Server{ID: server.ID, Name: server.Name, Transport: server.Transport, Config: server.config(), Secrets: map[string]federation.Secret{}}
	if !server.federates() {
		return up, invalid("the hub does not reach this server: it is a command, is disabled, or refers to an agent's own variables")
	}
	version, h, playbookID := server.Name+server.Transport+string(server.Config), c.Hub, c.book.ID
	for _, name := range up.Config.Auth.SecretNames() {
		entry, value, err := c.usable(name)
		if err != nil {
			return up, err
		}
		up.Secrets[name], version = federation.Secret{Value: value, Hosts: entry.AllowedHosts}, fmt.Sprintf("%s %x %q", version, entry.Sealed, entry.AllowedHosts)
	}
	up.Version, up.Rotated = hashOf(version), func(name, value string) {
		if err := h.keepToken(playbookID, name, value, nil); err != nil {
			h.Log.Error("a new refresh token could not be stored", "secret", name, "error", err)
		}
	}
	use := AuditEntry{Target: server.Name, SecretName: store.Nullable(strings.Join(up.Config.Auth.SecretNames(), ","))}
	up.Listing = func() error { return h.recordOwn(playbookID, "tool.list", use) }
	return up, nil
}

// mayCall reports whether the caller may use a server's tools.
func (c *call) mayCall(server *Server) bool {
	member := c.book.Role != ""
	if member && c.Caller.Has("tools:call") {
		return true
	}
	config := server.config()
	if config.Access != "public" {
		return false
	}
	// A server's replies and errors can quote its configuration.
	seesConfig := server.isPublic() || member && c.Caller.Has("playbooks:read")
	maySpend := member || len(config.Auth.SecretNames()) == 0
	return seesConfig && maySpend
}

// serversByAge is the order in which servers claim their prefixes, so a call goes where the list said it would.
func (c *call) serversByAge() []Server {
	return servers.Select(c.q, "WHERE playbook_id = $1 ORDER BY created_at, id", c.book.ID)
}

func (c *call) connected() later {
	var upstreams []federation.Server
	var reached []int
	all, prefixes := []Connected{}, map[string]bool{}
	for _, server := range c.serversByAge() {
		prefix := server.prefixes()[0]
		if prefixes[prefix] {
			prefix = server.prefixes()[1]
		}
		if prefixes[prefix] = true; !server.federates() || !c.mayCall(&server) {
			continue
		}
		one := Connected{ID: server.ID, Name: server.Name, Prefix: prefix}
		if up, err := c.upstream(&server); err != nil {
			one.Error = err.Error()
		} else {
			upstreams, reached = append(upstreams, up), append(reached, len(all))
		}
		all = append(all, one)
	}
	return func(ctx context.Context) (any, error) {
		listings, failures := c.upstreams.List(ctx, upstreams)
		for n, i := range reached {
			if all[i].Tools, all[i].Resources = listings[n].Tools, listings[n].Resources; failures[n] != nil {
				all[i].Error = failures[n].Error()
			}
		}
		return all, nil
	}
}

// route finds the server that a call means: by its id or name, else by the prefix of the tool's name.
func (c *call) route(serverID, tool string) (*Server, string, error) {
	if serverID != "" {
		server, err := c.server(serverID)
		return server, tool, err
	}
	for _, server := range c.serversByAge() {
		for _, prefix := range server.prefixes() {
			if rest, ok := strings.CutPrefix(tool, prefix); ok {
				return &server, rest, nil
			}
		}
	}
	return nil, "", missing("tool")
}

// reach lets a caller at a server, and notes that for the audit log.
func (c *call) reach(server *Server) (federation.Server, error) {
	c.entry = c.useOf(server)
	switch {
	case c.mayCall(server):
		return c.upstream(server)
	case c.Caller.IsAnonymous():
		return federation.Server{}, ErrNoKey
	}
	return federation.Server{}, forbidden("this needs a member's key with the permission tools:call")
}

func upstreamFailure(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, federation.ErrNoTool) {
		return Refuse(http.StatusNotFound, "%v", err)
	}
	return Refuse(http.StatusBadGateway, "%v", err)
}

func connectedOperations() []*Operation {
	// Each server says who may use it, so these are open to a playbook's readers and check further themselves.
	open := func(name, summary string, set Toolset, audit string, routes ...string) Operation {
		return Operation{Name: name, Summary: summary, Access: Readers, Toolset: set, audit: audit, Routes: routes}
	}
	find := open("find_tools", "Search the playbook's tools, those of its connected servers too.", RuntimeTools, "")
	find.Wrap = "matches"
	return []*Operation{
		define(open("list_connected_tools", "List the tools of the servers that you may use.", "", "", "GET P/tools"), func(c *call, _ nothing) (any, error) { return c.connected(), nil }),
		define(find, findTools),
		define(open("call_connected_tool", "Call a tool of a connected server.", RuntimeTools, "tool.call", "POST P/tools/{tool_name}"), func(c *call, in struct {
			ServerID  string     `json:"server_id" doc:"The server's id or name; not needed if the tool's name starts with the server's"`
			Tool      string     `json:"tool_name" is:"required,max=300"`
			Arguments store.JSON `json:"arguments" is:"object"`
		}) (any, error) {
			server, tool, err := c.route(in.ServerID, in.Tool)
			if err != nil {
				return nil, err
			}
			up, err := c.reach(server)
			return later(func(ctx context.Context) (any, error) {
				result, err := c.upstreams.Call(ctx, up, tool, json.RawMessage(cmp.Or(in.Arguments, "{}")))
				return result, upstreamFailure(err)
			}), err
		}),
		define(open("read_connected_resource", "Read a resource of a connected server.", "", "resource.read"), func(c *call, in struct {
			serverID
			URI string `json:"uri" is:"required"`
		}) (any, error) {
			server, err := c.server(in.ServerID)
			if err != nil {
				return nil, err
			}
			up, err := c.reach(server)
			return later(func(ctx context.Context) (any, error) {
				result, err := c.upstreams.Read(ctx, up, in.URI)
				return result, upstreamFailure(err)
			}), err
		}),
		define(Operation{Name: "get_consent", Summary: "Say what signing in to a server by OAuth takes.", Access: Keepers, Scope: "secrets:write",
			Routes: []string{"GET P/secrets/oauth-exchange"}}, getConsent),
		define(Operation{Name: "exchange_consent", Summary: "Swap the code of an OAuth consent for a refresh token, which goes into the vault.", Access: Keepers, Scope: "secrets:write",
			audit: "secret.exchange", Routes: []string{"POST P/secrets/oauth-exchange"}}, exchangeConsent),
	}
}

func findTools(c *call, in struct {
	Query string `json:"query" is:"required,max=200"`
	Limit int    `json:"limit" is:"max=50"`
}) (any, error) {
	connected, matches := c.connected(), []Match{}
	consider := func(match Match) {
		for word := range strings.FieldsSeq(strings.ToLower(in.Query)) {
			match.score += 3*min(strings.Count(strings.ToLower(match.Name), word), 1) + min(strings.Count(strings.ToLower(match.Description), word), 1)
			if slices.Contains(strings.Split(match.Name, "_"), word) {
				match.score += 2
			}
		}
		if match.score > 0 {
			matches = append(matches, match)
		}
	}
	for _, op := range Tools("full") {
		consider(Match{Name: op.Name, Description: op.Summary, InputSchema: Schema(op.Fields)})
	}
	return later(func(ctx context.Context) (any, error) {
		all, err := connected(ctx)
		for _, server := range all.([]Connected) {
			for _, tool := range server.Tools {
				consider(Match{Name: server.Prefix + federation.Slug(tool.Name), Description: tool.Description, InputSchema: tool.InputSchema})
			}
		}
		slices.SortStableFunc(matches, func(a, b Match) int { return b.score - a.score })
		return matches[:min(len(matches), cmp.Or(in.Limit, 10))], err
	}), nil
}

// ConnectedCall turns a request into a call of a connected server's tool, by its name in the playbook.
func ConnectedCall(request Request, tool string, arguments []byte) Request {
	name, _ := json.Marshal(tool)
	request.Operation, request.Arguments = "call_connected_tool", fmt.Appendf(nil, `{"tool_name":%s,"arguments":%s}`, name, cmp.Or(strings.TrimSpace(string(arguments)), "{}"))
	return request
}
