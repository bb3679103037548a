package registry

import "github.com/kitbag/kitbag/internal/agent"

func hermesAgent() []*agent.Agent { return nil }
