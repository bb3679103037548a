package playbook

import (
	"cmp"
	"errors"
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
)

// storeReader reads a store's files as they are, for a push.
type storeReader struct {
	project Project
	source  *agent.Source
	links   disk.Resolver
	slots   []plan.Slot
}

// readStore returns the store as slots. The kit has the account of what was read,
// and an error row for each item that must not leave this machine.
func (p Project) readStore(hasBinary bool) ([]plan.Slot, *kit.Kit) {
	source := &agent.Source{Disk: p.Disk.View(nil), Kit: &kit.Kit{}, Options: agent.Options{OnlySkillNames: true}}
	r := storeReader{project: p, source: source, links: disk.Resolver{}}
	r.readSkills(hasBinary)
	if p.Place.Part != store.Global {
		r.readTexts()
		r.readServers()
	}
	source.Finish()
	return r.slots, source.Kit
}

// add takes a slot that was read with the given result, if it may be sent.
func (r *storeReader) add(slot plan.Slot, err error) {
	err = cmp.Or(err, r.project.inside(r.links, slot.Path))
	if err == nil {
		err = r.project.checkOutgoing(slot)
	}
	if err != nil {
		r.source.Kit.Leave(slot.Item, kit.Broken, err.Error())
		return
	}
	slot.Item.Stance, slot.Item.Scrubbed = kit.Neutral, true
	r.slots = append(r.slots, slot)
}

func (r *storeReader) readSkills(hasBinary bool) {
	k := r.source.Kit
	r.source.ReadSkills(r.project.Path(store.SkillsDir), nil)
	k.Leftovers = slices.DeleteFunc(k.Leftovers, func(left kit.Leftover) bool { return left.Gap == nil })
	dirs := map[string][]string{}
	for _, skill := range k.Skills {
		dirs[skill.Name] = append(dirs[skill.Name], skill.From.Path)
	}
	names := slices.Sorted(maps.Keys(dirs))
	skills, refusals, read := make([]plan.Slot, len(names)), make([]error, len(names)), make([]kit.Kit, len(names))
	parallel.Each(len(names), func(i int) {
		skills[i], refusals[i] = r.project.outgoingSkill(dirs[names[i]][0], hasBinary, &read[i])
	})
	for i, name := range names {
		k.Reading.Add(read[i].Reading)
		if len(dirs[name]) > 1 {
			refusals[i] = errors.New("the store has two skills of this name")
		}
		r.add(skills[i], refusals[i])
	}
}

func (r *storeReader) readTexts() {
	items := r.source.Files(kit.KindSubagent, r.project.Path(store.SubagentsDir), ".md")
	for i := range items {
		items[i].Name = strings.TrimSuffix(items[i].Name, ".md")
	}
	items = append(items,
		kit.Item{Kind: kit.KindInstructions, Name: store.InstructionsFile, From: kit.Position{Path: r.project.Path(store.InstructionsFile)}},
		kit.Item{Kind: kit.KindPersona, Name: filepath.Base(store.PersonaFile), From: kit.Position{Path: r.project.Path(store.PersonaFile)}})
	for _, item := range items {
		text, _ := r.source.ReadText(item)
		if strings.TrimSpace(text) != "" {
			data, err := r.source.Disk.ReadFile(item.From.Path)
			r.add(plan.WholeFile(item, item.From.Path, data), err)
		}
	}
}

func (r *storeReader) readServers() {
	file := r.project.serversFile()
	config := r.source.ReadConfig(edit.JSON, file.Path, kit.KindServer)
	for _, entry := range config.TakeMap(kit.KindServer, "mcpServers") {
		slot := file.Key(config.Item(kit.KindServer, entry.Key, "mcpServers", entry.Key), entry.Value, "mcpServers", entry.Key)
		slot.Merge = true
		r.add(slot, nil)
	}
}
