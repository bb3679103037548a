// Package federation turns upstream MCP servers and OpenAPI services into tools. It never starts a command.
package federation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/hub/outbound"
	"github.com/kitbag/kitbag/internal/hub/vault"
)

// Config is a server's transport_config.
type Config struct {
	URL       string            `json:"url"`
	SpecURL   string            `json:"spec_url"`
	BaseURL   string            `json:"base_url"`
	OpenAPI   json.RawMessage   `json:"openapi"`
	Headers   map[string]string `json:"headers"`
	TimeoutMS int               `json:"timeout_ms"`
	// Access "public" lets any caller of the playbook use the tools.
	Access string `json:"access"`
	Auth   Auth   `json:"auth"`
}

// Server is one upstream, with the secrets that it was given.
type Server struct {
	ID, Name, Transport string
	Config              Config
	// Secrets maps the names in Auth to their values.
	Secrets map[string]Secret
	// Version changes with the configuration and with the secrets.
	Version string
	// Rotated is told of a refresh token that replaces the stored one.
	Rotated func(name, value string)
	// Listing is told before the secrets are spent on a list of tools, which serves many callers. An error stops that.
	Listing func() error
}

// Secret is a value, and the only hosts that it or anything got with it may go to.
type Secret struct {
	Value string
	Hosts []string
}

// How long lists are kept, how long a first list is waited for, and how long an unused connection stays.
const (
	listAge, failureAge = 5 * time.Minute, 15 * time.Second
	firstListPatience   = 2 * time.Second
	idleAge             = 15 * time.Minute
)

// Pool keeps a connection to each upstream, and its list of tools.
type Pool struct {
	Client    *http.Client
	mu        sync.Mutex
	upstreams map[string]*upstream
	swept     time.Time
}

// backend is how one kind of upstream is spoken to.
type backend interface {
	list(context.Context) (Listing, error)
	call(ctx context.Context, tool string, arguments json.RawMessage) (*mcp.CallToolResult, error)
	close()
}

// Listing is what an upstream offers.
type Listing struct {
	Tools     []*mcp.Tool
	Resources []*mcp.Resource
}

type upstream struct {
	Server
	backend
	*credentials
	used time.Time

	mu      sync.Mutex
	listing Listing
	failure error
	expires time.Time
	// loading is closed when the list that is being fetched has come. asked is when the first was asked for.
	loading chan struct{}
	asked   time.Time
}

func (p *Pool) upstream(server Server) *upstream {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.upstreams == nil {
		p.upstreams = map[string]*upstream{}
	}
	if time.Since(p.swept) > time.Minute {
		for id, u := range p.upstreams {
			if p.swept = time.Now(); time.Since(u.used) > idleAge {
				delete(p.upstreams, id)
				go u.close()
			}
		}
	}
	u := p.upstreams[server.ID]
	if u == nil || u.Version != server.Version {
		if u != nil {
			time.AfterFunc(outbound.MaxTimeout, u.close) // once its calls have ended
		}
		u = &upstream{Server: server, credentials: newCredentials(server, p.Client)}
		client := &http.Client{Transport: u.credentials, CheckRedirect: p.Client.CheckRedirect}
		if u.backend = (&mcpBackend{server: server, client: client}); server.Transport == "openapi" {
			u.backend = &openAPIBackend{config: server.Config, client: client, plain: p.Client}
		}
		p.upstreams[server.ID] = u
	}
	u.used = time.Now()
	return u
}

// Close ends every connection.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var wg sync.WaitGroup
	for _, u := range p.upstreams {
		wg.Go(u.close)
	}
	wg.Wait()
}

func (u *upstream) timeout() time.Duration {
	return min(time.Duration(cmp.Or(max(u.Config.TimeoutMS, 0), 15_000))*time.Millisecond, outbound.MaxTimeout)
}

