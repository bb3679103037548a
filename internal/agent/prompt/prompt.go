// Package prompt reads and spells the arguments and inline shell of a command's text, in each agent's own way.
package prompt

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/convert"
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

// longestInline bounds the search for a closing bracket, so that parsing stays linear.
const longestInline = 8 << 10

// between returns what lies between brackets at the start of text, and the length with them. Braces nest.
func between(text string, brackets [2]string) (string, int) {
	opener, closer := brackets[0], brackets[1]
	if opener == "" || !strings.HasPrefix(text, opener) {
		return "", 0
	}
	depth := 0
	for i := len(opener); i < min(len(text), longestInline); i++ {
		switch {
		case depth == 0 && strings.HasPrefix(text[i:], closer):
			if i == len(opener) {
				return "", 0
			}
			return text[len(opener):i], i + len(closer)
		case closer == "}" && text[i] == '{':
			depth++
		case closer == "}" && text[i] == '}':
			depth--
		}
	}
	return "", 0
}

// Spell writes a command's text, and puts into words what the dialect lacks.
// It fails if the agent would run or include something that is only text in the source.
func (d Dialect) Spell(body []kit.Segment) (text string, notes []string, err error) {
	var out strings.Builder
	var active []kit.SegmentKind
	for _, segment := range body {
		spelled, ok := d.spell(segment)
		if !ok {
			_, changes := convert.Prose([]kit.Segment{segment})
			spelled, notes = convert.Words(segment), append(notes, changes...)
		} else if segment.Kind == kit.ShellOutput || segment.Kind == kit.FileContent {
			active = append(active, segment.Kind)
		}
		if segment.Kind == kit.Prose && slices.ContainsFunc(d.Parse(spelled, nil), func(s kit.Segment) bool { return s.Kind != kit.Prose }) {
			notes = append(notes, "the target takes some of its text for an argument")
		}
		if ok && segment.Kind == kit.ShellOutput && d.ShellUnasked {
			notes = append(notes, "the target runs its inline shell without asking")
		}
		out.WriteString(spelled)
	}
	read := slices.DeleteFunc(d.Parse(out.String(), nil), func(s kit.Segment) bool { return s.Kind != kit.ShellOutput && s.Kind != kit.FileContent })
	if len(read) > len(active) {
		return "", nil, errors.New("the target would run or include something that is only text in the source")
	}
	slices.Sort(notes)
	return out.String(), slices.Compact(notes), nil
}

func (d Dialect) spell(segment kit.Segment) (string, bool) {
	switch segment.Kind {
	case kit.Prose:
		return d.escape(segment.Text), true
	case kit.AllArguments:
		return d.All, d.All != ""
	case kit.NthArgument, kit.NamedArgument:
		return "$" + strconv.Itoa(segment.Index-1+d.First), d.Numbered && segment.Index > 0
	case kit.FileContent:
		return d.File[0] + segment.Text + d.File[1], d.File[0] != ""
	}
	script := ""
	for _, part := range segment.Script {
		spelled, ok := d.spell(part)
		if !ok {
			return "", false
		}
		script += spelled
	}
	if d.Fences && strings.ContainsAny(script, "`\n") {
		return "```!\n" + script + "\n```", true
	}
	spelled := d.Shell[0] + script + d.Shell[1]
	_, length := between(spelled, d.Shell)
	return spelled, length == len(spelled) && length > 0
}

func (d Dialect) escape(text string) string {
	if d.Escape == "" {
		return text
	}
	var out strings.Builder
	for i := range len(text) {
		if text[i] == '$' && d.isArgument(text[i:], nil) {
			out.WriteString(d.Escape)
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}
