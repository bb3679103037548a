package cli

import (
	"cmp"
	"path/filepath"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/transfer"
)

// addImports adds imports to a plan, each with the commands that concern just that one.
func addImports(engine *transfer.Engine, imports []transfer.Import) error {
	for i, one := range imports {
		// One with an id was read from standard input, which cannot be done again.
		if one.ID == "" {
			imports[i].Command = commandFor(engine.Disk, one)
		}
	}
	first := len(engine.Plan.Routes)
	if err := engine.Import(imports...); err != nil {
		return err
	}
	for i, one := range imports {
		route, project := engine.Plan.Routes[first+i], projectFlag(one)
		route.ForgetCommand = "kitbag import --forget " + route.ID + flag("--to", one.Target.Agent.Name) + profileFlag(engine.Disk, one) + project
		if where := sourceFlag(engine.Disk, one) + project; where != "" {
			route.IgnoreCommand = "kitbag secrets ignore PLACE " + one.Source.Agent.Name + where
		}
	}
	return nil
}

// commandFor returns the command that runs one import.
func commandFor(d *disk.Reader, one transfer.Import) string {
	target := profileFlag(d, one)
	if one.Source.Place.Part != "" {
		target = " --all-agents"
	} else if one.Target.Agent.Name != hermes.Name {
		target = flag("--to", one.Target.Agent.Name)
	}
	return "kitbag import " + one.Source.Agent.Name + sourceFlag(d, one) + target + projectFlag(one)
}

// flag spells a flag, with a space before it. Each function below returns "" where the default is right.
func flag(name, value string) string { return " " + name + " " + approval.Quote(value) }

func sourceFlag(d *disk.Reader, one transfer.Import) string {
	usual, _ := one.Source.Agent.Locate(d, agent.Query{Project: one.Source.Place.Project})
	if usual.Root == one.Source.Place.Root {
		return ""
	}
	return flag("--source", one.Source.Place.Root)
}

func profileFlag(d *disk.Reader, one transfer.Import) string {
	usual, _ := one.Target.Agent.Locate(d, agent.Query{})
	switch root := one.Target.Place.Root; {
	case one.Target.Agent.Name != hermes.Name || usual.Root == root:
		return ""
	case hermes.RootOf(root) == root:
		return flag("--profile", "default")
	default:
		return flag("--profile", filepath.Base(root))
	}
}

func projectFlag(one transfer.Import) string {
	project := cmp.Or(one.Source.Place.Project, one.Target.Place.Project)
	if project == "" {
		return ""
	}
	return flag("--project", project)
}
