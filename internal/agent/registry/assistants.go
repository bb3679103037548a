package registry

import "github.com/kitbag/kitbag/internal/agent"

func assistants() []*agent.Agent { return nil }
