package console

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// Safe spells out the characters that could drive a terminal or reorder its text.
// Line feeds and tabs stay.
func Safe(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, drivesTerminal) {
		return text
	}
	var safe strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case !drivesTerminal(r):
			safe.WriteRune(r)
		case r <= unicode.MaxLatin1:
			fmt.Fprintf(&safe, `\x%02x`, r)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
	}
	return safe.String()
}

// SafeLine is Safe for a name, which must also stay on one line.
func SafeLine(text string) string {
	return strings.ReplaceAll(Safe(text), "\n", `\n`)
}

func drivesTerminal(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Style is a way to show text on a terminal.
type Style string

// The styles, as SGR parameters.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Painter returns a function that makes text safe and, where colour is welcome, styles it.
// Write its result straight to Text: Printf would spell the colours out.
func (c *Console) Painter() func(Style, string) string {
	colour := IsTerminal(c.Text()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return func(style Style, text string) string {
		if !colour || style == Plain {
			return Safe(text)
		}
		return "\x1b[" + string(style) + "m" + Safe(text) + "\x1b[0m"
	}
}
