package mcpconfig

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Entry is one server's keys while they are being read.
type Entry struct {
	*Format
	// Rules are approvals that the entry holds.
	Rules []kit.Rule
	pairs edit.Map
	taken []string
	err   error
}

// Take returns the value under any spelling of a key, or nil, and counts it as read.
func (e *Entry) Take(key Key) any {
	for spelling := range strings.FieldsSeq(string(key)) {
		if value, found := edit.Lookup(e.pairs, strings.Split(spelling, ".")...); found {
			e.taken = append(e.taken, spelling)
			return value
		}
	}
	return nil
}

// Template parses one value. place names it in an error.
func (e *Entry) Template(place string, value any) kit.Template {
	text := edit.Text(value)
	if _, isText := value.(string); !isText && value != nil && text == "" {
		e.err = fmt.Errorf("must have text as its %s", place)
	}
	if opener := e.Dialect.PrivateIn(text); opener != "" && e.err == nil {
		e.err = privateError{fmt.Errorf("its %s uses %s…}, which only the source can fill in", place, opener)}
	}
	return e.Dialect.Parse(text)
}

type privateError struct{ error }

var errNoTransport = errors.New("has neither a command nor an address")

func (e *Entry) fields(key Key) (fields []kit.Field) {
	value := e.Take(key)
	if value != nil && edit.Pairs(value) == nil {
		e.err = fmt.Errorf("must have a map as its %s", key.path()[0])
	}
	for _, pair := range edit.Pairs(value) {
		fields = append(fields, kit.Field{Name: pair.Key, Value: e.Template(pair.Key, pair.Value)})
	}
	return fields
}

func (e *Entry) words(key Key) (words []kit.Template) {
	value := e.Take(key)
	list, isList := value.([]any)
	if !isList && value != nil {
		if list = []any{value}; key == "args" {
			e.err = errors.New("must have a list as its args")
		}
	}
	for _, word := range list {
		words = append(words, e.Template(string(key), word))
	}
	return words
}

// Duration reads a timeout.
func (e *Entry) Duration(timeout Timeout) time.Duration {
	return time.Duration(edit.Number(e.Take(timeout.Key)) * float64(timeout.Unit))
}

func (e *Entry) rest(pairs edit.Map, above string) (names []string) {
	for _, pair := range pairs {
		name := above + pair.Key
		switch {
		case slices.Contains(e.taken, name):
		case slices.ContainsFunc(e.taken, func(taken string) bool { return strings.HasPrefix(taken, name+".") }):
			names = append(names, e.rest(edit.Pairs(pair.Value), name+".")...)
		default:
			names = append(names, name)
		}
	}
	return names
}

var transportNames = map[string]kit.Transport{
	"stdio": kit.Stdio, "local": kit.Stdio, "sse": kit.SSE, "ws": kit.WebSocket, "websocket": kit.WebSocket,
	"http": kit.HTTP, "streamable-http": kit.HTTP, "streamable_http": kit.HTTP, "streamablehttp": kit.HTTP, "remote": kit.HTTP,
}

// Parse reads one entry.
func (f *Format) Parse(item kit.Item, value any) (kit.Server, []kit.Rule, error) {
	e := &Entry{Format: f, pairs: edit.Pairs(value)}
	server, oauth := kit.Server{Item: item}, kit.OAuth{}
	if words := append(e.words("command"), e.words("args")...); len(words) > 0 && edit.Texts(value, "command") != nil {
		server.Command, server.Args = words[0], words[1:]
	}
	for _, field := range f.templates(&server, &oauth) {
		*field.value = e.Template(field.name, e.Take(field.key))
	}
	// People write these for agents that ignore them, and mean them all the same.
	if server.Dir == nil {
		server.Dir = e.Template("cwd", e.Take("cwd"))
	}
	server.Disabled = edit.Text(e.Take(f.Enabled+" enabled")) == "false"
	server.Disabled = edit.Text(e.Take(f.Disabled+" disabled")) == "true" || server.Disabled

	server.Env, server.Headers = e.fields(f.Env), e.fields(f.Headers)
	server.SkipTLSVerify, server.ParallelCalls = e.Take(f.VerifyTLS) == false, e.Take(f.ParallelCalls) == true
	server.StartupTimeout, server.ToolTimeout = e.Duration(f.StartupTimeout), e.Duration(f.ToolTimeout)
	server.OnlyTools, server.BlockedTools = edit.Texts(e.Take(f.OnlyTools)), edit.Texts(e.Take(f.BlockedTools+" disabledTools"))
	if slices.Contains(server.OnlyTools, "*") {
		server.OnlyTools = nil
	}
	for _, scopes := range edit.Texts(e.Take(f.Scopes)) {
		oauth.Scopes = append(oauth.Scopes, strings.Fields(scopes)...)
	}
	if oauth.CallbackPort = int(edit.Number(e.Take(f.CallbackPort))); !reflect.ValueOf(oauth).IsZero() {
		server.OAuth = &oauth
	}
	named := strings.ToLower(edit.Text(e.Take(f.Type + " type")))
	server.Transport = transportNames[named]
	if f.ReadMore != nil {
		f.ReadMore(e, &server)
	}
	switch {
	case named != "" && server.Transport == "":
		return server, nil, privateError{errors.New("its type is not a transport that other agents have")}
	case server.URL != nil && (server.Transport != kit.Stdio || server.Command == nil):
		if server.Transport == "" || server.Transport == kit.Stdio {
			server.Transport = cmp.Or(f.Remote, kit.HTTP)
		}
	case server.Command != nil:
		server.Transport = kit.Stdio
	case e.err == nil:
		e.err = errNoTransport
	}
	server.Item = server.Noted(agent.NotCarried(append(e.rest(e.pairs, ""), dropUnused(&server)...)...)...)
	return server, e.Rules, e.err
}

// dropUnused clears the fields that the server's transport makes no use of, and names them.
func dropUnused(server *kit.Server) (names []string) {
	unused := map[string]bool{"url": server.URL != nil, "headers": len(server.Headers) > 0}
	if server.Transport == kit.Stdio {
		server.URL, server.Headers = nil, nil
	} else {
		unused = map[string]bool{"command": server.Command != nil, "env": len(server.Env) > 0, "cwd": server.Dir != nil}
		server.Command, server.Args, server.Env, server.Dir = nil, nil, nil, nil
	}
	for name, present := range unused {
		if present {
			names = append(names, name+" (unused by its transport)")
		}
	}
	slices.Sort(names)
	return names
}

// Read adds the servers at keys to a kit. A name that the kit has already keeps its first server.
func (f *Format) Read(k *kit.Kit, config *agent.Config, keys ...string) {
	seen := map[string]bool{}
	for _, server := range k.Servers {
		seen[server.Name] = true
	}
	for _, pair := range config.TakeMap(kit.KindServer, keys...) {
		item := config.Item(kit.KindServer, pair.Key, append(slices.Clip(keys), pair.Key)...)
		server, rules, err := f.Parse(item, pair.Value)
		switch _, private := errors.AsType[privateError](err); {
		case seen[pair.Key]:
			k.Leave(item, kit.Skipped, "another server of this name comes first")
		case private:
			k.Leave(item, kit.Unmapped, err.Error())
		case errors.Is(err, errNoTransport):
			config.Refuse(item, kit.NoTransport, err.Error())
		case err != nil:
			config.Refuse(item, kit.Broken, err.Error())
		default:
			k.Servers, k.Rules = append(k.Servers, server), append(k.Rules, rules...)
		}
	}
}
