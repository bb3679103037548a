package hermes

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

func isIgnored(name string) bool {
	return slices.Contains([]string{".hub", ".archive", ".github", "_org"}, path.Base(name))
}

func skillRoots(d *disk.Reader, p agent.Place) []agent.SkillRoot {
	var settings any
	if document, err := d.ReadDocument(edit.YAML, configFile(p).Path); err == nil {
		settings = document.Root()
	}
	return rootsIn(d, p, settings)
}

func rootsIn(d *disk.Reader, p agent.Place, settings any) []agent.SkillRoot {
	roots := []agent.SkillRoot{{Dir: p.Path("skills"), Ignored: isIgnored}}
	for _, dir := range edit.Texts(settings, "skills", "external_dirs") {
		dir = strings.NewReplacer("${HOME}", d.Home, "$HOME", d.Home).Replace(dir)
		roots = append(roots, agent.SkillRoot{Dir: d.Expand(dir, p.Root), Shared: true, Ignored: isIgnored})
	}
	return roots
}

func catalog(d *disk.Reader, p agent.Place) agent.Catalog {
	found := agent.Catalog{Bundles: map[string][]string{}, Ambiguous: true}
	if document, err := d.ReadDocument(edit.YAML, configFile(p).Path); err == nil {
		found.Disabled = edit.Texts(document.Root(), "skills", "disabled")
	}
	files, _ := d.ReadDir(p.Path("skill-bundles"))
	for _, file := range files {
		if document, err := d.ReadDocument(edit.YAML, file.Path); err == nil && edit.List(document.Root(), "skills") != nil {
			name := cmp.Or(edit.Text(document.Root(), "name"), strings.TrimSuffix(file.Name, filepath.Ext(file.Name)))
			found.Bundles[name] = edit.Texts(document.Root(), "skills")
		}
	}
	return found
}

// builtInCommands win over a skill of the same name when it is called with a slash.
var builtInCommands = []string{"help", "init", "debug", "diff", "status"}

func (w *writer) skills(out *plan.Output, in agent.Input, skills []kit.Skill) {
	if in.Live != nil {
		skills = w.register(out, in, skills)
	}
	if w.shelf == nil && len(skills) > 0 {
		w.shelf = agent.NewShelf(w.Target, rootsIn(w.Disk, w.Place, w.settings)...)
	}
	for _, skill := range skills {
		if skill.NameIsNoText && !skill.Published {
			var err error
			if skill, err = agent.SetSkillField(w.Disk, skill, "name", skill.DeclaredName); err != nil {
				out.Fail(skill.Item, err)
				continue
			}
			skill.Item = skill.Noted("its name is quoted, or Hermes would hide it")
		}
		if slices.Contains(builtInCommands, skill.Name) {
			skill.Item = skill.Noted("Hermes's own /" + skill.Name + " wins; ask for this skill by name")
		}
		if skill.ManualOnly && skill.Kind == kit.KindSkill {
			skill.Item = skill.Noted("Hermes has no manual-only skills, so the model may choose this one too")
		}
		if name := w.shelf.Put(out, in, skill, w.Path("skills", in.ID+"-imports")); name != "" && skill.Disabled {
			out.Add(w.config.Member(skill.Noted("disabled, as in the source"), name, "skills", "disabled"))
		}
	}
}

// register has Hermes read a playbook's store where it lies, and returns the skills that are not in it.
func (w *writer) register(out *plan.Output, in agent.Input, skills []kit.Skill) (others []kit.Skill) {
	dir := in.Live.Skills
	roots := rootsIn(w.Disk, w.Place, w.settings)
	isStore := func(root agent.SkillRoot) bool { return disk.Resolve(root.Dir) == disk.Resolve(dir) }
	slot := w.config.Member(kit.Generated(kit.KindSetting, "skills.external_dirs", dir), dir, "skills", "external_dirs")
	_, tracked := w.Ledger.Get(slot.Address)
	known := !tracked && slices.ContainsFunc(roots, isStore)
	elsewhere := agent.ByName(agent.ListSkills(w.Disk, slices.DeleteFunc(roots, isStore)...))
	for _, skill := range skills {
		switch other, clashes := elsewhere.Namesake(skill.From.Path, skill.DeclaredName); {
		case skill.Kind != kit.KindSkill:
			others = append(others, skill)
		case clashes:
			out.Leave(skill.Item, kit.Clashing, "the profile has a skill of this name in "+w.Disk.Show(other.Dir)+", and Hermes loads neither by name; rename or remove one")
		case known:
			out.Leave(skill.Item, kit.Present, "Hermes already reads "+filepath.Base(dir)+" from the project")
		default:
			slot.Also = append(slot.Also, skill.Item)
		}
	}
	if !known {
		out.Add(slot)
	}
	return others
}

func readSkills(s *agent.Source, config *agent.Config) {
	foreign := map[string]string{".hub": "Hermes's own records", ".archive": "archived by Hermes", "_org": "provided by the organisation", "index-cache": "Hermes's own records"}
	manifest, _ := s.Disk.ReadText(s.Path("skills", ".bundled_manifest"))
	bundled := map[string]bool{}
	for line := range strings.Lines(manifest) {
		name, _, _ := strings.Cut(strings.TrimSpace(line), ":")
		bundled[name] = true
	}
	for _, skill := range agent.ListSkills(s.Disk, agent.SkillRoot{Dir: s.Path("skills"), Ignored: isIgnored}) {
		name, _ := disk.Within(s.Path("skills"), skill.Dir)
		if bundled[skill.Names()[len(skill.Names())-1]] && !strings.Contains(name, "-imports/") {
			foreign[name] = "it comes with Hermes"
		}
	}
	s.ReadSkills(s.Path("skills"), foreign)
	for _, root := range rootsIn(s.Disk, s.Place, config.Root())[1:] {
		s.ReadSkills(root.Dir, nil)
	}
	config.Take("skills", "external_dirs")
	s.DisableSkills(edit.Texts(config.Take("skills", "disabled")))
}
