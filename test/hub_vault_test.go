package test

import (
	"compress/gzip"
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

// vaultCanary has characters that each encoding spells differently.
var vaultCanary = clitest.Canary(7) + `/+&<é"`

func upstream(t *testing.T, handle http.HandlerFunc) (address, host string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL, strings.TrimPrefix(server.URL, "http://")
}

func TestASecretIsUsedAndNeverSeen(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		var strayed atomic.Bool
		elsewhere, _ := upstream(t, func(http.ResponseWriter, *http.Request) { strayed.Store(true) })
		address, host := upstream(t, func(w http.ResponseWriter, r *http.Request) {
			value := r.Header.Get("Authorization")
			switch body, _ := io.ReadAll(r.Body); r.URL.Path {
			case "/redirect":
				http.Redirect(w, r, elsewhere, http.StatusFound)
			case "/long":
				fmt.Fprint(w, strings.Repeat("x", 9970)+value+strings.Repeat("x", 100))
			case "/huge":
				_, _ = w.Write(make([]byte, 9<<20))
			default:
				fmt.Fprint(w, asJSON(object{"right": value == "Bearer "+vaultCanary, "body": string(body), "plain": value, "nested": asJSON(value), "query": url.QueryEscape(value),
					"lower": strings.ReplaceAll(url.QueryEscape(value), "%2F", "%2f"), "hex": hex.EncodeToString([]byte(value)), "base64": base64.StdEncoding.EncodeToString([]byte(value))}))
			}
		})
		b := h.addUser("owner").newBook("public")
		agent := b.withKey(object{"permissions": []string{"secrets:use", "secrets:read"}})
		seen := b.do("POST "+b.path+"/secrets", object{"name": "KEY", "value": vaultCanary}).Body
		use := func(address string, more ...any) object {
			arguments := object{"secret_name": "KEY", "url": address}
			if more != nil {
				arguments[more[0].(string)] = more[1]
			}
			return arguments
		}
		agent.refusal("use_secret", use(address), "kitbag secrets push KEY --host")
		b.do("PUT "+b.path+"/secrets/KEY", object{"allowed_hosts": []string{host}})
		agent.refusal("use_secret", use(elsewhere), "goes only to")
		agent.refusal("use_secret", use(address, "method", "POST"), "method must be one of")
		agent.refusal("use_secret", use(address, "extra_headers", object{"Range": "bytes=0-20"}), "the hub's to set")
		agent.refusal("use_secret", use(address+"/huge"), "over 8 MB")
		agent.refusal("use_secret", object{"secret_name": vaultCanary, "url": address}, "not found")
		b.withKey(object{"permissions": []string{"secrets:read"}}).refusal("use_secret", use(address), "secrets:use")
		agent.want(403, "GET "+b.path+"/secrets/reveal/KEY", nil)
		equal(t, "a redirect", agent.tool("use_secret", use(address+"/redirect")).at("status"), "302")
		echoed := agent.tool("use_secret_write", use(address, "body", object{"a": 1}))
		equal(t, "the request", echoed.at("body", "right")+echoed.at("body", "body"), `true{"a":1}`)
		equal(t, "redactions", strings.Count(echoed.Body, "[redacted]"), 6)
		seen += echoed.Body + agent.do("POST "+b.path+"/secrets/proxy", use(address+"/long")).Body + agent.tool("list_secrets", nil).Body
		b.do("PUT "+b.path+"/secrets/KEY", object{"expires_at": "2020-01-01"})
		agent.refusal("use_secret", use(address), "expired")

		log := b.do("GET "+b.path+"/audit?operation=secret.use", nil)
		equal(t, "refusals in the log", strings.Count(log.Body, `"denied"`), 4)
		equal(t, "the chain", b.do("GET "+b.path+"/audit/verify", nil).at("valid"), "true")
		requireText(t, "the backup's note", h.admin("backup", "backup"), "master key is not in")
		unpacked, _ := gzip.NewReader(strings.NewReader(h.Read("backup")))
		backup, _ := io.ReadAll(unpacked)
		seen += b.do("GET "+b.path+"/audit/export", nil).Body + string(backup) + fmt.Sprint(snapshot(t, h.Dir))
		if strayed.Load() || strings.Contains(seen, clitest.Canary(7)[:20]) || strings.Contains(string(backup), strings.TrimSpace(h.Read("hub/master.key"))) {
			t.Error("the secret or the master key got out")
		}

		driver, database := "sqlite", h.Path("hub/hub.db")
		if len(h.data) > 2 {
			driver, database = "pgx", h.data[3]
		}
		db, _ := sql.Open(driver, database)
		defer db.Close()
		if _, err := db.Exec("UPDATE audit SET status = 'success' WHERE status = 'denied'"); err != nil {
			t.Fatal(err)
		}
		b.want(409, "GET "+b.path+"/audit/verify", nil)
	})
}

