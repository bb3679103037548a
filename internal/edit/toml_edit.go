package edit

import (
	"slices"
	"strings"
)

type tomlEditor struct {
	*Document
	splices
	flow brackets
}

func (d *Document) editTOML(c change) string {
	e := tomlEditor{Document: d, flow: brackets{Document: d, trivia: skipTrivia, key: tomlAssign, unit: "  ",
		spell: func(value any, _ string, _ bool) string { return tomlInline(value) }}}
	e.table(&d.tree, c, nil, nil)
	text := e.apply(d.src, 0, len(d.src))
	if d.src == "" {
		return strings.TrimPrefix(text, "\n")
	}
	return text
}

func tomlName(path ...string) string {
	parts := make([]string, len(path))
	for i, part := range path {
		if parts[i] = part; !isWord(part, "_-") {
			parts[i] = quoted(part)
		}
	}
	return strings.Join(parts, ".")
}

func tomlAssign(key string) string { return tomlName(key) + " = " }

func tomlInline(value any) string {
	return string(appendFlat(nil, value, tomlAssign, func(v any) string { return scalarText(v, "") }, " "))
}

// table edits the table at path. dotted is the part of path that its keys' lines start with.
func (e *tomlEditor) table(n *node, c change, path, dotted []string) {
	var fresh Map
	for step := range c.steps(n) {
		switch kid := step.old; {
		case step.how == kept:
		case step.how == removed:
			e.remove(kid)
		case step.how == added:
			fresh = append(fresh, Pair{Key: step.key, Value: step.value})
		case kid.form == inline || kid.form == irregular:
			e.replace(kid.start, kid.end, e.flow.value(kid, step.change, false))
		case step.how == rewritten || len(step.members) == 0 && kid.form != headerTable || kid.form == tableArray && !allMaps(step.value):
			e.remove(kid)
			fresh = append(fresh, Pair{Key: step.key, Value: step.value})
		case kid.form == tableArray:
			e.tables(kid, step.change, append(slices.Clip(path), step.key))
		case kid.form == dottedTable:
			e.table(kid, step.change, append(slices.Clip(path), step.key), append(slices.Clip(dotted), step.key))
		default:
			e.table(kid, step.change, append(slices.Clip(path), step.key), nil)
		}
	}
	e.addPairs(n, fresh, path, dotted)
}

func allMaps(value any) bool {
	list, _ := value.([]any)
	return len(list) > 0 && !slices.ContainsFunc(list, func(member any) bool { _, ok := member.(Map); return !ok })
}

// hasHeader reports whether a new value is written under headers of its own.
func hasHeader(value any) bool {
	_, isMap := value.(Map)
	return isMap || allMaps(value)
}

func (e *tomlEditor) addPairs(n *node, pairs Map, path, dotted []string) {
	if len(pairs) == 0 {
		return
	}
	if n.form == implicitTable {
		e.addSections(e.extent(n), appendTable(nil, path, pairs, false))
		return
	}
	var lines, sections []byte
	for _, pair := range pairs {
		if hasHeader(pair.Value) && n.form != dottedTable {
			sections = appendSections(sections, append(slices.Clip(path), pair.Key), pair.Value)
		} else {
			lines = append(lines, tomlName(append(slices.Clip(dotted), pair.Key)...)+" = "+tomlInline(pair.Value)+"\n"...)
		}
	}
	keysEnd, end := nextLine(e.src, n.end), e.extent(n)
	if n == &e.tree {
		if end = len(e.src); n.end == 0 {
			keysEnd = e.aboveFirstHeader()
		}
	}
	e.insert(keysEnd, e.native(string(lines)))
	e.addSections(end, sections)
}

// aboveFirstHeader is where the first top-level key goes: above the comments that lead into the first table.
func (e *tomlEditor) aboveFirstHeader() int {
	at := skipTrivia(e.src, 0)
	if at == len(e.src) {
		return at
	}
	for at = lineStart(e.src, at); at > 0 && !isBlank(e.src[lineStart(e.src, at-1):at]); {
		at = lineStart(e.src, at-1)
	}
	return at
}

func (e *tomlEditor) addSections(at int, text []byte) {
	e.splices = append(e.splices, splice{from: at, to: at, text: e.native(string(text)), late: true})
}

// tables edits an array of tables.
func (e *tomlEditor) tables(n *node, c change, path []string) {
	at := n.kids[0].head
	for step := range c.steps(n) {
		switch step.how {
		case added:
			e.addSections(at, appendTable(nil, path, step.value.(Map), true))
			continue
		case removed:
			e.remove(step.old)
		case edited:
			e.table(step.old, step.change, path, nil)
		}
		at = e.extent(step.old)
	}
}

// extent returns where the line after a table's last one starts, counting the tables inside it.
func (e *tomlEditor) extent(n *node) int {
	end := nextLine(e.src, n.end)
	for i := range n.kids {
		if n.kids[i].form >= headerTable {
			end = max(end, e.extent(&n.kids[i]))
		}
	}
	return end
}

// remove drops the lines of a key or table. Comments on lines of their own stay.
func (e *tomlEditor) remove(n *node) {
	from := lineStart(e.src, n.head)
	if n.form < headerTable {
		e.replace(from, nextLine(e.src, n.end), "")
		return
	}
	if n.form == headerTable {
		if above := lineStart(e.src, max(from-1, 0)); isBlank(e.src[above:from]) {
			from = above
		}
		e.replace(from, nextLine(e.src, n.head), "")
	}
	for i := range n.kids {
		e.remove(&n.kids[i])
	}
}

func appendSections(out []byte, path []string, value any) []byte {
	if table, ok := value.(Map); ok {
		return appendTable(out, path, table, false)
	}
	for _, member := range value.([]any) {
		out = appendTable(out, path, member.(Map), true)
	}
	return out
}

// appendTable writes a table, without a header if it holds only other tables.
func appendTable(out []byte, path []string, table Map, inArray bool) []byte {
	switch {
	case inArray:
		out = append(out, "\n[["+tomlName(path...)+"]]\n"...)
	case len(table) == 0 || slices.ContainsFunc(table, func(p Pair) bool { return !hasHeader(p.Value) }):
		out = append(out, "\n["+tomlName(path...)+"]\n"...)
	}
	for _, pair := range table {
		if !hasHeader(pair.Value) {
			out = append(out, tomlAssign(pair.Key)+tomlInline(pair.Value)+"\n"...)
		}
	}
	for _, pair := range table {
		if hasHeader(pair.Value) {
			out = appendSections(out, append(slices.Clip(path), pair.Key), pair.Value)
		}
	}
	return out
}
