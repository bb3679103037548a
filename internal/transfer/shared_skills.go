package transfer

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
)

// UnreadSharedSkills returns a note on the skills in ~/.agents/skills, if they belong to no source of these routes.
func (e *Engine) UnreadSharedSkills(routes []Route) []string {
	dir := e.Disk.Expand("~/.agents/skills", "")
	for _, route := range routes {
		source := route.Source
		if source.Place.Project != "" || source.Agent.SkillRoots != nil &&
			slices.ContainsFunc(source.Agent.SkillRoots(e.Disk, source.Place), func(root agent.SkillRoot) bool { return root.Dir == dir }) {
			return nil
		}
	}
	var names []string
	for _, skill := range agent.ListSkills(e.Disk, agent.SkillRoot{Dir: dir}) {
		names = append(names, filepath.Base(skill.Dir))
	}
	if names == nil {
		return nil
	}
	return []string{fmt.Sprintf("~/.agents/skills is not these agents' folder; 'kitbag sync --global --target=%s' carries its skills: %s.",
		routes[0].Target.Agent.Name, strings.Join(names, ", "))}
}
