package agent

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/secret"
)

// ReadSkills adds every skill under root, at any depth, and a leftover for all else there.
// foreign maps the folders of root that are not the user's own to the reason for leaving them.
func (s *Source) ReadSkills(root string, foreign map[string]string) {
	var found []string
	strays, rows := map[string]kit.Item{}, len(s.Kit.Leftovers)
	err := s.Disk.Walk(root, func(name string, entry disk.Entry) bool {
		item := kit.Item{Kind: kit.KindSkill, Name: name, From: kit.Position{Path: entry.Path}}
		top, _, nested := strings.Cut(name, "/")
		switch {
		case disk.Clutter(entry.Name):
		case foreign[name] != "":
			s.Kit.Leave(item, kit.Skipped, foreign[name])
		case entry.Err != nil:
			s.LeaveUnread(item, entry.Err)
			delete(strays, top)
		case entry.IsDir && skillFileIn(s.Disk, entry.Path) != "":
			found = append(found, entry.Path)
			strays[top] = kit.Item{}
		case nested:
			s.Kit.ReadWhole(entry.Path)
			return true
		case entry.IsDir || !strings.HasPrefix(name, "."):
			strays[top] = item
			return true
		}
		return false
	})
	if err != nil {
		// A folder past the limits is refused as a whole.
		s.Kit.Leftovers = s.Kit.Leftovers[:rows]
		s.LeaveUnread(kit.Item{Kind: kit.KindSkill, Name: filepath.Base(root), From: kit.Position{Path: root}}, err)
		return
	}
	if s.Disk.IsDir(root) {
		s.Kit.ReadWhole(root)
	}
	for _, name := range slices.Sorted(maps.Keys(strays)) {
		if item := strays[name]; item.Name != "" {
			s.Kit.ReadWhole(item.From.Path)
			s.Kit.Leave(item, kit.Disabled, "not a skill: a skill is a folder with a "+kit.SkillFile)
		}
	}
	s.ReadSkillFolders(found...)
}

// ReadSkillFolders adds the skills in the given folders, cutting credentials from their text.
func (s *Source) ReadSkillFolders(dirs ...string) {
	if s.Options.OnlySkillNames {
		for _, skill := range describeAll(s.Disk, dirs) {
			s.Kit.Skills = append(s.Kit.Skills, skill.Outline())
		}
		return
	}
	read := make([]kit.Kit, len(dirs))
	parallel.Each(len(dirs), func(i int) { s.readSkill(dirs[i], &read[i]) })
	for _, one := range read {
		s.Kit.Skills = append(s.Kit.Skills, one.Skills...)
		s.Kit.Leftovers = append(s.Kit.Leftovers, one.Leftovers...)
		s.Kit.Secrets = append(s.Kit.Secrets, one.Secrets...)
		s.Kit.Reading.Add(one.Reading)
	}
}

// skillFileIn returns the path of a folder's SKILL.md, or "". On macOS and Windows its case does not matter.
func skillFileIn(d *disk.Reader, dir string) string {
	for _, name := range []string{kit.SkillFile, "skill.md", "Skill.md", "SKILL.MD"} {
		if file := filepath.Join(dir, name); d.Exists(file) {
			return file
		}
	}
	return ""
}

func (s *Source) readSkill(dir string, into *kit.Kit) {
	d := s.Disk
	skill := kit.Skill{Item: kit.Item{Kind: kit.KindSkill, Name: filepath.Base(dir), From: kit.Position{Path: dir}}}
	leftOut := map[string]bool{}
	tree, err := d.ReadTree(dir, func(file *kit.File) (plain bool) {
		outcome := secret.ScrubFile(into, &skill, file, d.IgnoreList())
		if outcome == secret.LeftOut {
			leftOut[file.Name] = true
		}
		if strings.EqualFold(file.Name, kit.SkillFile) {
			*file = describe(&skill, *file)
			return false
		}
		return outcome == secret.Clean
	})
	skill.Files = slices.DeleteFunc(tree.Files, func(file kit.File) bool { return leftOut[file.Name] })
	if _, ok := skill.Files.Find(kit.SkillFile); !ok && err == nil {
		_, err = d.ReadText(skillFileIn(d, dir))
	}
	if err != nil {
		into.Secrets = nil
		(&Source{Kit: into}).LeaveUnread(skill.Item, err)
		return
	}
	tree.Omitted = append(tree.Omitted, s.dropPersonalFiles(&skill, len(tree.Links) > 0)...)
	if len(tree.Omitted) > 0 {
		skill.Notes = append(skill.Notes, "left out: "+strings.Join(tree.Omitted, ", "))
	}
	into.Skills = append(into.Skills, skill)
	NoteSkill(into, skill.Item, skill.Files, tree.Dangling)
	for _, file := range skill.Files {
		if inner := path.Dir(file.Name); inner != "." && path.Base(file.Name) == kit.SkillFile {
			item := kit.Item{Kind: kit.KindSkill, Name: skill.Name + "/" + inner, From: kit.Position{Path: filepath.Join(dir, inner)}, Parent: &skill.Item}
			into.Leave(item, kit.Skipped, "part of the skill "+skill.Name+", and goes where that goes")
		}
	}
}

