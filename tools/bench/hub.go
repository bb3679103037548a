//go:build linux

package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"sync/atomic"
	"time"
)

const playbooks, memories, callers = 1000, 100_000, 8

//go:embed stateless.mjs
var statelessServer string

var transport = &http.Transport{MaxIdleConnsPerHost: callers}

// server is a process of ours on loopback.
type server struct {
	URL, key string
	process  *exec.Cmd
}

func (b bench) start(args ...string) *server {
	s := &server{process: b.command(args...)}
	out := must(s.process.StdoutPipe())
	check(s.process.Start())
	check(json.NewDecoder(out).Decode(s))
	return s
}

func (s *server) stop() { _, _ = s.process.Process.Kill(), s.process.Wait() }

func serveBare(path string) {
	content, listener := must(os.ReadFile(path)), must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("{\"url\": \"http://%s\"}\n", listener.Addr())
	check(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })))
}

// send gets a path, or posts a body to it.
func (s *server) send(path string, body object) []byte {
	request := must(http.NewRequest(http.MethodGet, s.URL+path, nil))
	if body != nil {
		request = must(http.NewRequest(http.MethodPost, s.URL+path, bytes.NewReader(must(json.Marshal(body)))))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	}
	if s.key != "" {
		request.Header.Set("X-API-Key", s.key)
	}
	response := must(transport.RoundTrip(request))
	defer response.Body.Close()
	reply := must(io.ReadAll(response.Body))
	if response.StatusCode >= 300 || bytes.Contains(reply, []byte(`"error":`)) || bytes.Contains(reply, []byte(`"isError":true`)) {
		log.Panicf("%s: %s: %.500s", path, response.Status, reply)
	}
	return reply
}

func (s *server) tool(guid, name string, arguments object) {
	s.send("/api/mcp/"+guid, object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": name, "arguments": arguments}})
}

// load makes so many calls from so many callers, and prints their rate and times.
func load(name string, count, callers int, call func(n int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	times, start := make([]time.Duration, count), time.Now()
	for range callers {
		group.Go(func() {
			for n := int(next.Add(1)) - 1; n < count; n = int(next.Add(1)) - 1 {
				began := time.Now()
				call(n)
				times[n] = time.Since(began)
			}
		})
	}
	group.Wait()
	fmt.Printf("| %s | %d | %.0f | %.2f | %.2f |\n", name, callers, float64(count)/time.Since(start).Seconds(), percentile(times, 50), percentile(times, 99))
}

func field(reply []byte, name string) string {
	var fields object
	check(json.Unmarshal(reply, &fields))
	return fields[name].(string)
}

func (b bench) timeHub() {
	skill := "---\nname: lint\ndescription: Lint\n---\n" + b.prose(30)
	write(b.home+"/SKILL.md", skill)
	hub := b.start("kitbag", "serve", "--json", "--data", "hub", "--listen", "127.0.0.1:0", "--rate-limit", "0", "--allow-private", "127.0.0.1/32")
	defer hub.stop()
	bare := b.start(must(os.Executable()), "-bare", "SKILL.md")
	defer bare.stop()
	anyone := *hub
	hub.key = field(must(b.command("kitbag", "admin", "add-user", "owner", "--data", "hub", "--json").Output()), "api_key")
	guids, phrases := make([]string, playbooks), b.lines(1000, "%[2]s", 20)
	key := func(n int) string { return fmt.Sprint("key-", n*7919%memories) }

	fmt.Print("\n| hub | callers | calls/s | median ms | p99 ms |\n|---|--:|--:|--:|--:|\n")
	load("REST: make a playbook", playbooks, callers, func(n int) {
		guids[n] = field(hub.send("/api/manage/playbooks", object{"name": fmt.Sprint("Playbook ", n), "visibility": "public"}), "guid")
	})
	guid, path := guids[0], "/api/playbooks/"+guids[0]
	remember := func(n int) {
		hub.tool(guid, "write_memory", object{"key": key(n), "value": fmt.Sprintf("%s ticket%dx", phrases[n%len(phrases)], n)})
	}
	load("MCP: write_memory", memories, callers, remember)
	read := func(n int) { hub.tool(guid, "read_memory", object{"key": key(n)}) }
	load("MCP: read_memory", 20_000, callers, read)
	if peers := os.Getenv("KITBAG_TEST_NPM"); peers != "" {
		write(b.home+"/stateless.mjs", statelessServer)
		sdk := b.start("node", "stateless.mjs", peers)
		defer sdk.stop()
		for _, name := range []string{"the TypeScript SDK, warming up", "the TypeScript SDK: read_memory"} {
			load(name, 5000, callers, func(int) { sdk.tool(guid, "read_memory", object{"key": "key-1"}) })
		}
	}
	load("REST: read a memory", 20_000, callers, func(n int) { hub.send(path+"/memory?key="+key(n), nil) })
	hub.send(path+"/skills", object{"name": "lint", "content": skill})
	load("well-known: SKILL.md", 50_000, callers, func(int) { anyone.send("/.well-known/skills/lint/SKILL.md", nil) })
	load("a bare handler: the same bytes", 50_000, callers, func(int) { bare.send("/", nil) })
	load("page: explore", 500, callers, func(int) { anyone.send("/explore", nil) })
	load("MCP: read_memory", 3000, 1, read)
	load("MCP: search_memory, a rare word", 3000, 1, func(n int) { hub.tool(guid, "search_memory", object{"search": fmt.Sprintf("ticket%dx", n*31)}) })
	load("MCP: search_memory, a common word", 40, 1, func(n int) { hub.tool(guid, "search_memory", object{"search": words[n%len(words)]}) })
	hub.send(path+"/secrets", object{"name": "KEY", "value": b.phrase(4), "allowed_hosts": []string{bare.URL[len("http://"):]}})
	load("MCP: write_memory", 2000, 1, remember)
	load("the upstream, directly", 2000, 1, func(int) { bare.send("/", nil) })
	load("MCP: use_secret", 2000, 1, func(int) { hub.tool(guid, "use_secret", object{"secret_name": "KEY", "url": bare.URL}) })
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", hub.process.Process.Pid)))
	fmt.Printf("\nThe hub's peak memory: %s kB\n", regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])
}
