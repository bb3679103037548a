package test

import (
	"fmt"
	"net/http"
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
