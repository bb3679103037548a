package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/transfer"
)

// unreadSharedSkills returns a note on the skills in ~/.agents/skills, if they belong to no source of these imports.
func unreadSharedSkills(d *disk.Reader, imports []transfer.Import) []string {
	dir := d.Expand("~/.agents/skills", "")
	for _, one := range imports {
		source := one.Source
		if source.Place.Project != "" || source.Agent.SkillRoots != nil &&
			slices.ContainsFunc(source.Agent.SkillRoots(d, source.Place), func(root agent.SkillRoot) bool { return root.Dir == dir }) {
			return nil
		}
	}
	var names []string
	for _, skill := range agent.ListSkills(d, agent.SkillRoot{Dir: dir}) {
		names = append(names, filepath.Base(skill.Dir))
	}
	if names == nil {
		return nil
	}
	return []string{fmt.Sprintf("~/.agents/skills is not these agents' folder; 'kitbag sync --global --target=%s' carries its skills: %s.",
		imports[0].Target.Agent.Name, strings.Join(names, ", "))}
}
