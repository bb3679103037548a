package edit

import (
	"fmt"
	"strings"
)

const (
	markerOpen  = "<!-- kitbag:"
	markerClose = " -->"
)

// parseBlocks finds the marked blocks. The root's end is where a new block can go:
// the end of the file, or the start of a code fence that is never closed.
func (d *Document) parseBlocks() error {
	var b mapBuilder
	var block node
	var open, fence string
	pos, number, fenceStart := 0, 0, 0
	for line := range strings.Lines(d.src) {
		number++
		switch verb, id := marker(line); {
		case open == "" && (fence != "" || verb == ""):
			if fence == "" {
				fenceStart = pos
			}
			fence = fenceAfter(fence, line)
		case verb == "begin" && open == "":
			if b.find(id) >= 0 {
				return &SyntaxError{Line: number, Cause: fmt.Sprintf("a second kitbag block %q; remove one", id)}
			}
			open, block = id, node{head: pos, start: pos + len(line), line: number}
		case verb == "end" && id == open:
			block.end = pos
			b.add(id, unescapeMarkers(toLF(trimLineBreak(d.src[block.start:pos]))), block)
			open = ""
		case verb != "" && open == "":
			return &SyntaxError{Line: number, Cause: fmt.Sprintf("kitbag block %q ends here but has no begin marker", id)}
		case verb != "":
			return unclosedBlock(block.line, open)
		}
		pos += len(line)
	}
	if open != "" {
		return unclosedBlock(block.line, open)
	}
	d.root, d.tree.children = b.done()
	if d.tree.end = len(d.src); fence != "" {
		d.tree.end = fenceStart
	}
	return nil
}

func unclosedBlock(line int, id string) error {
	return &SyntaxError{Line: line, Cause: fmt.Sprintf("kitbag block %q begins here but has no end marker", id)}
}

// marker returns "begin" or "end" and the block's id if line is a marker.
func marker(line string) (verb, id string) {
	inner, opened := strings.CutPrefix(strings.TrimSpace(line), markerOpen)
	inner, closed := strings.CutSuffix(inner, markerClose)
	if verb, id, _ = strings.Cut(inner, " "); opened && closed && id != "" && (verb == "begin" || verb == "end") {
		return verb, id
	}
	return "", ""
}

// fenceAfter returns the code fence that is open after line, given the one open before it.
func fenceAfter(fence, line string) string {
	line = strings.TrimSpace(line)
	if fence == "" {
		line = strings.TrimLeft(line, "-*+0123456789.) ") // a fence can open a list item
	}
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return fence
	}
	info := strings.TrimLeft(line, line[:1])
	switch {
	case fence == "" && (line[0] == '~' || !strings.Contains(info, "`")):
		return line[:len(line)-len(info)]
	case info == "" && strings.HasPrefix(line, fence):
		return ""
	}
	return fence
}

// mapMarkers applies change to each line of text that is a marker behind any number of backslashes.
func mapMarkers(text string, change func(line string) string) string {
	if !strings.Contains(text, markerOpen) {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if verb, _ := marker(strings.TrimLeft(line, `\`)); verb != "" {
			line = change(line)
		}
		out.WriteString(line)
	}
	return out.String()
}

func unescapeMarkers(text string) string {
	return mapMarkers(text, func(line string) string { return strings.TrimPrefix(line, `\`) })
}

// Outside returns the text outside all blocks, with LF line ends, as it would be with the blocks deleted.
func (d *Document) Outside() string {
	text := d.src
	if d.syntax == Blocks {
		text = d.editBlocks(change{})
	}
	if d.padding != "" {
		text = trimLineBreak(text)
	}
	return toLF(text)
}

func (d *Document) editBlocks(c change) string {
	var out []byte
	pos := 0
	for step := range c.steps(&d.tree) {
		old := step.old
		if old == nil {
			at := d.tree.end
			if step.next != nil {
				at = step.next.head
			}
			out, pos = append(out, d.src[pos:at]...), at
			block := markerOpen + "begin " + step.key + markerClose + "\n" + blockBody(step.value) +
				markerOpen + "end " + step.key + markerClose + "\n"
			if step.next != nil {
				block += "\n"
			} else if len(out) > 0 {
				block = "\n" + block
			}
			out = append(out, d.native(block)...)
			continue
		}
		end := nextLine(d.src, old.end)
		switch step.how {
		case kept:
			out, pos = append(out, d.src[pos:end]...), end
		case removed:
			// A block goes with the blank line that it came with.
			out, pos = append(out, d.src[pos:old.head]...), end
			if tail := string(out[max(len(out)-3, 0):]); strings.HasSuffix(trimLineBreak(tail), "\n") {
				out = out[:len(out)-len(tail)+len(trimLineBreak(tail))]
			} else if after := nextLine(d.src, end); lineEnd(d.src, end) == end && (len(out) == 0 || strings.HasPrefix(d.src[after:], markerOpen)) {
				pos = after
			}
		default:
			out = append(append(out, d.src[pos:old.start]...), d.native(blockBody(step.value))...)
			out, pos = append(out, d.src[old.end:end]...), end
		}
	}
	return string(out) + d.src[pos:]
}

// blockBody returns the lines for a block's text. A backslash keeps a line that looks like a marker from being one.
func blockBody(value any) string {
	text, _ := value.(string)
	if text == "" {
		return ""
	}
	return mapMarkers(text, func(line string) string { return `\` + line }) + "\n"
}
