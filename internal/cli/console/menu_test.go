package console

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// typed presses the keys in a text, and reports whether the last one accepted the menu.
func typed(m *menu, text string) (accepted bool) {
	keys := bufio.NewReader(strings.NewReader(text))
	for key, err := readKey(keys); err == nil; key, err = readKey(keys) {
		accepted = m.press(key)
	}
	return accepted
}

func TestKeysWorkAChecklist(t *testing.T) {
	for keys, want := range map[string][]int{
		"":                          {0, 1, 2, 3},
		"j ":                        {0, 2, 3},
		keyDown + "\x1bOB" + "x":    {0, 1, 3},
		keyUp + " ":                 {0, 1, 2},
		"G gx":                      {1, 2},
		keyPageDown + " ":           {0, 1, 2},
		ctrlA + " ":                 {0},
		" " + ctrlA:                 {0, 1, 2, 3},
		"/SKILL\r" + ctrlA:          {0, 2},
		"/é\r ":                     {0, 1, 2},
		"/skill j\x7f\x7f\r" + "j ": {0, 1, 2},
		"\x1b[1;5C" + " ":           {1, 2, 3},
	} {
		m := newChecklist([]string{"server a", "skill b", "server c", "skill é"})
		if !typed(m, keys+keyEnter) || !slices.Equal(m.tickedIndexes(), want) {
			t.Errorf("%q left %v ticked, want %v", keys, m.tickedIndexes(), want)
		}
	}
}

func TestEscapeClearsTheFilterAndKeepsTheChoice(t *testing.T) {
	m := newMenu([]string{"Yes", "No"})
	typed(m, "/n"+keyEscape)
	want := []string{"  Yes", "> No"}
	if got := m.view(tallest); !slices.Equal(got[:2], want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongListScrollsToItsLastLabel(t *testing.T) {
	var labels []string
	for n := range 40 {
		labels = append(labels, fmt.Sprint("item ", n, "\x1b"))
	}
	m := newChecklist(labels)
	typed(m, "G ")
	got := m.view(2)
	if len(got) != 3 || got[0] != `  [x] item 38\x1b` || got[1] != `> [ ] item 39\x1b` || !strings.HasPrefix(got[2], "40 of 40") {
		t.Errorf("got %q", got)
	}
}

func TestWithoutATerminalFormsTakeNumbers(t *testing.T) {
	answering := func(input string) *Console { return New(strings.NewReader(input), io.Discard, io.Discard) }
	ticked, err := answering("2\n9\nx\n3\n3\n\n").Tick(t.Context(), "Which?", []string{"a", "b", "c"})
	if err != nil || !slices.Equal(ticked, []int{0, 2}) {
		t.Errorf("ticked %v, with the error %v", ticked, err)
	}
	for input, want := range map[string]bool{"\n": false, "1\n": true, "2\n": false} {
		yes, err := answering(input).Ask(t.Context(), "Sure?", "", false)
		if err != nil || yes != want {
			t.Errorf("%q gave %t, with the error %v", input, yes, err)
		}
	}
	yes, err := answering("").Ask(t.Context(), "Sure?", "", true)
	if yes || !errors.Is(err, ErrDeclined) {
		t.Errorf("closed input gave %t, with the error %v", yes, err)
	}
}
