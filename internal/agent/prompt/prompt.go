// Package prompt reads and spells the arguments and inline shell of a command's text, in each agent's own way.
package prompt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// Dialect is what one agent fills in. What it lacks is empty.
type Dialect struct {
	// All stands for everything typed after the command.
	All string
	// Numbered agents have $N, where the first argument is $First.
	Numbered bool
	First    int
	// Escape is the text that stands for a literal dollar sign.
	Escape string
	// Capitals agents take any $NAME for a named argument.
	Capitals bool
	// Shell and File are the brackets round inline shell and round a file to include.
	Shell, File [2]string
	// Fences tagged "!" are inline shell too.
	Fences bool
	// ShellUnasked is set if inline shell bypasses the approval rules.
	ShellUnasked bool
}

// The dialects.
var (
	Plain    = Dialect{}
	Claude   = Dialect{All: "$ARGUMENTS", Numbered: true, Escape: `\$`, Shell: [2]string{"!`", "`"}, Fences: true}
	Codex    = Dialect{All: "$ARGUMENTS", Numbered: true, First: 1, Escape: "$$", Capitals: true}
	Gemini   = Dialect{All: "{{args}}", Shell: [2]string{"!{", "}"}, File: [2]string{"@{", "}"}}
	OpenCode = Dialect{All: "$ARGUMENTS", Numbered: true, First: 1, Shell: [2]string{"!`", "`"}, ShellUnasked: true}
)

// Parse splits a command's text. names are its declared arguments, in order.
func (d Dialect) Parse(text string, names []string) (segments []kit.Segment) {
	var prose strings.Builder
	flush := func() {
		if prose.Len() > 0 {
			segments = append(segments, kit.Segment{Text: prose.String()})
			prose.Reset()
		}
	}
	for i := 0; i < len(text); {
		segment, length := d.at(text, i, names)
		switch {
		case length == 0:
			prose.WriteByte(text[i])
		case segment.Kind == kit.Prose:
			prose.WriteString(segment.Text)
		default:
			flush()
			segments = append(segments, segment)
		}
		i += max(length, 1)
	}
	flush()
	return segments
}

func isWord(r rune) bool { return r == '_' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' }

func leading(text string, wanted func(rune) bool) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, wanted))]
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// at returns the segment that starts at an offset and its length, or no length.
func (d Dialect) at(text string, offset int, names []string) (kit.Segment, int) {
	rest := text[offset:]
	if !strings.Contains("$\\!`{@", rest[:1]) {
		return kit.Segment{}, 0
	}
	inner := d
	inner.Shell, inner.File, inner.Fences = [2]string{}, [2]string{}, false
	startsWord := offset == 0 || !d.Fences || strings.Contains(" \t\n", text[offset-1:offset])
	if script, length := between(rest, d.Shell); length > 0 && startsWord {
		return kit.Segment{Kind: kit.ShellOutput, Script: inner.Parse(script, names)}, length
	}
	if script, length := between(rest, [2]string{"```!\n", "\n```"}); length > 0 && d.Fences {
		return kit.Segment{Kind: kit.ShellOutput, Script: inner.Parse(script, names)}, length
	}
	if file, length := between(rest, d.File); length > 0 {
		return kit.Segment{Kind: kit.FileContent, Text: file}, length
	}
	if d.Escape != "" && strings.HasPrefix(rest, d.Escape) && (d.Capitals || d.isArgument(rest[1:], names)) {
		return kit.Segment{Text: "$"}, len(d.Escape)
	}
	return d.argument(rest, names)
}

func (d Dialect) isArgument(text string, names []string) bool {
	_, length := d.argument(text, names)
	return length > 0
}

func (d Dialect) argument(text string, names []string) (kit.Segment, int) {
	numbered := func(digits string, length int) (kit.Segment, int) {
		number, err := strconv.Atoi(digits)
		if err != nil || number < d.First {
			return kit.Segment{}, 0
		}
		return kit.Segment{Kind: kit.NthArgument, Index: number - d.First + 1}, length
	}
	if digits, length := between(text, [2]string{"$ARGUMENTS[", "]"}); length > 0 && d.Fences && leading(digits, isDigit) == digits {
		return numbered(digits, length)
	}
	if d.All != "" && strings.HasPrefix(text, d.All) {
		return kit.Segment{Kind: kit.AllArguments}, len(d.All)
	}
	if !d.Numbered || text[0] != '$' {
		return kit.Segment{}, 0
	}
	if digits := leading(text[1:], isDigit); digits != "" {
		return numbered(digits, len(digits)+1)
	}
	if word := leading(text[1:], isWord); slices.Contains(names, word) || d.Capitals && word != "" && word == strings.ToUpper(word) {
		return kit.Segment{Kind: kit.NamedArgument, Text: word, Index: slices.Index(names, word) + 1}, len(word) + 1
	}
	return kit.Segment{}, 0
}

// Bounds on the search for a closing bracket, so that parsing stays linear.
const (
	longestInline = 8 << 10
	deepestBraces = 32
)

// between returns what lies between brackets at the start of text, and the length with them. Braces nest.
func between(text string, brackets [2]string) (string, int) {
	opener, closer := brackets[0], brackets[1]
	if opener == "" || !strings.HasPrefix(text, opener) {
		return "", 0
	}
	rest := text[len(opener):min(len(text), longestInline)]
	end := strings.Index(rest, closer)
	if closer == "}" {
		end = closingBrace(rest)
	}
	if end <= 0 {
		return "", 0
	}
	return rest[:end], len(opener) + end + len(closer)
}

// closingBrace returns where a brace that was opened before text closes, or -1.
func closingBrace(text string) int {
	depth := 0
	for i := 0; i < len(text) && depth < deepestBraces; i++ {
		switch {
		case text[i] == '{':
			depth++
		case text[i] == '}' && depth == 0:
			return i
		case text[i] == '}':
			depth--
		}
	}
	return -1
}
