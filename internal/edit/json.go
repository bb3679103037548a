package edit

import (
	"slices"
	"strings"
	"unsafe"
)

// ParseOnly is Parse for large JSON files of which little is wanted. It checks all of data, but builds
// the value of a map key only if keep accepts its path; other keys stay in their Map with a nil Value.
// keep is called top down and must not hold on to path. The result cannot be edited.
func ParseOnly(syntax Syntax, data []byte, keep func(path []string) bool) (*Document, error) {
	if syntax != JSON && syntax != JSON5 {
		return Parse(syntax, data)
	}
	text, _, err := decode(data)
	if err != nil {
		return nil, err
	}
	// The text is borrowed, not copied: the parser clones each string that it keeps.
	d := &Document{syntax: syntax, src: unsafe.String(unsafe.SliceData(text), len(text)), readOnly: true}
	if keep == nil {
		keep = func([]string) bool { return true }
	}
	if err := d.parseJSON(keep); err != nil {
		return nil, err
	}
	d.src = ""
	return d, nil
}

// jsonParser reads JSON with comments, and JSON5. After an error it stands at the end of the source.
type jsonParser struct {
	src     string
	pos     int
	line    int
	json5   bool
	lenient int
	err     *SyntaxError
	keep    func(path []string) bool
	path    []string

	// The members of all open containers, so that each container is allocated once, at its final size.
	pairs []Pair
	nodes []node
}

func (d *Document) parseJSON(keep func(path []string) bool) error {
	p := jsonParser{src: d.src, line: 1, json5: d.syntax == JSON5, keep: keep}
	d.root, d.tree = Map{}, node{children: &children{}}
	if p.space(); p.pos < len(p.src) {
		d.tree = node{head: p.pos, line: p.line}
		d.root = p.value(&d.tree, 0, true)
		if p.space(); p.pos < len(p.src) {
			p.fail("text after the end of the top-level value")
		}
	}
	if p.err != nil {
		return p.err
	}
	if _, ok := d.root.(Map); !ok {
		return &SyntaxError{Line: d.tree.line, Cause: "the top level must be an object, in { }"}
	}
	if !p.json5 {
		d.lenient = p.lenient
	}
	return nil
}

func (p *jsonParser) peek() byte { return byteAt(p.src, p.pos) }

func (p *jsonParser) fail(cause string) { p.stop(&SyntaxError{Line: p.line, Cause: cause}) }

func (p *jsonParser) stop(err *SyntaxError) {
	if p.err == nil {
		p.err = err
	}
	p.pos = len(p.src)
}

func (p *jsonParser) expected(what string) {
	if p.pos < len(p.src) {
		p.fail("expected " + what)
	} else if p.err == nil {
		p.stop(errorAt(p.src, len(strings.TrimRight(p.src, " \t\r\n")), "the file ends early: expected "+what))
	}
}

func (p *jsonParser) noteLenient(line int) {
	if p.lenient == 0 || line < p.lenient {
		p.lenient = line
	}
}

// space passes white space and comments.
func (p *jsonParser) space() {
	for {
		p.pos = skipSpaces(p.src, p.pos)
		switch c := p.peek(); {
		case c == '\n':
			p.line++
			p.pos++
		case c == '\r':
			p.pos++
		case c == '/':
			end := jsonCommentEnd(p.src, p.pos)
			if end == p.pos {
				p.fail("a stray / or a comment that is never closed")
				return
			}
			p.noteLenient(p.line)
			p.line += strings.Count(p.src[p.pos:end], "\n")
			p.pos = end
		case !p.json5 || !p.space5():
			return
		}
	}
}

// jsonCommentEnd returns the end of the comment at pos, or pos if none starts there.
func jsonCommentEnd(src string, pos int) int {
	switch rest := src[pos:]; {
	case strings.HasPrefix(rest, "//"):
		if i := strings.IndexAny(rest, "\r\n"); i >= 0 {
			return pos + i
		}
		return len(src)
	case strings.HasPrefix(rest, "/*"):
		if i := strings.Index(rest[2:], "*/"); i >= 0 {
			return pos + i + 4
		}
	}
	return pos
}