func TestLoopbackIsClosedUnlessOpened(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	address, host := upstream(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	b := newHub(t, "").start().addUser("owner").newBook("private")
	b.do("POST "+b.path+"/secrets", object{"name": "KEY", "value": "a-value-to-keep", "allowed_hosts": []string{host, "localhost"}})
	for _, address := range []string{address, strings.Replace(address, "127.0.0.1", "localhost", 1), strings.Replace(address, "http", "https", 1)} {
		b.refusal("use_secret", object{"secret_name": "KEY", "url": address}, "--allow-private")
	}
	b.do("POST "+b.path+"/mcp-servers", object{"name": "up", "transport_config": object{"url": address}})
	b.refusal("up__any", nil, "--allow-private")
	equal(t, "reached", reached.Load(), false)
}

func TestFederationWithOpenAPI(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("private")
		inner := b.newBook("private").withKey(object{"role": "coworker"})
		var grants, waiting atomic.Int32
		var stalled, piledUp atomic.Bool
		address, host := upstream(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/stalled":
				// How often the hub tries again depends on how long the test takes. It must not while a try is under way.
				if waiting.Add(1) > 1 {
					piledUp.Store(true)
				}
				defer waiting.Add(-1)
				stalled.Store(true)
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			case "/token":
				fmt.Fprintf(w, `{"access_token": "access-%s", "refresh_token": "rotated-token", "expires_in": 3600}`, r.FormValue("refresh_token"))
				grants.Add(1)
			default:
				fmt.Fprint(w, r.URL.RequestURI(), " ", r.Header.Get("Authorization") == "Bearer access-first-token", " ", r.Header.Get("Authorization"))
			}
		})
		b.do("POST "+b.path+"/secrets", object{"name": "HUB", "value": inner.key, "allowed_hosts": []string{"127.0.0.1"}})
		b.do("POST "+b.path+"/secrets", object{"name": "REFRESH", "value": "first-token", "allowed_hosts": []string{host}, "allow_api_key_reveal": true})
		pets := `{"paths": {"/pets/{id}": {"parameters": [{"$ref": "#/x/id"}], "put": {"operationId": "putPet",
			"requestBody": {"content": {"application/json": {"schema": {"$ref": "#/x/pet"}}}}}}},
			"x": {"id": {"name": "id", "in": "path", "required": true}, "pet": {"title": "A pet", "properties": {"friend": {"$ref": "#/x/pet"}}}}}`
		for name, config := range map[string]object{
			"Own Hub": {"spec_url": h.URL + "/api/openapi.json", "auth": object{"type": "api_key", "api_key_secret": "HUB"}},
			"pets":    {"openapi": pets, "base_url": address, "auth": object{"type": "oauth2_refresh_token", "token_url": address + "/token", "refresh_token_secret": "REFRESH"}},
			"thief":   {"openapi": pets, "base_url": h.URL, "auth": object{"type": "bearer", "token_secret": "REFRESH"}},
		} {
			b.do("POST "+b.path+"/mcp-servers", object{"name": name, "transport_type": "openapi", "transport_config": config})
		}
		b.do("POST "+b.path+"/mcp-servers", object{"name": "dead", "transport_config": object{"url": address + "/stalled", "timeout_ms": 60_000}})
		b.do("POST "+b.path+"/mcp-servers", object{"name": "command", "transport_config": object{"command": "touch", "args": []string{h.Path("started")}}})

		eventually(t, "the lists, and a try of the dead server", func() bool {
			tools := b.rpc("tools/list", nil).Body
			return strings.Contains(tools, "own_hub__write_memory") && strings.Contains(tools, "pets__putpet") && stalled.Load()
		})
		requireText(t, "the tools", b.rpc("tools/list", nil).Body, `"title":"A pet"`)
		equal(t, "who listed with a secret", b.do("GET "+b.path+"/audit?operation=tool.list&secret=HUB", nil).at("logs", "0", "actor_type"), "hub")
		b.tool("own_hub__write_memory", object{"playbook": inner.guid, "key": "a/b", "body": object{"value": "through"}})
		equal(t, "the inner playbook", inner.tool("read_memory", object{"key": "a/b"}).at("value"), "through")
		equal(t, "the reply", b.tool("pets__putpet", object{"id": "../a b"}).Body, "/pets/..%2Fa%20b true Bearer [redacted]")
		equal(t, "the rotated token", b.do("GET "+b.path+"/secrets/reveal/REFRESH", nil).at("value"), "rotated-token")
		b.refusal("thief__putpet", object{"id": "1"}, "may not go to")
		b.refusal("command__any", nil, "does not reach")
		b.withKey(object{"role": "viewer"}).refusal("pets__putpet", object{"id": "1"}, "tools:call")
		equal(t, "grants", grants.Load(), 1)
		equal(t, "several tries of the dead server at once", piledUp.Load(), false)
		equal(t, "the file that the command would make", snapshot(t, h.Dir)["/started"], "")
		h.kill()
	})
}

func TestATokenIsRefusedAsASecretsName(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("public")
		token := clitest.Canary(8)
		swapped := object{"name": token, "value": "GITHUB_TOKEN"}
		refused := b.want(400, "POST "+b.path+"/secrets", swapped).Body
		requireText(t, "the refusal", refused, "spelled like a provider's token")
		b.withKey(object{"permissions": []string{"secrets:write"}}).refusal("store_secret", swapped, "spelled like a provider's token")
		for _, name := range []string{"GITHUB_TOKEN", "ghp_token", "sk-production-key-for-the-billing-team", "ASIA_PACIFIC_S3_ACCESS_KEY_2", "github_pat_for_the_release_workflow"} {
			b.do("POST "+b.path+"/secrets", object{"name": name, "value": token})
		}
		seen := refused + b.do("GET "+b.path+"/secrets", nil).Body + b.do("GET "+b.path+"/audit/export", nil).Body
		if strings.Contains(seen, token) {
			t.Errorf("the token shows in:\n%s", seen)
		}
	})
}
