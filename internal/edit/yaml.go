package edit

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// yamlStyle is what an edit should know of a file's habits.
type yamlStyle struct {
	mapIndent  int // of a map below its key; 0 if the file has none
	listIndent int // of a dash below its key
	hasList    bool
	hasAlias   bool
	plain      bool // leave safe strings unquoted
}

// yamlReader turns the library's tree into values. The library reports no end positions,
// so the reader walks the source in step with the tree.
type yamlReader struct {
	src      string
	pos      int
	style    *yamlStyle
	anchors  map[*yaml.Node]anchored
	size     int // of all values so far, aliases expanded
	expanded int // the aliases' share of size
	deepest  int
}

// anchored is a value that an alias can repeat.
type anchored struct {
	value        any
	below        *children
	size, height int
}

func (d *Document) parseYAML() error {
	root, err := loadYAML(d.src)
	if err != nil {
		return err
	}
	r := yamlReader{src: d.src, style: &d.yaml, pos: skipTrivia(d.src, 0)}
	for byteAt(r.src, r.pos) == '%' {
		r.pos = skipTrivia(r.src, nextLine(r.src, r.pos))
	}
	r.indicator("---")
	if root != nil {
		if d.root, err = r.read(root, &d.tree, 0); err != nil {
			return err
		}
	}
	switch d.root.(type) {
	case nil:
		d.root, d.tree.children, d.tree.form = Map{}, &children{}, blockForm
	case Map:
	default:
		return &SyntaxError{Line: root.Line, Cause: "the top level must be a map of keys to values"}
	}
	return nil
}

// loadYAML returns the root of the only document, or nil if there is none.
func loadYAML(src string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(src))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			return nil, &SyntaxError{Line: second.Line, Cause: "a second YAML document starts here; only one is allowed"}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, yamlError(src, err)
	}
	if len(first.Content) == 0 {
		return nil, nil
	}
	return first.Content[0], nil
}

func yamlError(src string, err error) error {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &SyntaxError{Line: 1, Cause: "not valid YAML"}
	}
	line, cause := failure.Mark.Line, failure.Message
	switch {
	case strings.Contains(cause, "anchor"): // the library quotes the name, which may be a password that starts with *
		cause = "an alias without a usable anchor; quote a value that starts with * or &"
	case strings.Contains(cause, "max depth"):
		return tooDeep(max(line, 1))
	case failure.Stage == yaml.ReaderStage:
		return errorAt(src, failure.Mark.Index, "a control character, which YAML does not allow")
	case failure.ContextMark.Line > 0 && (strings.Contains(cause, "could not find") || strings.Contains(cause, "end of stream")):
		line = failure.ContextMark.Line
	}
	return &SyntaxError{Line: min(max(line, 1), strings.Count(src, "\n")), Cause: cause}
}

// read converts y and fills in n.
func (r *yamlReader) read(y *yaml.Node, n *node, depth int) (value any, err error) {
	sizeBefore, deepestBefore := r.size, r.deepest
	r.size += len(y.Value) + 8
	r.deepest = depth
	r.properties(y)
	n.mark = r.pos
	switch y.Kind {
	case yaml.ScalarNode:
		r.passScalar(y, n)
		value, err = yamlScalar(y)
	case yaml.AliasNode:
		value, err = r.alias(y, n)
	default:
		value, err = r.collection(y, n, depth+1)
	}
	n.end = r.pos
	if y.Anchor != "" {
		if r.anchors == nil {
			r.anchors = map[*yaml.Node]anchored{}
		}
		r.anchors[y] = anchored{value, n.children, r.size - sizeBefore, r.deepest - depth}
	}
	r.deepest = max(r.deepest, deepestBefore)
	return value, err
}

func (r *yamlReader) alias(y *yaml.Node, n *node) (any, error) {
	target, ok := r.anchors[y.Alias]
	r.size += target.size
	r.expanded += target.size
	r.deepest += target.height
	switch {
	case !ok:
		return nil, &SyntaxError{Line: y.Line, Cause: "an alias refers to a value that contains it"}
	case r.expanded > MaxAliasBytes:
		return nil, &SyntaxError{Line: y.Line, Cause: fmt.Sprintf("aliases expand to more than %d MB", MaxAliasBytes>>20)}
	case r.deepest > MaxDepth:
		return nil, tooDeep(y.Line)
	}
	r.style.hasAlias = true
	n.start, n.form, n.children = skipTrivia(r.src, r.pos), aliasForm, target.below
	r.pos = min(n.start+1+len(y.Value), len(r.src))
	return target.value, nil
}

