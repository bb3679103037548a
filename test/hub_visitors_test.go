package test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/plan"
)

// unmarked is a password that no detector could tell from a word.
const unmarked = "marmalade"

// everyFront returns all that a caller is told about a playbook, refusals included.
func everyFront(b book) string {
	var seen strings.Builder
	paths := []string{"/api/mcp/" + b.guid, "/api/public/playbooks", "/api/manage/playbooks/" + b.guid, "/api/manage/backups/" + b.guid}
	for _, rest := range []string{"/mcp-servers", "/tools", "/snapshots", "/snapshots/latest"} {
		paths = append(paths, b.path+rest)
	}
	for _, format := range []string{"json", "markdown", "openapi", "mcp", "anthropic"} {
		paths = append(paths, b.path+"?format="+format)
	}
	for _, tab := range playbookTabs {
		paths = append(paths, "/playbooks/"+b.guid+"/"+tab)
	}
	for _, path := range paths {
		seen.WriteString(b.try("GET "+path, nil).Body)
	}
	for _, method := range []string{"tools/list", "resources/list", "prompts/list"} {
		seen.WriteString(b.rpc(method, nil).Body)
	}
	for _, tool := range []string{"list_mcp_servers", "find_tools", "hooks__any"} {
		seen.WriteString(b.rpc("tools/call", object{"name": tool, "arguments": object{"query": "hooks"}}).Body)
	}
	managed := book{b.caller, "manage", ""}
	seen.WriteString(managed.rpc("tools/call", object{"name": "get_playbook", "arguments": object{"playbook_id": b.guid}}).Body)
	return seen.String()
}

func requireNoText(t *testing.T, what, text, unwanted string) {
	t.Helper()
	at := strings.Index(text, unwanted)
	if at >= 0 {
		t.Errorf("%s holds %q: %.200s", what, unwanted, text[max(at-100, 0):])
	}
}

func (b book) digestOfFirstServer() string {
	return b.do("GET "+b.path+"/mcp-servers", nil).at("0", "digest")
}

func TestAVisitorSeesOnlyAServersNameAndKind(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("public")
		// The hub's error about an upstream that hangs up quotes its address.
		address, _ := upstream(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		database := object{"command": "mysql-mcp", "args": []string{"-p", unmarked}}
		for _, server := range []object{
			{"name": "database", "transport_config": database, "description": unmarked, "tools": []string{unmarked}, "resources": []string{unmarked}},
			{"name": "hooks", "transport_config": object{"url": address + "/" + unmarked + "/mcp", "access": "public"}},
		} {
			b.do("POST "+b.path+"/mcp-servers", server)
		}
		b.do("PUT "+b.path, object{"config": object{"agentplaybook": object{"mcp": database}}})
		requireText(t, "the owner's view", everyFront(b), unmarked)

		visitors := map[string]caller{
			"signed out":             {h, ""},
			"a stranger":             h.addUser("stranger"),
			"a key without the read": b.withKey(object{"permissions": []string{"memory:read"}}).caller,
		}
		for name, visitor := range visitors {
			seen := everyFront(b.as(visitor))
			requireText(t, name, seen, `"name":"database"`, `"transport_type":"stdio"`, `"withheld":true`)
			requireNoText(t, name, seen, unmarked)
			// A digest would let a password be guessed at leisure.
			requireNoText(t, name, seen, b.digestOfFirstServer())
		}
	})
}

func TestAServerIsPublicOnlyAsItWasRead(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("public")
		visitor, server := b.as(caller{h, ""}), b.path+"/mcp-servers/docs"
		harmless := object{"transport_config": object{"command": "docs-mcp", "env": object{"LANG": "en"}}}
		risky := object{"transport_config": object{"command": "docs-mcp", "args": []string{"-a", unmarked}}}
		shown := func() reply { return visitor.do("GET "+b.path+"/mcp-servers", nil) }
		b.do("POST "+b.path+"/mcp-servers", object{"name": "docs"})
		b.do("PUT "+server, harmless)
		read := object{"digest": b.digestOfFirstServer()}

		b.do("PUT "+server+"/public", read)
		equal(t, "a public value", shown().at("0", "transport_config", "env", "LANG"), "en")
		b.do("PUT "+server, harmless)
		equal(t, "public after a save that changed nothing", shown().at("0", "public"), "true")

		b.do("PUT "+server, risky)
		b.want(http.StatusConflict, "PUT "+server+"/public", read)
		requireNoText(t, "the view after a change", everyFront(visitor), unmarked)
		b.do("PUT "+server, harmless)
		equal(t, "withheld after a change back", shown().at("0", "withheld"), "true")
		requireNoText(t, "an agent's view", b.tool("list_mcp_servers", nil).Body, b.digestOfFirstServer())

		b.do("PUT "+server+"/public", read)
		b.do("DELETE "+server+"/public", nil)
		equal(t, "withheld on request", shown().at("0", "withheld"), "true")
		equal(t, "audited attempts", b.do("GET "+b.path+"/audit?operation=server.publish", nil).length("logs"), 3)
	})
}

