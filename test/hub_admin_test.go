package test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestNoAcknowledgedWriteIsLostToAKill(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b, r := h.addUser("owner").newBook("private"), rand.New(rand.NewPCG(1, 1))
		var acknowledged sync.Map
		for round := range repeats(50) {
			var wg sync.WaitGroup
			flowing := make(chan bool, 4)
			for writer := range 3 {
				wg.Go(func() {
					defer func() { flowing <- true }()
					for n := range 1000 {
						key := fmt.Sprintf("%d-%d-%d", round, writer, n)
						if b.try("PUT "+b.path+"/memory/"+key, object{"value": key}).Status != http.StatusOK {
							return
						}
						if acknowledged.Store(key, true); n == 0 && writer == 0 {
							flowing <- true
						}
					}
				})
			}
			<-flowing
			time.Sleep(time.Duration(r.IntN(15_000)) * time.Microsecond)
			h.kill()
			wg.Wait()
			h.start("--rate-limit", "0")
		}
		for key := range acknowledged.Range {
			b.do("GET "+b.path+"/memory/"+key.(string), nil)
		}
	})
}

// fillHub gives a hub some of everything.
func fillHub(h *runningHub) book {
	b := h.addUser("owner").newBook("public")
	b.do("POST "+b.path+"/skills", object{"name": "lint", "content": "One", "attachments": []object{{"filename": "a", "content": "AP8=", "encoding": "base64"}, {"filename": "empty", "content": ""}}})
	b.do("PUT "+b.path+"/skills/lint", object{"content": "Two"})
	b.do("POST "+b.path+"/secrets", object{"name": "KEY", "value": "kept", "allow_api_key_reveal": true})
	b.do("POST "+b.path+"/mcp-servers", object{"name": "s", "transport_config": object{"command": "x"}})
	b.tool("write_memory", object{"key": "k", "value": "earlier"})
	b.tool("write_memory", object{"key": "k", "value": "a needle"})
	b.tool("write_canvas", object{"run_id": b.tool("create_run", object{"name": "r"}).at("id"), "slug": "doc", "name": "Doc", "content": "# A"})
	return b
}

func requireFilled(t *testing.T, b book) {
	t.Helper()
	requireText(t, "the playbook", b.do("GET "+b.path, nil).Body, `"content":"AP8="`, `"content":"Two"`, `"command":"x"`)
	equal(t, "the rest", b.do("GET "+b.path+"/skills/lint/versions", nil).at("0", "content")+b.do("GET "+b.path+"/secrets/reveal/KEY", nil).at("value")+
		b.do("GET "+b.path+"/memory?search=needle", nil).at("0", "key")+b.do("GET "+b.path+"/memory?history_key=k", nil).at("0", "value")+
		b.do("GET "+b.path+"/canvas", nil).at("0", "slug")+b.do("GET "+b.path+"/audit/verify", nil).at("valid")+
		b.do("GET /.well-known/skills/index.json", nil).at("skills", "0", "name"), "Onekeptkearlierdoctruelint")
}

func TestALiveBackupMovesToEitherDatabase(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := fillHub(h)
		h.admin("backup", "backup")
		databases := []string{""}
		if os.Getenv("KITBAG_TEST_POSTGRES") != "" {
			databases = append(databases, postgresDatabase(t))
		}
		for _, database := range databases {
			restored := newHub(t, database)
			restore := func(file string) string {
				return restored.Try(append([]string{"admin", "restore", file}, restored.data...)...).Stderr
			}
			restored.Write("cut", h.Read("backup")[:len(h.Read("backup"))-20])
			requireText(t, "a cut backup", restore("cut"), "damaged")
			equal(t, "the restore", restore(h.Path("backup")), "")
			requireText(t, "a second restore", restore(h.Path("backup")), "already in use")
			requireText(t, "a start without the key", restored.Try(append([]string{"serve"}, restored.data...)...).Stderr, "master key")
			restored.Env = []string{"KITBAG_MASTER_KEY=" + h.Read("hub/master.key")}
			requireFilled(t, b.as(caller{restored.start(), b.key}))
		}
	})
}

func TestMasterKey(t *testing.T) {
	t.Parallel()
	h := newHub(t, "").start()
	b, old := fillHub(h), h.Read("hub/master.key")
	requireText(t, "a second hub", h.Try("serve", "--data", "hub").Stderr, "already running")
	h.admin("rotate-key")
	requireFilled(t, b)
	if _ = h.process.Process.Signal(os.Interrupt); h.process.Wait() != nil {
		t.Error("an interrupt is no failure")
	}
	h.Env = []string{"KITBAG_MASTER_KEY=" + old}
	requireText(t, "the old key", h.Try("serve", "--data", "hub").Stderr, "not the one")
	// A rotation that was cut short before its last step.
	h.Env = nil
	h.Write("hub/master.key.new", h.Read("hub/master.key"))
	h.Write("hub/master.key", old)
	h.start()
	requireFilled(t, b)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	h := newHub(t, "")
	h.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	h.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	response, err := lender.Client().Get(h.start("--tls-cert", "cert.pem", "--tls-key", "key.pem").URL + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	equal(t, "a healthy hub over TLS", response.StatusCode == http.StatusOK && response.TLS.Version >= tls.VersionTLS12 && strings.HasPrefix(h.URL, "https://"), true)
}
