package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// fakeModel speaks just enough of the chat completions protocol, and keeps what it is sent.
type fakeModel struct {
	URL string
	mu  sync.Mutex
	log string
}

func (m *fakeModel) requests() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log
}

// newFakeModel starts a model that first calls the memory tool with the given arguments, if any, and then says hello.
func newFakeModel(t *testing.T, memoryCall string) *fakeModel {
	m := &fakeModel{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		m.log += r.Header.Get("Authorization") + string(body)
		m.mu.Unlock()
		message, finish := `{"role": "assistant", "content": "Hello from the fake model"}`, "stop"
		if memoryCall != "" && strings.Contains(string(body), `"tools"`) && !strings.Contains(string(body), "call_1") {
			message, finish = `{"role": "assistant", "tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": {"name": "memory", "arguments": `+asJSON(memoryCall)+`}}]}`, "tool_calls"
		}
		const reply = `{"id": "1", "model": "fake", "choices": [{"index": 0, %q: %s, "finish_reason": %q}]}`
		if strings.Contains(strings.ReplaceAll(string(body), " ", ""), `"stream":true`) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: "+reply+"\n\ndata: [DONE]\n\n", "delta", message, finish)
		} else {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, reply, "message", message, finish)
		}
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL + "/v1"
	return m
}
