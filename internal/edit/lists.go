package edit

import (
	"strings"
	"unicode"
)

const entryDelimiter = "§"

// isPythonSpace matches what Python's str.strip takes off.
func isPythonSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// listBuilder collects the trimmed strings of Entries and Lines.
type listBuilder struct {
	values []any
	kids   []node
	lines  lineCounter
}

func (b *listBuilder) add(src string, from, to int) {
	start := to - len(strings.TrimLeftFunc(src[from:to], isPythonSpace))
	if text := strings.TrimRightFunc(src[start:to], isPythonSpace); text != "" {
		b.values = append(b.values, toLF(text))
		b.kids = append(b.kids, node{head: from, start: start, end: start + len(text), line: b.lines.at(src, start)})
	}
}

func (d *Document) parseEntries() {
	b := listBuilder{values: []any{}}
	from, pos := 0, 0
	for line := range strings.Lines(d.src) {
		if trimLineBreak(line) == entryDelimiter {
			b.add(d.src, from, pos)
			from = pos + len(line)
		}
		pos += len(line)
	}
	b.add(d.src, from, pos)
	d.root, d.tree.children = b.values, &children{kids: b.kids}
}

func (d *Document) parseLines() {
	b := listBuilder{values: []any{}}
	pos := 0
	for line := range strings.Lines(d.src) {
		b.add(d.src, pos, pos+len(line))
		pos += len(line)
	}
	d.root, d.tree.children = b.values, &children{kids: b.kids}
}