func (r *yamlReader) collection(y *yaml.Node, n *node, depth int) (value any, err error) {
	if r.deepest = depth; depth > MaxDepth {
		return nil, tooDeep(y.Line)
	}
	if y.Style&yaml.TaggedStyle != 0 && !strings.Contains(" !!map !!seq !!set !!omap !!pairs ", " "+y.ShortTag()+" ") {
		return nil, unknownTag(y)
	}
	n.start = skipTrivia(r.src, r.pos)
	opener, closer, members := "[", "]", r.list
	if y.Kind == yaml.MappingNode {
		opener, closer, members = "{", "}", r.mapping
	}
	bracketed := y.Style&yaml.FlowStyle != 0 && r.token(opener)
	if y.Style&yaml.FlowStyle == 0 {
		n.form = blockForm
	} else if !bracketed { // the pair in [a: 1]
		n.form = irregular
	}
	value, err = members(y, n, depth)
	if bracketed {
		r.token(",")
		r.token(closer)
	}
	return value, err
}

// member moves to the start of a collection's next member.
func (r *yamlReader) member(y *yaml.Node, parent *node) node {
	if parent.form != blockForm {
		r.token(",")
	}
	return node{head: skipTrivia(r.src, r.pos), line: y.Line}
}

func (r *yamlReader) list(y *yaml.Node, n *node, depth int) (any, error) {
	list := make([]any, len(y.Content))
	n.children = &children{kids: make([]node, len(list))}
	for i, item := range y.Content {
		n.kids[i] = r.member(item, n)
		if n.form == blockForm {
			r.token("-")
		}
		var err error
		if list[i], err = r.read(item, &n.kids[i], depth); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *yamlReader) mapping(y *yaml.Node, n *node, depth int) (any, error) {
	var b mapBuilder
	var merged []any
	mergeLine := 0
	for i := 0; i+1 < len(y.Content); i += 2 {
		kid := r.member(y.Content[i], n)
		key, merges, err := r.key(y.Content[i], depth)
		if err != nil {
			return nil, err
		}
		value, err := r.read(y.Content[i+1], &kid, depth)
		switch {
		case err != nil:
			return nil, err
		case merges && mergeLine == 0:
			var isList bool
			if merged, isList = value.([]any); !isList {
				merged = []any{value}
			}
			mergeLine = kid.line
		case merges || b.find(key) >= 0:
			return nil, duplicateKey(kid.line, key)
		default:
			r.learnIndent(&kid, y.Content[i+1].Kind)
			b.add(key, value, kid)
		}
	}
	if mergeLine > 0 && n.form == inline {
		n.form = irregular
	}
	for _, source := range merged {
		pairs, ok := source.(Map)
		if !ok {
			return nil, &SyntaxError{Line: mergeLine, Cause: "<< can merge only maps"}
		}
		for _, pair := range pairs {
			if b.find(pair.Key) < 0 {
				b.add(pair.Key, pair.Value, node{line: pair.Line, form: inherited})
			}
		}
	}
	var pairs Map
	pairs, n.children = b.done()
	return pairs, nil
}

// key reads a key, as the text it is written with, and its colon.
func (r *yamlReader) key(y *yaml.Node, depth int) (key string, merges bool, err error) {
	r.indicator("?")
	scalar := y
	if y.Kind == yaml.AliasNode {
		scalar = y.Alias
	}
	if scalar.Kind != yaml.ScalarNode {
		return "", false, &SyntaxError{Line: y.Line, Cause: "a map or list is used as a key; quote a value that starts with { or ["}
	}
	if y.Kind == yaml.ScalarNode && y.Style == 0 && (y.Value == "<<" || y.Value == "=") {
		merges = y.Value == "<<"
		r.properties(y)
		r.token(y.Value)
	} else {
		_, err = r.read(y, new(node), depth)
	}
	r.token(":")
	return scalar.Value, merges, err
}

// learnIndent notes how the first map and the first list are indented below their keys.
func (r *yamlReader) learnIndent(kid *node, kind yaml.Kind) {
	if kid.form != blockForm {
		return
	}
	indent := max(column(r.src, kid.start)-column(r.src, kid.head), 0)
	if kind == yaml.MappingNode && r.style.mapIndent == 0 {
		r.style.mapIndent = indent
	} else if kind == yaml.SequenceNode && !r.style.hasList {
		r.style.listIndent, r.style.hasList = indent, true
	}
}

func column(src string, pos int) int { return pos - lineStart(src, pos) }
