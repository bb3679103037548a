//go:build linux

package main

import (
	"bytes"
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

// startHub starts a hub, and returns it with a user's key.
func (b bench) startHub() *server {
	hub := b.start("kitbag", "serve", "--json", "--data", "hub", "--listen", "127.0.0.1:0", "--rate-limit", "0", "--allow-private", "127.0.0.1/32")
	hub.key = field(must(b.command("kitbag", "admin", "add-user", "owner", "--data", "hub", "--json").Output()), "api_key")
	return hub
}

func (s *server) printMemory() {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid)))
	fmt.Printf("\nThe hub's peak memory: %s kB\n", regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])
}
