package layout

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// RuleFiles is a folder of instructions, each of which may be limited to some files.
type RuleFiles struct {
	Dir Path
	// Suffixes are those read. The first is written.
	Suffixes []string
	Hops     int
	// Conditions reads a file's frontmatter into a text, and returns the fields that it knows.
	Conditions func(fields edit.Map, text *kit.Text) (known []string)
	// Frontmatter spells a text's conditions, if the agent can express them.
	Frontmatter func(text kit.Text) (frontmatter string, ok bool)
	// All sends every text here, for an agent without an instruction file.
	All bool
	// Note is said when texts are written.
	Note string
}

// Takes implements Part.
func (RuleFiles) Takes() []kit.Kind { return textKinds }

// Read implements Part.
func (p RuleFiles) Read(r *Reading) {
	for _, file := range r.Files(kit.KindInstructions, r.At(p.Dir), p.Suffixes...) {
		item := r.textItem(kit.KindInstructions, file.From.Path)
		if !r.first(item.From.Path) {
			continue
		}
		content, found := r.ReadText(item)
		fields, body, line := edit.SplitFrontmatter(content)
		text := kit.Text{Item: item, Body: body}
		text.From.Line = line
		text.Notes = agent.NotCarried(agent.Unknown(fields, p.Conditions(fields, &text)...)...)
		if found && strings.TrimSpace(body) == "" {
			r.Kit.Leave(item, kit.Disabled, "it has no text")
		} else if found {
			r.Kit.Texts = append(r.Kit.Texts, text)
			r.follow(text, p.Hops)
		}
	}
}

// Write implements Part. It takes the texts that have conditions, and leaves the rest to the instruction file.
func (p RuleFiles) Write(w *Writing) {
	dir, names, count := w.At(p.Dir), map[string]bool{}, map[string]int{}
	for _, text := range Take(&w.Rest.Texts, func(text kit.Text) bool {
		_, ok := p.Frontmatter(text)
		return !text.Journal && (p.All || ok && (text.Globs != nil || text.OnDemand))
	}) {
		if _, inside := disk.Within(disk.Resolve(dir), disk.Resolve(text.From.Path)); inside {
			w.Out.Leave(text.Item, kit.Present, w.title+" reads this file itself")
			continue
		}
		stem := cmp.Or(convert.SkillName(strings.TrimSuffix(stem(filepath.Base(text.Name)), ".instructions")), "rule")
		name := stem
		for names[name] {
			count[stem]++
			name = fmt.Sprintf("%s-%d", stem, count[stem]+1)
		}
		names[name] = true
		frontmatter, _ := p.Frontmatter(text)
		body := text.Body
		if p.Hops > 0 {
			body = quoteImports(w.Disk, body, dir)
		}
		w.putFile(text.Item, filepath.Join(dir, w.In.ID+"-"+name+p.Suffixes[0]), frontmatter+strings.TrimLeft(body, "\n"), nil)
		if p.Note != "" {
			w.Out.Note(text.Kind, p.Note)
		}
	}
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// Globs reads a list of patterns, or one text with commas between them. Commas inside braces are part of a pattern.
func Globs(value any) (globs []string) {
	for _, text := range edit.Texts(value) {
		depth := 0
		for _, glob := range strings.FieldsFunc(text, func(r rune) bool {
			depth += strings.Count(string(r), "{") - strings.Count(string(r), "}")
			return r == ',' && depth == 0
		}) {
			if glob = strings.Trim(glob, ` "'`); glob != "" {
				globs = append(globs, glob)
			}
		}
	}
	return globs
}
