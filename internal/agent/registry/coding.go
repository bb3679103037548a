package registry

import "github.com/kitbag/kitbag/internal/agent"

func codingAgents() []*agent.Agent { return nil }
