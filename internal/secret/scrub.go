package secret

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// Reserve keeps the variables that a kit already refers to from standing for anything else.
func (n *Namer) Reserve(k *kit.Kit) {
	for _, server := range k.Servers {
		for _, variable := range server.Variables() {
			n.taken[variable] = true
		}
	}
}

// Scrub returns a copy of one source's kit without literal credentials, and lists them in its Secrets.
// The copy starts empty, so a sort of item that is not scrubbed here is not in it.
func Scrub(k *kit.Kit, source string, namer *Namer) *kit.Kit {
	clean := &kit.Kit{Secrets: slices.Clone(k.Secrets), Leftovers: slices.Clone(k.Leftovers), Warnings: k.Warnings, Reading: k.Reading}
	s := scrubber{clean, source, namer}
	namer.Reserve(k)
	clean.Warnings = slices.Concat(k.Warnings, namer.ignored.warnings())
	clean.Texts = scrubEach(k.Texts, func(text *kit.Text) bool { return s.prose(&text.Item, &text.Body, &text.Description) })
	clean.Subagents = scrubEach(k.Subagents, func(sub *kit.Subagent) bool { return s.prose(&sub.Item, &sub.Prompt, &sub.Description) })
	clean.Jobs = scrubEach(k.Jobs, func(job *kit.Job) bool { return s.prose(&job.Item, &job.Prompt) })
	clean.Commands = scrubEach(k.Commands, func(command *kit.Command) bool {
		command.Body = s.segments(&command.Item, command.Body)
		return s.prose(&command.Item, &command.Description, &command.ArgumentHint)
	})
	clean.Rules = scrubEach(k.Rules, s.rule)
	clean.Servers = scrubEach(k.Servers, s.server)
	clean.Skills = scrubEach(k.Skills, s.skill)
	clean.Hooks = scrubEach(k.Hooks, func(hook *kit.Hook) bool { return s.admit(hook.Item, hook.Command) })
	clean.Settings = scrubEach(k.Settings, func(setting *kit.Setting) bool {
		return setting.Credential || s.admit(setting.Item, fmt.Sprint(setting.Value))
	})
	for _, item := range clean.Items() {
		item.Scrubbed = true
	}
	return clean
}

// scrubEach returns scrubbed copies of the items that can go without their credentials.
func scrubEach[T any](items []T, scrub func(*T) (keep bool)) []T {
	clean := make([]T, 0, len(items))
	for _, item := range items {
		if scrub(&item) {
			clean = append(clean, item)
		}
	}
	return clean
}

type scrubber struct {
	*kit.Kit
	source string
	namer  *Namer
}

// placeIn names a line of an item's text.
func placeIn(item kit.Item, line int) string {
	file := filepath.Base(item.From.Path)
	if strings.HasSuffix(item.Name, "/"+file) {
		file = item.Name
	}
	return file + ":" + strconv.Itoa(max(item.From.Line, 1)+line-1)
}

func (s scrubber) list(item kit.Item, line int) {
	s.Secrets = append(s.Secrets, kit.Secret{Place: placeIn(item, line), Kind: item.Kind, Name: item.Name})
}

// inCommand returns the credentials in an item that is one command line, less those that the user ignores.
func (s scrubber) inCommand(item kit.Item, line string) []Span {
	return s.namer.ignored.sift(line, findInCommand(line), item.Name, func(int) string { return placeIn(item, 1) })
}

func (s scrubber) prose(item *kit.Item, texts ...*string) bool {
	for _, text := range texts {
		spans := s.namer.ignored.Sift(*text, Find(*text, Likely), func(line int) string { return placeIn(*item, line) })
		for _, line := range linesOf(*text, spans) {
			s.list(*item, line)
		}
		*text = replace(*text, spans)
	}
	return true
}

func (s scrubber) segments(item *kit.Item, segments []kit.Segment) []kit.Segment {
	return scrubEach(segments, func(segment *kit.Segment) bool {
		if segment.Script != nil {
			segment.Script = s.segments(item, segment.Script)
		}
		return s.prose(item, &segment.Text)
	})
}

// admit leaves behind an item that would not work without its credential.
func (s scrubber) admit(item kit.Item, text string) bool {
	if len(s.inCommand(item, text)) == 0 {
		return true
	}
	s.list(item, 1)
	s.Leave(item, kit.Skipped, "it holds a literal credential; move that into a variable and import again")
	return false
}

