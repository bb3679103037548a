// Package secret finds literal credentials and turns them into references.
package secret

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Redacted stands where a credential was cut or hidden.
const Redacted = "[redacted]"

// Mask returns text as it may be shown: whatever may be a credential is hidden.
func Mask(text string) string { return replace(text, Find(text, Possible)) }

// MaskProse is Mask for a sentence, in which "token: missing" is no credential.
func MaskProse(text string) string { return replace(text, Find(text, Likely)) }

// MaskValue is Mask for a value of package edit, found under the given key.
func MaskValue(value any, key string) any {
	return rewriter{key: MaskProse, scalar: func(scalar any, spans []Span) any {
		text, isText := scalar.(string)
		if isText {
			return replace(text, spans)
		}
		number, _ := scalar.(int64)
		if number > 999 && len(spans) > 0 {
			return Redacted
		}
		return scalar
	}}.rewrite(value, key, "")
}

// Refer returns a value of package edit with a reference wherever it holds a certain credential.
// The same letters stay where they are none, as in a user who is named like the password.
func Refer(value any, credential, reference string) any {
	return rewriter{key: func(key string) string { return key }, scalar: func(scalar any, spans []Span) any {
		text := edit.Text(scalar)
		if len(spans) > 0 && text == credential {
			return reference
		}
		for _, span := range slices.Backward(spans) {
			if text[span.Start:span.End] == credential {
				text = text[:span.Start] + reference + text[span.End:]
				scalar = text
			}
		}
		return scalar
	}}.rewrite(value, "", "")
}

// rewriter changes each key and scalar of a value. It is told where a scalar's text holds credentials.
type rewriter struct {
	key    func(string) string
	scalar func(scalar any, spans []Span) any
}

// rewrite takes a value's key, and the command beside it, whose arguments a list may be.
func (r rewriter) rewrite(value any, key, program string) any {
	switch v := value.(type) {
	case edit.Map:
		changed := make(edit.Map, len(v))
		program = edit.Text(v, "command")
		for i, pair := range v {
			changed[i] = edit.Pair{Key: r.key(pair.Key), Value: r.rewrite(pair.Value, pair.Key, program)}
		}
		return changed
	case []any:
		return r.rewriteList(v, key, program)
	}
	return r.scalar(value, inScalar(key, value))
}

func (r rewriter) rewriteList(list []any, key, program string) []any {
	texts := make([]string, len(list))
	for i, member := range list {
		texts[i] = edit.Text(member)
	}
	found := inArguments(program, texts)
	changed := make([]any, len(list))
	for i, member := range list {
		if texts[i] == "" {
			changed[i] = r.rewrite(member, key, "")
			continue
		}
		if roleOf(key) >= vagueRole {
			found[i] = merge(append(found[i], inScalar(key, member)...))
		}
		changed[i] = r.scalar(member, found[i])
	}
	return changed
}

func inScalar(key string, scalar any) []Span {
	text := edit.Text(scalar)
	number, _ := scalar.(int64)
	// A short number is a switch in a variable, but a PIN here.
	if number > 999 && roleOf(key) >= tokenRole {
		return []Span{{0, len(text), key}}
	}
	return InField(key, text)
}

func replace(text string, spans []Span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	from := 0
	for _, span := range spans {
		out.WriteString(text[from:span.Start] + Redacted)
		from = span.End
	}
	return out.String() + text[from:]
}

func linesOf(text string, spans []Span) []int {
	lines := make([]int, len(spans))
	line, from := 1, 0
	for i, span := range spans {
		line += strings.Count(text[from:span.Start], "\n")
		lines[i], from = line, span.Start
	}
	return slices.Compact(lines)
}

func set(words string) map[string]bool { return kit.Set(strings.Fields(words)) }
