package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Apply returns the document after ops. Only the text of values that differ is rewritten.
func (d *Document) Apply(ops ...Op) (*Document, error) {
	intended, err := carryOut(d.root, ops)
	if err != nil {
		return nil, err
	}
	return d.Become(intended)
}

// Become returns the document edited to hold root.
func (d *Document) Become(root any) (*Document, error) {
	if d.readOnly {
		return nil, errors.New("this kind of file is only read, never edited")
	}
	c := compare(d.root, root)
	if c.how == kept {
		return d, nil
	}
	if c.how != edited {
		return nil, errors.New("the top level of a file cannot change its type")
	}
	edited, err := Parse(d.syntax, d.encode(d.render(c)))
	if err != nil || !Equal(edited.root, root) {
		cause := "it cannot hold the new value"
		if d.yaml.hasAlias {
			cause = "an anchor, alias or merge key shares the value with another; write that part out in full"
		}
		return nil, fmt.Errorf("cannot be edited safely: %s", cause)
	}
	return edited, nil
}

// Bytes returns the file as it is to be saved.
func (d *Document) Bytes() []byte { return d.encode(d.src) }

func (d *Document) render(c change) string {
	switch d.syntax {
	case JSON:
		return d.editJSON(c)
	case YAML:
		return d.editYAML(c)
	case TOML:
		return d.editTOML(c)
	case Dotenv:
		return d.editDotenv(c)
	case Blocks:
		return d.editBlocks(c)
	case Entries:
		return d.editEntries(c)
	}
	return d.editLines(c)
}

// Format returns a whole new file that holds root.
func Format(syntax Syntax, root any) ([]byte, error) {
	d, err := Parse(syntax, nil)
	if err == nil {
		d, err = d.Become(root)
	}
	if err != nil {
		return nil, err
	}
	return d.Bytes(), nil
}

// splices are replacements in a source that do not overlap.
type splices []splice

type splice struct {
	from, to int
	text     string
	// late insertions follow the others at the same place.
	late bool
}

func (s *splices) replace(from, to int, text string) {
	*s = append(*s, splice{from: from, to: to, text: text})
}

func (s *splices) insert(at int, text string) { s.replace(at, at, text) }

// apply returns src[from:to] with the splices made.
func (s splices) apply(src string, from, to int) string {
	rank := func(one splice) int {
		switch {
		case one.to > one.from:
			return 2
		case one.late:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(s, func(a, b splice) int { return cmp.Or(a.from-b.from, rank(a)-rank(b)) })
	var out strings.Builder
	out.Grow(to - from)
	for _, one := range s {
		out.WriteString(src[from:max(from, one.from)])
		out.WriteString(one.text)
		from = max(from, one.to)
	}
	out.WriteString(src[from:to])
	return out.String()
}