// value reads one value and fills in n. Unless build is set, it only checks it.
func (p *jsonParser) value(n *node, depth int, build bool) (value any) {
	n.start = p.pos
	switch c := p.peek(); {
	case c == '{' || c == '[':
		if depth == MaxDepth {
			p.stop(tooDeep(p.line))
		} else if c == '{' {
			value = p.object(n, depth+1, build)
		} else {
			value = p.array(n, depth+1, build)
		}
	case c == '"' || c == '\'' && p.json5:
		if s := p.text(build); build {
			value = p.own(s)
		}
	case p.take("true"):
		value = true
	case p.take("false"):
		value = false
	case p.take("null"):
	default:
		value = p.number(build)
	}
	n.end = p.pos
	return value
}

func (p *jsonParser) take(word string) bool {
	found := strings.HasPrefix(p.src[p.pos:], word)
	if found {
		p.pos += len(word)
	}
	return found
}

// own detaches s from a source that is only borrowed.
func (p *jsonParser) own(s string) string {
	if p.keep != nil {
		return strings.Clone(s)
	}
	return s
}

// more moves to a container's next member, or past its closing bracket.
func (p *jsonParser) more(closer byte, first bool) bool {
	p.space()
	if !first && p.peek() != closer {
		if p.peek() != ',' {
			p.expected("a comma or " + string(closer))
			return false
		}
		comma := p.line
		p.pos++
		if p.space(); p.peek() == closer {
			p.noteLenient(comma)
		}
	}
	if p.peek() == closer {
		p.pos++
		return false
	}
	return p.err == nil
}

func (p *jsonParser) object(n *node, depth int, build bool) any {
	firstPair, firstNode := len(p.pairs), len(p.nodes)
	var seen children
	p.pos++
	for first := true; p.more('}', first); first = false {
		kid := node{head: p.pos, line: p.line}
		pair := Pair{Key: p.key(), Line: kid.line}
		if build {
			pair.Key = p.own(pair.Key)
		}
		earlier := seen.find(p.pairs[firstPair:], pair.Key)
		if earlier >= 0 && !p.json5 {
			p.stop(duplicateKey(kid.line, pair.Key))
		}
		if build && p.keep != nil {
			p.path = append(p.path, pair.Key)
			pair.Value = p.value(&kid, depth, p.keep(p.path))
			p.path = p.path[:len(p.path)-1]
		} else {
			pair.Value = p.value(&kid, depth, build)
		}
		if earlier >= 0 {
			if build {
				p.pairs[firstPair+earlier], p.nodes[firstNode+earlier] = pair, kid
			}
			continue
		}
		p.pairs = append(p.pairs, pair)
		seen.extendIndex(p.pairs[firstPair:])
		if build {
			p.nodes = append(p.nodes, kid)
		}
	}
	var value any
	if build {
		value = append(make(Map, 0, len(p.pairs)-firstPair), p.pairs[firstPair:]...)
		n.children = &children{kids: slices.Clone(p.nodes[firstNode:]), index: seen.index}
	}
	p.pairs, p.nodes = p.pairs[:firstPair], p.nodes[:firstNode]
	return value
}

// key reads a key and its colon.
func (p *jsonParser) key() (key string) {
	switch c := p.peek(); {
	case c == '"' || c == '\'' && p.json5:
		key = p.text(true)
	case p.json5:
		key = p.identifier()
	default:
		p.expected("a key in double quotes")
	}
	if p.space(); !p.take(":") {
		p.expected("a colon after the key")
	}
	p.space()
	return key
}

func (p *jsonParser) array(n *node, depth int, build bool) any {
	firstPair, firstNode := len(p.pairs), len(p.nodes)
	p.pos++
	for first := true; p.more(']', first); first = false {
		kid := node{head: p.pos, line: p.line}
		if value := p.value(&kid, depth, build); build {
			p.pairs, p.nodes = append(p.pairs, Pair{Value: value}), append(p.nodes, kid)
		}
	}
	if !build {
		return nil
	}
	list := make([]any, len(p.pairs)-firstPair)
	for i := range list {
		list[i] = p.pairs[firstPair+i].Value
	}
	n.children = &children{kids: slices.Clone(p.nodes[firstNode:])}
	p.pairs, p.nodes = p.pairs[:firstPair], p.nodes[:firstNode]
	return list
}
