package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
)

// IsPersonal reports whether a file that a project's agent loads is one that only this user has:
// it is named like CLAUDE.local.md, or it lies outside the project's repository, as it may behind a link.
func (s *Source) IsPersonal(path string) bool {
	return s.mayHavePersonal() && isPersonalIn(s.repository(), path)
}

func (s *Source) mayHavePersonal() bool { return s.Project != "" && !s.AllShared }

func isPersonalIn(repository, path string) bool {
	resolved := disk.Resolve(path)
	_, inRepository := disk.Within(repository, resolved)
	return !inRepository || hasLocalName(path) || hasLocalName(resolved)
}

func hasLocalName(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".local")
}

// repository returns the checkout that the project is part of, else the project. A home that is kept in git is none.
func (s *Source) repository() string {
	project, home := disk.Resolve(s.Project), disk.Resolve(s.Disk.Home)
	for dir := project; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, holdsHome := disk.Within(dir, home); !holdsHome && s.Disk.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return project
}

// markPersonal labels the items of personal files, and those that such items brought in.
func (s *Source) markPersonal() {
	if !s.mayHavePersonal() {
		return
	}
	repository, isPersonal := s.repository(), map[string]bool{}
	for _, item := range s.Kit.Items() {
		for holder := item; holder != nil; holder = holder.Parent {
			path := holder.From.Path
			if _, known := isPersonal[path]; !known {
				isPersonal[path] = isPersonalIn(repository, path)
			}
			if isPersonal[path] {
				item.Audience = kit.Personal
			}
		}
	}
}

// dropPersonalFiles takes the personal files out of a project's shared skill, and names them.
func (s *Source) dropPersonalFiles(skill *kit.Skill, hasLinks bool) (dropped []string) {
	skill.Files = slices.DeleteFunc(skill.Files, func(file kit.File) bool {
		mayBePersonal := hasLinks || hasLocalName(file.Name)
		if !mayBePersonal || !s.IsPersonal(filepath.Join(skill.From.Path, file.Name)) {
			return false
		}
		if file.Name == kit.SkillFile {
			skill.Audience = kit.Personal
			return false
		}
		dropped = append(dropped, file.Name+" (only you have it)")
		return true
	})
	return dropped
}
