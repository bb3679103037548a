package console

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The keys of a menu, as a terminal sends them.
const (
	keyUp, keyDown         = "\x1b[A", "\x1b[B"
	keyHome, keyEnd        = "\x1b[H", "\x1b[F"
	keyPageUp, keyPageDown = "\x1b[5~", "\x1b[6~"
	keyEscape, keyErase    = "\x1b", "\x7f"
	keyEnter               = "\r"
	ctrlA, ctrlC, ctrlD    = "\x01", "\x03", "\x04"
	ctrlN, ctrlP, ctrlU    = "\x0e", "\x10", "\x15"
)

// tallest is the most labels that a menu shows at once.
const tallest = 15

// menu is the state of a list to choose from. It knows nothing of a terminal.
type menu struct {
	labels []string
	// ticked is nil unless the menu is a checklist.
	ticked []bool
	// matches are the indexes of the labels that pass the filter. cursor and top index matches.
	matches     []int
	cursor, top int
	filter      string
	filtering   bool
}

func newMenu(labels []string) *menu {
	m := &menu{}
	for _, label := range labels {
		m.labels = append(m.labels, SafeLine(label))
	}
	m.setFilter("")
	return m
}

func newChecklist(labels []string) *menu {
	m := newMenu(labels)
	m.ticked = slices.Repeat([]bool{true}, len(labels))
	return m
}

func (m *menu) isChecklist() bool { return m.ticked != nil }

// current is the index of the label under the cursor.
func (m *menu) current() int { return m.matches[m.cursor] }

func (m *menu) tickedIndexes() (indexes []int) {
	for i, ticked := range m.ticked {
		if ticked {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// answer says what has been chosen.
func (m *menu) answer() string {
	if m.isChecklist() {
		return fmt.Sprintf("%d of %d", len(m.tickedIndexes()), len(m.labels))
	}
	return m.labels[m.current()]
}

// setFilter keeps the labels that hold a text. A filter that would leave none is not taken.
func (m *menu) setFilter(filter string) {
	var matches []int
	for i, label := range m.labels {
		if strings.Contains(strings.ToLower(label), strings.ToLower(filter)) {
			matches = append(matches, i)
		}
	}
	if len(matches) > 0 {
		m.filter, m.matches, m.cursor = filter, matches, 0
	}
}

// press acts on a key, and reports whether it accepts the menu.
func (m *menu) press(key string) (accepted bool) {
	if len(m.matches) == 0 {
		return key == keyEnter
	}
	if m.filtering && m.editFilter(key) {
		return false
	}
	count := len(m.matches)
	switch key {
	case keyEnter:
		return true
	case keyUp, ctrlP, "k":
		m.cursor = (m.cursor + count - 1) % count
	case keyDown, ctrlN, "j":
		m.cursor = (m.cursor + 1) % count
	case keyPageUp, ctrlU:
		m.cursor = max(m.cursor-tallest/2, 0)
	case keyPageDown, ctrlD:
		m.cursor = min(m.cursor+tallest/2, count-1)
	case keyHome, "g":
		m.cursor = 0
	case keyEnd, "G":
		m.cursor = count - 1
	case " ", "x":
		m.toggle(m.current())
	case ctrlA:
		m.toggle(m.matches...)
	case "/":
		m.filtering = true
	case keyEscape:
		// Without a filter, Escape must not move the cursor from "No" to "Yes".
		chosen := m.current()
		m.setFilter("")
		m.cursor, m.filtering = chosen, false
	}
	return false
}

// editFilter acts on a key while the filter is being typed, and reports whether the key was for it.
func (m *menu) editFilter(key string) bool {
	letter, _ := utf8.DecodeRuneInString(key)
	switch {
	case key == keyEnter:
		m.filtering = false
	case key == keyErase:
		_, size := utf8.DecodeLastRuneInString(m.filter)
		m.setFilter(m.filter[:len(m.filter)-size])
	case unicode.IsPrint(letter):
		m.setFilter(m.filter + key)
	default:
		return false
	}
	return true
}

// toggle unticks the labels if all of them are ticked, and else ticks them.
func (m *menu) toggle(indexes ...int) {
	if !m.isChecklist() {
		return
	}
	someUnticked := slices.ContainsFunc(indexes, func(i int) bool { return !m.ticked[i] })
	for _, i := range indexes {
		m.ticked[i] = someUnticked
	}
}

// entry is a label with its box. Signs mark the state, so that it shows without colour too.
func (m *menu) entry(index int) string {
	switch {
	case !m.isChecklist():
		return m.labels[index]
	case m.ticked[index]:
		return "[x] " + m.labels[index]
	}
	return "[ ] " + m.labels[index]
}

// view scrolls to the cursor, and returns at most so many labels and a line of help.
func (m *menu) view(height int) (lines []string) {
	m.top = max(min(m.top, m.cursor), m.cursor-height+1)
	for at := m.top; at < min(m.top+height, len(m.matches)); at++ {
		pointer := "  "
		if at == m.cursor {
			pointer = "> "
		}
		lines = append(lines, pointer+m.entry(m.matches[at]))
	}
	help := "↑↓ move · / filter · Enter goes on"
	if m.isChecklist() {
		help = "Space unticks · Ctrl-A all · " + help
	}
	switch {
	case m.filtering:
		help = "/" + m.filter + " · Enter keeps the filter · Esc clears it"
	case m.filter != "":
		help = "/" + m.filter + " · " + help
	}
	if len(m.matches) > height {
		help = fmt.Sprintf("%d of %d · %s", m.cursor+1, len(m.matches), help)
	}
	return append(lines, help)
}