func TestAVisitorCallsOnlyPublicServers(t *testing.T) {
	t.Parallel()
	h := newHub(t, "").start("--allow-private", "127.0.0.1/32")
	b := h.addUser("owner").newBook("public")
	address, _ := upstream(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("pong")) })
	config := object{"access": "public", "base_url": address, "openapi": `{"paths": {"/ping": {"get": {"operationId": "ping"}}}}`}
	b.do("POST "+b.path+"/mcp-servers", object{"name": "open", "transport_type": "openapi", "transport_config": config})
	visitor := b.as(caller{h, ""})
	visitor.refusal("open__ping", nil, "needs an API key")
	b.do("PUT "+b.path+"/mcp-servers/open/public", object{"digest": b.digestOfFirstServer()})
	equal(t, "the reply", visitor.tool("open__ping", nil).Body, "pong")
}

// member is the first account, in a browser and with a key.
type member struct {
	book
	cookie, token string
}

func newMember(h *runningHub) member {
	cookie, token := signedIn(h)
	made := caller{h, ""}.want(http.StatusOK, "POST /do/create_user_key", "name=k&csrf="+token, "Cookie", cookie).Body
	key := regexp.MustCompile(`id="once">([^<]+)`).FindStringSubmatch(made)[1]
	return member{caller{h, key}.newBook("public"), cookie, token}
}

// form opens one of the playbook's pages, and returns the inputs of its form for an operation as a browser would send them.
func (m member) form(tab, operation string) url.Values {
	m.t.Helper()
	page := m.want(http.StatusOK, "GET /playbooks/"+m.guid+"/"+tab, nil, "Cookie", m.cookie).Body
	_, form, found := strings.Cut(page, ` action="/do/`+operation+`"`)
	if !found {
		m.t.Fatalf("the page %s has no form for %s", tab, operation)
	}
	form, _, _ = strings.Cut(form, "</form>")
	values := url.Values{}
	for _, input := range regexp.MustCompile(`<input[^>]* name="(\w+)" value="([^"]*)"[^>]*>`).FindAllStringSubmatch(form, -1) {
		unticked := strings.Contains(input[0], `"checkbox"`) && !strings.Contains(input[0], " checked")
		if !unticked {
			values.Add(input[1], input[2])
		}
	}
	return values
}

func (m member) submit(status int, operation string, form url.Values) reply {
	m.t.Helper()
	return m.want(status, "POST /do/"+operation, form.Encode(), "Cookie", m.cookie)
}

func TestThePageMarksPublicWhatItShowed(t *testing.T) {
	t.Parallel()
	m := newMember(newHub(t, "").start())
	visitorsPage := func() string { return caller{m.runningHub, ""}.do("GET /playbooks/"+m.guid+"/servers", nil).Body }
	m.do("POST "+m.path+"/mcp-servers", object{"name": "docs", "transport_config": object{"command": "first-mcp"}})
	older := m.form("servers", "publish_mcp_server")
	m.do("PUT "+m.path+"/mcp-servers/docs", object{"transport_config": object{"command": "second-mcp"}})
	m.submit(http.StatusConflict, "publish_mcp_server", older)
	requireText(t, "the visitor's page", visitorsPage(), "is withheld")

	m.submit(http.StatusSeeOther, "publish_mcp_server", m.form("servers", "publish_mcp_server"))
	requireText(t, "the visitor's page", visitorsPage(), "second-mcp")
	m.submit(http.StatusSeeOther, "withhold_mcp_server", m.form("servers", "withhold_mcp_server"))
	requireNoText(t, "the visitor's page", visitorsPage(), "second-mcp")
}

