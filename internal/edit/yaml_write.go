package edit

import (
	"cmp"
	"strings"
)

// members returns a map's pairs, or a list's values as pairs without keys. ok is false for a scalar.
func members(value any) (pairs Map, isList, ok bool) {
	switch v := value.(type) {
	case Map:
		return v, false, true
	case []any:
		pairs = make(Map, len(v))
		for i, member := range v {
			pairs[i].Value = member
		}
		return pairs, true, true
	}
	return nil, false, false
}

// size returns how many members value has.
func size(value any) int {
	switch v := value.(type) {
	case Map:
		return len(v)
	case []any:
		return len(v)
	}
	return 0
}

// scalar spells a value that has no members.
func (s yamlStyle) scalar(value any) string {
	if text, ok := value.(string); ok && s.plain && isPlainText(text) {
		return text
	}
	return scalarText(value, ".")
}

// below returns how far the members of value are indented from its key.
func (s yamlStyle) below(value any) int {
	if _, isList := value.([]any); isList && s.hasList {
		return s.listIndent
	}
	return cmp.Or(s.mapIndent, s.listIndent, 2)
}

// appendBlock writes the members of a map or list as lines at indent.
func (s yamlStyle) appendBlock(out []byte, value any, indent int) []byte {
	pairs, isList, _ := members(value)
	for _, pair := range pairs {
		out = s.appendMember(out, pair.Key, pair.Value, isList, indent)
	}
	return out
}

func (s yamlStyle) appendMember(out []byte, key string, value any, inList bool, indent int) []byte {
	value = widen(value)
	if inList && size(value) > 0 {
		dash := len(out) + indent
		out = s.appendBlock(out, value, indent+len("- "))
		out[dash] = '-'
		return out
	}
	out = append(out, strings.Repeat(" ", indent)...)
	if inList {
		out = append(out, '-')
	} else {
		out = append(append(out, yamlKey(key)...), ':')
	}
	if size(value) > 0 {
		return s.appendBlock(append(out, '\n'), value, indent+s.below(value))
	}
	return append(append(append(out, ' '), s.scalar(value)...), '\n')
}
