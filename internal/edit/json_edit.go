package edit

import "cmp"

func (d *Document) editJSON(c change) string {
	b := brackets{Document: d, trivia: skipJSONTrivia, key: jsonKey, unit: "  "}
	if kids := d.tree.kids; len(kids) > 0 && kids[0].line > d.tree.line {
		b.unit = cmp.Or(indentOf(d.src[lineStart(d.src, kids[0].head):]), b.unit)
	}
	b.spell = func(value any, indent string, spread bool) string {
		if !spread {
			return string(appendFlat(nil, value, jsonKey, func(v any) string { return string(Canonical(v)) }, ""))
		}
		return string(appendIndented(nil, value, "\n"+indent, b.unit))
	}
	if d.tree.end == 0 {
		return d.src + d.native(b.spell(c.value, "", true)+"\n")
	}
	return d.src[:d.tree.start] + b.value(&d.tree, c, true) + d.src[d.tree.end:]
}

func jsonKey(key string) string { return quoted(key) + ": " }

func skipJSONTrivia(src string, pos int) int {
	p := jsonParser{src: src, pos: pos}
	p.space()
	return p.pos
}

func appendIndented(out []byte, value any, newline, unit string) []byte {
	value = widen(value)
	if size(value) == 0 {
		return appendCompact(out, value, false)
	}
	pairs, isList, _ := members(value)
	opener, closer := "{", "}"
	if isList {
		opener, closer = "[", "]"
	}
	inner := newline + unit
	for _, pair := range pairs {
		if out = append(append(out, opener...), inner...); !isList {
			out = append(out, jsonKey(pair.Key)...)
		}
		out, opener = appendIndented(out, pair.Value, inner, unit), ","
	}
	return append(append(out, newline...), closer...)
}
