package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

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
		// Asking for the namesake's own folder lets the reconciler decide it like any other slot.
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
