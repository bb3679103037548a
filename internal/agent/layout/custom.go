package layout

import (
	"path/filepath"

	"github.com/kitbag/kitbag/internal/kit"
)

// Custom is a part made of functions, for what only one agent has.
type Custom struct {
	Kinds  []kit.Kind
	Reader func(*Reading)
	Writer func(*Writing)
}

// Takes implements Part.
func (c Custom) Takes() []kit.Kind { return c.Kinds }

// Read implements Part.
func (c Custom) Read(r *Reading) {
	if c.Reader != nil {
		c.Reader(r)
	}
}

// Write implements Part.
func (c Custom) Write(w *Writing) {
	if c.Writer != nil {
		c.Writer(w)
	}
}

// ReadOnly returns a part that is read and never written.
func ReadOnly(part Part) Part { return Custom{Reader: part.Read} }

// Mention returns a part that gives a row to a file or folder which is never carried.
func Mention(path Path, kind kit.Kind, reason string) Part {
	return Custom{Reader: func(r *Reading) {
		if at := r.At(path); r.Disk.Exists(at) {
			r.Kit.Leave(kit.Item{Kind: kind, Name: filepath.Base(at), From: kit.Position{Path: at}}, kit.Skipped, reason)
		}
	}}
}
