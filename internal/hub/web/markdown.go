package web

import (
	"bytes"
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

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
var withoutHTML = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(markdown.BlockParsers()...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithParagraphTransformers(util.Prioritized(parser.LinkReferenceParagraphTransformer, 100)),
		parser.WithExtensions(extension.NewTableParser()),
	)
})

var renderer = sync.OnceValue(func() html.Renderer {
	return html.New(html.WithExtensions(extension.NewTableHTMLRenderer()))
})

// rendered returns a user's Markdown as HTML. goldmark drops dangerous links, and the pages' policy keeps images from elsewhere out.
func rendered(value any) template.HTML {
	text, _ := value.(string)
	if nullable, ok := value.(store.Nullable); ok {
		text = string(nullable)
	}
	_, body, _ := edit.SplitFrontmatter(text)
	asWritten := func() template.HTML { return template.HTML("<pre>" + template.HTMLEscapeString(body) + "</pre>") }
	if isCostly(body) {
		return asWritten()
	}
	var page bytes.Buffer
	source := []byte(body)
	err := renderer().Render(&page, source, withoutHTML().Parse(source))
	if err != nil {
		return asWritten()
	}
	return template.HTML(page.String())
}
