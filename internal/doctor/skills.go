package doctor

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/secret"
	"github.com/kitbag/kitbag/internal/transfer"
)

// Skill is one skill or bundle in an agent's reach.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Origin is "own", "external" or "bundle".
	Origin string `json:"origin"`
	Path   string `json:"path"`
	// Hidden says why the agent will not use it, and is empty if it will.
	Hidden  string `json:"hidden"`
	Clashes bool   `json:"clashes"`
}

// Skills lists what an agent will reach for, and what it will pass over. k is the agent's own kit.
func Skills(d *disk.Reader, end transfer.End, k *kit.Kit) (skills []Skill) {
	if end.Agent.SkillRoots == nil {
		return nil
	}
	var catalog agent.Catalog
	if end.Agent.Catalog != nil {
		catalog = end.Agent.Catalog(d, end.Place)
	}
	disabled := kit.Set(catalog.Disabled)
	for _, skill := range k.Skills {
		disabled[skill.Name] = disabled[skill.Name] || skill.Disabled
	}
	links := disk.Resolver{}
	first, seen := map[string]int{}, map[string]bool{}
	for _, root := range end.Agent.SkillRoots(d, end.Place) {
		flat := root.Flat
		root.Flat = false
		for _, found := range agent.ListSkills(d, root) {
			resolved := links.Resolve(found.Dir)
			if seen[resolved] {
				continue
			}
			seen[resolved] = true
			skill := Skill{Name: cmp.Or(found.DeclaredName, filepath.Base(found.Dir)), Description: secret.MaskProse(found.Description), Path: found.Dir, Origin: "own"}
			if root.Shared {
				skill.Origin = "external"
			}
			switch {
			case flat && filepath.Dir(found.Dir) != root.Dir:
				skill.Hidden = "in a subfolder, where " + end.Agent.Title + " does not look"
			case disabled[skill.Name] || disabled[filepath.Base(found.Dir)]:
				skill.Hidden = "disabled"
			case catalog.Bundles[skill.Name] != nil:
				skill.Hidden = "behind the bundle of the same name"
			default:
				for _, name := range found.Names() {
					if i, taken := first[name]; !taken {
						first[name] = len(skills)
					} else if skill.Hidden = "behind the one in " + d.Show(skills[i].Path); catalog.Ambiguous {
						skill.Hidden, skill.Clashes = "ambiguous with the one in "+d.Show(skills[i].Path), true
						skills[i].Hidden = "ambiguous with the one in " + d.Show(skill.Path)
					}
				}
			}
			skills = append(skills, skill)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(catalog.Bundles)) {
		skills = append(skills, Skill{Name: name, Origin: "bundle", Description: "Loads " + strings.Join(catalog.Bundles[name], ", ") + "."})
	}
	return skills
}
