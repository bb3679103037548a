// Package markdown cuts a document into sections and blocks without changing a byte of either.
package markdown

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
)

// Block is a heading, a paragraph, a table, a code fence, a quotation, or one list item with all that is nested in it.
type Block struct {
	// Text is the block's lines and the blank lines after them. A document is its blocks' texts in order.
	Text string
	// Line is where it starts, from 1.
	Line int
	// Level is a heading's, from 1, and 0 for any other block.
	Level int
	// Title is a heading's words.
	Title string
}

// Blocks cuts a document with LF line ends. Of one that has too many, the last block is all the rest.
func Blocks(document string) []Block {
	root, source, whole := parseWithinLimits(document)
	var blocks []Block
	from, line, headings := 0, 1, 0
	end := func(at int) {
		last := &blocks[len(blocks)-1]
		last.Text, last.Line = document[from:at], line
		from, line = at, line+strings.Count(last.Text, "\n")
	}
	begin := func(node ast.Node) {
		var block Block
		if heading, ok := node.(*ast.Heading); ok {
			headings++
			block.Level, block.Title = heading.Level, titleOf(heading, source)
		}
		if len(blocks) > 0 {
			start := strings.LastIndexByte(document[:min(max(startOf(node), 0), len(document))], '\n') + 1
			if start <= from {
				return
			}
			end(start)
		}
		blocks = append(blocks, block)
	}
	for node := root.FirstChild(); node != nil && headings <= mostHeadings; node = node.NextSibling() {
		if node.Kind() != ast.KindList {
			begin(node)
			continue
		}
		for item := node.FirstChild(); item != nil; item = item.NextSibling() {
			begin(item)
		}
	}
	if !whole || headings > mostHeadings {
		// The last block takes in the rest, so it is no heading.
		blocks = append(blocks[:max(len(blocks)-1, 0)], Block{})
	}
	if len(blocks) > 0 {
		end(len(document))
	}
	return blocks
}

// startOf returns an offset in a block's first line. Pos does not give one for a paragraph of one line.
func startOf(node ast.Node) int {
	paragraph, isParagraph := node.(*ast.Paragraph)
	if isParagraph && len(paragraph.Source()) > 0 {
		return paragraph.Source()[0].Start
	}
	return node.Pos()
}

// titleOf returns a heading's words as they are written, on one line.
func titleOf(heading *ast.Heading, source []byte) string {
	var words []string
	for _, line := range heading.Source() {
		words = append(words, strings.Fields(string(source[line.Start:line.Stop]))...)
	}
	return strings.Join(words, " ")
}

// Section is the blocks from one heading to the next.
type Section struct {
	// Path is the titles of the headings that it lies under, its own last and long ones cut short.
	// It is empty before the first heading.
	Path []string
	// Headings open the section. There are several where a heading has nothing before its first subheading.
	Headings []Block
	Body     []Block
}

// Sections cuts a document with LF line ends at its headings.
func Sections(document string) []Section {
	var sections []Section
	var open []Block
	for _, block := range Blocks(document) {
		last := len(sections) - 1
		if last < 0 || block.Level > 0 && (len(sections[last].Body) > 0 || block.Level <= open[len(open)-1].Level) {
			sections, last = append(sections, Section{}), last+1
		}
		section := &sections[last]
		if block.Level == 0 {
			section.Body = append(section.Body, block)
			continue
		}
		for len(open) > 0 && open[len(open)-1].Level >= block.Level {
			open = open[:len(open)-1]
		}
		open = append(open, block)
		section.Headings, section.Path = append(section.Headings, block), make([]string, len(open))
		for i, heading := range open {
			section.Path[i] = fmt.Sprintf("%.*s", longestTitle, heading.Title)
		}
	}
	return sections
}

// Line is where the section starts, from 1.
func (s Section) Line() int {
	if len(s.Headings) > 0 {
		return s.Headings[0].Line
	}
	return s.Body[0].Line
}

// Join returns the texts of blocks, one after the other.
func Join(blocks []Block) string {
	var joined strings.Builder
	for _, block := range blocks {
		joined.WriteString(block.Text)
	}
	return joined.String()
}
