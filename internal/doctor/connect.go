package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/version"
)

// Connection is a server that answered.
type Connection struct {
	Server       string `json:"server"`
	Tools        int    `json:"tools"`
	Milliseconds int64  `json:"ms"`
}

type probe struct {
	server kit.Server
	env    environment
}

const (
	connectTimeout = 30 * time.Second
	serversAtOnce  = 16
)

// passedOn are the variables that agents give to every server.
var passedOn = []string{"PATH", "HOME", "USER", "LANG", "LC_ALL", "TERM", "SHELL", "TMPDIR", "SYSTEMROOT", "APPDATA", "LOCALAPPDATA", "USERPROFILE", "TEMP", "PATHEXT"}

func (d *Doctor) connect(ctx context.Context) {
	connections, failures := make([]Connection, len(d.probes)), make([]error, len(d.probes))
	var wg sync.WaitGroup
	room := make(chan struct{}, serversAtOnce)
	for i, p := range d.probes {
		wg.Go(func() {
			room <- struct{}{}
			connections[i], failures[i] = p.run(ctx)
			<-room
		})
	}
	wg.Wait()
	for i, p := range d.probes {
		switch err := failures[i]; {
		case err == nil:
			d.report.Connections = append(d.report.Connections, connections[i])
		case p.server.OAuth != nil || p.server.Transport == kit.WebSocket || p.server.HeadersCommand != nil || p.server.ClientCert != nil:
			d.add(Info, "mcp.connect.untried", p.server.From, "the server "+p.server.Name+" is reached in a way that only the agent can try", "Try it in the agent.")
		default:
			d.add(agent.High, "mcp.connect.failed", p.server.From, "the server "+p.server.Name+" did not answer: "+p.env.hide(p.server, err.Error()),
				"Check its command or address, and its credentials.")
		}
	}
}

func (p probe) run(ctx context.Context) (Connection, error) {
	patience, began := cmp.Or(p.server.StartupTimeout, connectTimeout), time.Now()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var complaints lastLines
	connection := Connection{Server: p.server.Name}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "kitbag", Version: version.String()}, nil).Connect(ctx, p.transport(ctx, &complaints), nil)
	if err == nil {
		defer session.Close()
		if capabilities := session.InitializeResult().Capabilities; capabilities != nil && capabilities.Tools != nil {
			for _, err = range session.Tools(ctx, nil) {
				connection.Tools++
			}
		}
	}
	if connection.Milliseconds = time.Since(began).Milliseconds(); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no reply within %s", patience)
	}
	if last := complaints.last(); err != nil && last != "" {
		err = fmt.Errorf("%w; it said: %s", err, last)
	}
	return connection, err
}

func (p probe) transport(ctx context.Context, complaints *lastLines) mcp.Transport {
	server, expand := p.server, p.env.expand
	if server.Transport == kit.Stdio {
		program, _ := p.env.program(server)
		cmd := exec.CommandContext(ctx, program)
		for _, argument := range server.Args {
			cmd.Args = append(cmd.Args, expand(argument))
		}
		for _, name := range passedOn {
			if value, set := os.LookupEnv(name); set {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
		}
		for _, field := range server.Env {
			cmd.Env = append(cmd.Env, field.Name+"="+expand(field.Value))
		}
		cmd.Dir, cmd.Stderr, cmd.WaitDelay = cmp.Or(expand(server.Dir), p.env.dir), complaints, time.Second
		return &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Second}
	}
	headers := headerSender{}
	for _, field := range server.Headers {
		headers[field.Name] = expand(field.Value)
	}
	// A redirect would carry the headers to an address that the user did not give.
	client := &http.Client{Transport: headers, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != via[0].URL.Host || next.URL.Scheme != via[0].URL.Scheme || len(via) > 3 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	if server.Transport == kit.SSE {
		return &mcp.SSEClientTransport{Endpoint: expand(server.URL), HTTPClient: client}
	}
	return &mcp.StreamableClientTransport{Endpoint: expand(server.URL), HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}
}

type headerSender map[string]string

func (h headerSender) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range h {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// lastLines keeps the end of what a server prints.
type lastLines struct {
	mu   sync.Mutex
	text string
}

func (l *lastLines) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text += string(data)
	l.text = l.text[max(len(l.text)-4096, 0):]
	return len(data), nil
}

func (l *lastLines) last() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := strings.TrimSpace(l.text)
	if line := text[strings.LastIndex(text, "\n")+1:]; len(line) <= 300 {
		return line
	}
	return ""
}
