package plan

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// soundPlan adds one block to home/target/AGENTS.md, from home/source/CLAUDE.md. home/link leads to the source.
func soundPlan(t *testing.T) (*Plan, *Decision) {
	home := disk.Resolve(t.TempDir())
	source := filepath.Join(home, "source")
	if err := errors.Join(os.Mkdir(source, 0o700), os.Symlink("source", filepath.Join(home, "link"))); err != nil {
		t.Fatal(err)
	}
	item := kit.Generated(kit.KindInstructions, "CLAUDE.md", filepath.Join(source, "CLAUDE.md"))
	item.Serial = 1
	route := &Route{Root: filepath.Join(home, "target"), Area: disk.NewArea(disk.Resolver{}, source), Found: []*kit.Item{&item}}
	slot := File{Path: filepath.Join(route.Root, "AGENTS.md"), Syntax: edit.Blocks}.Key(item, "Text.", "block")
	decision := &Decision{Slot: &slot, Route: route, Action: Add, New: slot.Value}
	p := New(disk.At(home, "linux", func(string) string { return "" }))
	p.Routes = []*Route{route}
	p.Add(decision)
	return p, decision
}

func TestVerify(t *testing.T) {
	removing := func(d *Decision) {
		d.Action, d.Record = Remove, &Record{Kind: kit.KindApproval, From: d.Item.From.Path, Stance: kit.Prohibits}
	}
	for name, c := range map[string]struct {
		spoil func(*Plan, *Decision)
		want  error
	}{
		"sound": {func(*Plan, *Decision) {}, nil},
		"a write through a link into the source": {func(_ *Plan, d *Decision) {
			d.Path = filepath.Join(d.Route.Root, "..", "link", "new.md")
		}, ErrWritesSource},
		"a removal of the folder that holds the source": {func(_ *Plan, d *Decision) {
			removing(d)
			d.Address = Tree(d.Item, filepath.Dir(d.Route.Root), nil).Address
		}, ErrWritesSource},
		"an item without a row": {func(_ *Plan, d *Decision) { d.Route.Found = append(d.Route.Found, &kit.Item{Serial: 2}) }, ErrNoRow},
		"an item with a leftover's row": {func(p *Plan, d *Decision) {
			d.Route.Found = append(d.Route.Found, &kit.Item{Serial: 2})
			p.Leave(d.Route, kit.Leftover{Item: kit.Item{Serial: 2}})
		}, nil},
		"an item that was not scrubbed":        {func(_ *Plan, d *Decision) { d.Item.Scrubbed = false }, ErrNotScrubbed},
		"a carried item that was not scrubbed": {func(_ *Plan, d *Decision) { d.Also = []kit.Item{{Kind: kit.KindApproval}} }, ErrNotScrubbed},
		"a kind that the table lacks":          {func(_ *Plan, d *Decision) { d.Item.Kind = "novelty" }, ErrNotScrubbed},
		"a removal without a record":           {func(_ *Plan, d *Decision) { d.Action = Remove }, ErrNoEvidence},
		"a removal without evidence":           {func(_ *Plan, d *Decision) { removing(d) }, ErrNoEvidence},
		"a removal with evidence": {func(_ *Plan, d *Decision) {
			removing(d)
			d.Route.Evidence = Complete(d.Item.From.Path)
		}, nil},
		"a prohibition replaced without evidence": {func(_ *Plan, d *Decision) {
			removing(d)
			d.Action = Update
		}, ErrNoEvidence},
		"something personal in the user's own file": {func(_ *Plan, d *Decision) { d.Item.Audience = kit.Personal }, nil},
		"something personal in a team's file":       {func(_ *Plan, d *Decision) { d.Item.Audience, d.Route.Team = kit.Personal, true }, ErrPersonal},
		"a file past its limit": {func(p *Plan, d *Decision) {
			p.Edits = []*Edit{{Now: []byte("12345"), Decisions: []*Decision{d}, limit: sizeLimit{bytes: 4}}}
		}, ErrTooLarge},
	} {
		p, decision := soundPlan(t)
		c.spoil(p, decision)
		if err := p.Seal(); !errors.Is(err, c.want) || p.Sealed() != (c.want == nil) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestTextsFitTheirFileInOrder(t *testing.T) {
	p, first := soundPlan(t)
	first.Limit = 400
	for _, size := range []int{300, 100} {
		slot := first.Key(first.Item, strings.Repeat("x", size), "block"+strings.Repeat("s", size/100))
		slot.Limit = first.Limit
		p.Add(&Decision{Slot: &slot, Route: first.Route, Action: Add, New: slot.Value})
	}
	p.Render(nil)
	var got []string
	for _, decision := range p.Decisions {
		got = append(got, string(decision.Action))
	}
	if strings.Join(got, " ") != "add unmapped add" || p.Seal() != nil {
		t.Errorf("got %v in %d bytes", got, len(p.Edits[0].Now))
	}
}
