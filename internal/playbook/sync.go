// Package playbook keeps a project's store in step with its agents, with a hub, and with skills on the web.
package playbook

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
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

// Targets are the agents that the user has named.
type Targets struct {
	Names []string
	// Profile is Hermes's.
	Profile string
	// Command returns the command that runs the same again for one agent.
	Command func(agent string) string
}

// Sync plans to carry the store into the named targets, or into those that its manifest enables.
// Without a manifest, the store is first gathered from the agents that the project uses.
func (p Project) Sync(engine *transfer.Engine, targets Targets) error {
	manifest, err := p.Disk.ReadDocument(edit.JSON, p.Path(store.ManifestFile))
	if err = cmp.Or(err, store.CheckManifest(p.Disk, p.Place)); err != nil {
		return err
	}
	var sources []transfer.End
	if !p.Disk.Exists(p.Path(store.ManifestFile)) {
		sources = p.agentsInUse(targets.Profile)
	}
	asked := len(targets.Names) > 0
	if !asked {
		targets.Names = usualTargets(manifest.Root(), sources)
	}
	ends, enabled, err := p.locateTargets(engine.Plan, targets, asked)
	if err != nil {
		return err
	}
	for _, end := range slices.Concat(sources, ends) {
		end.Forbid(p.Disk)
	}
	var gathered []transfer.Delivery
	for _, source := range sources {
		gathered = append(gathered, p.gather(source))
	}
	engine.Copy(gathered...)
	route := transfer.NewRoute(p.Disk, p.Sender(), p.End)
	err = engine.Put(transfer.Handover{Route: route, Output: store.Manifest(p.Disk, p.Place, engine.Plan, enabled)})
	if err != nil || len(ends) == 0 {
		return err
	}
	return engine.Deliver(p.deploy(engine.Plan, ends, targets.Command)...)
}

// usualTargets names the agents that a manifest enables, and those that a new store is gathered from.
func usualTargets(manifest any, sources []transfer.End) (names []string) {
	for _, target := range edit.List(manifest, "spec", "targets") {
		if edit.Text(target, "enabled") == "true" {
			names = append(names, edit.Text(target, "type"))
		}
	}
	for _, source := range sources {
		names = append(names, source.Agent.Name)
	}
	return names
}

// locateTargets returns the targets that can be written, and the names for the manifest. The others get a note in the plan.
func (p Project) locateTargets(notes *plan.Plan, targets Targets, asked bool) (ends []transfer.End, enabled []string, err error) {
	note := func(text string) { notes.Notes = append(notes.Notes, text) }
	for _, name := range targets.Names {
		known, err := registry.Find(name)
		writable := err == nil && known.NewWriter != nil && known.Name != store.Name
		switch {
		case name == readsStore:
			enabled = append(enabled, name)
			note("Grok reads AGENTS.md and .agents/skills itself, so nothing is written for it.")
		case !writable && asked:
			return nil, nil, UnknownTarget{name}
		case !writable:
			note("The manifest enables the target " + name + ", which kitbag cannot write to.")
		case !slices.ContainsFunc(ends, func(other transfer.End) bool { return other.Agent == known }):
			place, err := known.Locate(p.Disk, p.query(known, targets.Profile))
			if err != nil {
				return nil, nil, err
			}
			ends, enabled = append(ends, transfer.End{Agent: known, Place: place}), append(enabled, manifestName(known))
		}
	}
	if len(targets.Names) == 0 {
		note("No target is enabled yet. Name some, as in 'kitbag sync --target=hermes,claude'.")
	}
	return ends, enabled, nil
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

// gather returns what one agent's folders give to a new store. The engine keeps back what is personal.
func (p Project) gather(source transfer.End) transfer.Delivery {
	read := source.Read(p.Disk, agent.Options{})
	isOutside := func(item kit.Item) bool {
		name, inside := disk.Within(p.Place.Project, item.From.Path)
		return !inside || strings.HasPrefix(name, store.SkillsDir)
	}
	all, isGlobal := read.Kit, p.Place.Part == store.Global
	k := &kit.Kit{Secrets: all.Secrets, Skills: slices.DeleteFunc(all.Skills, func(skill kit.Skill) bool { return isOutside(skill.Item) })}
	k.Leftovers = slices.DeleteFunc(all.Leftovers, func(left kit.Leftover) bool {
		isGathered := left.Kind == kit.KindSkill || left.Kind == kit.KindServer && !isGlobal
		return !isGathered || isOutside(left.Item)
	})
	// Some agents load the store's own files too. Those are the target here.
	storeFiles := map[string]bool{p.Path(".agents"): true, p.Path(store.InstructionsFile): true}
	k.Reading.Sought = slices.DeleteFunc(all.Reading.Sought, func(path string) bool { return disk.AtOrBelow(storeFiles, path) })
	terms := transfer.Terms{Target: transfer.End{Agent: store.WithoutManifest(), Place: p.Place}, ID: source.Agent.Name}
	delivery := transfer.Delivery{Sender: source.Sender(), Kit: k, Terms: terms}
	if isGlobal {
		return delivery
	}
	k.Servers = slices.DeleteFunc(all.Servers, func(server kit.Server) bool { return isOutside(server.Item) })
	k.Subagents = slices.DeleteFunc(all.Subagents, func(subagent kit.Subagent) bool { return isOutside(subagent.Item) })
	// A server must not reach other agents without the rules that hold its tools back.
	k.Rules = slices.DeleteFunc(all.Rules, func(rule kit.Rule) bool {
		return rule.Subject != kit.MCPTool || rule.Effect != kit.Deny || rule.Audience == kit.Personal || isOutside(rule.Item)
	})
	// Beside an AGENTS.md, an agent's own file is there because it differs.
	hasMainText := len(all.Texts) > 0 && !isOutside(all.Texts[0].Item) && convert.Scope(all.Texts[0]) == ""
	if hasMainText && !p.Disk.Exists(p.Path(store.InstructionsFile)) {
		k.Texts = all.Texts[:1]
	}
	return delivery
}

// deploy returns a delivery to each target of the store as the plan so far leaves it.
func (p Project) deploy(soFar *plan.Plan, targets []transfer.End, command func(agent string) string) (deliveries []transfer.Delivery) {
	needsFiles := slices.ContainsFunc(targets, func(target transfer.End) bool { return target.Agent.Name != hermes.Name })
	k := store.After(p.Disk, soFar, p.Place, needsFiles)
	shown := secret.Scrub(&kit.Kit{Servers: k.Servers}, "", secret.NewNamer(nil).Ignoring(p.Disk.IgnoreList()))
	for i, server := range shown.Servers {
		k.Servers[i].Item = k.Servers[i].Noted(disclose(server)...)
	}
	for _, target := range targets {
		delivery := transfer.Delivery{Sender: p.Sender(), Kit: k, Live: &agent.Live{Skills: p.Path(store.SkillsDir)},
			Terms: transfer.Terms{Target: target, ID: store.Name, Command: command(target.Agent.Name)}}
		switch {
		case p.Place.Part == store.Global:
			delivery.ID, delivery.Adopts = store.Name+"-global", target.Agent.Name != hermes.Name
		case target.Place.Project != "":
			delivery.LedgerAt, delivery.Adopts = p.ledger(target.Agent.Name), true
		default:
			// One profile can follow several projects.
			delivery.ID = convert.SkillName(filepath.Base(p.Place.Project)) + "-" + string(kit.DigestOf([]byte(disk.Resolve(p.Place.Project)))[:6])
		}
		deliveries = append(deliveries, delivery)
	}
	return deliveries
}
