package prompt

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/kit"
)

// Spell writes a command's text, and puts into words what the dialect lacks.
// It fails if the agent would run or include something that is only text in the source.
func (d Dialect) Spell(body []kit.Segment) (text string, notes []string, err error) {
	var out strings.Builder
	var active []kit.Segment
	for _, segment := range body {
		spelled, ok := d.spell(segment)
		if !ok {
			_, changes := convert.Prose([]kit.Segment{segment})
			spelled, notes = d.escape(convert.Words(segment)), append(notes, changes...)
		}
		switch read := d.Parse(spelled, nil); {
		case ok && acts(segment):
			if active = append(active, read...); d.Fences && !strings.Contains(" \t\n", out.String()[max(out.Len()-1, 0):]) {
				spelled = " " + spelled // inline shell counts only at the start of a word
			}
			if segment.Kind == kit.ShellOutput && d.ShellUnasked {
				notes = append(notes, "the target runs its inline shell without asking")
			}
		case (!ok || segment.Kind == kit.Prose) && !isProse(read):
			notes = append(notes, "the target takes some of its text for an argument")
		}
		out.WriteString(spelled)
	}
	if read := slices.DeleteFunc(d.Parse(out.String(), nil), func(s kit.Segment) bool { return !acts(s) }); !slices.EqualFunc(read, active, alike) {
		return "", nil, errors.New("the target would run or include something that is only text in the source")
	}
	slices.Sort(notes)
	return out.String(), slices.Compact(notes), nil
}

// acts reports whether a segment makes the agent run or include something.
func acts(segment kit.Segment) bool {
	return segment.Kind == kit.ShellOutput || segment.Kind == kit.FileContent
}

func isProse(segments []kit.Segment) bool {
	return !slices.ContainsFunc(segments, func(s kit.Segment) bool { return s.Kind != kit.Prose })
}

// alike reports whether two segments mean the same. An argument with a position is known by that.
func alike(a, b kit.Segment) bool {
	return a.Index == b.Index && (a.Index > 0 || a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Script, b.Script, alike))
}

// spell reports false for what the dialect lacks, or would read in another way.
func (d Dialect) spell(segment kit.Segment) (string, bool) {
	switch segment.Kind {
	case kit.Prose:
		return d.escape(segment.Text), true
	case kit.AllArguments:
		return d.All, d.All != ""
	case kit.NthArgument, kit.NamedArgument:
		return "$" + strconv.Itoa(segment.Index-1+d.First), d.Numbered && segment.Index > 0
	}
	spelled := d.File[0] + segment.Text + d.File[1]
	if segment.Kind == kit.ShellOutput {
		spelled = d.script(segment.Script)
	}
	return spelled, slices.EqualFunc(d.Parse(spelled, nil), []kit.Segment{segment}, alike)
}

func (d Dialect) script(parts []kit.Segment) string {
	script := ""
	for _, part := range parts {
		spelled, _ := d.spell(part)
		script += spelled
	}
	if d.Fences && strings.ContainsAny(script, "`\n") {
		return "```!\n" + script + "\n```"
	}
	return d.Shell[0] + script + d.Shell[1]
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
