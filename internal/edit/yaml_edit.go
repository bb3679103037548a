package edit

import "strings"

type yamlEditor struct {
	*Document
	splices
	flow brackets
}

func (d *Document) editYAML(c change) string {
	key := func(key string) string { return yamlKey(key) + ": " }
	e := yamlEditor{Document: d, flow: brackets{Document: d, trivia: skipTrivia, key: key, unit: "  ",
		spell: func(value any, _ string, _ bool) string {
			return string(appendFlat(nil, value, key, func(v any) string { return scalarText(v, ".") }, ""))
		}}}
	switch root := &d.tree; {
	case root.form == blockForm:
		e.block(root, c, e.documentEnd())
	case len(root.kids) == 0:
		e.replace(root.start, root.end, trimLineBreak(d.native(string(d.yaml.appendBlock(nil, c.value, 0)))))
	default:
		e.replace(root.start, root.end, e.flow.value(root, c, false))
	}
	return e.apply(d.src, 0, len(d.src))
}

// documentEnd is where a new top-level key goes: below any closing comments.
func (e *yamlEditor) documentEnd() int {
	if at := skipTrivia(e.src, e.tree.end); strings.HasPrefix(e.src[at:], "...") {
		return at
	}
	return len(e.src)
}

// block edits an indented collection. New last members go at end.
func (e *yamlEditor) block(n *node, c change, end int) {
	_, inList := c.value.([]any)
	indent, at := 0, end
	if len(n.kids) > 0 {
		indent, at = column(e.src, n.start), lineStart(e.src, n.start)
	}
	add := func(at int, c change) {
		e.insert(at, e.native(string(e.yaml.appendMember(nil, c.key, c.value, inList, indent))))
	}
	for step := range c.steps(n) {
		kid := step.old
		switch {
		case step.how == added && step.next == nil:
			add(end, step.change)
		case step.how == added:
			add(at, step.change)
		case kid.form == inherited:
			if step.how == edited || step.how == rewritten {
				add(end, step.change)
			}
		default:
			at = nextLine(e.src, kid.end)
			if step.how == removed || step.how != kept && !e.inPlace(kid, step.change, inList, indent) {
				e.replace(lineStart(e.src, kid.head), at, e.comments(kid))
				if step.how != removed {
					add(at, step.change)
				}
			}
		}
	}
}

// inPlace changes the value of a member whose key or dash is at indent, if it can without writing the member anew.
func (e *yamlEditor) inPlace(kid *node, c change, inList bool, indent int) bool {
	below := nextLine(e.src, kid.end)
	switch {
	case c.how == edited && kid.form == blockForm && len(c.members) > 0:
		// A first member on its parent's dash line cannot be moved off it.
		if !isBlank(e.src[lineStart(e.src, kid.start):kid.start]) && !e.startsAlike(kid, c) {
			return false
		}
		e.block(kid, c, below)
	case c.how == edited && kid.form == inline && len(kid.kids) > 0:
		e.replace(kid.start, kid.end, e.flow.value(kid, c, false))
	case kid.form != blockForm && size(c.value) == 0:
		text := e.yaml.scalar(c.value)
		if kid.start == kid.mark {
			text = " " + text
		}
		e.replace(kid.start, kid.end, text)
	case inList:
		return false
	default:
		inline, lines := " "+e.yaml.scalar(c.value), ""
		if size(c.value) > 0 {
			inline, lines = "", e.native(string(e.yaml.appendBlock(nil, c.value, indent+e.yaml.below(c.value))))
		}
		if kid.form == blockForm {
			e.insert(kid.mark, inline)
			e.replace(nextLine(e.src, kid.mark), below, e.comments(kid))
		} else {
			e.replace(kid.mark, kid.end, inline)
		}
		e.insert(below, lines)
	}
	return true
}

// startsAlike reports whether a collection's first member stays where it is.
func (e *yamlEditor) startsAlike(n *node, c change) bool {
	first := c.members[0]
	_, inList := c.value.([]any)
	return first.how != added && first.from == 0 && n.kids[0].form != inherited && (first.how == kept || !inList)
}

// comments returns the lines between a value's members that hold comments, which outlive the value.
func (e *yamlEditor) comments(n *node) string {
	if n.form != blockForm {
		return ""
	}
	var kept strings.Builder
	from := nextLine(e.src, n.mark)
	for i := range n.kids {
		kid := &n.kids[i]
		if kid.form == inherited {
			continue
		}
		for line := range strings.Lines(e.src[from:max(from, lineStart(e.src, kid.head))]) {
			if strings.HasPrefix(strings.TrimSpace(line), "#") {
				kept.WriteString(line)
			}
		}
		kept.WriteString(e.comments(kid))
		from = nextLine(e.src, kid.end)
	}
	return kept.String()
}
