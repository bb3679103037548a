package playbook

import (
	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/transfer"
)

// Connection is how an agent is to reach a playbook. The key is only ever named, never written.
type Connection struct {
	URL, GUID string
	// Name is the server's, and Header carries the key in Variable.
	Name, Header, Variable string
	// Memory makes the playbook Hermes's memory provider, instead of a server.
	Memory bool
}

// Connect plans to write a connection into the targets: into the project, where an agent has servers there.
func (p Project) Connect(engine *transfer.Engine, c Connection, targets Targets) error {
	item := kit.Item{Kind: kit.KindServer, Name: c.Name, From: kit.Position{Path: c.URL}}
	key := kit.Reference(c.Variable)
	if c.Header == "Authorization" {
		key = append(kit.Literal("Bearer "), key...)
	}
	k := &kit.Kit{Servers: []kit.Server{{Item: item, Transport: kit.HTTP, URL: kit.Literal(c.URL + "/api/mcp/" + c.GUID), Headers: []kit.Field{{Name: c.Header, Value: key}}}}}
	if c.Memory {
		item.Kind, item.Name, c.Name, c.Variable = kit.KindSetting, "memory provider", "memory", "AGENTPLAYBOOKS_MEMORY_API_KEY"
		k = &kit.Kit{Settings: []kit.Setting{{Item: item, Key: kit.MemoryHub, Value: kit.Hub{URL: c.URL, Playbook: c.GUID}}}}
	}
	k.Secrets = []kit.Secret{{Place: "a key of the playbook", Variable: c.Variable, Kind: item.Kind, Name: item.Name}}
	k.ReadWhole(c.URL)
	var deliveries []transfer.Delivery
	for _, name := range targets.Names {
		known, err := registry.Find(name)
		if err != nil || known.NewWriter == nil || c.Memory && known.Name != hermes.Name {
			return UnknownTarget{name}
		}
		query := p.query(known, targets.Profile)
		if p.Place.Project == p.Disk.Home {
			query = agent.Query{Profile: targets.Profile}
		}
		place, err := known.Locate(p.Disk, query)
		if err != nil {
			return err
		}
		terms := transfer.Terms{Target: transfer.End{Agent: known, Place: place}, Command: targets.Command(known.Name),
			ID: "connect-" + convert.SkillName(c.Name) + "-" + convert.SkillName(c.GUID)}
		deliveries = append(deliveries, transfer.Delivery{Sender: hubSender(c.URL, "the hub"), Kit: k, Terms: terms})
	}
	return engine.Deliver(deliveries...)
}
