package console

import (
	"bufio"
	"context"
	"strconv"
	"strings"
)

// chooseByNumber asks line by line, for a screen reader or a terminal that cannot move its cursor.
func (c *Console) chooseByNumber(ctx context.Context, m *menu, heading string) error {
	c.Printf("%s", heading)
	lines := bufio.NewReader(c.In)
	for {
		for i := range m.labels {
			c.Printf("%d. %s\n", i+1, m.entry(i))
		}
		if m.isChecklist() {
			c.Printf("Type a number to tick or untick it, or nothing to go on: ")
		} else {
			c.Printf("Type a number, or nothing for %d: ", m.cursor+1)
		}
		line, err := await(ctx, func() (string, error) { return lines.ReadString('\n') })
		line = strings.TrimSpace(line)
		if err != nil || line == "" {
			return err
		}
		number, err := strconv.Atoi(line)
		switch {
		case err != nil || number < 1 || number > len(m.labels):
			c.Printf("That is no number from 1 to %d.\n", len(m.labels))
		case m.isChecklist():
			m.toggle(number - 1)
		default:
			m.cursor = number - 1
			return nil
		}
	}
}
