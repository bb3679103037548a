package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

const echoAPI = `{"paths": {"/echo": {"get": {"operationId": "echo"}}}}`

func TestASecretIsClearedAsItWasSent(t *testing.T) {
	t.Parallel()
	token := clitest.Canary(3)
	address, host := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Get("X-API-Key")
		fmt.Fprint(w, sent == token, " <", sent, ">")
	})
	b := newHub(t, "").start("--allow-private", "127.0.0.1/32").addUser("owner").newBook("private")
	b.do("POST "+b.path+"/secrets", object{"name": "KEY", "value": "unused", "allowed_hosts": []string{host}})
	config := object{"openapi": echoAPI, "base_url": address, "auth": object{"type": "api_key", "api_key_secret": "KEY"}}
	b.do("POST "+b.path+"/mcp-servers", object{"name": "api", "transport_type": "openapi", "transport_config": config})
	use := object{"secret_name": "KEY", "url": address, "header_name": "X-API-Key", "header_prefix": ""}

	for _, padded := range []string{" %s", "%s ", "\t%s\t", "%s\r\n"} {
		b.tool("rotate_secret", object{"name": "KEY", "value": fmt.Sprintf(padded, token)})
		equal(t, fmt.Sprintf("%q through use_secret", padded), b.tool("use_secret", use).at("body"), "true <[redacted]>")
		equal(t, fmt.Sprintf("%q through a server", padded), b.tool("api__echo", nil).Body, "true <[redacted]>")
	}
	b.tool("rotate_secret", object{"name": "KEY", "value": token + "\n" + token})
	b.refusal("use_secret", use, "several lines")
	b.refusal("api__echo", nil, "several lines")
}

func TestThePageKeepsASecretsLineBreaks(t *testing.T) {
	t.Parallel()
	m := newMember(newHub(t, "").start())
	page := m.want(http.StatusOK, "GET /playbooks/"+m.guid+"/secrets", nil, "Cookie", m.cookie).Body
	requireText(t, "the field, since an input drops line breaks", page, `<textarea name="value"`)
	form := m.form("secrets", "store_secret")
	form.Set("name", "CERTIFICATE")
	form.Set("value", "first\r\n second\r\n")
	m.submit(http.StatusSeeOther, "store_secret", form)
	m.do("PUT "+m.path+"/secrets/CERTIFICATE", object{"allow_api_key_reveal": true})
	equal(t, "the value", m.do("GET "+m.path+"/secrets/reveal/CERTIFICATE", nil).at("value"), "first\n second\n")
}

func TestATokenInPlaceOfASecretsNameIsRefused(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("private")
		const address = "http://127.0.0.1:1"
		server := func(auth object) object {
			return object{"name": "up", "transport_config": object{"url": address, "auth": auth}}
		}
		b.do("POST "+b.path+"/secrets", object{"name": "KEY", "value": "a-value-to-keep"})
		for _, pasted := range []string{clitest.Canary(4), strings.Repeat("A1B2", 8)} {
			for _, auth := range []object{
				{"type": "bearer", "token_secret": pasted},
				{"token_secret": pasted},
				{"type": "api_key", "api_key_secret": "KEY", "token_secret": pasted},
				{"type": "oauth2_client_credentials", "client_secret": pasted},
				{"type": "oauth2_refresh_token", "refresh_token_secret": pasted},
				{"type": "oauth2_refresh_token", "refresh_token_secret": pasted, "authorization_url": address},
			} {
				refusal := b.want(http.StatusBadRequest, "POST "+b.path+"/mcp-servers", server(auth)).Body
				requireText(t, "the refusal", refusal, "_secret names")
				requireNoText(t, "the refusal", refusal, pasted)
			}
		}
		b.do("POST "+b.path+"/mcp-servers", server(object{"CLIENT_SECRET": "${AN_AGENTS_OWN}"}))
		b.do("PUT "+b.path+"/mcp-servers/up", server(object{"type": "bearer", "token_secret": "KEY"}))
		b.want(http.StatusBadRequest, "PUT "+b.path+"/mcp-servers/up", server(object{"type": "bearer", "token_secret": clitest.Canary(4)}))

		// A server whose secret is gone is as one that an older hub saved with a token for a name.
		b.do("DELETE "+b.path+"/secrets/KEY", nil)
		b.do("PUT "+b.path+"/mcp-servers/up", object{"description": "Still editable."})
		b.refusal("up__any", nil, "secret not found")
		entry := b.do("GET "+b.path+"/audit?operation=tool.call", nil)
		equal(t, "the audited server and secret", entry.at("logs", "0", "target")+entry.at("logs", "0", "secret_name"), "up")
	})
}

func TestAnOlderPageCannotLoosenASecret(t *testing.T) {
	t.Parallel()
	m := newMember(newHub(t, "").start())
	hosts := []string{"kept.example.test", "removed.example.test"}
	m.do("POST "+m.path+"/secrets", object{"name": "KEY", "value": "first", "allowed_hosts": hosts, "allow_api_key_reveal": true})
	olderValue, olderSettings := m.form("secrets", "rotate_secret"), m.form("secrets", "update_secret")

	lockDown := m.form("secrets", "update_secret")
	lockDown.Set("allowed_hosts", hosts[0])
	lockDown.Set("allow_api_key_reveal", "false")
	m.submit(http.StatusSeeOther, "update_secret", lockDown)

	olderValue.Set("value", "second")
	m.submit(http.StatusSeeOther, "rotate_secret", olderValue)
	olderSettings.Set("expires_at", "2099-01-01")
	m.submit(http.StatusConflict, "update_secret", olderSettings)
	requireText(t, "the settings", m.do("GET "+m.path+"/secrets", nil).Body, `"allowed_hosts":["kept.example.test"]`, `"allow_api_key_reveal":false`)

	m.do("PUT "+m.path+"/secrets/KEY", object{"allow_api_key_reveal": true})
	equal(t, "the value", m.do("GET "+m.path+"/secrets/reveal/KEY", nil).at("value"), "second")
}
