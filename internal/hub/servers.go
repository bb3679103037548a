package hub

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/federation"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/secret"
)

const mostServers = 500

// Server is an MCP server or an OpenAPI service. Its configuration is kept as it was sent.
type Server struct {
	ID          string     `db:"id" json:"id"`
	PlaybookID  string     `db:"playbook_id" json:"playbook_id"`
	Name        string     `db:"name" json:"name"`
	Description string     `db:"description" json:"description"`
	Transport   string     `db:"transport_type" json:"transport_type"`
	Config      store.JSON `db:"transport_config" json:"transport_config"`
	Tools       store.JSON `db:"tools" json:"tools"`
	Resources   store.JSON `db:"resources" json:"resources"`
	// PublicDigest is the digest that the server had when a member marked it public.
	PublicDigest string `db:"public_digest" json:"-"`
	Times
}

// ShownServer is a server as one caller may see it.
type ShownServer struct {
	Server
	// Public says that visitors see all of the server.
	Public bool `json:"public"`
	// Withheld says that this caller is told only the name and the kind.
	Withheld bool `json:"withheld"`
	// Digest is what marking the server public takes. It comes only with the whole configuration.
	Digest string `json:"digest,omitempty"`
}

var servers = &store.Table[Server]{Name: "servers"}

// config reads as much of the configuration as has the right types.
func (s *Server) config() (config federation.Config) {
	_ = json.Unmarshal([]byte(s.Config), &config)
	return config
}

func (c *call) servers() []ShownServer {
	all := []ShownServer{}
	for _, server := range servers.Select(c.q, "WHERE playbook_id = $1 ORDER BY name", c.book.ID) {
		all = append(all, c.shown(server))
	}
	return all
}

// shown is the one way in which a server reaches a caller.
func (c *call) shown(server Server) ShownServer {
	switch {
	case server.isPublic():
		return ShownServer{Server: server, Public: true, Digest: server.PublicDigest}
	case !c.insider:
		return server.withheld()
	case c.Caller.OverMCP:
		// What a member's agent reads ends up in transcripts.
		server.Config = masked(server.Config)
		return ShownServer{Server: server}
	}
	return ShownServer{Server: server, Digest: server.digest()}
}

type serverID struct {
	ServerID string `json:"server_id" is:"required" doc:"The server's id or name"`
}

type serverFields struct {
	Description Opt[string]     `json:"description" is:"max=2000"`
	Transport   string          `json:"transport_type" is:"one=stdio|http|sse|openapi"`
	Config      Opt[store.JSON] `json:"transport_config" is:"object"`
	Tools       Opt[store.JSON] `json:"tools"`
	Resources   Opt[store.JSON] `json:"resources"`
}

func (c *call) server(id string) (*Server, error) {
	if server := servers.Find(c.q, "WHERE playbook_id = $1 AND (id = $2 OR name = $2)", c.book.ID, id); server != nil {
		return server, nil
	}
	return nil, missing("server")
}

func (c *call) changeServer(server *Server, in serverFields) error {
	was := *server
	in.Description.into(&server.Description)
	in.Config.into(&server.Config)
	in.Tools.into(&server.Tools)
	in.Resources.into(&server.Resources)
	config := server.config()
	usual := "http"
	if config.URL == "" {
		usual = "stdio"
	}
	server.Transport = cmp.Or(in.Transport, server.Transport, usual)
	server.UpdatedAt = now()
	if !server.isPublic() {
		server.PublicDigest = "" // so that changing it back does not make it public unasked
	}
	switch {
	// An agent that sends back what it was shown would overwrite the real values.
	case c.Caller.OverMCP && strings.Count(string(server.Config), secret.Redacted) > strings.Count(string(was.Config), secret.Redacted):
		return invalid("transport_config holds %s in place of a hidden value; send the value, or leave transport_config out", secret.Redacted)
	case !slices.Contains(federation.AuthTypes, config.Auth.Type):
		return invalid("auth.type is one of %s", strings.Join(federation.AuthTypes[1:], ", "))
	case store.Value[int](c.q, "SELECT COUNT(*) FROM servers WHERE playbook_id = $1 AND name = $2 AND id <> $3", c.book.ID, server.Name, server.ID) > 0:
		return taken("a server of this name")
	case server.Config != was.Config || server.Transport != was.Transport:
		return c.checkSecretFields(config.Auth)
	}
	return nil
}

func serverOperations() []*Operation {
	write := func(name, summary, route string) Operation {
		return Operation{Name: name, Summary: summary, Access: Members, Scope: "playbooks:write", Toolset: AdminTools, revises: true, Routes: []string{route}}
	}
	return []*Operation{
		define(Operation{Name: "list_mcp_servers", Summary: "List the playbook's MCP servers and OpenAPI services.", Access: Readers, Scope: "playbooks:read", Toolset: RuntimeTools,
			Routes: []string{"GET P/mcp-servers"}}, func(c *call, _ nothing) (any, error) {
			return c.servers(), nil
		}),
		define(write("create_mcp_server", "Add a server. Its tools become the playbook's, unless it is a command.", "POST P/mcp-servers"), func(c *call, in struct {
			Name string `json:"name" is:"required,max=200"`
			serverFields
		}) (any, error) {
			server := &Server{ID: newID(), PlaybookID: c.book.ID, Name: in.Name, Config: "{}", Tools: "[]", Resources: "[]", Times: newTimes()}
			if err := cmp.Or(c.changeServer(server, in.serverFields), c.room("servers", mostServers)); err != nil {
				return nil, err
			}
			servers.Insert(c.q, server)
			return c.shown(*server), nil
		}),
		define(write("update_mcp_server", "Change a server.", "PUT P/mcp-servers/{server_id}"), func(c *call, in struct {
			serverID
			Name string `json:"name" is:"max=200"`
			serverFields
		}) (any, error) {
			server, err := c.server(in.ServerID)
			if err != nil {
				return nil, err
			}
			orKeep(in.Name, &server.Name)
			if err = c.changeServer(server, in.serverFields); err == nil {
				servers.Update(c.q, server)
			}
			return c.shown(*server), err
		}),
		define(write("delete_mcp_server", "Delete a server.", "DELETE P/mcp-servers/{server_id}"), func(c *call, in serverID) (any, error) {
			return deleted(c.q.Exec("DELETE FROM servers WHERE playbook_id = $1 AND (id = $2 OR name = $2)", c.book.ID, in.ServerID), "server")
		}),
	}
}
