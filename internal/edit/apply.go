package edit

import "errors"

// Verb is what an Op does.
type Verb int

// The verbs.
const (
	Set Verb = iota
	Delete
	Append
	Remove
	Replace
)

// Op is one edit.
type Op struct {
	Verb          Verb
	Path          []string
	Value, Old    any
	Before, After any
}

// Apply returns the file's bytes after ops.
func (d *Document) Apply(...Op) ([]byte, error) { return nil, errors.New("editing is not written yet") }

// Format returns a whole new file.
func Format(Syntax, any) ([]byte, error) { return new(Document).Apply() }

// SetFrontmatter changes or adds one field.
func SetFrontmatter([]byte, string, any) ([]byte, error) { return new(Document).Apply() }