func TestAVisitorsPullLeavesWithheldServersAlone(t *testing.T) {
	t.Parallel()
	b := newHub(t, "").start().addUser("owner").newBook("public")
	const subagent = "---\nname: scout\n---\nSee https://example.test/docs?page=2 first. Why? Then report.\n"
	b.do("PUT "+b.path, object{"config": object{"kitbag": object{"subagents": object{"scout": subagent}}}})
	b.do("POST "+b.path+"/mcp-servers", object{"name": "docs", "transport_config": object{"command": "docs-mcp", "env": object{"LANG": "en"}}})
	b.do("PUT "+b.path+"/mcp-servers/docs/public", object{"digest": b.digestOfFirstServer()})
	for _, name := range []string{"mine", "new"} {
		b.do("POST "+b.path+"/mcp-servers", object{"name": name, "transport_config": object{"command": "x", "args": []string{"-p", unmarked}}})
	}
	h := clitest.NewHome(t)
	h.Write("app/.agents/mcp.json", `{"mcpServers": {"mine": {"command": "my-own"}}}`)
	pull := func() []plan.Row {
		return rowsWith(report(t, h, "pull", b.guid, "app", "--url", b.URL, "--apply", "--overwrite"), plan.Skip)
	}

	skipped := pull()
	equal(t, "skipped servers", len(skipped), 2)
	requireText(t, "the rows", asJSON(skipped), "withholds", ".agents/mcp.json")
	equal(t, "the subagent", h.Read("app/.agents/agents/scout.md"), subagent)
	servers := h.Read("app/.agents/mcp.json")
	requireText(t, "the servers", servers, "my-own", "docs-mcp", `"en"`)
	requireNoText(t, "the servers", servers, `"new"`)

	// A server that is withheld again has not been deleted.
	b.do("PUT "+b.path+"/mcp-servers/docs", object{"transport_config": object{"command": "docs-mcp", "args": []string{"-p", unmarked}}})
	equal(t, "skipped servers after the change", len(pull()), 3)
	equal(t, "the servers after the change", h.Read("app/.agents/mcp.json"), servers)
}

func TestAPullWritesNoMaskedValue(t *testing.T) {
	t.Parallel()
	olderHub, _ := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/manage/playbooks" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		server := object{"name": "docs", "transport_config": object{"command": "docs-mcp", "env": object{"LANG": "[redacted]"}}}
		_, _ = w.Write([]byte(asJSON(object{"id": "1", "guid": "2", "mcp_servers": []object{server}})))
	})
	const mine = `{"mcpServers": {"docs": {"command": "docs-mcp", "env": {"LANG": "en"}}}}`
	h := clitest.NewHome(t)
	h.Write("app/.agents/mcp.json", mine)
	requireText(t, "the plan", h.Run("pull", "2", "app", "--url", olderHub, "--apply", "--overwrite", "--json"), "withholds")
	equal(t, "the servers", h.Read("app/.agents/mcp.json"), mine)
}

// The first sample's hub has a server in a public playbook, and knows nothing of marking one public.
func TestAnUpgradeWithholdsEveryServer(t *testing.T) {
	t.Parallel()
	stored := snapshot(t, "testdata/formats/1")
	content := func(name string) string {
		_, data, _ := strings.Cut(stored[name], "\n")
		return data
	}
	restore := func(h *runningHub) *runningHub {
		h.Write("backup", content("/hub.backup"))
		h.admin("restore", "backup")
		return h
	}
	for name, prepare := range map[string]func(*testing.T) *runningHub{
		"its database": func(t *testing.T) *runningHub {
			h := newHub(t, "")
			h.Write("hub/hub.db", content("/hub/hub.db"))
			return h
		},
		"its backup on SQLite":     func(t *testing.T) *runningHub { return restore(newHub(t, "")) },
		"its backup on PostgreSQL": func(t *testing.T) *runningHub { return restore(newHub(t, postgresDatabase(t))) },
	} {
		t.Run(name, func(t *testing.T) {
			h := prepare(t)
			h.Env = []string{sampleKey}
			owner := caller{h.start(), strings.Join(strings.Fields(content("/owner")), "")}
			guid := owner.do("GET /api/manage/playbooks", nil).at("0", "guid")
			b := book{owner, guid, "/api/playbooks/" + guid}
			requireFilled(t, b)
			command := func() string {
				return caller{h, ""}.do("GET "+b.path+"/mcp-servers", nil).at("0", "transport_config", "command")
			}
			equal(t, "the command that a visitor sees", command(), "")
			b.do("PUT "+b.path+"/mcp-servers/s/public", object{"digest": b.digestOfFirstServer()})
			equal(t, "the command once it is public", command(), "x")
		})
	}
}
