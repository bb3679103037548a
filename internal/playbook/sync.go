// Package playbook keeps a project's store in step with its agents, with a hub, and with skills on the web.
package playbook

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/secret"
	"github.com/kitbag/kitbag/internal/transfer"
)

// Project is one playbook on this machine.
type Project struct {
	transfer.End
	Disk *disk.Reader
}

// Open returns the playbook in a folder or, if global, the one in the user's home.
func Open(d *disk.Reader, dir string, global bool) (Project, error) {
	known, _ := registry.Find(store.Name)
	place := agent.Place{Agent: store.Name, Project: d.Expand(dir, "")}
	if global {
		place.Project, place.Part = d.Home, store.Global
	}
	if d.Exists(place.Project) && !d.IsDir(place.Project) {
		return Project{}, fmt.Errorf("%s is not a folder", dir)
	}
	return Project{transfer.End{Agent: known, Place: place}, d}, nil
}

// Path returns where one of the playbook's files is.
func (p Project) Path(name string) string { return store.Path(p.Place, name) }

// ledger returns the place of a ledger that is committed with the project.
func (p Project) ledger(name string) *plan.Location {
	return &plan.Location{Path: p.Path(".agents/ledger/" + name + ".json"), Base: p.Place.Project, Portable: true}
}

// manifestName is what AgentPlaybooks calls a target.
func manifestName(known *agent.Agent) string { return strings.TrimSuffix(known.Name, "-code") }

// readsStore is the target whose agent reads the store itself, and needs nothing written.
const readsStore = "grok"

// SyncJob returns the job that carries the store into the named targets, or into those that its manifest enables.
func (p Project) SyncJob(names []string, profile string) (job transfer.Job, err error) {
	manifest, err := p.Disk.ReadDocument(edit.JSON, p.Path(store.ManifestFile))
	if err != nil {
		return job, err
	}
	var sources []transfer.End
	if !p.Disk.Exists(p.Path(store.ManifestFile)) {
		sources = p.agentsInUse(profile)
	}
	asked := len(names) > 0
	for _, target := range edit.List(manifest.Root(), "spec", "targets") {
		if !asked && edit.Text(target, "enabled") == "true" {
			names = append(names, edit.Text(target, "type"))
		}
	}
	for _, source := range sources {
		if job.Routes = append(job.Routes, p.gather(source)); !asked {
			names = append(names, source.Agent.Name)
		}
	}
	var enabled []string
	var targets []transfer.End
	for _, name := range names {
		known, err := registry.Find(name)
		switch {
		case name == readsStore:
			enabled = append(enabled, name)
			job.Notes = append(job.Notes, "Grok reads AGENTS.md and .agents/skills itself, so nothing is written for it.")
		case (err != nil || known.NewWriter == nil || known.Name == store.Name) && asked:
			return job, UnknownTarget{name}
		case err != nil || known.NewWriter == nil || known.Name == store.Name:
			job.Notes = append(job.Notes, "The manifest enables the target "+name+", which kitbag cannot write to.")
		case !slices.ContainsFunc(targets, func(other transfer.End) bool { return other.Agent == known }):
			place, err := known.Locate(p.Disk, p.query(known, profile))
			if err != nil {
				return job, err
			}
			targets, enabled = append(targets, transfer.End{Agent: known, Place: place}), append(enabled, manifestName(known))
		}
	}
	if len(names) == 0 {
		job.Notes = append(job.Notes, "No target is enabled yet. Name some, as in 'kitbag sync --target=hermes,claude'.")
	}
	// The manifest follows the store, so it is written by a route into the store that carries nothing.
	job.Routes = append(job.Routes, transfer.Route{Source: p.End, Target: p.End, ID: "manifest", Once: true,
		Provide: func(*plan.Plan) *kit.Kit { return &kit.Kit{} }, Adjust: func(options *agent.Options) { options.Targets = enabled }})
	job.Routes = append(job.Routes, p.deploy(targets)...)
	return job, nil
}

// UnknownTarget is the error for a target that cannot be written.
type UnknownTarget struct{ Name string }

func (e UnknownTarget) Error() string {
	return fmt.Sprintf("%q is not a target; 'kitbag agents' lists them", e.Name)
}