// rule leaves an allow behind. A prohibition must not shrink, so there any text stands for the credential.
func (s scrubber) rule(rule *kit.Rule) bool {
	line := strings.Join(rule.Words, " ") + strings.Join(rule.Pieces, "\x00")
	// The name goes into the plan, the ledger and the journal, and each agent spells it in its own way.
	rule.Name, rule.Justification = MaskProse(hide(rule.Name, line)), MaskProse(rule.Justification)
	if rule.Effect == kit.Allow || rule.Subject != kit.Shell {
		return s.admit(rule.Item, line+rule.Pattern)
	}
	spans := s.inCommand(rule.Item, line)
	if len(spans) > 0 {
		s.list(rule.Item, 1)
		if rule.Match == kit.Prefix {
			line += "\x00"
		}
		rule.Pieces = strings.Split(strings.ReplaceAll(replace(line, spans), Redacted, "\x00"), "\x00")
		rule.Match, rule.Words, rule.Item = kit.Wildcard, nil, rule.Noted("a wildcard stands for the credential in it")
	}
	return true
}

// hide returns name without the credentials that a command line holds.
func hide(name, line string) string {
	for _, span := range findInCommand(line) {
		value := line[span.Start:span.End]
		escaped := strings.Trim(strconv.Quote(value), `"`)
		name = strings.NewReplacer(value, Redacted, escaped, Redacted).Replace(name)
	}
	return name
}

// skill covers the files that were not scanned as they were read from disk.
func (s scrubber) skill(skill *kit.Skill) bool {
	skill.Description = MaskProse(skill.Description)
	if skill.Published {
		return true
	}
	files := make(kit.Tree, 0, len(skill.Files))
	for _, file := range skill.Files {
		outcome := Clean
		if file.Path == "" {
			outcome = ScrubFile(s.Kit, skill, &file, s.namer.ignored)
		}
		if outcome != LeftOut {
			files = append(files, file)
		}
	}
	skill.Files = files
	return true
}

func (s scrubber) server(server *kit.Server) bool {
	server.Args, server.Env, server.Headers = slices.Clone(server.Args), slices.Clone(server.Env), slices.Clone(server.Headers)
	if server.OAuth != nil {
		server.OAuth = new(*server.OAuth)
	}
	arguments := make([]string, len(server.Args))
	for i, argument := range server.Args {
		arguments[i] = argument.String()
	}
	inArgument := inArguments(server.Command.String(), arguments)
	for place, template := range server.Templates() {
		section, name, _ := strings.Cut(place, ".")
		f := field{scrubber: s, server: server, place: "mcp_servers." + server.Name + "." + place, name: name, isVariable: section == "env"}
		if section == "args" {
			i, _ := strconv.Atoi(name)
			f.name, f.spans = flagBefore(arguments, i), inArgument[i]
		} else {
			f.spans = InField(name, template.String())
		}
		*template = f.scrub(*template)
	}
	return true
}

// field is one value of a server.
type field struct {
	scrubber
	server      *kit.Server
	place, name string
	isVariable  bool
	// spans are the credentials in the value, if that has no references.
	spans []Span
	found int
}

func (f *field) scrub(template kit.Template) kit.Template {
	if text, plain := template.Plain(); plain {
		spans := f.sift(text, f.spans)
		if len(spans) > 0 && f.isVariable && isWholeName(f.name) {
			// The whole value goes under its own name, which every agent can pass on.
			return kit.Reference(f.variable(text, f.name))
		}
		return f.refer(text, spans)
	}
	var clean kit.Template
	inPart := besideReferences(f.name, template)
	for i, part := range template {
		inDefault := merge(append(InField(part.Variable, part.Default), InField(f.name, part.Default)...))
		if part.HasDefault && len(f.sift(part.Default, inDefault)) > 0 {
			f.Secrets = append(f.Secrets, kit.Secret{Place: f.place, Variable: part.Variable, Kind: kit.KindServer, Name: f.server.Name})
			part = kit.Part{Variable: part.Variable}
		}
		if part.Text == "" {
			clean = append(clean, part)
		} else {
			clean = append(clean, f.refer(part.Text, f.sift(part.Text, inPart[i]))...)
		}
	}
	return clean
}

func (f *field) sift(text string, spans []Span) []Span {
	return f.namer.ignored.Sift(text, spans, func(int) string { return f.place })
}

func isWholeName(name string) bool {
	return name != "" && !isDigit(name[0]) && !strings.ContainsFunc(name, func(r rune) bool { return r > 'z' || r != '_' && !isAlnum(byte(r)) })
}

func (f *field) refer(text string, spans []Span) (template kit.Template) {
	from := 0
	for _, span := range spans {
		variable := f.variable(text[span.Start:span.End], VariableName(f.server.Name, cmp.Or(span.Name, f.name)))
		template = slices.Concat(template, kit.Literal(text[from:span.Start]), kit.Reference(variable))
		from = span.End
	}
	return append(template, kit.Literal(text[from:])...)
}

func (f *field) variable(value, wanted string) string {
	key := f.source + " " + f.place
	if f.found++; f.found > 1 {
		key += " " + strconv.Itoa(f.found)
	}
	variable := f.namer.name(key, value, f.server.Name, wanted)
	f.Secrets = append(f.Secrets, kit.Secret{Place: f.place, Variable: variable, Kind: kit.KindServer, Name: f.server.Name})
	return variable
}
