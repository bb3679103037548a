package web

import (
	"bytes"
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

// isCostly reports whether a text could render to far more than its size, or take long to. It is then shown as written.
// Every row of a table gets the cells of its widest, and every link may search, or repeat, a whole paragraph.
func isCostly(text string) bool {
	const longest, mostCells, mostLinkWork = 100 << 10, 100_000, 16 << 20
	cells, paragraph := 0, 0
	for block := range strings.SplitSeq(text, "\n\n") {
		widest := 0
		for line := range strings.Lines(block) {
			widest = max(widest, strings.Count(line, "|"))
		}
		cells, paragraph = cells+widest*strings.Count(block, "\n"), max(paragraph, len(block))
	}
	return len(text) > longest || cells > mostCells || paragraph*strings.Count(text, "]") > mostLinkWork
}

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
	if isCostly(body) || withoutHTML().Convert([]byte(body), &page) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(body) + "</pre>")
	}
	return template.HTML(page.String())
}
