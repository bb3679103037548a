package kit

import (
	"iter"
	"strconv"
	"time"
)

// Transport is how an MCP server is reached.
type Transport string

// The transports.
const (
	Stdio     Transport = "stdio"
	HTTP      Transport = "http"
	SSE       Transport = "sse"
	WebSocket Transport = "ws"
)

// Server is an MCP server. Fields that no member stands for are named in Notes by the reader.
type Server struct {
	Item
	Transport Transport

	Command Template
	Args    []Template
	Env     []Field
	Dir     Template

	URL     Template
	Headers []Field
	OAuth   *OAuth
	// HeadersCommand is a shell command that prints further headers.
	HeadersCommand        Template
	ClientCert, ClientKey Template // file names
	SkipTLSVerify         bool

	Disabled       bool
	ParallelCalls  bool
	StartupTimeout time.Duration
	ToolTimeout    time.Duration
	// OnlyTools, when not nil, is every tool that may be used: an empty list allows none.
	OnlyTools []string
	// BlockedTools may not be used, even if OnlyTools names them.
	BlockedTools []string
}

// Field is an environment variable or a header.
type Field struct {
	Name  string
	Value Template
}

// OAuth is how a client signs in to a server.
type OAuth struct {
	ClientID, ClientSecret Template
	Scopes                 []string
	CallbackPort           int
	MetadataURL            Template
}

// Variables lists the variables that the server refers to, each once.
func (s *Server) Variables() []string {
	var names []string
	for _, template := range s.Templates() {
		names = append(names, template.Variables()...)
	}
	return Unique(names)
}

// Templates yields every template that is set, with its place such as "env.TOKEN" or "args.2".
func (s *Server) Templates() iter.Seq2[string, *Template] {
	return func(yield func(string, *Template) bool) {
		more := true
		visit := func(place string, template *Template) {
			more = more && (len(*template) == 0 || yield(place, template))
		}
		visit("command", &s.Command)
		for i := range s.Args {
			visit("args."+strconv.Itoa(i), &s.Args[i])
		}
		for i := range s.Env {
			visit("env."+s.Env[i].Name, &s.Env[i].Value)
		}
		visit("cwd", &s.Dir)
		visit("url", &s.URL)
		for i := range s.Headers {
			visit("headers."+s.Headers[i].Name, &s.Headers[i].Value)
		}
		visit("headers_command", &s.HeadersCommand)
		visit("client_cert", &s.ClientCert)
		visit("client_key", &s.ClientKey)
		if s.OAuth != nil {
			visit("oauth.client_id", &s.OAuth.ClientID)
			visit("oauth.client_secret", &s.OAuth.ClientSecret)
			visit("oauth.metadata_url", &s.OAuth.MetadataURL)
		}
	}
}
