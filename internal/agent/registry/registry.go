// Package registry lists the agents that kitbag knows.
package registry

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/bots"
	"github.com/kitbag/kitbag/internal/agent/coding"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/agent/openclaw"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
)

// All returns every agent, in the order that they are probed and listed.
var All = sync.OnceValue(func() []*agent.Agent {
	agents := []*agent.Agent{hermes.Agent()}
	for _, described := range coding.Layouts() {
		agents = append(agents, described.Agent())
	}
	return append(agents, openclaw.Agent(), bots.Grok(), bots.OpenBot(), store.Agent())
})

// Find returns the agent with the given name or alias.
func Find(name string) (*agent.Agent, error) {
	var names []string
	for _, known := range All() {
		if known.Name == name || slices.Contains(known.Aliases, name) {
			return known, nil
		}
		names = append(names, known.Name)
	}
	return nil, fmt.Errorf("there is no agent %q; choose from %s", name, strings.Join(names, ", "))
}

// Probed lists the agents that an import without a name looks for.
func Probed() []*agent.Agent {
	return slices.DeleteFunc(slices.Clone(All()), func(known *agent.Agent) bool { return known.Name == store.Name })
}

// Recognise names the agent whose folder this is, by the folder's name or else by a file in it.
func Recognise(d *disk.Reader, dir string) (name string, ok bool) {
	if known, err := Find(strings.TrimPrefix(filepath.Base(dir), ".")); err == nil {
		return known.Name, true
	}
	for _, known := range All() {
		if slices.ContainsFunc(known.Telltales, func(file string) bool { return d.Exists(filepath.Join(dir, file)) }) {
			return known.Name, true
		}
	}
	return "", false
}
