package edit

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// appendQuoted writes s in double quotes, with only the escapes that JSON, TOML and YAML share.
func appendQuoted(out []byte, s string) []byte {
	out = append(out, '"')
	copied := 0
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if short := strings.IndexRune("\"\\\n\r\t", r); short >= 0 {
			out = append(append(out, s[copied:i]...), '\\', `"\nrt`[short])
			copied = i + size
		} else if unprintable(r) {
			out = fmt.Appendf(append(out, s[copied:i]...), `\u%04x`, r)
			copied = i + size
		}
		i += size
	}
	return append(append(out, s[copied:]...), '"')
}

// unprintable reports whether some syntax refuses r, or takes it for a line break.
func unprintable(r rune) bool {
	return r < ' ' || r >= 0x7f && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff
}

func quoted(s string) string {
	return string(appendQuoted(make([]byte, 0, len(s)+2), s))
}

// scalarText spells a scalar for TOML or YAML. dot goes before inf and nan.
func scalarText(value any, dot string) string {
	f, ok := value.(float64)
	switch {
	case !ok:
		return string(Canonical(value))
	case math.IsNaN(f):
		return dot + "nan"
	case math.IsInf(f, 1):
		return dot + "inf"
	case math.IsInf(f, -1):
		return "-" + dot + "inf"
	}
	// YAML 1.1 reads a float without a point as text.
	text := strconv.FormatFloat(f, 'g', -1, 64)
	if strings.Contains(text, ".") {
		return text
	}
	if digits, exponent, found := strings.Cut(text, "e"); found {
		return digits + ".0e" + exponent
	}
	return text + ".0"
}

// parseInteger reads valid digits with an optional sign. What an int64 cannot hold becomes a float.
func parseInteger(digits string, base int) any {
	if n, err := strconv.ParseInt(digits, base, 64); err == nil {
		return n
	}
	if base == 10 {
		return parseFloat(digits)
	}
	f := 0.0
	for _, c := range strings.TrimLeft(digits, "+-") {
		digit, _ := strconv.ParseInt(string(c), base, 8)
		f = f*float64(base) + float64(digit)
	}
	if strings.HasPrefix(digits, "-") {
		return -f
	}
	return f
}

// parseFloat reads a valid number. One out of range is infinite, as in JavaScript and Python.
func parseFloat(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// isWord reports whether s is made of one or more ASCII letters, digits and the characters in extra.
func isWord(s, extra string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && !isDigit(c) && strings.IndexByte(extra, c) < 0 {
			return false
		}
	}
	return s != ""
}
