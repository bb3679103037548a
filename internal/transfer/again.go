package transfer

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/hermes"
)

// Again returns the command that imports just one route.
func (e *Engine) Again(route Route) string {
	if route.Again != "" || route.ID != "" {
		return route.Again
	}
	words := []string{"kitbag import", route.Source.Agent.Name}
	flag := func(name, value string) { words = append(words, name, approval.Quote(value)) }
	source, target := route.Source.Place, route.Target.Place
	if usual, _ := route.Source.Agent.Locate(e.Disk, agent.Query{Project: source.Project}); usual.Root != source.Root {
		flag("--source", source.Root)
	}
	if source.Part != "" {
		words = append(words, "--all-agents")
	} else if target.Agent != hermes.Name {
		flag("--to", target.Agent)
	} else if usual, _ := route.Target.Agent.Locate(e.Disk, agent.Query{}); usual.Root != target.Root && hermes.RootOf(target.Root) == target.Root {
		flag("--profile", "default")
	} else if usual.Root != target.Root {
		flag("--profile", filepath.Base(target.Root))
	}
	if project := cmp.Or(source.Project, target.Project); project != "" {
		flag("--project", project)
	}
	return strings.Join(words, " ")
}
