package edit

import "strings"

// brackets edits the collections that JSON, YAML and TOML all write between brackets, with commas.
type brackets struct {
	*Document
	// trivia passes white space and comments.
	trivia func(src string, pos int) int
	// key spells a key with what joins it to its value.
	key func(string) string
	// spell writes a value whose line starts with indent. spread allows it several lines.
	spell func(value any, indent string, spread bool) string
	// unit is one level of indentation.
	unit  string
	lines lineFinder
}

// value returns the new text of the value at n.
func (b *brackets) value(n *node, c change, spread bool) string {
	outer := b.lines.indentAt(b.src, n.start)
	if c.how != edited || n.form != inline || len(n.kids) == 0 && isBlank(b.src[n.start+1:n.end-1]) {
		return b.native(b.spell(c.value, outer, spread))
	}
	gap, indent, trailing := " ", outer+b.unit, false
	if len(n.kids) > 0 {
		spread = strings.Contains(b.src[n.start:n.kids[0].head], "\n")
		indent = b.lines.indentAt(b.src, n.kids[0].head)
		trailing = b.comma(&n.kids[len(n.kids)-1]) >= 0
	} else {
		spread = strings.Contains(b.src[n.start:n.end], "\n")
	}
	if spread {
		gap = b.eol + indent
	}

	var s splices
	at, left, first := n.start+1, len(c.members), true
	for step := range c.steps(n) {
		if step.how == removed {
			at = b.remove(&s, step.old, first)
			continue
		}
		left--
		wantsComma := left > 0 || trailing
		if step.how == added {
			b.add(&s, at, gap, b.member(c, step.change, indent, spread), wantsComma, first && !spread, step.next != nil)
		} else {
			at = b.keep(&s, step, spread, wantsComma)
		}
		first = false
	}
	text := s.apply(b.src, n.start, n.end)
	if isBlank(text[1 : len(text)-1]) {
		return text[:1] + text[len(text)-1:]
	}
	return text
}

func (b *brackets) member(parent, c change, indent string, spread bool) string {
	text := b.native(b.spell(c.value, indent, spread))
	if _, inMap := parent.value.(Map); inMap {
		return b.key(c.key) + text
	}
	return text
}

// comma returns where the comma after a member is, or -1.
func (b *brackets) comma(kid *node) int {
	if at := b.trivia(b.src, kid.end); byteAt(b.src, at) == ',' {
		return at
	}
	return -1
}

func (b *brackets) add(s *splices, at int, gap, text string, wantsComma, opensLine, followed bool) {
	if wantsComma {
		text += ","
	}
	if opensLine {
		if at = skipSpaces(b.src, at); followed {
			text += " "
		}
		s.insert(at, text)
		return
	}
	// A comment at the end of the previous member's line stays with that member.
	if next := b.trivia(b.src, at); gap != " " && strings.Contains(b.src[at:next], "\n") && b.trivia(b.src, lineEnd(b.src, at)) == next {
		at = lineEnd(b.src, at)
	}
	s.insert(at, gap+text)
}

// keep edits a member that stays, and returns where the next may go.
func (b *brackets) keep(s *splices, step step, spread, wantsComma bool) int {
	kid := step.old
	if step.how != kept {
		s.replace(kid.start, kid.end, b.value(kid, step.change, spread))
	}
	comma := b.comma(kid)
	switch {
	case comma < 0 && wantsComma:
		s.insert(kid.end, ",")
	case comma >= 0 && !wantsComma:
		s.replace(comma, comma+1, "")
	}
	return max(kid.end, comma+1)
}

// remove drops a member with its comma, and its lines if it has them to itself.
func (b *brackets) remove(s *splices, kid *node, first bool) int {
	from, to := kid.head, kid.end
	if comma := b.comma(kid); comma == skipSpaces(b.src, to) {
		to = comma + 1
	} else if comma >= 0 {
		s.replace(comma, comma+1, "")
	}
	before := len(strings.TrimRight(b.src[:from], " \t"))
	after := skipSpaces(b.src, to)
	switch opensLine := b.src[before-1] == '\n'; {
	case opensLine && (b.src[after] == '\n' || b.src[after] == '\r'):
		from, to = len(trimLineBreak(b.src[:before])), after
	case first || opensLine:
		to = after
	default:
		from = before
	}
	s.replace(from, to, "")
	return to
}

// appendFlat writes a value on one line. pad goes inside a map's braces.
func appendFlat(out []byte, value any, key func(string) string, scalar func(any) string, pad string) []byte {
	value = widen(value)
	if size(value) == 0 {
		return append(out, scalar(value)...)
	}
	pairs, isList, _ := members(value)
	opener, closer := "{"+pad, pad+"}"
	if isList {
		opener, closer = "[", "]"
	}
	for _, pair := range pairs {
		if out = append(out, opener...); !isList {
			out = append(out, key(pair.Key)...)
		}
		out, opener = appendFlat(out, pair.Value, key, scalar, pad), ", "
	}
	return append(out, closer...)
}
