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
	return mapScalars(value, key, MaskProse, func(scalar any, name string) any {
		if text, isText := scalar.(string); isText {
			return replace(text, InField(name, text))
		}
		if number, _ := scalar.(int64); isSecretName(name) && number > 999 {
			return Redacted
		}
		return scalar
	})
}

// Refer returns a value of package edit with a reference wherever it holds a certain credential.
// The same letters stay where they are none, as in a user who is named like the password.
func Refer(value any, credential, reference string) any {
	return mapScalars(value, "", func(key string) string { return key }, func(scalar any, name string) any {
		text := edit.Text(scalar)
		spans := InField(name, text)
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
	})
}

// mapScalars changes each key and scalar of a value. A scalar's name is its key or, in a list, the flag before it.
func mapScalars(value any, name string, rekey func(string) string, change func(scalar any, name string) any) any {
	switch v := value.(type) {
	case edit.Map:
		changed := make(edit.Map, len(v))
		for i, pair := range v {
			changed[i] = edit.Pair{Key: rekey(pair.Key), Value: mapScalars(pair.Value, pair.Key, rekey, change)}
		}
		return changed
	case []any:
		changed := make([]any, len(v))
		for i, member := range v {
			changed[i] = mapScalars(member, name, rekey, change)
			if i > 0 && edit.Text(member) != "" {
				changed[i] = change(changed[i], flagName(edit.Text(v[i-1])))
			}
		}
		return changed
	}
	return change(value, name)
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
