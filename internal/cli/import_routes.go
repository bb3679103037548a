package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/agent/hermes"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/transfer"
)

// locate finds an agent by name. dir replaces its home.
func (i *importer) locate(engine *transfer.Engine, name, dir string) (transfer.End, error) {
	known, err := registry.Find(name)
	if err != nil {
		return transfer.End{}, console.Usagef("%v", err)
	}
	query := agent.Query{Profile: i.profile}
	if query.Dir = dir; dir != "" && dir != "-" {
		query.Dir = engine.Disk.Expand(dir, "")
	}
	if query.Dir != "" && slices.Contains(i.to, hermes.Name) {
		query.Profile = "" // it is the target's
	}
	// With a playbook as the target, --project says where that is, and the source is the user's own setup.
	if i.project != "" && (known.Name == store.Name || !slices.Contains(i.to, store.Name)) {
		query.Project = engine.Disk.Expand(i.project, "")
		if !engine.Disk.IsDir(query.Project) && i.forget == "" {
			return transfer.End{}, fmt.Errorf("there is no project folder %s", i.project)
		}
	}
	place, err := known.Locate(engine.Disk, query)
	return transfer.End{Agent: known, Place: place}, err
}

func (i *importer) targets(engine *transfer.Engine) (targets []transfer.End, err error) {
	for _, name := range i.to {
		target, err := i.locate(engine, name, "")
		switch {
		case err != nil:
			return nil, err
		case target.Agent.NewWriter == nil:
			return nil, console.Usagef("%s can only be a source", target.Agent.Title)
		case !slices.ContainsFunc(targets, func(other transfer.End) bool { return other.Agent == target.Agent }):
			targets = append(targets, target)
		}
	}
	return targets, nil
}

func (i *importer) imports(engine *transfer.Engine, name string, terms transfer.Terms) (imports []transfer.Import, err error) {
	targets, err := i.targets(engine)
	if err != nil {
		return nil, err
	}
	sources, err := i.sources(engine, name, targets)
	if err != nil {
		return nil, err
	}
	if i.options.WorkspaceTarget != "" {
		i.options.WorkspaceTarget = engine.Disk.Expand(i.options.WorkspaceTarget, "")
	}
	if i.source == "-" {
		terms.ID = sources[0].Agent.Name // a sync could not read it again
	}
	for _, terms.Target = range targets {
		for _, source := range sources {
			one := transfer.Import{Source: source, Terms: terms}
			imports = append(imports, one)
			if i.allAgents {
				imports = append(imports, otherParts(engine.Disk, one)...)
			}
		}
	}
	return imports, nil
}

// otherParts returns an import for each further setup in a source's home, into a Hermes profile named after it.
func otherParts(d *disk.Reader, main transfer.Import) (imports []transfer.Import) {
	if main.Source.Agent.Parts == nil || main.Target.Agent.Name != hermes.Name {
		return nil
	}
	root := hermes.RootOf(main.Target.Place.Root)
	for _, part := range main.Source.Agent.Parts(d, main.Source.Place) {
		other, profile := main, convert.SkillName(part)
		other.Source.Place.Part, other.Target.Place.Root = part, filepath.Join(root, "profiles", profile)
		if profile == "default" || other.Target.Place.Same(main.Target.Place) {
			other.Target.Place.Root += "-" + main.Source.Agent.Name
		}
		imports = append(imports, other)
	}
	return imports
}

// sources returns the named agent, else every installed one that is not a target.
func (i *importer) sources(engine *transfer.Engine, name string, targets []transfer.End) (found []transfer.End, err error) {
	if name != "" {
		source, err := i.locate(engine, name, i.source)
		if err == nil && source.Missing(engine.Disk) {
			err = fmt.Errorf("found no %s setup in %s; --source DIR says where it is%s", source.Agent.Title, engine.Disk.Show(source.Place.Dir()), source.Agent.Hint)
		}
		return []transfer.End{source}, err
	}
	if i.source != "" {
		guessed, ok := registry.Recognise(engine.Disk, engine.Disk.Expand(i.source, ""))
		if !ok {
			return nil, console.Usagef("say whose setup %s is, as in 'kitbag import claude-code --source %[1]s'", i.source)
		}
		return i.sources(engine, guessed, targets)
	}
	var looked []string
	for _, known := range registry.Probed() {
		source, err := i.locate(engine, known.Name, "")
		switch {
		case err != nil || slices.ContainsFunc(targets, func(target transfer.End) bool { return target.Agent == known }):
		case source.Installed(engine.Disk):
			found = append(found, source)
		default:
			looked = append(looked, fmt.Sprintf("  %-12s %s", known.Name, engine.Disk.Show(source.Place.Dir())))
		}
	}
	if found == nil {
		return nil, fmt.Errorf("found no agent to import from. Looked in:\n%s\nName one with 'kitbag import AGENT --source DIR'", strings.Join(looked, "\n"))
	}
	return found, nil
}
