package console

import (
	"context"
	"errors"
	"os"
)

// ErrDeclined is the user's answer of no, or Ctrl-C, to a form.
var ErrDeclined = errors.New("declined")

// Ask is a yes-or-no question with some detail under it.
func (c *Console) Ask(ctx context.Context, question, detail string, preselected bool) (bool, error) {
	const yes, no = 0, 1
	m := newMenu([]string{"Yes", "No"})
	if !preselected {
		m.cursor = no
	}
	err := c.choose(ctx, m, question, detail)
	return err == nil && m.current() == yes, err
}

// Pick has the user choose one label, and returns its index.
func (c *Console) Pick(ctx context.Context, question string, labels []string) (int, error) {
	m := newMenu(labels)
	err := c.choose(ctx, m, question, "")
	if err != nil {
		return 0, err
	}
	return m.current(), nil
}

// Tick shows a checklist with everything ticked, and returns the indexes that still are.
func (c *Console) Tick(ctx context.Context, title string, labels []string) ([]int, error) {
	m := newChecklist(labels)
	err := c.choose(ctx, m, title, "")
	return m.tickedIndexes(), err
}

// choose lets the user work a menu until they accept it.
func (c *Console) choose(ctx context.Context, m *menu, question, detail string) error {
	heading := SafeLine(question) + "\n"
	if detail != "" {
		heading += SafeLine(detail) + "\n"
	}
	keyboard, isFile := c.In.(*os.File)
	screen, _ := c.Text().(*os.File)
	if isFile && c.Interactive() && os.Getenv("TERM") != "dumb" && enableEscapes(screen) {
		return c.chooseByKeys(ctx, m, heading, keyboard, screen)
	}
	return c.chooseByNumber(ctx, m, heading)
}

// await runs a read that cannot be interrupted. The end of the input, or of the context, declines.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		answer, err := read()
		if err == nil {
			answers <- answer
		}
	}()
	select {
	case answer, answered := <-answers:
		if answered {
			return answer, nil
		}
	case <-ctx.Done():
	}
	return "", ErrDeclined
}
