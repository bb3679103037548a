package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/plan"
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
	item := kit.Item{Kind: kit.KindSkill, Name: filepath.Base(s.Dir), From: kit.Origin{Path: s.Dir}}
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

// Shelf places skills in a target so that no two answer to one name.
type Shelf struct {
	target *Target
	Named
	links disk.Resolver
}

// NewShelf lists the skills that the target already sees.
func NewShelf(t *Target, roots ...SkillRoot) *Shelf {
	return &Shelf{Named: ByName(ListSkills(t.Disk, roots...)), target: t, links: disk.Resolver{}}
}

const renameAdvice = "--skill-conflict rename brings it in under another name"

// Put adds to out the slot that makes the target see a skill, in dir unless it has one of that name,
// or a leftover. It returns the name that the skill is to have, or "" if it gets no slot.
func (s *Shelf) Put(out *plan.Output, in Input, skill kit.Skill, dir string) string {
	folder := PortableName(skill.Name)
	if folder != skill.Name {
		skill.Item = skill.Noted("its folder is named " + folder + ", which every system can hold")
	}
	namesakes := s.namesakes(folder, skill.DeclaredName)
	if slices.ContainsFunc(namesakes, func(other Shelved) bool {
		return other.planned == nil && s.links.Resolve(other.Dir) == s.links.Resolve(skill.From.Path)
	}) {
		out.Leave(skill.Item, kit.Present, "the target already reads it from this folder")
		return ""
	}
	if owned, ok := s.target.Ledger.TreeOf(in.ID, skill.Item); ok {
		if name := filepath.Base(owned); strings.HasPrefix(name, folder+"-imported") {
			return s.putRenamed(out, skill, owned)
		}
		return s.put(out, skill, owned)
	}
	if len(namesakes) == 0 {
		return s.put(out, skill, filepath.Join(dir, folder))
	}
	other, identical := s.closest(namesakes, skill.Files)
	switch {
	case identical && other.Root.Shared:
		out.Leave(skill.Item, kit.Present, "the target already sees the same skill in "+s.target.Disk.Show(other.Dir))
	case !identical && in.Options.RenameSkills:
		return s.putRenamed(out, skill, filepath.Join(dir, s.freeName(folder)))
	case other.Root.Shared:
		out.Leave(skill.Item, kit.Clashing, "the target sees another skill of this name in "+s.target.Disk.Show(other.Dir)+"; "+renameAdvice)
	default:
		// Asking for the namesake's own folder lets Decide settle it like any other slot.
		return s.put(out, skill, other.Dir)
	}
	return ""
}

// closest returns the namesake with the same files, else the first.
func (s *Shelf) closest(namesakes []Shelved, files kit.Tree) (closest Shelved, identical bool) {
	for _, other := range namesakes {
		theirs := other.planned
		if theirs == nil {
			theirs, _ = s.target.Disk.Fingerprint(other.Dir)
		}
		if theirs.Digest() == files.Digest() {
			return other, true
		}
	}
	return namesakes[0], false
}

func (s *Shelf) freeName(folder string) string {
	name := folder + "-imported"
	for n := 2; len(s.namesakes(name, "")) > 0; n++ {
		name = fmt.Sprintf("%s-imported-%d", folder, n)
	}
	return name
}

func (s *Shelf) put(out *plan.Output, skill kit.Skill, dir string) string {
	slot := plan.Tree(skill.Item, dir, skill.Files)
	slot.Advice = renameAdvice
	out.Add(slot)
	s.add(Shelved{Dir: dir, DeclaredName: skill.DeclaredName, planned: skill.Files})
	if skill.DeclaredName != "" {
		return skill.DeclaredName
	}
	return filepath.Base(dir)
}

func (s *Shelf) putRenamed(out *plan.Output, skill kit.Skill, dir string) string {
	name := filepath.Base(dir)
	renamed, err := SetSkillField(s.target.Disk, skill, "name", name)
	if err != nil {
		out.Fail(skill.Item, err)
		return ""
	}
	renamed.Item, renamed.DeclaredName = skill.Noted("renamed to "+name), name
	return s.put(out, renamed, dir)
}

// SetSkillField returns a copy of a skill with one field of its frontmatter set.
func SetSkillField(d *disk.Reader, skill kit.Skill, key string, value any) (kit.Skill, error) {
	file, _ := skill.Files.Find(kit.SkillFile)
	data, err := d.Content(file)
	if err == nil {
		data, err = edit.SetFrontmatter(data, key, value)
	}
	skill.Files = skill.Files.With(file.WithData(data))
	return skill, d.Explain(filepath.Join(skill.From.Path, kit.SkillFile), err)
}

// PortableName returns a name for one file or folder that Linux, macOS and Windows can all hold.
func PortableName(name string) string {
	name = strings.TrimRight(strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`<>:"/\|?*`+"\x7f", r) {
			return '-'
		}
		return r
	}, name), ". ")
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	device := slices.Contains([]string{"", "CON", "PRN", "AUX", "NUL"}, stem) && !strings.HasPrefix(name, ".") ||
		len(stem) == 4 && (stem[:3] == "COM" || stem[:3] == "LPT") && '1' <= stem[3] && stem[3] <= '9'
	if device {
		return "_" + name
	}
	return name
}
