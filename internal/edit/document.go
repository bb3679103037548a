// Package edit reads agents' files into plain values, and edits them without touching any other byte.
//
// Parse records where each value lies. Apply works out the intended value, rewrites only the text of
// what differs, parses the result again, and refuses unless it holds exactly that value.
package edit

import (
	"fmt"
	"strconv"
)

// Limits on input. Real files stay far below them.
const (
	// MaxDepth is how deep maps and lists may nest.
	MaxDepth = 200
	// MaxAliasBytes is about how much text the aliases of one YAML file may stand for.
	MaxAliasBytes = 16 << 20
)

// Syntax is a kind of file.
type Syntax string

// The syntaxes.
const (
	YAML    Syntax = "yaml"    // read as PyYAML reads it
	JSON    Syntax = "json"    // comments and trailing commas are accepted and kept
	JSON5   Syntax = "json5"   // read-only
	TOML    Syntax = "toml"    // dates and times read as strings
	Dotenv  Syntax = "dotenv"  // a Map of names to strings, not expanded
	Blocks  Syntax = "blocks"  // Markdown: a Map of the ids of marked blocks to their text
	Entries Syntax = "entries" // Hermes memory: a list of strings between § lines
	Lines   Syntax = "lines"   // a list of the lines that are not blank, trimmed
)

// SyntaxError says where a file does not parse. Of the file's content it quotes at most a key.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func duplicateKey(line int, key string) *SyntaxError {
	return &SyntaxError{Line: line, Cause: fmt.Sprintf("duplicate key %q", key)}
}

func tooDeep(line int) *SyntaxError {
	return &SyntaxError{Line: line, Cause: fmt.Sprintf("nested more than %d levels deep", MaxDepth)}
}

// Document is a parsed file. It never changes, and callers must not change the values it returns.
type Document struct {
	storage
	syntax   Syntax
	src      string // UTF-8, with every line ended
	root     any
	tree     node
	readOnly bool

	lenient  int               // JSON: line of the first comment or trailing comma
	yaml     yamlStyle         // YAML: the file's habits
	shadowed map[string][]node // Dotenv: assignments that a later one overrides
}

// node says where a value lies in the source.
type node struct {
	head       int // where its key, dash or header starts
	mark       int // YAML: where the colon or dash, with any anchor and tag, ends
	start, end int // the value itself
	line       int
	form       form
	*children  // of a map or list
}

// children are the nodes of a map's or list's members, in the same order.
type children struct {
	kids  []node
	index map[string]int // for maps too large to search
}

// form is the way a value is written.
type form uint8

const (
	inline        form = iota // a scalar, or a collection in brackets
	blockForm                 // YAML: an indented collection
	blockScalar               // YAML: | or >
	aliasForm                 // YAML: *name
	inherited                 // YAML: a key that a merge brought in
	irregular                 // a bracketed collection that can only be written anew, such as {a.b = 1}
	headerTable               // TOML: [a]
	implicitTable             // TOML: the a of [a.b]
	dottedTable               // TOML: the a of a.b = 1
	tableArray                // TOML: [[a]]
)

// indexFrom is the size from which a map's keys are indexed.
const indexFrom = 16

// mapBuilder collects the pairs of a map with their nodes.
type mapBuilder struct {
	pairs Map
	children
}

func (b *mapBuilder) find(key string) int { return b.children.find(b.pairs, key) }

func (b *mapBuilder) add(key string, value any, n node) {
	b.pairs = append(b.pairs, Pair{Key: key, Value: value, Line: n.line})
	b.kids = append(b.kids, n)
	b.extendIndex(b.pairs)
}

// set is add for syntaxes in which the last of several equal keys wins.
func (b *mapBuilder) set(key string, value any, n node) {
	if i := b.find(key); i >= 0 {
		b.pairs[i], b.kids[i] = Pair{Key: key, Value: value, Line: n.line}, n
		return
	}
	b.add(key, value, n)
}

func (b *mapBuilder) done() (Map, *children) {
	if b.pairs == nil {
		b.pairs = Map{}
	}
	return b.pairs, &b.children
}

// extendIndex takes in the keys that m has gained.
func (c *children) extendIndex(m Map) {
	if len(m) < indexFrom {
		return
	}
	if c.index == nil {
		c.index = make(map[string]int, 2*indexFrom)
	}
	for i := len(c.index); i < len(m); i++ {
		c.index[m[i].Key] = i
	}
}

func (c *children) find(m Map, key string) int {
	if c == nil || c.index == nil {
		return m.find(key)
	}
	if i, ok := c.index[key]; ok {
		return i
	}
	return -1
}

// Parse reads data. Data that is empty, blank or only comments has an empty root.
func Parse(syntax Syntax, data []byte) (*Document, error) {
	src, stored, err := decodeLines(data)
	if err != nil {
		return nil, err
	}
	d := &Document{syntax: syntax, storage: stored, src: src, readOnly: syntax == JSON5}
	switch syntax {
	case JSON, JSON5:
		err = d.parseJSON(nil)
	case YAML:
		err = d.parseYAML()
	case TOML:
		err = d.parseTOML()
	case Dotenv:
		err = d.parseDotenv()
	case Blocks:
		err = d.parseBlocks()
	case Entries:
		d.parseEntries()
	case Lines:
		d.parseLines()
	default:
		err = fmt.Errorf("unknown syntax %q", syntax)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Root returns a Map, or a []any for Entries and Lines.
func (d *Document) Root() any { return d.root }

// Get returns the value at path. List indexes are decimal strings.
func (d *Document) Get(path ...string) (any, bool) {
	value, _, ok := descend(d.root, &d.tree, path)
	return value, ok
}

// Line returns the line of the key or list member at path, or 0 if there is none.
func (d *Document) Line(path ...string) int {
	if _, n, ok := descend(d.root, &d.tree, path); ok && n != nil {
		return n.line
	}
	return 0
}

// Lenient returns the line of the first comment or trailing comma in JSON, or 0 if there is none.
func (d *Document) Lenient() int { return d.lenient }

// descend follows path through value and, if given, through its node.
func descend(value any, n *node, path []string) (any, *node, bool) {
	for _, step := range path {
		var below *children
		if n != nil {
			below = n.children
		}
		i := -1
		switch v := value.(type) {
		case Map:
			if i = below.find(v, step); i >= 0 {
				value = v[i].Value
			}
		case []any:
			if i = listIndex(step, len(v)); i >= 0 {
				value = v[i]
			}
		}
		if i < 0 {
			return nil, nil, false
		}
		if n = nil; below != nil {
			n = &below.kids[i]
		}
	}
	return value, n, true
}

// listIndex reads step as an index below size, or returns -1.
func listIndex(step string, size int) int {
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < size {
		return i
	}
	return -1
}
