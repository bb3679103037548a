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

func (d *Document) editEntries(c change) string {
	var out strings.Builder
	kids, tail := d.tree.kids, d.eol
	if len(kids) > 0 && len(c.members) > 0 {
		out.WriteString(d.src[:kids[0].start])
		tail = d.src[kids[len(kids)-1].end:]
	}
	for i, member := range c.members {
		switch {
		case i == 0:
		case member.how != added && member.from > 0:
			out.WriteString(d.src[kids[member.from-1].end:kids[member.from].start])
		default:
			out.WriteString(d.eol + entryDelimiter + d.eol)
		}
		if text, _ := member.value.(string); member.how == kept {
			out.WriteString(d.src[kids[member.from].start:kids[member.from].end])
		} else {
			out.WriteString(d.native(text))
		}
	}
	if len(c.members) > 0 {
		out.WriteString(tail)
	}
	return out.String()
}

func (d *Document) editLines(c change) string {
	var s splices
	for step := range c.steps(&d.tree) {
		text, _ := step.value.(string)
		switch {
		case step.how == added && step.next != nil:
			s.insert(step.next.head, text+d.eol)
		case step.how == added:
			s.insert(len(d.src), text+d.eol)
		case step.how == removed:
			s.replace(step.old.head, nextLine(d.src, step.old.end), "")
		case step.how == rewritten:
			s.replace(step.old.start, step.old.end, text)
		}
	}
	return s.apply(d.src, 0, len(d.src))
}
