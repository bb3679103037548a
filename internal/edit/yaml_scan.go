package edit

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// token passes text if it comes next.
func (r *yamlReader) token(text string) bool {
	next := skipTrivia(r.src, r.pos)
	found := strings.HasPrefix(r.src[next:], text)
	if found {
		r.pos = next + len(text)
	}
	return found
}

// indicator is token for text that counts only before white space.
func (r *yamlReader) indicator(text string) {
	if before := r.pos; r.token(text) && byteAt(r.src, r.pos) > ' ' {
		r.pos = before
	}
}

// properties passes y's anchor and tag, but not those of its first key.
func (r *yamlReader) properties(y *yaml.Node) {
	anchor, tag := y.Anchor != "", y.Style&yaml.TaggedStyle != 0 || y.Kind == yaml.ScalarNode && y.Value != ""
	for anchor || tag {
		switch {
		case anchor && r.token("&"+y.Anchor):
			anchor = false
		case tag && r.token("!"):
			tag = false
			for byteAt(r.src, r.pos) > ' ' {
				r.pos++
			}
		default:
			return
		}
	}
}

// passScalar moves past the text of y.
func (r *yamlReader) passScalar(y *yaml.Node, n *node) {
	if n.start = r.pos; y.Value == "" && y.Style&^yaml.TaggedStyle == 0 {
		return
	}
	r.pos = skipTrivia(r.src, r.pos)
	n.start = r.pos
	switch {
	case y.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		r.passQuoted()
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.form = blockScalar
		r.pos = lineEnd(r.src, r.pos)
		r.passWords(y.Value)
		// Blank lines at the end can be part of the value.
		rest := y.Value[len(strings.TrimRight(y.Value, " \t\n")):]
		if rest != y.Value {
			rest = strings.TrimSuffix(rest, "\n")
		}
		for range strings.Count(rest, "\n") {
			r.pos = nextLine(r.src, r.pos)
		}
		r.pos = lineEnd(r.src, r.pos)
	default:
		r.passWords(y.Value)
	}
}

func (r *yamlReader) passQuoted() {
	quote := byteAt(r.src, r.pos)
	for i := r.pos + 1; i < len(r.src); i++ {
		switch c := r.src[i]; {
		case c == '\\' && quote == '"', c == '\'' && c == quote && byteAt(r.src, i+1) == quote:
			i++
		case c == quote:
			r.pos = i + 1
			return
		}
	}
}

// passWords passes a scalar without escapes, whose source differs from its value only in white space.
func (r *yamlReader) passWords(value string) {
	for i := range len(value) {
		if value[i] <= ' ' {
			continue
		}
		for r.pos < len(r.src) && r.src[r.pos] != value[i] {
			r.pos++
		}
		r.pos = min(r.pos+1, len(r.src))
	}
}
