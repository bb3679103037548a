package plan

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/secret"
)

// largestDiff is the size from which a file's lines are not compared.
const largestDiff = 256 << 10

// AddDiffs gives a diff to every row that writes. Conflicts always have one.
func (p *Plan) AddDiffs() {
	for i, row := range p.Rows {
		if row.Action.Writes() {
			p.Rows[i].Diff = p.diff(row.Decisions)
		}
	}
}

// diff compares the values of slots, never whole files, so that no neighbour's credential is context.
func (p *Plan) diff(decisions []*Decision) string {
	var out strings.Builder
	var old, wanted string
	for i, d := range decisions {
		if !d.Action.Writes() && d.Action != Conflict {
			continue
		}
		if d.Form == FormTree {
			out.WriteString(p.treeDiff(d))
			continue
		}
		old, wanted = old+d.show(d.Old), wanted+d.show(d.New)
		place := p.place(d)
		if !slices.ContainsFunc(decisions[i+1:], func(next *Decision) bool { return next.Action.Writes() && p.place(next) == place }) {
			out.WriteString(unified(place, old, wanted))
			old, wanted = "", ""
		}
	}
	return out.String()
}

func (d *Decision) show(value any) string {
	key := ""
	if len(d.Keys) > 0 {
		key = d.Keys[len(d.Keys)-1]
	}
	if value == nil {
		return ""
	}
	if d.Secret || d.Syntax == edit.Dotenv && d.Old != nil && d.Action != Remove && Digest(value) == Digest(d.Old) {
		return secret.Redacted + "\n"
	}
	switch v := value.(type) {
	case []byte:
		return showFile(v)
	case string:
		if d.Form == FormMember || d.Syntax == edit.Blocks {
			return secret.MaskProse(v) + "\n"
		}
	}
	masked := secret.MaskValue(value, key)
	if pairs, ok := masked.(edit.Map); ok && len(pairs) > 0 {
		if text, err := edit.Format(edit.YAML, pairs); err == nil {
			return string(text)
		}
	}
	return string(edit.Canonical(masked)) + "\n"
}

func showFile(data []byte) string {
	if len(data) > largestDiff || bytes.IndexByte(data, 0) >= 0 {
		return fmt.Sprintf("(%d bytes, not shown)\n", len(data))
	}
	return secret.Mask(string(data))
}

func (p *Plan) treeDiff(d *Decision) string {
	old, _ := d.Old.(kit.Tree)
	wanted, _ := d.New.(kit.Tree)
	show := func(file kit.File, found bool) string {
		if !found {
			return ""
		}
		data, err := p.disk.Content(file)
		if err != nil {
			return "(" + err.Error() + ")\n"
		}
		if file.Executable {
			return "(executable)\n" + showFile(data)
		}
		return showFile(data)
	}
	var out strings.Builder
	for _, name := range kit.Differing(old, wanted) {
		out.WriteString(unified(p.place(d)+"/"+name, show(old.Find(name)), show(wanted.Find(name))))
	}
	return out.String()
}

func unified(place, old, wanted string) string {
	if old == wanted {
		return "--- " + place + "\n(the difference is in a part that is not shown)\n"
	}
	return udiff.Unified(place+" (now)", place+" (new)", old, wanted)
}
