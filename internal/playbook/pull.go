package playbook

import (
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/transfer"
)

const hubID = "hub"

// hubSender names a hub as a source.
func hubSender(address, title string) transfer.Sender {
	return transfer.Sender{Title: title, Place: agent.Place{Agent: hubID, Root: address}}
}

// Pull plans to bring a hub's playbook into the store. command runs the same pull again.
func (p Project) Pull(engine *transfer.Engine, book Fetched, command string) error {
	route := transfer.NewRoute(p.Disk, hubSender(book.Address, book.Name), p.End)
	// A hub lists all that it has. The ledger, which is shared, names no place outside the project.
	route.ID, route.Command, route.Evidence = hubID, command, plan.Complete("")
	out, secrets := p.hubParts(book)
	file := plan.File{Path: p.Path(LinkFile), Syntax: edit.JSON}
	for _, pair := range [][2]string{{"url", book.Address}, {"playbookId", book.ID}, {"guid", book.GUID}, {"name", book.Name}} {
		slot := file.Key(kit.Generated(kit.KindSetting, "link to the hub", ""), pair[1], pair[0])
		slot.Untracked, slot.Replaces = true, true
		out.Add(slot)
	}
	links := disk.Resolver{}
	out.Slots = slices.DeleteFunc(out.Slots, func(slot plan.Slot) bool {
		err := p.inside(links, slot.Path)
		if err != nil {
			out.Leave(slot.Item, kit.Broken, err.Error())
		}
		return err != nil
	})
	// Another client's push may have dropped the part of the config that holds subagents. That deleted none.
	if _, kept := edit.Lookup(edit.FromJSON(string(book.Config)), subagentsKey...); !kept && p.Disk.IsDir(p.Path(store.SubagentsDir)) {
		out.Leave(kit.Item{Kind: kit.KindSubagent, Name: store.SubagentsDir}, kit.Skipped, "the hub has none, so those here stay")
		delete(route.Evidence.Kinds, kit.KindSubagent)
	}
	p.reportClashes(&out)
	for _, kind := range []kit.Kind{kit.KindSkill, kit.KindServer, kit.KindInstructions, kit.KindSubagent} {
		out.Step(kind, "Run 'kitbag sync --apply' to carry this into your agents.")
	}
	err := engine.Put(transfer.Handover{Route: route, Output: out, LedgerAt: p.hubLedger(book.Playbook), Secrets: secrets})
	if err == nil {
		engine.PutAfter(route, store.Manifest(p.Disk, p.Place, engine.Plan, nil))
	}
	return err
}

// reportClashes looks at every Hermes profile that reads the store, where a pulled skill is live at once.
func (p Project) reportClashes(out *plan.Output) {
	known := hermes.Agent()
	active, _ := known.Locate(p.Disk, agent.Query{})
	profiles := []string{hermes.RootOf(active.Root)}
	entries, _ := p.Disk.ReadDir(filepath.Join(profiles[0], "profiles"))
	for _, entry := range entries {
		profiles = append(profiles, entry.Path)
	}
	for _, profile := range profiles {
		roots := known.SkillRoots(p.Disk, agent.Place{Root: profile})
		others := slices.DeleteFunc(slices.Clone(roots), func(root agent.SkillRoot) bool {
			return disk.Resolve(root.Dir) == disk.Resolve(p.Path(store.SkillsDir))
		})
		if len(others) == len(roots) {
			continue
		}
		taken := agent.ByName(agent.ListSkills(p.Disk, others...))
		for _, slot := range out.Slots {
			files, isSkill := slot.Value.(kit.Tree)
			if !isSkill {
				continue
			}
			if other, clashes := taken.Namesake(slot.Path, agent.NewSkill(slot.Item, files).DeclaredName); clashes {
				out.Leave(kit.Item{Kind: kit.KindSkill, Name: slot.Item.Name}, kit.Clashing,
					"Hermes reads this store, has a skill of this name in "+p.Disk.Show(other.Dir)+", and will load neither by name; rename or remove one")
			}
		}
	}
}
