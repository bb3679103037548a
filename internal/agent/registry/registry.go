// Package registry lists the agents that kitbag knows.
package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
)

// All returns every agent, in the order that they are probed and listed.
func All() []*agent.Agent {
	return slices.Concat(
		hermesAgent(),
		codingAgents(),
		assistants(),
	)
}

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
