package federation

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/version"
)

// mostListed bounds the tools, and the resources, of one upstream.
const mostListed = 1000

type mcpBackend struct {
	server Server
	client *http.Client

	mu      sync.Mutex
	session *mcp.ClientSession
	end     context.CancelFunc
}

func (b *mcpBackend) connect(ctx context.Context) (*mcp.ClientSession, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.session != nil {
		return b.session, nil
	}
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: b.server.Config.URL, HTTPClient: b.client, MaxRetries: -1, DisableStandaloneSSE: true}
	if b.server.Transport == "sse" {
		transport = &mcp.SSEClientTransport{Endpoint: b.server.Config.URL, HTTPClient: b.client}
	}
	// The connection outlives the call that opens it, but opening it does not.
	lasting, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "kitbag", Version: version.String()}, nil).Connect(lasting, transport, nil)
	if b.session, b.end = session, end; err != nil {
		end()
	}
	return session, err
}

// use runs work on the connection. One that the server has forgotten is opened again, once; the work was not done then.
func (b *mcpBackend) use(ctx context.Context, work func(*mcp.ClientSession) error) (err error) {
	for range 2 {
		session, failure := b.connect(ctx)
		if failure != nil {
			return failure
		}
		err = work(session)
		if refusal, answered := errors.AsType[*jsonrpc.Error](err); err == nil || ctx.Err() != nil || answered && refusal.Code <= -32600 {
			return err
		}
		if b.drop(session); !errors.Is(err, mcp.ErrSessionMissing) && !errors.Is(err, mcp.ErrConnectionClosed) {
			break
		}
	}
	return err
}

func (b *mcpBackend) drop(session *mcp.ClientSession) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if end := b.end; b.session != nil && (session == nil || session == b.session) {
		session, b.session = b.session, nil
		go func() { _ = session.Close(); end() }()
	}
}

func (b *mcpBackend) close() { b.drop(nil) }

func (b *mcpBackend) list(ctx context.Context) (listing Listing, err error) {
	err = b.use(ctx, func(session *mcp.ClientSession) error {
		listing = Listing{Tools: []*mcp.Tool{}}
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil || len(listing.Tools) == mostListed {
				return err
			}
			listing.Tools = append(listing.Tools, tool)
		}
		if capabilities := session.InitializeResult().Capabilities; capabilities == nil || capabilities.Resources == nil {
			return nil
		}
		for resource, failure := range session.Resources(ctx, nil) {
			if failure != nil || len(listing.Resources) == mostListed {
				break
			}
			listing.Resources = append(listing.Resources, resource)
		}
		return nil
	})
	return listing, err
}

func (b *mcpBackend) call(ctx context.Context, tool string, arguments json.RawMessage) (result *mcp.CallToolResult, err error) {
	err = b.use(ctx, func(session *mcp.ClientSession) error {
		result, err = session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		return err
	})
	return result, err
}

func (b *mcpBackend) read(ctx context.Context, uri string) (result *mcp.ReadResourceResult, err error) {
	err = b.use(ctx, func(session *mcp.ClientSession) error {
		result, err = session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
		return err
	})
	return result, err
}
