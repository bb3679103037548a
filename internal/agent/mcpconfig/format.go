// Package mcpconfig reads and writes MCP servers. An agent's way of listing them is a Format: mostly key names.
package mcpconfig

import (
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Key is a dotted path in a server's entry. Further spellings follow after spaces; the first is the one written.
// An empty Key is a field that the agent lacks.
type Key string

func (k Key) path() []string { return strings.Split(strings.Fields(string(k))[0], ".") }

// Timeout is a key and the unit of its number.
type Timeout struct {
	Key  Key
	Unit time.Duration
}

// Format is how one agent lists servers.
type Format struct {
	Dialect reference.Dialect
	// Type is the key that names the transport.
	Type Key
	// Transports holds those that the agent has, each with the value that Type gets, or "" for none.
	Transports map[kit.Transport]string
	// Remote is the transport of an address without a type. The default is HTTP.
	Remote kit.Transport

	Env, Dir, URL, Headers, HeadersCommand Key
	ClientCert, ClientKey, VerifyTLS       Key
	Enabled, Disabled, ParallelCalls       Key
	StartupTimeout, ToolTimeout            Timeout
	OnlyTools, BlockedTools                Key
	// Patterns is set if tool filters may hold "*".
	Patterns bool

	ClientID, ClientSecret, Scopes, CallbackPort, MetadataURL Key
	// JoinedScopes are one string, with spaces between them.
	JoinedScopes bool
	// JoinedCommand agents keep the command and its arguments in one list.
	JoinedCommand bool

	// ReadMore deals with keys that no field above stands for.
	ReadMore func(*Entry, *kit.Server)
	// WriteFirst may take fields out of the server and return keys for them, or refuse the server.
	WriteFirst func(*kit.Server) (edit.Map, error)
}

// Usual returns the format that most agents start from.
func Usual(dialect reference.Dialect) Format {
	return Format{Dialect: dialect, Type: "type", Env: "env", URL: "url", Headers: "headers",
		Transports: map[kit.Transport]string{kit.Stdio: "", kit.HTTP: "http", kit.SSE: "sse"}}
}

// With returns the format after a change.
func (f Format) With(change func(*Format)) *Format {
	change(&f)
	return &f
}

type templateField struct {
	key   Key
	name  string
	value *kit.Template
}

func (f *Format) templates(server *kit.Server, oauth *kit.OAuth) []templateField {
	return []templateField{
		{f.Dir, "working folder", &server.Dir},
		{f.URL, "address", &server.URL},
		{f.HeadersCommand, "command for headers", &server.HeadersCommand},
		{f.ClientCert, "client certificate", &server.ClientCert},
		{f.ClientKey, "client key", &server.ClientKey},
		{f.ClientID, "OAuth client id", &oauth.ClientID},
		{f.ClientSecret, "OAuth client secret", &oauth.ClientSecret},
		{f.MetadataURL, "OAuth metadata address", &oauth.MetadataURL},
	}
}
