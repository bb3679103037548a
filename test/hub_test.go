package test

import (
	"bufio"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/edit"
)

// runningHub is a real 'kitbag serve' on loopback.
type runningHub struct {
	*clitest.Home
	t *testing.T
	// data is the flags that say where its data is.
	data          []string
	URL, FirstURL string
	process       *exec.Cmd
}

// postgresDatabase returns the address of a new, empty database.
func postgresDatabase(t *testing.T) string {
	t.Helper()
	address, name := peer(t, "KITBAG_TEST_POSTGRES"), "kitbag_"+strings.ToLower(rand.Text())
	db, err := sql.Open("pgx", address)
	if err == nil {
		_, err = db.Exec("CREATE DATABASE " + name)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = db.Exec("DROP DATABASE " + name + " WITH (FORCE)"); _ = db.Close() })
	parsed, _ := url.Parse(address)
	parsed.Path = "/" + name
	return parsed.String()
}

func newHub(t *testing.T, database string) *runningHub {
	h := &runningHub{Home: clitest.NewHome(t), t: t, data: []string{"--data", "hub"}}
	if database != "" {
		h.data = append(h.data, "--database", database)
	}
	return h
}

// onBothDatabases runs a test against a hub on SQLite and one on PostgreSQL. Each may reach loopback.
func onBothDatabases(t *testing.T, test func(*testing.T, *runningHub)) {
	t.Parallel()
	for name, database := range map[string]func(*testing.T) string{"SQLite": func(*testing.T) string { return "" }, "PostgreSQL": postgresDatabase} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newHub(t, database(t)).start("--allow-private", "127.0.0.1/32", "--rate-limit", "0"))
		})
	}
}

func (h *runningHub) start(flags ...string) *runningHub {
	h.t.Helper()
	process := h.Command("kitbag", append(append([]string{"serve", "--json", "--listen", "127.0.0.1:0", "--log-level", "debug"}, h.data...), flags...)...)
	log, _ := os.OpenFile(h.Path("log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	defer log.Close()
	out, _ := process.StdoutPipe()
	var started struct {
		URL      string
		FirstURL string `json:"first_account_url"`
	}
	if h.process, process.Stderr = process, log; process.Start() != nil || json.NewDecoder(bufio.NewReader(out)).Decode(&started) != nil || started.URL == "" {
		h.t.Fatalf("the hub did not start: %s", h.Read("log"))
	}
	h.URL, h.FirstURL = started.URL, started.FirstURL
	h.t.Cleanup(func() {
		_, _ = process.Process.Kill(), process.Wait()
		for line := range strings.Lines(h.Read("log")) {
			if strings.Contains(line, `"ERROR"`) || strings.Contains(line, "panic") || strings.Contains(line, "DATA RACE") {
				h.t.Errorf("the hub's log: %.600s", line)
			}
		}
	})
	return h
}

func (h *runningHub) kill() { _, _ = h.process.Process.Kill(), h.process.Wait() }

func (h *runningHub) admin(args ...string) string {
	h.t.Helper()
	return h.Run(append(append([]string{"admin"}, args...), h.data...)...)
}

// caller is one key at one hub.
type caller struct {
	*runningHub
	key string
}

func (h *runningHub) addUser(name string) caller {
	h.t.Helper()
	return caller{h, edit.Text(edit.FromJSON(h.admin("add-user", name, "--json")), "api_key")}
}

type reply struct {
	Status int
	Header http.Header
	Body   string
}

func (r reply) at(path ...string) string  { return edit.Text(edit.FromJSON(r.Body), path...) }
func (r reply) length(path ...string) int { return len(edit.List(edit.FromJSON(r.Body), path...)) }

// try sends "METHOD path". A body that is no text is sent as JSON.
func (c caller) try(route string, body any, headers ...string) (r reply) {
	method, path, _ := strings.Cut(route, " ")
	text, isText := body.(string)
	if !isText && body != nil {
		text = asJSON(body)
	}
	request, _ := http.NewRequest(method, c.URL+path, strings.NewReader(text))
	for headers = append([]string{"X-API-Key", c.key}, headers...); len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	request.Host = request.Header.Get("Host")
	if response, err := http.DefaultTransport.RoundTrip(request); err == nil {
		defer response.Body.Close()
		data, _ := io.ReadAll(response.Body)
		r = reply{response.StatusCode, response.Header, string(data)}
	}
	return r
}

func (c caller) want(status int, route string, body any, headers ...string) reply {
	c.t.Helper()
	r := c.try(route, body, headers...)
	if r.Status != status && (status != http.StatusOK || r.Status != http.StatusCreated) {
		c.t.Fatalf("%s: status %d, want %d: %.600s", route, r.Status, status, r.Body)
	}
	return r
}

func (c caller) do(route string, body any) reply {
	c.t.Helper()
	return c.want(http.StatusOK, route, body)
}

type object = map[string]any

// book is a playbook as one caller reaches it.
type book struct {
	caller
	guid, path string
}

func (c caller) newBook(visibility string) book {
	c.t.Helper()
	guid := c.do("POST /api/manage/playbooks", object{"name": "Team", "visibility": visibility}).at("guid")
	return book{c, guid, "/api/playbooks/" + guid}
}

func (b book) as(c caller) book { return book{c, b.guid, b.path} }

func (b book) withKey(in object) book {
	b.t.Helper()
	return b.as(caller{b.runningHub, b.do("POST "+b.path+"/api-keys", in).at("key")})
}

func (b book) rpc(method string, params any) reply {
	return b.try("POST /api/mcp/"+b.guid, object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

// tool calls an MCP tool that must succeed, and returns its result as the body.
func (b book) tool(name string, arguments object) reply {
	b.t.Helper()
	r := b.rpc("tools/call", object{"name": name, "arguments": arguments})
	if r.at("error", "message") != "" || r.Status != http.StatusOK {
		b.t.Fatalf("%s: %d %s", name, r.Status, r.Body)
	}
	return reply{Body: r.at("result", "content", "0", "text")}
}

// refusal calls an MCP tool that must fail with a text.
func (b book) refusal(name string, arguments object, text string) {
	b.t.Helper()
	requireText(b.t, name, b.rpc("tools/call", object{"name": name, "arguments": arguments}).at("error", "message"), text)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func skillText(name, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: About %[1]s\nx-extra:   [kept]\n---\n%s\n", name, body)
}
