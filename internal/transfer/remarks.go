package transfer

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

func addOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// remark adds a route's warnings and secrets, and the notes and steps that go with what it writes.
func (e *Engine) remark(r *route) {
	p := e.Plan
	written := map[Selector]bool{}
	for _, row := range p.Rows {
		if p.Routes[row.Route] == r.Route && (row.Action == plan.Add || row.Action == plan.Update) {
			written[Selector{Kind: row.Kind}], written[Selector{row.Kind, row.Name}] = true, true
		}
	}
	p.Warnings = kit.Unique(append(p.Warnings, r.scrubbed.Warnings...))
	var variables []string
	listed := map[kit.Secret]bool{}
	for _, found := range r.scrubbed.Secrets {
		if r.covers(found.Kind, found.Name) && !listed[found] {
			listed[found], p.Secrets = true, append(p.Secrets, found)
		}
		if found.Variable != "" && written[Selector{found.Kind, found.Name}] {
			variables = append(variables, found.Variable)
		}
	}
	e.askForVariables(r, kit.Unique(variables), referredTo(r.scrubbed, written))
	for _, note := range r.output.Notes {
		if written[Selector{Kind: note.Kind}] {
			p.Notes = addOnce(p.Notes, note.Text)
		}
	}
	for _, step := range r.output.Steps {
		if written[Selector{Kind: step.Kind}] {
			p.Steps = addOnce(p.Steps, step.Text)
		}
	}
}

// referredTo lists the variables without which the servers being written will not work.
func referredTo(k *kit.Kit, written map[Selector]bool) (names []string) {
	for _, server := range k.Servers {
		if server.Disabled || !written[Selector{kit.KindServer, server.Name}] {
			continue
		}
		for _, template := range server.Templates() {
			for _, part := range *template {
				if part.Variable != "" && !part.HasDefault && !slices.Contains(alwaysSet, part.Variable) {
					names = append(names, part.Variable)
				}
			}
		}
	}
	return kit.Unique(names)
}

var alwaysSet = []string{"HOME", "PATH", "PWD", "USER", "SHELL", "TMPDIR", "USERPROFILE", "APPDATA", "LOCALAPPDATA"}

// askForVariables leaves the user to set those that stand for secrets, and to check the others that are referred to.
func (e *Engine) askForVariables(r *route, made, referred []string) {
	p, target := e.Plan, r.Terms.Target
	verb := "Set these in the environment that the agent starts in"
	if target.Agent != nil && target.Agent.EnvFile != nil {
		verb = "Add these lines to " + e.Disk.Show(target.Agent.EnvFile(target.Place))
	}
	ask := func(condition string, names []string) {
		if len(names) > 0 {
			p.Steps = addOnce(p.Steps, verb+condition+":\n"+strings.Join(names, "=\n")+"=")
		}
	}
	ask(", with the values from "+r.SourceTitle, made)
	asked := kit.Set(made)
	ask(", unless the agent has them already", slices.DeleteFunc(referred, func(name string) bool { return asked[name] }))
}
