package edit

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlTable is a table, or an array of tables, that later lines can still add to.
// Its node covers its own lines: from its header, if any, to the end of its last key.
type tomlTable struct {
	node
	mapBuilder              // open tables are *tomlTable values until closed
	elements   []*tomlTable // of an array of tables
	depth      int
}

// tomlReader builds values from the library's expressions, and adds the rules on defining a key twice.
type tomlReader struct {
	src   string
	lines lineCounter
}

func (d *Document) parseTOML() error {
	r := tomlReader{src: d.src}
	root := &tomlTable{node: node{form: headerTable}, depth: 1}
	section := root
	var parser unstable.Parser
	parser.Reset([]byte(d.src))
	for parser.NextExpression() {
		var err error
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			_, err = r.keyValue(section, expression)
		} else {
			section, err = r.header(root, expression)
		}
		if err != nil {
			return err
		}
	}
	if failure, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		// The highlight is a slice of the input, so its capacity tells where it starts.
		pos := cap(parser.Data()) - cap(failure.Highlight)
		refusal := errorAt(d.src, min(pos, len(d.src)-1), tomlCause(failure.Message))
		if strings.Contains(failure.Message, "levels deep") {
			return tooDeep(refusal.Line)
		}
		return refusal
	} else if parser.Error() != nil {
		return &SyntaxError{Line: r.lines.at(r.src, 0), Cause: "not valid TOML"}
	}
	d.root, d.tree = root.close()
	return nil
}

// tomlCause drops the part of a library message that quotes the file.
func tomlCause(message string) string {
	for _, lead := range []string{"U+", ": ", " but ", ", not ", ", got ", ` "`} {
		message, _, _ = strings.Cut(message, lead)
	}
	return "not valid TOML: " + strings.TrimSpace(message)
}

// tomlKey is a dotted key and where it lies.
type tomlKey struct {
	parts            []string
	start, end, line int
}

func (r *tomlReader) key(expression *unstable.Node) (key tomlKey) {
	for parts := expression.Key(); parts.Next(); {
		part := parts.Node()
		if key.parts == nil {
			key.start = int(part.Raw.Offset)
		}
		key.parts, key.end = append(key.parts, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	key.line = r.lines.at(r.src, key.start)
	return key
}

// child returns the table of this name, which it creates as n if there is none, or nil if name holds a value.
func (t *tomlTable) child(name string, n node) *tomlTable {
	if i := t.mapBuilder.find(name); i >= 0 {
		table, _ := t.pairs[i].Value.(*tomlTable)
		return table
	}
	table := &tomlTable{node: n, depth: t.depth + 1}
	t.add(name, table, n)
	return table
}

// header opens the table of a [header] or [[header]] line.
func (r *tomlReader) header(table *tomlTable, expression *unstable.Node) (*tomlTable, error) {
	key := r.key(expression)
	own := node{head: lineStart(r.src, key.start), start: key.end, end: key.end, line: key.line, form: headerTable}
	isArray := expression.Kind == unstable.ArrayTable
	for i, name := range key.parts {
		last := i == len(key.parts)-1
		created := node{head: own.head, line: key.line, form: implicitTable}
		if last && isArray {
			created.form = tableArray
		}
		switch table = table.child(name, created); {
		case table == nil || last && table.form != created.form:
			return nil, duplicateKey(key.line, name)
		case table.form == tableArray:
			if last {
				table.elements = append(table.elements, &tomlTable{depth: table.depth + 1})
			}
			table = table.elements[len(table.elements)-1]
		}
		if table.depth > MaxDepth {
			return nil, tooDeep(key.line)
		}
	}
	table.node = own
	return table, nil
}

// keyValue adds a pair to section, and returns where it ends.
func (r *tomlReader) keyValue(section *tomlTable, expression *unstable.Node) (int, error) {
	key := r.key(expression)
	last := len(key.parts) - 1
	if section.depth+last > MaxDepth {
		return 0, tooDeep(key.line)
	}
	n := node{head: key.start, line: key.line}
	equals := skipSpaces(r.src, key.end)
	value, err := r.value(expression.Value(), &n, skipSpaces(r.src, equals+1), section.depth+last)
	if err != nil {
		return 0, err
	}
	table := section
	for _, name := range key.parts[:last] {
		table.end = n.end
		table = table.child(name, node{head: key.start, line: key.line, form: dottedTable})
		if table == nil || table.form != dottedTable && table.form != implicitTable {
			return 0, duplicateKey(key.line, name)
		}
		table.form = dottedTable
	}
	if table.mapBuilder.find(key.parts[last]) >= 0 {
		return 0, duplicateKey(key.line, key.parts[last])
	}
	table.end = n.end
	table.add(key.parts[last], value, n)
	return n.end, nil
}

// value converts v, which starts at pos, and fills in n.
func (r *tomlReader) value(v *unstable.Node, n *node, pos, depth int) (any, error) {
	n.start = pos
	if v.Kind == unstable.Array || v.Kind == unstable.InlineTable {
		return r.container(v, n, depth+1)
	}
	if v.Kind == unstable.String {
		n.end = int(v.Raw.Offset + v.Raw.Length)
		if raw := r.src[pos:n.end]; strings.Contains(raw, "\r\n") {
			return toLF(string(v.Data)), nil
		}
		return string(v.Data), nil
	}
	n.end = pos + len(v.Data)
	var decoded struct{ V any }
	if toml.Unmarshal(append([]byte("V="), v.Data...), &decoded) != nil {
		return nil, &SyntaxError{Line: n.line, Cause: "not a valid number or date; text needs quotes"}
	}
	switch decoded.V.(type) {
	case bool, int64, float64:
		return decoded.V, nil
	}
	return string(v.Data), nil
}

func (r *tomlReader) container(v *unstable.Node, n *node, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, tooDeep(n.line)
	}
	table, list, kids := tomlTable{depth: depth}, []any{}, []node(nil)
	pos := skipTrivia(r.src, n.start+1)
	for members := v.Children(); members.Next(); {
		var err error
		if v.Kind == unstable.InlineTable {
			pos, err = r.keyValue(&table, members.Node())
		} else {
			kid := node{head: pos, line: r.lines.at(r.src, pos)}
			var member any
			member, err = r.value(members.Node(), &kid, pos, depth)
			list, kids, pos = append(list, member), append(kids, kid), kid.end
		}
		if err != nil {
			return nil, err
		}
		if pos = skipTrivia(r.src, pos); byteAt(r.src, pos) == ',' {
			pos = skipTrivia(r.src, pos+1)
		}
	}
	n.end = pos + 1
	if v.Kind == unstable.Array {
		n.children = &children{kids: kids}
		return list, nil
	}
	pairs, closed := table.close()
	n.children = closed.children
	for _, kid := range n.kids {
		if kid.form == dottedTable {
			n.form = irregular
		}
	}
	return pairs, nil
}

// close returns the finished value and its node.
func (t *tomlTable) close() (any, node) {
	n := t.node
	if t.form == tableArray {
		list := make([]any, len(t.elements))
		n.children = &children{kids: make([]node, len(list))}
		for i, element := range t.elements {
			list[i], n.kids[i] = element.close()
		}
		return list, n
	}
	var pairs Map
	pairs, n.children = t.done()
	for i := range pairs {
		if table, ok := pairs[i].Value.(*tomlTable); ok {
			pairs[i].Value, n.kids[i] = table.close()
		}
	}
	return pairs, n
}
