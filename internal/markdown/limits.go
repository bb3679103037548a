package markdown

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// A block costs hundreds of bytes and a section thousands, however short they are. So a document is cut up
// only as far as these limits go, and the rest of it is one block.
const (
	mostLines    = 50_000
	mostBlocks   = 100_000 // nested ones too
	mostHeadings = 5_000
	// longestTitle is in characters. A title is repeated in the path of every section under it.
	longestTitle = 200
)

// parseWithinLimits returns the blocks of a document's beginning, that beginning, and whether it was all read.
func parseWithinLimits(document string) (root ast.Node, source []byte, whole bool) {
	source = []byte(firstLines(document, mostLines))
	room := mostBlocks
	parsers := append(BlockParsers(), util.Prioritized(parser.NewHTMLBlockParser(), 900))
	for i, one := range parsers {
		parsers[i].Value = counted{one.Value, &room}
	}
	// Inline syntax never moves a block's bounds, so it is not parsed.
	root = parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(parsers...)).Parse(source)
	return root, source, room > 0 && len(source) == len(document)
}

func firstLines(document string, count int) string {
	end := 0
	for line := range strings.Lines(document) {
		if count == 0 {
			break
		}
		count--
		end += len(line)
	}
	return document[:end]
}

// counted opens no block once the room is used up.
type counted struct {
	parser.BlockParser
	room *int
}

func (c counted) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	// A list takes for granted that it gets its items, each of which takes a line.
	if *c.room <= 0 && parent.Kind() != ast.KindList {
		return nil, parser.NoChildren
	}
	node, state := c.BlockParser.Open(parent, reader, context)
	if node != nil {
		*c.room--
	}
	return node, state
}