// refresh starts fetching the list if it is old. It returns what to wait on while there is no list at all, and since when.
func (u *upstream) refresh() (first <-chan struct{}, since time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.loading == nil && time.Now().After(u.expires) {
		loading := make(chan struct{})
		if u.loading = loading; u.asked.IsZero() {
			u.asked = time.Now()
		}
		go func() {
			defer close(loading)
			ctx, cancel := context.WithTimeout(context.Background(), u.timeout())
			defer cancel()
			listing, err := u.fetchList(ctx)
			u.mu.Lock()
			defer u.mu.Unlock()
			if u.loading, u.failure, u.expires = nil, u.explain(err), time.Now().Add(failureAge); err == nil {
				u.listing, u.expires = listing, time.Now().Add(listAge)
			}
		}()
	}
	if u.listing.Tools == nil {
		return u.loading, u.asked
	}
	return nil, u.asked
}

func (u *upstream) fetchList(ctx context.Context) (Listing, error) {
	if len(u.Secrets) > 0 && u.Listing() != nil {
		return Listing{}, errors.New("the use of its secrets could not be audited")
	}
	listing, err := u.list(ctx)
	if err == nil {
		err = u.clean(&listing)
	}
	return listing, err
}

func (u *upstream) known() (Listing, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.listing.Tools != nil {
		return u.listing, nil
	}
	return Listing{}, cmp.Or(u.failure, errors.New("it has not answered yet"))
}

// clean takes the secrets out of a result, by way of its JSON.
func (u *upstream) clean(result any) error {
	if len(u.Secrets) == 0 {
		return nil
	}
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	if redacted := u.redact(string(data)); redacted != string(data) {
		reflect.ValueOf(result).Elem().SetZero()
		if json.Unmarshal([]byte(redacted), result) != nil {
			return errors.New("the reply held a secret, and " + vault.Redacted + " cannot stand in its place")
		}
	}
	return nil
}

func (u *upstream) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the server %s: %.300s", u.Name, u.redact(err.Error()))
}

// List returns what each server offers. A server that is slow or down costs a moment's wait once, and then none.
func (p *Pool) List(ctx context.Context, servers []Server) ([]Listing, []error) {
	upstreams := make([]*upstream, len(servers))
	for i, server := range servers {
		upstreams[i] = p.upstream(server)
		upstreams[i].refresh()
	}
	listings, failures := make([]Listing, len(servers)), make([]error, len(servers))
	for i, u := range upstreams {
		if first, since := u.refresh(); first != nil {
			wait(ctx, first, time.Until(since.Add(firstListPatience)))
		}
		listings[i], failures[i] = u.known()
	}
	return listings, failures
}

func wait(ctx context.Context, done <-chan struct{}, most time.Duration) {
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(most):
	}
}

// ErrNoTool means that an upstream has no tool of a name.
var ErrNoTool = errors.New("has no such tool")

// Call calls a tool, by its own name or by its Slug.
func (p *Pool) Call(ctx context.Context, server Server, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	u := p.upstream(server)
	ctx, cancel := context.WithTimeout(ctx, u.timeout())
	defer cancel()
	if first, _ := u.refresh(); first != nil {
		wait(ctx, first, u.timeout())
	}
	listing, err := u.known()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(listing.Tools, func(tool *mcp.Tool) bool { return tool.Name == name })
	if i < 0 {
		i = slices.IndexFunc(listing.Tools, func(tool *mcp.Tool) bool { return Slug(tool.Name) == name })
	}
	if i < 0 {
		return nil, fmt.Errorf("the server %s %w", server.Name, ErrNoTool)
	}
	result, err := u.call(ctx, listing.Tools[i].Name, arguments)
	if err == nil {
		err = u.clean(result)
	}
	return result, u.explain(err)
}

// Read reads a resource of an upstream MCP server.
func (p *Pool) Read(ctx context.Context, server Server, uri string) (result *mcp.ReadResourceResult, err error) {
	u := p.upstream(server)
	ctx, cancel := context.WithTimeout(ctx, u.timeout())
	defer cancel()
	backend, ok := u.backend.(*mcpBackend)
	if !ok {
		return nil, u.explain(errors.New("it has no resources"))
	}
	if result, err = backend.read(ctx, uri); err == nil {
		err = u.clean(result)
	}
	return result, u.explain(err)
}

// Slug spells a name as part of a tool's.
func Slug(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z')
	}), "_")
}
