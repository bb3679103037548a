package layout

import (
	"errors"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

type writer struct {
	*agent.Target
	title  string
	parts  []Part
	blocks map[string]*agent.Blocks
	shelf  *agent.Shelf
	// Draft is for a custom part that must keep something from one source of a run to the next.
	Draft any
}

// NewWriter returns a writer for the given parts.
func NewWriter(t *agent.Target, title string, parts []Part) agent.Writer {
	return &writer{Target: t, title: title, parts: parts, blocks: map[string]*agent.Blocks{}}
}

// Writing is one source on its way through the parts of a target.
type Writing struct {
	*writer
	In  agent.Input
	Out *plan.Output
	// Rest is what no part has dealt with yet.
	Rest *kit.Kit
}

func (w *writer) Render(in agent.Input) plan.Output {
	var out plan.Output
	rest, kinds := *in.Kit, takes(w.parts)
	if !slices.Contains(kinds, kit.KindCommand) {
		rest.Skills, rest.Commands = slices.Concat(rest.Skills, convert.Commands(&out, in)), nil
	}
	if !slices.Contains(kinds, kit.KindSubagent) {
		rest.Skills, rest.Subagents = slices.Concat(rest.Skills, convert.Subagents(&out, in)), nil
	}
	for _, part := range w.parts {
		part.Write(&Writing{w, in, &out, &rest})
	}
	scope := "user"
	if w.Project != "" {
		scope = "project"
	}
	out.LeaveKit(&rest, w.title+" has no place for it at "+scope+" scope")
	return out
}

// At returns a path in the target.
func (w *Writing) At(path Path) string { return path.In(w.Disk, w.Place) }

// Open returns a file to put slots in and what it holds now, or why the agent would not load it.
func (w *Writing) Open(file File) (plan.File, any, error) {
	at := plan.File{Path: w.At(file.Path), Syntax: file.Syntax}
	document, err := w.State.Document(at)
	if err != nil {
		return at, nil, err
	}
	if line := document.Lenient(); file.Strict && line > 0 {
		return at, nil, &disk.Error{Path: w.Disk.Show(at.Path), Line: line,
			Err: errors.New("has a comment or a trailing comma, so " + w.title + " ignores the whole file; remove that and run the command again")}
	}
	return at, document.Root(), nil
}

// Into has write add slots to a file. If the agent would not load the file, their items get errors instead.
func (w *Writing) Into(file File, write func(at plan.File, current any)) {
	at, current, err := w.Open(file)
	first := len(w.Out.Slots)
	write(at, current)
	added := w.Out.Slots[first:]
	if err != nil {
		for i, slot := range added {
			isNewItem := i == 0 || slot.Item.Serial != added[i-1].Item.Serial || slot.Item.Name != added[i-1].Item.Name
			if isNewItem {
				w.Out.Fail(slot.Item, err)
			}
			for _, carried := range slot.Also {
				w.Out.Fail(carried, err)
			}
		}
		w.Out.Slots = w.Out.Slots[:first]
	}
}

// Take removes the items that a part deals with from a list of the rest, and returns them.
func Take[T any](rest *[]T, wanted func(T) bool) (taken []T) {
	var left []T
	for _, item := range *rest {
		if wanted == nil || wanted(item) {
			taken = append(taken, item)
		} else {
			left = append(left, item)
		}
	}
	*rest = left
	return taken
}

// putFile asks for a whole text file. One that differs only in its line ends is the same, and so is one that alike accepts.
func (w *Writing) putFile(item kit.Item, path, content string, alike func(fields edit.Map, body string) bool) {
	slot := plan.WholeFile(item, path, []byte(content))
	slot.Equivalent = func(current any) bool {
		data, _ := current.([]byte)
		text, err := edit.DecodeText(data)
		fields, body, _ := edit.SplitFrontmatter(text)
		return err == nil && (text == content || alike != nil && alike(fields, body))
	}
	w.Out.Add(slot)
}
