package convert

import (
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// Prose puts a command's body into words for an agent that fills nothing in, and notes each change of meaning.
func Prose(body []kit.Segment) (text string, notes []string) {
	used := map[kit.SegmentKind]bool{}
	text = strings.TrimLeft(spell(body, used), "\n")
	var legend []string
	if used[kit.AllArguments] || used[kit.NthArgument] || used[kit.NamedArgument] {
		legend = append(legend, "Fill in the <arguments> named below from what the user gave with this request.")
		notes = append(notes, "its arguments are put into words")
	}
	if used[kit.ShellOutput] {
		legend = append(legend, "Where the output of a command is called for, run that command first.")
		notes = append(notes, "its inline shell becomes commands that the agent is asked to run")
	}
	if len(legend) > 0 {
		text = strings.Join(legend, " ") + "\n\n" + text
	}
	return text, notes
}

func spell(segments []kit.Segment, used map[kit.SegmentKind]bool) string {
	var text strings.Builder
	for _, segment := range segments {
		used[segment.Kind] = true
		text.WriteString(segmentWords(segment, used))
	}
	return text.String()
}

// Words puts one piece of a command's body into words.
func Words(segment kit.Segment) string { return segmentWords(segment, map[kit.SegmentKind]bool{}) }

func segmentWords(segment kit.Segment, used map[kit.SegmentKind]bool) string {
	switch segment.Kind {
	case kit.AllArguments:
		return "<arguments>"
	case kit.NthArgument:
		return "<argument " + strconv.Itoa(segment.Index) + ">"
	case kit.NamedArgument:
		if segment.Index > 0 {
			return "<argument " + strconv.Itoa(segment.Index) + ": " + segment.Text + ">"
		}
		return "<argument " + segment.Text + ">"
	case kit.FileContent:
		return "(read the file " + Code(segment.Text) + " and use its content here)"
	case kit.ShellOutput:
		script := strings.TrimSpace(spell(segment.Script, used))
		if strings.Contains(script, "\n") {
			fence := ticks(script, 3)
			return "The output of this script:\n\n" + fence + "sh\n" + script + "\n" + fence
		}
		return "(the output of " + Code(script) + ")"
	}
	return segment.Text
}

// Code returns text as a Markdown code span.
func Code(text string) string {
	mark := ticks(text, 1)
	if len(mark) > 1 {
		text = " " + text + " "
	}
	return mark + text + mark
}

// ticks returns a run of backticks that is longer than any in text.
func ticks(text string, least int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// Scope returns the sentence that says when a text applies, for a target that loads every text always.
// It is empty for a text that always applies.
func Scope(text kit.Text) string {
	switch {
	case len(text.Globs) > 0:
		globs := make([]string, len(text.Globs))
		for i, glob := range text.Globs {
			globs[i] = Code(glob)
		}
		return "This applies only when working on files that match " + strings.Join(globs, " or ") + "."
	case text.OnDemand && text.Description != "":
		return "This applies only where it fits the task: " + strings.TrimSuffix(strings.Join(strings.Fields(text.Description), " "), ".") + "."
	case text.OnDemand:
		return "This applies only when the user asks for " + Code(text.Name) + "."
	}
	return ""
}

// Scoped returns a text's body, opened by its Scope.
func Scoped(text kit.Text) string {
	if scope := Scope(text); scope != "" {
		return scope + "\n\n" + strings.TrimLeft(text.Body, "\n")
	}
	return text.Body
}
