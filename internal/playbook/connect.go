package playbook

import (
	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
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

// ConnectJob returns the job that writes a connection into the named agents: into the project, where an agent has servers there.
func (p Project) ConnectJob(c Connection, names []string, profile string) (job transfer.Job, err error) {
	item := kit.Item{Kind: kit.KindServer, Name: c.Name, From: kit.Position{Path: c.URL}}
	key := kit.Reference(c.Variable)
	if c.Header == "Authorization" {
		key = append(kit.Literal("Bearer "), key...)
	}
	k := &kit.Kit{Servers: []kit.Server{{Item: item, Transport: kit.HTTP, URL: kit.Literal(c.URL + "/api/mcp/" + c.GUID), Headers: []kit.Field{{Name: c.Header, Value: key}}}}}
	flags := " --name " + c.Name + " --key-env " + c.Variable + " --key-header " + approval.Quote(c.Header)
	if c.Memory {
		flags = " --memory"
		item.Kind, item.Name, c.Name, c.Variable = kit.KindSetting, "memory provider", "memory", "AGENTPLAYBOOKS_MEMORY_API_KEY"
		k = &kit.Kit{Settings: []kit.Setting{{Item: item, Key: kit.MemoryHub, Value: kit.Hub{URL: c.URL, Playbook: c.GUID}}}}
	}
	k.Secrets = []kit.Secret{{Place: "a key of the playbook", Variable: c.Variable, Kind: item.Kind, Name: item.Name}}
	if profile != "" {
		flags += " --profile " + approval.Quote(profile)
	}
	if p.Place.Part == store.Global {
		flags += " --global"
	} else {
		flags = " " + approval.Quote(p.Place.Project) + flags
	}
	for _, name := range names {
		known, err := registry.Find(name)
		if err != nil || known.NewWriter == nil || c.Memory && known.Name != hermes.Name {
			return job, UnknownTarget{name}
		}
		query := p.query(known, profile)
		if p.Place.Project == p.Disk.Home {
			query = agent.Query{Profile: profile}
		}
		place, err := known.Locate(p.Disk, query)
		if err != nil {
			return job, err
		}
		job.Routes = append(job.Routes, transfer.Route{Source: hubEnd(c.URL, "the hub"), Target: transfer.End{Agent: known, Place: place},
			ID: "connect-" + convert.SkillName(c.Name) + "-" + convert.SkillName(c.GUID), Provide: func(*plan.Plan) *kit.Kit { return k },
			Again: "kitbag connect " + c.GUID + " --url " + c.URL + " --target " + known.Name + flags + " --apply"})
	}
	return job, nil
}
