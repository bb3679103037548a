// Package bots reads Grok Bot and OpenBot, which both keep several small bots, each with a role, memories and routines.
package bots

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/kit"
)

type bot struct {
	name, title, role   string
	memories, userFacts []string
	routines            []kit.Job
	from                kit.Position
	// more adds what only one of the two programs has.
	more func()
}

// add puts the chosen bots into a kit. A single bot's role can become the persona.
func add(s *agent.Source, product string, bots []*bot) {
	var names []string
	chosen := slices.DeleteFunc(slices.Clone(bots), func(b *bot) bool {
		names = append(names, b.name)
		skipped := s.Options.Bots != nil && !slices.ContainsFunc(s.Options.Bots, func(name string) bool { return strings.EqualFold(name, b.name) })
		if skipped {
			s.Kit.Leave(kit.Item{Kind: kit.KindPersona, Name: b.name, From: b.from}, kit.Skipped, "not among the bots chosen with --bot")
		}
		return skipped
	})
	for _, name := range s.Options.Bots {
		if !slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) }) {
			s.Kit.Fail(kit.Item{Kind: kit.KindPersona, Name: name, From: kit.Position{Path: s.Root}},
				fmt.Errorf("there is no bot %q; there are: %s", name, strings.Join(names, ", ")), kit.Kinds...)
		}
	}
	for _, b := range chosen {
		item := func(kind kit.Kind, name string) kit.Item {
			return kit.Item{Kind: kind, Name: b.name + " " + name, From: b.from}
		}
		heading, prefix := "# "+strings.TrimSuffix(b.name+" — "+b.title, " — ")+"\n\n", ""
		role := kit.Text{Item: item(kit.KindPersona, "role"), Body: heading + strings.TrimSpace(b.role) + "\n", Role: true}
		if len(chosen) > 1 {
			prefix = product + " " + b.name + ": "
			role = kit.Text{Item: item(kit.KindInstructions, "role"), Body: prefix + strings.TrimSpace(strings.TrimPrefix(b.title+". ", ". ")+b.role) + "\n"}
		}
		if strings.TrimSpace(b.role) != "" {
			s.Kit.Texts = append(s.Kit.Texts, role)
		}
		for i, memory := range b.memories {
			s.Kit.Texts = append(s.Kit.Texts, kit.Text{Item: item(kit.KindMemory, fmt.Sprint("memory ", i+1)), Body: prefix + memory + "\n"})
		}
		for i, fact := range b.userFacts {
			s.Kit.Texts = append(s.Kit.Texts, kit.Text{Item: item(kit.KindMemory, fmt.Sprint("user fact ", i+1)), Body: fact + "\n", AboutUser: true})
		}
		seen := map[string]int{}
		for _, job := range b.routines {
			if seen[job.Name]++; seen[job.Name] > 1 {
				job.Name += fmt.Sprintf(" (%d)", seen[job.Name])
			}
			job.Kind, job.Name, job.From, job.Owner = kit.KindJob, b.name+": "+job.Name, b.from, b.name
			s.Kit.Jobs = append(s.Kit.Jobs, job)
		}
		b.more()
	}
}

// isCron reports whether a text is five fields that every scheduler reads alike. A bare "5/15" is not.
func isCron(text string) bool {
	fields := strings.Fields(text)
	return len(fields) == 5 && !slices.ContainsFunc(fields, func(field string) bool {
		start, _, stepped := strings.Cut(field, "/")
		return stepped && start != "*" && !strings.Contains(start, "-") || strings.Trim(strings.ToLower(field), "0123456789*/,-abcdefghijlmnoprstuvwy") != ""
	}) && strings.Trim(fields[0]+fields[1], "0123456789*/,-") == ""
}
