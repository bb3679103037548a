package layout

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/prompt"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Document is how a command or subagent is saved: as Markdown with frontmatter, or as TOML.
type Document struct {
	Suffix string
	// BodyKey is the key of the text in a TOML file.
	BodyKey string
	// Planned lists files to read although their folder does not hold them yet.
	Planned []kit.Item
}

// Markdown is the usual document.
var Markdown = Document{Suffix: ".md"}

// read calls use for each file of a folder that parses.
func (d Document) read(r *Reading, kind kit.Kind, dir Path, use func(item kit.Item, fields edit.Map, body string)) {
	for _, item := range append(r.Files(kind, r.At(dir), d.Suffix), d.Planned...) {
		item.Name = item.Name[:len(item.Name)-len(d.Suffix)]
		text, found := r.ReadText(item)
		if !found {
			continue
		}
		if d.BodyKey == "" {
			fields, body, _ := edit.SplitFrontmatter(text)
			use(item, fields, body)
			continue
		}
		document, err := edit.Parse(edit.TOML, []byte(text))
		if err != nil {
			r.LeaveUnread(item, r.Disk.Explain(item.From.Path, err))
			continue
		}
		fields := slices.DeleteFunc(slices.Clone(edit.Pairs(document.Root())), func(pair edit.Pair) bool { return pair.Key == d.BodyKey })
		use(item, fields, edit.Text(document.Root(), d.BodyKey))
	}
}

// write asks for one file. alike recognises another spelling of it, from its frontmatter and its text.
func (d Document) write(w *Writing, item kit.Item, dir Path, names []string, fields edit.Map, body string, alike func(edit.Map, string) bool) {
	path := w.At(dir)
	for _, name := range names {
		path = filepath.Join(path, agent.PortableName(name))
	}
	fields = slices.DeleteFunc(slices.Clone(fields), func(pair edit.Pair) bool { return pair.Value == "" })
	body = strings.Trim(body, "\n") + "\n"
	switch {
	case d.BodyKey != "":
		data, err := edit.Format(edit.TOML, append(fields, edit.Pair{Key: d.BodyKey, Value: body}))
		if err != nil {
			w.Out.Fail(item, err)
			return
		}
		body = string(data)
	case len(fields) > 0:
		body = edit.JoinFrontmatter(fields, body)
	}
	w.putFile(item, path+d.Suffix, body, alike)
}

// Commands is a folder of prompts that the user calls by name.
type Commands struct {
	Dir Path
	Document
	Dialect prompt.Dialect
	// Bare files have no frontmatter. Hints is set if there is an argument-hint field.
	Bare, Hints bool
	// Flat agents do not look into subfolders.
	Flat bool
}

// Takes implements Part.
func (Commands) Takes() []kit.Kind { return []kit.Kind{kit.KindCommand} }

// Read implements Part.
func (p Commands) Read(r *Reading) {
	p.read(r, kit.KindCommand, p.Dir, func(item kit.Item, fields edit.Map, body string) {
		item.Name = strings.ReplaceAll(item.Name, "/", ":")
		item.Notes = agent.NotCarried(agent.Unknown(fields, "name", "description", "argument-hint", "arguments")...)
		command := kit.Command{Item: item, Description: edit.Text(fields, "description"), ArgumentHint: edit.Text(fields, "argument-hint")}
		// YAML reads a hint in brackets as a list.
		if hints := edit.List(fields, "argument-hint"); hints != nil {
			command.ArgumentHint = "[" + strings.Join(edit.Texts(hints), ", ") + "]"
		}
		command.Body = p.Dialect.Parse(body, strings.Fields(strings.Join(edit.Texts(fields, "arguments"), " ")))
		r.Kit.Commands = append(r.Kit.Commands, command)
	})
}

// Write implements Part.
func (p Commands) Write(w *Writing) {
	var guards *approval.Index
	if p.Dialect.ShellUnasked {
		guards = approval.NewIndex(slices.DeleteFunc(slices.Clone(w.In.Kit.Rules), func(rule kit.Rule) bool { return rule.Effect == kit.Allow }))
	}
	for _, command := range Take(&w.Rest.Commands, nil) {
		dialect := p.Dialect
		if guards != nil && runsGuarded(command.Body, guards) {
			dialect.Shell = [2]string{}
		}
		body, notes, err := dialect.Spell(command.Body)
		if err != nil {
			w.Out.Leave(command.Item, kit.Unmapped, err.Error())
			continue
		}
		fields := edit.Map{{Key: "description", Value: command.Description}}
		if p.Hints {
			fields.Set("argument-hint", command.ArgumentHint)
		} else if command.ArgumentHint != "" {
			notes = append(notes, agent.NotCarried("argument hint")...)
		}
		if p.Bare && command.Description != "" {
			fields, notes = nil, append(notes, agent.NotCarried("description")...)
		}
		names := strings.Split(command.Name, ":")
		if p.Flat {
			names = []string{strings.Join(names, "-")}
		}
		p.write(w, command.Noted(notes...), p.Dir, names, fields, body, func(_ edit.Map, text string) bool { return strings.TrimSpace(text) == strings.TrimSpace(body) })
	}
}

// runsGuarded reports whether a command's inline shell mentions a program that the source asks about or denies.
func runsGuarded(body []kit.Segment, guards *approval.Index) bool {
	for _, segment := range body {
		script, _, _ := prompt.Plain.Spell(segment.Script)
		for _, command := range strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }) {
			if _, guarded := guards.Overlapping(kit.Rule{Subject: kit.Shell, Match: kit.Exact, Words: approval.Split(command)}); guarded {
				return true
			}
		}
	}
	return false
}
