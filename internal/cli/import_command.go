package cli

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/transfer"
)

// addImports adds imports to a plan, each with the command that runs just that one.
func addImports(engine *transfer.Engine, imports []transfer.Import) error {
	for i, one := range imports {
		// One with an id was read from standard input, which cannot be done again.
		if one.ID == "" {
			imports[i].Command = commandFor(engine.Disk, one)
		}
	}
	return engine.Import(imports...)
}

// commandFor returns the command that runs one import.
func commandFor(d *disk.Reader, one transfer.Import) string {
	words := []string{"kitbag import", one.Source.Agent.Name}
	flag := func(name, value string) { words = append(words, name, approval.Quote(value)) }
	source, target := one.Source.Place, one.Target.Place
	usualSource, _ := one.Source.Agent.Locate(d, agent.Query{Project: source.Project})
	usualTarget, _ := one.Target.Agent.Locate(d, agent.Query{})
	if usualSource.Root != source.Root {
		flag("--source", source.Root)
	}
	switch {
	case source.Part != "":
		words = append(words, "--all-agents")
	case target.Agent != hermes.Name:
		flag("--to", target.Agent)
	case usualTarget.Root == target.Root:
	case hermes.RootOf(target.Root) == target.Root:
		flag("--profile", "default")
	default:
		flag("--profile", filepath.Base(target.Root))
	}
	if project := cmp.Or(source.Project, target.Project); project != "" {
		flag("--project", project)
	}
	return strings.Join(words, " ")
}