// query asks for an agent's part of the project. Hermes keeps everything in its profile.
func (p Project) query(known *agent.Agent, profile string) agent.Query {
	if known.Name == hermes.Name || p.Place.Part == store.Global {
		return agent.Query{Profile: profile}
	}
	return agent.Query{Project: p.Place.Project}
}

func (p Project) agentsInUse(profile string) (found []transfer.End) {
	for _, known := range registry.Probed() {
		place, err := known.Locate(p.Disk, p.query(known, profile))
		if end := (transfer.End{Agent: known, Place: place}); err == nil && known.NewWriter != nil && known.Name != hermes.Name && end.Installed(p.Disk) {
			found = append(found, end)
		}
	}
	return found
}

// gather returns the route that starts the store from what one agent's folders hold. Nothing personal goes.
func (p Project) gather(source transfer.End) transfer.Route {
	shared := func(item kit.Item) bool {
		name, inside := disk.Within(p.Place.Project, item.From.Path)
		return inside && !strings.Contains(name, ".local.") && !strings.HasPrefix(name, store.SkillsDir)
	}
	return transfer.Route{Source: source, Target: p.End, ID: source.Agent.Name, Once: true, Provide: func(*plan.Plan) *kit.Kit {
		all := source.Read(p.Disk, agent.Options{}).Kit
		k := &kit.Kit{Secrets: all.Secrets, Skills: slices.DeleteFunc(all.Skills, func(skill kit.Skill) bool { return !shared(skill.Item) })}
		k.Leftovers = slices.DeleteFunc(all.Leftovers, func(left kit.Leftover) bool {
			return left.Kind != kit.KindSkill && (left.Kind != kit.KindServer || p.Place.Part == store.Global) || !shared(left.Item)
		})
		if p.Place.Part == store.Global {
			return k
		}
		k.Servers = slices.DeleteFunc(all.Servers, func(server kit.Server) bool { return !shared(server.Item) })
		k.Subagents = slices.DeleteFunc(all.Subagents, func(subagent kit.Subagent) bool { return !shared(subagent.Item) })
		// A server must not reach other agents without the rules that hold its tools back.
		k.Rules = slices.DeleteFunc(all.Rules, func(rule kit.Rule) bool {
			return rule.Subject != kit.MCPTool || rule.Effect != kit.Deny || !shared(rule.Item)
		})
		// Beside an AGENTS.md, an agent's own file is there because it differs.
		if !p.Disk.Exists(p.Path(store.InstructionsFile)) && len(all.Texts) > 0 && shared(all.Texts[0].Item) && convert.Scope(all.Texts[0]) == "" {
			k.Texts = all.Texts[:1]
		}
		return k
	}}
}

// deploy returns a route from the store into each target.
func (p Project) deploy(targets []transfer.End) (routes []transfer.Route) {
	var read *kit.Kit
	copies := slices.ContainsFunc(targets, func(target transfer.End) bool { return target.Agent.Name != hermes.Name })
	for _, target := range targets {
		route := transfer.Route{Source: p.End, Target: target, ID: store.Name, Live: &agent.Live{Skills: p.Path(store.SkillsDir)},
			Again: "kitbag sync " + approval.Quote(p.Place.Project) + " --target=" + target.Agent.Name + " --apply",
			Provide: func(sofar *plan.Plan) *kit.Kit {
				if read == nil {
					read = store.After(p.Disk, sofar, p.Place, copies)
					shown := secret.Scrub(&kit.Kit{Servers: read.Servers}, "", secret.NewNamer(nil))
					for i, server := range shown.Servers {
						read.Servers[i].Item = server.Noted(disclose(server)...)
					}
				}
				return read
			}}
		switch {
		case p.Place.Part == store.Global:
			route.ID, route.Again = store.Name+"-global", "kitbag sync --global --target="+target.Agent.Name+" --apply"
			route.Adopts = target.Agent.Name != hermes.Name
		case target.Place.Project != "":
			route.Ledger, route.Adopts = p.ledger(target.Agent.Name), true
		default:
			// One profile can follow several projects.
			route.ID = convert.SkillName(filepath.Base(p.Place.Project)) + "-" + string(kit.DigestOf([]byte(disk.Resolve(p.Place.Project)))[:6])
		}
		routes = append(routes, route)
	}
	return routes
}
