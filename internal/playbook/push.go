package playbook

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/playbook/client"
	"github.com/kitbag/kitbag/internal/transfer"
)

// Push is the plan that sends a store to a hub.
type Push struct {
	*plan.Plan
	project Project
	// book is the hub's playbook as it is. It has no id before the first push.
	book client.Playbook
	// steps are the decisions, in the terms of the store: Old is the hub's value and New the store's.
	steps []*plan.Decision
}

// storeParts returns the store as slots, and an error row for each that must not leave this machine.
func (p Project) storeParts(hasBinary bool) (out plan.Output) {
	links := disk.Resolver{}
	add := func(slot plan.Slot, err error) {
		if err = cmp.Or(err, p.inside(links, slot.Path)); err == nil {
			err = checkOutgoing(slot)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			out.Fail(slot.Item, err)
		} else if err == nil {
			out.Add(slot)
		}
	}
	listing := &agent.Source{Disk: p.Disk, Kit: &kit.Kit{}, Options: agent.Options{OnlySkillNames: true}}
	listing.ReadSkills(p.Path(store.SkillsDir), nil)
	out.Leftovers = slices.DeleteFunc(listing.Kit.Leftovers, func(left kit.Leftover) bool { return !left.Holds })
	dirs := p.skillDirs()
	names := slices.Sorted(maps.Keys(dirs))
	skills, refusals := make([]plan.Slot, len(names)), make([]error, len(names))
	parallel.Each(len(names), func(i int) { skills[i], refusals[i] = p.outgoingSkill(dirs[names[i]][0], hasBinary) })
	for i, name := range names {
		if len(dirs[name]) > 1 {
			refusals[i] = errors.New("the store has two skills of this name")
		}
		add(skills[i], refusals[i])
	}
	if p.Place.Part == store.Global {
		return out
	}
	source := &agent.Source{Disk: p.Disk, Kit: &kit.Kit{}}
	items := source.Files(kit.KindSubagent, p.Path(store.SubagentsDir), ".md")
	for i := range items {
		items[i].Name = strings.TrimSuffix(items[i].Name, ".md")
	}
	for _, item := range append(items, kit.Item{Kind: kit.KindInstructions, Name: store.InstructionsFile, From: kit.Position{Path: p.Path(store.InstructionsFile)}},
		kit.Item{Kind: kit.KindPersona, Name: filepath.Base(store.PersonaFile), From: kit.Position{Path: p.Path(store.PersonaFile)}}) {
		if data, err := p.Disk.ReadFile(item.From.Path); err != nil || strings.TrimSpace(string(data)) != "" {
			add(plan.WholeFile(item, item.From.Path, data), err)
		}
	}
	config := source.ReadConfig(edit.JSON, p.serversFile().Path, kit.KindServer)
	for _, entry := range config.TakeMap(kit.KindServer, "mcpServers") {
		add(p.serversFile().Key(config.Item(kit.KindServer, entry.Key, "mcpServers", entry.Key), entry.Value, "mcpServers", entry.Key), nil)
	}
	out.Leftovers = append(out.Leftovers, source.Kit.Leftovers...)
	return out
}

// PlanPush compares the store with a hub's playbook, by what the two last agreed on. It sends nothing.
func (p Project) PlanPush(book Fetched, job transfer.Job) (*Push, error) {
	push := &Push{Plan: plan.New(p.Disk), project: p, book: book.Playbook}
	ledger, err := plan.ReadLedger(p.Disk, *p.hubLedger(book.Playbook))
	if err != nil {
		return nil, err
	}
	route := &plan.Route{Source: store.Name, SourceTitle: p.Agent.Title, From: p.Disk.Show(p.Place.Project), Target: hubID, TargetTitle: cmp.Or(book.Name, "a new private playbook"),
		To: book.Address, Root: p.Place.Project, Again: "kitbag push --apply"}
	push.Routes = []*plan.Route{route}
	here := p.storeParts(book.Revision != 0 || book.ID == "")
	there, _ := p.hubParts(book)
	push.Leave(route, here.Leftovers...)
	held := map[transfer.Selector]bool{}
	for _, left := range slices.Concat(here.Leftovers, there.Leftovers) {
		held[transfer.Selector{Kind: left.Kind, Name: left.Name}] = true
	}
	unread := map[string]bool{}
	for _, left := range here.Leftovers {
		unread[left.From.Path] = true
	}
	steps := map[transfer.Selector]*plan.Decision{}
	for n, slot := range slices.Concat(here.Slots, there.Slots) {
		name := transfer.Selector{Kind: slot.Item.Kind, Name: slot.Item.Name}
		if held[name] && n < len(here.Slots) {
			push.Leave(route, kit.Leftover{Item: slot.Item, Code: kit.Clashing, Reason: "the hub has one of this name that is not kept in the store; rename one of the two"})
		}
		if held[name] || n >= len(here.Slots) && steps[name] == nil && disk.AtOrBelow(unread, slot.Path) {
			continue
		}
		if steps[name] == nil {
			steps[name] = &plan.Decision{Address: slot.Address, Route: route, Item: slot.Item, Ledger: ledger}
			push.steps = append(push.steps, steps[name])
		}
		if n < len(here.Slots) {
			steps[name].New = slot.Value
		} else {
			steps[name].Old = slot.Value
		}
	}
	for _, step := range push.steps {
		record, _ := ledger.Get(step.Address)
		step.Action, step.Reason = decidePush(record.Digest, plan.Digest(step.New), plan.Digest(step.Old), job.Choose(route, step.Item))
		push.Decisions = append(push.Decisions, step)
	}
	if push.Describe(); job.Diff {
		push.AddDiffs()
	}
	return push, nil
}

// decidePush is the three-way table with the store as the source.
func decidePush(agreed, here, there kit.Digest, choice plan.Choice) (plan.Action, string) {
	switch {
	case here == there:
		return plan.Unchanged, ""
	case here == agreed:
		return plan.Keep, "newer on the hub; 'kitbag pull' brings it here"
	case there != agreed && choice == plan.KeepTarget:
		return plan.Keep, "kept, as you chose"
	case there != agreed && choice != plan.TakeSource:
		return plan.Conflict, "someone else has changed it on the hub since you last pulled"
	case here == "":
		return plan.Remove, "deleted here"
	case there == "":
		return plan.Add, ""
	}
	return plan.Update, ""
}
