package layout

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
)

// Skills is the folders in which an agent finds skills.
type Skills struct {
	Dir Path
	// Shared folders are read as the agent's own, and never written.
	Shared []Path
	// Sees lists other agents' folders that this one also loads.
	Sees []Path
	// Flat agents do not look into category folders.
	Flat bool
	// Foreign maps the folders in Dir that are not the user's own to what they are.
	Foreign map[string]string
	// NeedsFields is set if the agent passes over a skill without a name and a description.
	NeedsFields bool
	// Manual is set if the agent honours disable-model-invocation.
	Manual bool
	// Adapt, if set, changes a skill so that it means the same in this agent.
	Adapt func(*Writing, kit.Skill) kit.Skill
}

// Takes implements Part.
func (Skills) Takes() []kit.Kind { return []kit.Kind{kit.KindSkill} }

// Read implements Part.
func (p Skills) Read(r *Reading) {
	seen := map[string]bool{}
	for _, dir := range append([]Path{p.Dir}, p.Shared...) {
		if resolved := disk.Resolve(r.At(dir)); !seen[resolved] {
			seen[resolved] = true
			r.ReadSkills(r.At(dir), p.Foreign)
		}
	}
}

func (p Skills) roots(d *disk.Reader, place agent.Place) []agent.SkillRoot {
	own := agent.SkillRoot{Dir: p.Dir.In(d, place), Flat: p.Flat, Ignored: func(name string) bool { return p.Foreign[path.Base(name)] != "" }}
	roots := []agent.SkillRoot{own}
	for _, dirs := range [][]Path{p.Shared, p.Sees} {
		for _, dir := range dirs {
			roots = append(roots, agent.SkillRoot{Dir: dir.In(d, place), Flat: p.Flat, Shared: true, Ignored: own.Ignored})
		}
	}
	return roots
}

// Write implements Part.
func (p Skills) Write(w *Writing) {
	roots := p.roots(w.Disk, w.Place)
	for _, skill := range Take(&w.Rest.Skills, nil) {
		if slices.ContainsFunc(roots, func(root agent.SkillRoot) bool {
			return w.State.Resolve(root.Dir) == w.State.Resolve(filepath.Dir(skill.From.Path))
		}) {
			w.Out.Leave(skill.Item, kit.Present, "the target already reads it from this folder")
			continue
		}
		if skill.Disabled {
			w.Out.Leave(skill.Item, kit.Disabled, "it is disabled in the source")
			continue
		}
		if w.shelf == nil {
			w.shelf = agent.NewShelf(w.Target, roots...)
		}
		skill, err := p.complete(w, skill)
		if err != nil {
			w.Out.Fail(skill.Item, err)
			continue
		}
		w.shelf.Put(w.Out, w.In, skill, w.At(p.Dir))
	}
}

func (p Skills) complete(w *Writing, skill kit.Skill) (_ kit.Skill, err error) {
	p.NeedsFields = p.NeedsFields && !skill.Published
	if p.NeedsFields && (skill.DeclaredName == "" || skill.NameIsNoText) {
		skill.DeclaredName = cmp.Or(skill.DeclaredName, agent.PortableName(skill.Name))
		skill, err = agent.SetSkillField(w.Disk, skill, "name", skill.DeclaredName)
		skill.Item = skill.Noted("given the name that " + w.title + " requires")
	}
	if p.NeedsFields && skill.Description == "" && err == nil {
		skill, err = agent.SetSkillField(w.Disk, skill, "description", convert.Describe(w.Disk, skill))
		skill.Item = skill.Noted("given the description that " + w.title + " requires")
	}
	if p.Adapt != nil {
		skill = p.Adapt(w, skill)
	} else if skill.ManualOnly && !p.Manual && skill.Kind == kit.KindSkill {
		skill.Item = skill.Noted(w.title + " has no manual-only skills, so the model may choose this one too")
	}
	return skill, err
}
