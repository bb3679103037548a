package hub

import (
	"net/http"
	"strings"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub/store"
)

// A visitor is whoever reads a playbook only because it is public or unlisted. A credential can be anywhere
// in a server's configuration, so nothing here guesses: a visitor gets what a member has marked public, and no more.

// digest stands for everything that marking a server public discloses.
func (s *Server) digest() string {
	parts := []string{s.Transport, s.Description, string(s.Config), string(s.Tools), string(s.Resources)}
	return hashOf(strings.Join(parts, "\x00"))
}

// isPublic reports whether a member has marked the server public exactly as it is now.
func (s *Server) isPublic() bool {
	return s.PublicDigest != "" && s.PublicDigest == s.digest()
}

// withheld returns the server as a visitor sees it until it is public: its name and kind.
func (s *Server) withheld() ShownServer {
	bare := Server{ID: s.ID, PlaybookID: s.PlaybookID, Name: s.Name, Transport: s.Transport, Config: "{}", Tools: "[]", Resources: "[]"}
	return ShownServer{Server: bare, Withheld: true}
}

// configForVisitors keeps only the subagents of a playbook's config, which are prose like its skills.
// Clients put what they like in the rest, such as a manifest that repeats the servers.
func configForVisitors(config store.JSON) store.JSON {
	path := []string{"kitbag", "subagents"}
	subagents, found := edit.Lookup(edit.FromJSON(string(config)), path...)
	if !found {
		return "{}"
	}
	var kept edit.Map
	kept.Put(subagents, path...)
	data, _ := kept.MarshalJSON() // it was read from JSON
	return store.JSON(data)
}

type publishInput struct {
	serverID
	Digest string `json:"digest" is:"required" doc:"The server's digest, from the reply in which you read its configuration"`
}

func publishServer(c *call, in publishInput) (any, error) {
	server, err := c.server(in.ServerID)
	if err != nil {
		return nil, err
	}
	c.entry.Target = server.Name
	if in.Digest != server.digest() {
		return nil, Refuse(http.StatusConflict, "the server has changed since you read it; read it again, then mark it public")
	}
	server.PublicDigest = in.Digest
	servers.Update(c.q, server)
	return done{true}, nil
}

func withholdServer(c *call, in serverID) (any, error) {
	server, err := c.server(in.ServerID)
	if err != nil {
		return nil, err
	}
	c.entry.Target = server.Name
	server.PublicDigest = ""
	servers.Update(c.q, server)
	return done{true}, nil
}

// These are no MCP tools: an agent sees a configuration masked, so it cannot have checked it.
func visitorOperations() []*Operation {
	return []*Operation{
		define(Operation{
			Name: "publish_mcp_server", Summary: "Show visitors a server's whole configuration, until it changes.",
			Access: Members, Scope: "playbooks:write", revises: true, audit: "server.publish",
			Routes: []string{"PUT P/mcp-servers/{server_id}/public"},
		}, publishServer),
		define(Operation{
			Name: "withhold_mcp_server", Summary: "Show visitors only a server's name and kind.",
			Access: Members, Scope: "playbooks:write", revises: true, audit: "server.withhold",
			Routes: []string{"DELETE P/mcp-servers/{server_id}/public"},
		}, withholdServer),
	}
}
