package agent

import (
	"path/filepath"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
)

// SkillRoot is a folder in which an agent looks for skills.
type SkillRoot struct {
	Dir string
	// Flat agents look only at the folders directly in Dir.
	Flat bool
	// Shared folders belong to another agent or a project. Skills in them are never replaced.
	Shared bool
	// Ignored, if set, tells which folders the agent does not enter. name is relative to Dir.
	Ignored func(name string) bool
}

// Shelved is a skill that an agent can see.
type Shelved struct {
	Dir          string
	DeclaredName string
	Description  string
	Root         SkillRoot
	// planned is the content of a skill that this run is to write.
	planned kit.Tree
}

// Names returns what the skill answers to: its folder's name and its declared name.
func (s Shelved) Names() []string { return skillNames(filepath.Base(s.Dir), s.DeclaredName) }

func skillNames(folder, declared string) []string {
	if declared == "" || strings.EqualFold(folder, declared) {
		return []string{strings.ToLower(folder)}
	}
	return []string{strings.ToLower(folder), strings.ToLower(declared)}
}

// ListSkills returns the skills that an agent finds in its roots, in order.
func ListSkills(d *disk.Reader, roots ...SkillRoot) []Shelved {
	var skills []Shelved
	for _, root := range roots {
		var dirs []string
		// What cannot be listed here, the agent cannot load either.
		_ = d.Walk(root.Dir, func(name string, entry disk.Entry) bool {
			if !entry.IsDir || entry.Err != nil || disk.Clutter(entry.Name) || root.Ignored != nil && root.Ignored(name) {
				return false
			}
			if d.Exists(filepath.Join(entry.Path, kit.SkillFile)) {
				dirs = append(dirs, entry.Path)
				return false
			}
			return !root.Flat
		})
		for _, skill := range describeAll(d, dirs) {
			skill.Root = root
			skills = append(skills, skill)
		}
	}
	return skills
}

// describeAll reads the frontmatter of the skills in the given folders.
func describeAll(d *disk.Reader, dirs []string) []Shelved {
	skills := make([]Shelved, len(dirs))
	parallel.Each(len(dirs), func(i int) {
		text, _ := d.ReadText(filepath.Join(dirs[i], kit.SkillFile))
		fields, _, _ := edit.SplitFrontmatter(text)
		skills[i] = Shelved{Dir: dirs[i], DeclaredName: strings.Clone(frontmatterText(fields, "name")), Description: strings.Clone(frontmatterText(fields, "description"))}
	})
	return skills
}

// Outline returns the skill without its files.
func (s Shelved) Outline() kit.Skill {
	item := kit.Item{Kind: kit.KindSkill, Name: filepath.Base(s.Dir), From: kit.Position{Path: s.Dir}}
	return kit.Skill{Item: item, DeclaredName: s.DeclaredName, Description: s.Description}
}

// Named finds skills by any name that they answer to.
type Named map[string][]Shelved

// ByName indexes skills.
func ByName(skills []Shelved) Named {
	named := Named{}
	for _, skill := range skills {
		named.add(skill)
	}
	return named
}

func (n Named) add(skill Shelved) {
	for _, name := range skill.Names() {
		n[name] = append(n[name], skill)
	}
}

func (n Named) namesakes(folder, declared string) []Shelved {
	var found []Shelved
	for _, name := range skillNames(folder, declared) {
		found = append(found, n[name]...)
	}
	return found
}

// Namesake returns another skill that answers to a name of the one in dir.
func (n Named) Namesake(dir, declared string) (Shelved, bool) {
	for _, other := range n.namesakes(filepath.Base(dir), declared) {
		if disk.Resolve(other.Dir) != disk.Resolve(dir) {
			return other, true
		}
	}
	return Shelved{}, false
}