// NoteSkill accounts for a skill's folder that was read: whole, but for an empty SKILL.md and the links that lead nowhere.
func NoteSkill(k *kit.Kit, skill kit.Item, files kit.Tree, dangling []string) {
	k.ReadWhole(skill.From.Path)
	if main, _ := files.Find(kit.SkillFile); main.Size == 0 {
		k.AddGap(skill)
	}
	for _, link := range dangling {
		k.AddGap(kit.Item{Kind: kit.KindSkill, From: kit.Position{Path: link}})
	}
}

// describe fills in what a skill's frontmatter says, and returns SKILL.md as every agent can load it.
func describe(skill *kit.Skill, file kit.File) kit.File {
	file.Name = kit.SkillFile
	text, err := edit.DecodeText(file.Data)
	if err != nil {
		skill.Notes = append(skill.Notes, kit.SkillFile+" may not load: "+err.Error())
		return file
	}
	fields, _, _ := edit.SplitFrontmatter(text)
	skill.DeclaredName, skill.Description = frontmatterText(fields, "name"), frontmatterText(fields, "description")
	name, _ := fields.Get("name")
	_, isText := name.(string)
	skill.NameIsNoText = name != nil && !isText
	skill.ManualOnly = frontmatterText(fields, "disable-model-invocation") == "true"
	// Agents read UTF-8, in which these bytes cannot occur.
	if len(file.Data) > 0 && file.Data[0] >= 0xFE {
		return file.WithData([]byte(text))
	}
	return file
}

func frontmatterText(fields edit.Map, key string) string {
	if value, _ := fields.Get(key); value != nil {
		return strings.TrimSpace(fmt.Sprint(value))
	}
	return ""
}

// NewSkill returns a skill made of files that are in memory.
func NewSkill(item kit.Item, files kit.Tree) kit.Skill {
	skill := kit.Skill{Item: item, Files: files}
	files.Sort()
	if file, ok := files.Find(kit.SkillFile); ok {
		describe(&skill, file)
	}
	return skill
}

// ForeignSkill is NewSkill for somebody else's skill. It keeps every byte, leaves out the files that
// no skill on disk is read with, and notes what the skill can run.
func ForeignSkill(item kit.Item, files kit.Tree) kit.Skill {
	var omitted, programs []string
	files = slices.DeleteFunc(slices.Clone(files), func(file kit.File) bool {
		left := secret.IsCredentialFile(path.Base(file.Name)) || slices.ContainsFunc(strings.Split(file.Name, "/"), disk.Clutter)
		if left {
			omitted = append(omitted, file.Name)
		} else if file.Executable {
			programs = append(programs, file.Name)
		}
		return left
	})
	if omitted != nil {
		item = item.Noted("left out: " + strings.Join(omitted, ", "))
	}
	if programs != nil {
		item = item.Noted("it comes with programs: " + strings.Join(programs, ", "))
	}
	skill := NewSkill(item, files)
	skill.Published = true
	file, _ := skill.Files.Find(kit.SkillFile)
	fields, body, _ := edit.SplitFrontmatter(string(file.Data))
	if tools := edit.Texts(fields, "allowed-tools"); tools != nil {
		skill.Item = skill.Noted("while it runs, it approves " + strings.Join(tools, " "))
	}
	if _, hooks := fields.Get("hooks"); hooks || strings.Contains(body, "!`") {
		skill.Item = skill.Noted("it has hooks or inline shell, which some agents run when it loads; read it with --diff")
	}
	return skill
}
