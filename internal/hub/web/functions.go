package web

import (
	"bytes"
	"encoding/json"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/markdown"
)

// longestRendered is the size past which Markdown is shown as it is written, since some input is slow to parse.
const longestRendered = 100 << 10

// withoutHTML is Markdown in which a tag is text like any other. Instructions for agents are full of <placeholders>.
var withoutHTML = sync.OnceValue(func() goldmark.Markdown {
	html := func(part util.PrioritizedValue) bool {
		return part.Value == parser.NewHTMLBlockParser() || part.Value == parser.NewRawHTMLParser()
	}
	return goldmark.New(goldmark.WithParser(parser.NewParser(parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithBlockParsers(slices.DeleteFunc(markdown.BlockParsers(), html)...), parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), html)...))),
		goldmark.WithExtensions(extension.Table))
})

// rendered returns a user's Markdown as HTML. goldmark drops dangerous links, and the pages' policy keeps images from elsewhere out.
func rendered(value any) template.HTML {
	text, _ := value.(string)
	if nullable, ok := value.(store.Nullable); ok {
		text = string(nullable)
	}
	_, body, _ := edit.SplitFrontmatter(text)
	var page bytes.Buffer
	if len(body) > longestRendered || withoutHTML().Convert([]byte(body), &page) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(body) + "</pre>")
	}
	return template.HTML(page.String())
}

type diffLine struct{ Class, Text string }

func diffLines(diff string) (lines []diffLine) {
	for _, line := range strings.Split(strings.TrimRight(diff, "\n"), "\n")[min(2, strings.Count(diff, "\n")):] {
		lines = append(lines, diffLine{map[string]string{"+": "added", "-": "removed", "@": "faint"}[line[:min(len(line), 1)]], line})
	}
	return lines
}

func isText(value store.JSON) bool { return strings.HasPrefix(string(value), `"`) }

// readable returns a JSON text as its words, and any other value indented.
func readable(value store.JSON) string {
	var text string
	if isText(value) && json.Unmarshal([]byte(value), &text) == nil {
		return text
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(value), "", "  ")
	return indented.String()
}

var functions = template.FuncMap{
	"markdown": rendered, "diffLines": diffLines, "isText": isText, "readable": readable,
	"join": func(list store.List[string]) string { return strings.Join(list, ", ") },
	"list": func(members ...string) []string { return members },
	"add":  func(a, b int) int { return a + b },
	"when": func(stamp any) string {
		text, _ := json.Marshal(stamp)
		return strings.Replace(strings.Trim(string(text[:min(len(text), 17)]), `"`), "T", " ", 1)
	},
	"clip": func(text string) string {
		if letters := []rune(text); len(letters) > 240 {
			return string(letters[:240]) + "…"
		}
		return text
	},
}
