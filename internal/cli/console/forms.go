package console

import (
	"context"
	"errors"
	"os"

	"charm.land/huh/v2"
	"github.com/charmbracelet/x/ansi"
)

// ErrDeclined is the user's answer of no, or Ctrl-C, to a form.
var ErrDeclined = errors.New("declined")

func (c *Console) show(ctx context.Context, field huh.Field) error {
	form := huh.NewForm(huh.NewGroup(field)).WithInput(c.In).WithOutput(c.Text()).WithWidth(c.Width()).WithAccessible(os.Getenv("TERM") == "dumb")
	// The base theme marks the choice with signs, so that it shows without colour too.
	err := form.WithTheme(huh.ThemeFunc(huh.ThemeBase)).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil {
		return ErrDeclined
	}
	return err
}

// options clips each label to one line, since a list counts its height in options.
func (c *Console) options(labels []string, selected bool) []huh.Option[int] {
	list := make([]huh.Option[int], len(labels))
	for i, label := range labels {
		list[i] = huh.NewOption(ansi.Truncate(SafeLine(label), c.Width()-10, "…"), i).Selected(selected)
	}
	return list
}

// Ask is a yes-or-no question with some detail under it.
func (c *Console) Ask(ctx context.Context, question, detail string, preselected bool) (bool, error) {
	picked := 1
	if preselected {
		picked = 0
	}
	err := c.show(ctx, huh.NewSelect[int]().Title(SafeLine(question)).Description(SafeLine(detail)).Options(c.options([]string{"Yes", "No"}, false)...).Value(&picked))
	if err == nil {
		c.Printf("%s %s\n", question, []string{"Yes", "No"}[picked])
	}
	return err == nil && picked == 0, err
}

// Pick has the user choose one label, and returns its index.
func (c *Console) Pick(ctx context.Context, question string, labels []string) (picked int, err error) {
	if err = c.show(ctx, huh.NewSelect[int]().Title(SafeLine(question)).Options(c.options(labels, false)...).Value(&picked)); err == nil {
		c.Printf("%s %s\n", question, labels[picked])
	}
	return picked, err
}

// Tick shows a checklist with everything ticked, and returns the indexes that still are.
func (c *Console) Tick(ctx context.Context, title string, labels []string) (ticked []int, err error) {
	const tallest = 18
	list := huh.NewMultiSelect[int]().Title(SafeLine(title)).Description("Space unticks, Enter goes on.").Options(c.options(labels, true)...)
	err = c.show(ctx, list.Height(min(len(labels)+3, tallest)).Value(&ticked))
	return ticked, err
}
