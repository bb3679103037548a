package console

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Escape sequences. With wrapping off, a line takes one row however wide its characters are.
const (
	hideCursorAndClip = "\x1b[?25l\x1b[?7l"
	showCursorAndWrap = "\x1b[?25h\x1b[?7h"
	eraseDown         = "\r\x1b[J"
	rowsUp            = "\x1b[%dA"
)

// chooseByKeys draws a menu under its heading, and leaves the answer in its place.
func (c *Console) chooseByKeys(ctx context.Context, m *menu, heading string, keyboard, screen *os.File) error {
	// Raw mode comes first, so that no key pressed after the heading shows is echoed or taken for a signal.
	cooked, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return fmt.Errorf("the terminal cannot show a menu: %w; set TERM=dumb to choose by number", err)
	}
	fmt.Fprint(screen, strings.ReplaceAll(heading, "\n", "\r\n"), hideCursorAndClip)
	err = c.followKeys(ctx, m, bufio.NewReader(keyboard), screen)
	fmt.Fprint(screen, eraseDown, showCursorAndWrap)
	_ = term.Restore(int(keyboard.Fd()), cooked) // it fails only if the terminal is gone
	if err == nil {
		c.Printf("> %s\n", m.answer())
	}
	return err
}

func (c *Console) followKeys(ctx context.Context, m *menu, keys *bufio.Reader, screen *os.File) error {
	for {
		height := tallest
		_, rows, err := term.GetSize(int(screen.Fd()))
		if err == nil && rows > 0 {
			const headingAndHelp = 3
			height = max(min(height, rows-headingAndHelp), 1)
		}
		draw(screen, m.view(height), c.Width())

		key, err := await(ctx, func() (string, error) { return readKey(keys) })
		if err != nil || key == ctrlC {
			return ErrDeclined
		}
		if m.press(key) {
			return nil
		}
	}
}

// draw replaces what is under the terminal's cursor, and puts the cursor back.
func draw(screen io.Writer, lines []string, width int) {
	for i, line := range lines {
		letters := []rune(line)
		if len(letters) > width {
			lines[i] = string(letters[:width-1]) + "…"
		}
	}
	frame := eraseDown + strings.Join(lines, "\r\n")
	if len(lines) > 1 {
		frame += fmt.Sprintf(rowsUp, len(lines)-1)
	}
	_, _ = io.WriteString(screen, frame)
}

// sameKey maps what other terminals send to the spelling that a menu knows.
var sameKey = map[string]string{
	"\n": keyEnter, "\b": keyErase,
	"\x1bOA": keyUp, "\x1bOB": keyDown,
	"\x1bOH": keyHome, "\x1b[1~": keyHome,
	"\x1bOF": keyEnd, "\x1b[4~": keyEnd,
}

// readKey reads one character or escape sequence. A sequence arrives at once, which tells it from the Escape key.
func readKey(keys *bufio.Reader) (string, error) {
	first, _, err := keys.ReadRune()
	key := string(first)
	for strings.HasPrefix(key, keyEscape) && keys.Buffered() > 0 {
		next, _ := keys.ReadByte() // it is in the buffer
		key += string(rune(next))
		opens := len(key) == 2 && (next == '[' || next == 'O')
		isParameter := len(key) > 2 && next < '@'
		if !opens && !isParameter {
			break
		}
	}
	if usual, known := sameKey[key]; known {
		key = usual
	}
	return key, err
}
