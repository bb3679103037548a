package edit

import (
	"strings"
	"unicode"
)

// parseDotenv reads as python-dotenv does, which passes over lines that assign nothing.
func (d *Document) parseDotenv() error {
	type assignment struct {
		name, value string
		node
	}
	var lines lineCounter
	var all []assignment
	last := map[string]int{}
	for pos := 0; pos < len(d.src); {
		n := node{head: pos, line: lines.at(d.src, pos)}
		name, equals := dotenvName(d.src[pos:lineEnd(d.src, pos)])
		if name != "" {
			value, closed := dotenvValue(d.src, pos+equals+1, &n)
			if !closed {
				return &SyntaxError{Line: n.line, Cause: "a quote is never closed"}
			}
			pos = n.end
			if rest := strings.TrimSpace(d.src[pos:lineEnd(d.src, pos)]); rest == "" || rest[0] == '#' {
				last[name] = n.head
				all = append(all, assignment{name, value, n})
			}
		}
		pos = nextLine(d.src, pos)
	}
	var b mapBuilder
	d.shadowed = map[string][]node{}
	for _, a := range all {
		if last[a.name] == a.head {
			b.add(a.name, a.value, a.node)
		} else {
			d.shadowed[a.name] = append(d.shadowed[a.name], a.node)
		}
	}
	d.root, d.tree.children = b.done()
	d.tree.end = len(d.src)
	return nil
}

// dotenvName returns the name that line assigns to, if any, and where its = is.
func dotenvName(line string) (name string, equals int) {
	if equals = strings.IndexByte(line, '='); equals < 0 {
		return "", 0
	}
	words := strings.Fields(line[:equals])
	if len(words) > 1 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 || strings.Contains(words[0], "#") {
		return "", 0
	}
	return strings.Trim(words[0], "'"), equals
}

// dotenvValue reads the value that follows the = before pos, and fills in n.
func dotenvValue(src string, pos int, n *node) (value string, closed bool) {
	n.start = skipSpaces(src, pos)
	quote := src[n.start]
	if quote != '"' && quote != '\'' {
		value = src[pos:lineEnd(src, pos)]
		for i := 1; i < len(value); i++ {
			if value[i] == '#' && (value[i-1] == ' ' || value[i-1] == '\t') {
				value = value[:i]
			}
		}
		if value = strings.TrimRightFunc(value, unicode.IsSpace); value == "" {
			n.start = pos
		}
		n.end = pos + len(value)
		return src[n.start:n.end], true
	}
	escapes, meanings := `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	if quote == '\'' {
		escapes = escapes[:2]
	}
	var text []byte
	for i := n.start + 1; i < len(src)-1; i++ {
		switch c, escape := src[i], strings.IndexByte(escapes, src[i+1]); {
		case c == quote:
			n.end = i + 1
			return string(text), true
		case c == '\\' && escape >= 0:
			text = append(text, meanings[escape])
			i++
		case c != '\r' || src[i+1] != '\n':
			text = append(text, c)
		}
	}
	return "", false
}

func (d *Document) editDotenv(c change) string {
	var s splices
	old := d.root.(Map)
	for step := range c.steps(&d.tree) {
		switch step.how {
		case added:
			s.insert(len(d.src), d.native(step.key+"="+dotenvText(step.value)+"\n"))
		case rewritten:
			s.replace(step.old.start, step.old.end, d.native(dotenvText(step.value)))
		case removed:
			for _, n := range append([]node{*step.old}, d.shadowed[old[step.from].Key]...) {
				s.replace(n.head, nextLine(d.src, n.end), "")
			}
		}
	}
	return s.apply(d.src, 0, len(d.src))
}

func dotenvText(value any) string {
	text, _ := value.(string)
	if isWord(text, "_-./:@+,=%") {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(text) + `"`
}
