package markdown

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// deepest is how many blocks may enclose a new list or quotation. Each level costs the parser a pass over the line.
const deepest = 20

// BlockParsers returns the usual ones, which read a list or quotation as plain text where it nests too deep.
func BlockParsers() []util.PrioritizedValue {
	parsers := parser.DefaultBlockParsers()
	for i, one := range parsers {
		if one.Value == parser.NewListParser() || one.Value == parser.NewBlockquoteParser() {
			parsers[i].Value = shallow{one.Value.(parser.BlockParser)}
		}
	}
	return parsers
}

type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > deepest {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, context)
}
