// Package render lays plans and findings out for a tired reader.
package render

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/kitbag/kitbag/internal/cli/console"
)

// Page collects text that is wrapped to the console's width and safe to print.
type Page struct {
	out   io.Writer
	text  strings.Builder
	paint func(console.Style, string) string
	width int
}

// NewPage returns an empty page.
func NewPage(c *console.Console) *Page {
	return &Page{out: c.Text(), paint: c.Painter(), width: max(c.Width(), 40)}
}

// Print writes the page out.
func (p *Page) Print() {
	_, _ = io.WriteString(p.out, p.text.String())
	p.text.Reset()
}

// Gap leaves a blank line, unless the page is empty.
func (p *Page) Gap() {
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
}

// Heading starts a section.
func (p *Page) Heading(text string) {
	p.Gap()
	p.Wrap(console.Bold, "", text)
}

// Line writes one line that must stay whole, such as a command to copy.
func (p *Page) Line(style console.Style, indent, text string) {
	p.text.WriteString(indent + p.paint(style, console.SafeLine(text)) + "\n")
}

// Wrap writes a paragraph after a lead, such as "  + ". Further lines are indented as far.
func (p *Page) Wrap(style console.Style, lead, text string) {
	indent := strings.Repeat(" ", utf8.RuneCountInString(lead))
	line, used := "", len(indent)
	for word := range strings.SplitSeq(console.SafeLine(text), " ") {
		length := utf8.RuneCountInString(word)
		if line != "" && used+length > p.width {
			p.text.WriteString(p.paint(style, lead+strings.TrimRight(line, " ")) + "\n")
			lead, line, used = indent, "", len(indent)
		}
		line, used = line+word+" ", used+length+1
	}
	p.text.WriteString(p.paint(style, lead+strings.TrimRight(line, " ")) + "\n")
}

// Diff writes a unified diff, at most the given number of lines of it if that is positive.
func (p *Page) Diff(indent, diff string, most int) {
	lines := strings.Split(strings.TrimRight(diff, "\n"), "\n")
	for i, line := range lines {
		style := console.Plain
		switch {
		case most > 0 && i == most:
			p.Line(console.Faint, indent, fmt.Sprintf("… and %d more lines; --diff shows them", len(lines)-i))
			return
		case line == "" || strings.HasPrefix(line, "@@"):
			continue
		case strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ "):
			style = console.Faint
		case line[0] == '-':
			style = console.Red
		case line[0] == '+':
			style = console.Green
		}
		p.Line(style, indent, line)
	}
}

// Table writes rows in columns, under a header.
func (p *Page) Table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.Gap()
	widths := make([]int, len(header))
	all := append([][]string{header}, rows...)
	for _, row := range all {
		for i := range row {
			row[i] = console.SafeLine(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for n, row := range all {
		lead, style := "", console.Plain
		for i, cell := range row[:len(row)-1] {
			lead += fmt.Sprintf("%-*s  ", widths[i], cell)
		}
		if n == 0 {
			style = console.Bold
		}
		if utf8.RuneCountInString(lead) > p.width-20 {
			p.Line(style, "", strings.TrimRight(lead+row[len(row)-1], " "))
		} else {
			p.Wrap(style, lead, row[len(row)-1])
		}
	}
}

// Clip shortens a text to one line of at most so many characters.
func Clip(text string, most int) string {
	if runes := []rune(strings.Join(strings.Fields(text), " ")); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}

// Count returns "1 skill" or "3 skills".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ey"):
		noun = noun[:len(noun)-1] + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
