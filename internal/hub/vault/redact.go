package vault

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Redacted stands where a secret was.
const Redacted = "[redacted]"

// Redactor takes secrets out of what an upstream server sends back.
type Redactor struct{ forms []string }

// Add makes the redactor know a value, as it is and in the encodings that servers echo.
func (r *Redactor) Add(value string) {
	// A header drops the space around its value, and so do many servers.
	trimmed := strings.TrimSpace(value)
	// What is left of a value is still the secret when a server drops or garbles an invisible character at its end.
	visible := strings.TrimFunc(value, isInvisible)
	for _, form := range slices.Compact([]string{value, trimmed, visible, readAsLatin1(visible)}) {
		r.add(form)
	}
}

// isInvisible reports whether a character can come along unseen with a value that is pasted or read from a file.
func isInvisible(r rune) bool {
	const blankBraille = '\u2800'
	isUndecodable := r == utf8.RuneError
	drawsNothing := r == blankBraille || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	return unicode.IsSpace(r) || drawsNothing || isUndecodable
}

// readAsLatin1 returns a value as the many servers see it that take each byte of a header for one character.
func readAsLatin1(value string) string {
	letters := make([]rune, len(value))
	for i := range len(value) {
		letters[i] = rune(value[i])
	}
	return string(letters)
}

func (r *Redactor) add(value string) {
	if value == "" {
		return
	}
	spelled := hex.EncodeToString([]byte(value))
	forms := []string{value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), spelled, strings.ToUpper(spelled)}
	// Inside a longer text, base64 starts the value at one of three offsets, and mixes its ends with its neighbours.
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString([]byte(strings.Repeat("\x00", offset) + value))
			if core := encoded[(offset*8+5)/6 : (offset+len(value))*8/6]; len(core) >= 6 {
				forms = append(forms, core)
			}
		}
	}
	r.forms = slices.Concat(r.forms, forms) // a copy, so that earlier copies of the redactor stay usable
	slices.SortFunc(r.forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	r.forms = slices.Compact(r.forms)
}

// Text returns a text without the secrets.
func (r *Redactor) Text(text string) string {
	for _, form := range r.forms {
		text = strings.ReplaceAll(text, form, Redacted)
	}
	// Encoders differ in which characters they escape, so escapes are also undone, twice for a text inside a text.
	for i, decode := range []func(string) (string, int){jsonEscape, percentEscape, htmlEscape} {
		if strings.Contains(text, `\%&`[i:i+1]) {
			text = r.behind(r.behind(text, decode, 1), decode, 2)
		}
	}
	return text
}

// behind redacts the secrets that show once a text's escapes are undone so many times.
func (r *Redactor) behind(text string, decode func(string) (string, int), depth int) string {
	plain, starts := "", []int32(nil)
	for _, form := range r.forms {
		if starts == nil {
			plain = text
			for range depth {
				plain, starts = unescape(plain, starts, decode)
			}
		}
		if strings.Contains(plain, form) {
			text, starts = cut(text, plain, starts, form), nil
		}
	}
	return text
}

// unescape undoes escapes, and returns where in the first text each byte of the result, and its end, came from.
func unescape(text string, earlier []int32, decode func(string) (string, int)) (string, []int32) {
	var plain strings.Builder
	starts := make([]int32, 0, len(text)+1)
	origin := func(i int) int32 {
		if earlier != nil {
			return earlier[i]
		}
		return int32(i)
	}
	for i := 0; i < len(text); {
		decoded, length := decode(text[i:])
		if length == 0 {
			decoded, length = text[i:i+1], 1
		}
		for range len(decoded) {
			starts = append(starts, origin(i))
		}
		plain.WriteString(decoded)
		i += length
	}
	return plain.String(), append(starts, origin(len(text)))
}

func cut(text, plain string, starts []int32, form string) string {
	var clean strings.Builder
	done := int32(0)
	for from := 0; ; {
		at := strings.Index(plain[from:], form)
		if at < 0 {
			return clean.String() + text[done:]
		}
		clean.WriteString(text[done:max(starts[from+at], done)] + Redacted)
		from += at + len(form)
		done = starts[from]
	}
}

func jsonEscape(text string) (string, int) {
	if len(text) < 2 || text[0] != '\\' {
		return "", 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
		return "\"\\/\b\f\n\r\t"[i : i+1], 2
	}
	unit := func(text string) (rune, bool) {
		if len(text) < 6 || text[:2] != `\u` {
			return 0, false
		}
		code, err := strconv.ParseUint(text[2:6], 16, 16)
		return rune(code), err == nil
	}
	first, ok := unit(text)
	if !ok {
		return "", 0
	}
	if second, _ := unit(text[6:]); utf16.DecodeRune(first, second) != utf8.RuneError {
		return string(utf16.DecodeRune(first, second)), 12
	}
	return string(first), 6
}

func percentEscape(text string) (string, int) {
	if len(text) < 3 || text[0] != '%' {
		return "", 0
	}
	if data, err := hex.DecodeString(text[1:3]); err == nil {
		return string(data), 3
	}
	return "", 0
}

func htmlEscape(text string) (string, int) {
	if text[0] != '&' {
		return "", 0
	}
	if end := strings.IndexByte(text[:min(len(text), 12)], ';') + 1; end > 0 && html.UnescapeString(text[:end]) != text[:end] {
		return html.UnescapeString(text[:end]), end
	}
	return "", 0
}
