package playbook

import (
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/transfer"
)

const hubID = "hub"

func hubEnd(address, name string) transfer.End {
	return transfer.End{Agent: &agent.Agent{Name: hubID, Title: name}, Place: agent.Place{Agent: hubID, Root: address}}
}

// spelled is a writer whose slots are already made.
type spelled struct {
	plan.Output
	// manifest is set for a playbook, whose manifest follows its store.
	manifest *agent.Target
}

func (s spelled) Render(agent.Input) plan.Output { return s.Output }

func (s spelled) Finish(p *plan.Plan) plan.Output {
	if s.manifest == nil {
		return plan.Output{}
	}
	return store.Manifest(s.manifest, p, nil)
}

// writing returns an end that gets the given slots.
func writing(end transfer.End, out plan.Output) transfer.End {
	end.Agent = new(*end.Agent)
	end.Agent.NewWriter = func(t *agent.Target) agent.Writer {
		if end.Agent.Name == store.Name {
			return spelled{out, t}
		}
		return spelled{Output: out}
	}
	return end
}

// PullJob returns the job that brings a hub's playbook into the store.
func (p Project) PullJob(book Fetched) transfer.Job {
	out, secrets := p.hubParts(book)
	file := plan.File{Path: p.Path(LinkFile), Syntax: edit.JSON}
	for _, pair := range [][2]string{{"url", book.Address}, {"playbookId", book.ID}, {"guid", book.GUID}, {"name", book.Name}} {
		slot := file.Key(kit.Item{Kind: kit.KindSetting, Name: "link to the hub"}, pair[1], pair[0])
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
		out.Leftovers = append(out.Leftovers, kit.Leftover{Item: kit.Item{Kind: kit.KindSubagent, Name: store.SubagentsDir}, Code: kit.Skipped,
			Reason: "the hub has none, so those here stay", Blinds: []kit.Kind{kit.KindSubagent}})
	}
	p.reportClashes(&out)
	for _, kind := range []kit.Kind{kit.KindSkill, kit.KindServer, kit.KindInstructions, kit.KindSubagent} {
		out.Step(kind, "Run 'kitbag sync --apply' to carry this into your agents.")
	}
	return transfer.Job{Routes: []transfer.Route{{Source: hubEnd(book.Address, book.Name), Target: writing(p.End, out), ID: hubID, Ledger: p.hubLedger(book.Playbook), Adopts: true,
		Again: "kitbag pull " + book.GUID + " " + approval.Quote(p.Place.Project) + " --apply", Provide: func(*plan.Plan) *kit.Kit { return &kit.Kit{Secrets: secrets} }}}}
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
