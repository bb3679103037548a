// Package shell reads command lines as Bash would. It expands nothing and runs nothing.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Word is one word of a command.
type Word struct {
	// Start and End are its bytes in the line, quotes included.
	Start, End int
	// Literal is false if it holds a variable, a command's output or the like.
	Literal bool
}

// longestLine bounds the parser's recursion, which a line of brackets would drive as deep as it is long.
const longestLine = 64 << 10

// Words returns the words that a line starts with, up to its first operator, comment or mistake.
// A line need not be whole, so it can be a piece of prose or of an approval rule.
func Words(line string) []Word {
	line = line[:min(len(line), longestLine)]
	var words []Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			break
		}
		start, end := int(word.Pos().Offset()), int(word.End().Offset())
		isUnfinished := !word.End().IsValid() || end <= start || end > len(line)
		if isUnfinished {
			break
		}
		words = append(words, Word{Start: start, End: end, Literal: isLiteral(word.Parts)})
	}
	return words
}

func isLiteral(parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			if !isLiteral(part.Parts) {
				return false
			}
		default:
			return false
		}
	}
	return true
}
