package reconcile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// fakeTarget holds values in memory. Its other fields name slots by their last key.
type fakeTarget struct {
	held                          []plan.Held
	wiped                         bool
	detour                        string
	link, inSource, broken, taken string
}

func is(at plan.Address, name string) bool { return len(at.Keys) > 0 && at.Keys[0] == name }

func (f *fakeTarget) Value(at plan.Address) (any, error) {
	if is(at, f.broken) {
		return nil, errors.New("does not parse")
	}
	for _, held := range f.held {
		if held.MapKey() == at.MapKey() {
			return held.Value, nil
		}
	}
	return nil, nil
}

func (f *fakeTarget) Neighbours(plan.Address) []plan.Held          { return f.held }
func (f *fakeTarget) IsAway(plan.Address) bool                     { return f.wiped }
func (f *fakeTarget) Detour(plan.Address, string) string           { return f.detour }
func (f *fakeTarget) IsLink(at plan.Address) bool                  { return is(at, f.link) }
func (f *fakeTarget) InSource(at plan.Address, _ *plan.Route) bool { return is(at, f.inSource) }
func (f *fakeTarget) IsOriginal(*plan.Slot) bool                   { return false }

func (f *fakeTarget) Written(at plan.Address) *plan.Decision {
	if is(at, f.taken) {
		return &plan.Decision{Route: &plan.Route{TargetTitle: "another target"}, New: "theirs"}
	}
	return nil
}

const sourceFile = "/source/file"

func keySlot(name string, value any) *plan.Slot {
	slot := plan.File{Path: "/target/file", Syntax: edit.JSON}.Key(kit.Generated(kit.KindServer, name, sourceFile), value, name)
	return &slot
}

func entrySlot(text string) *plan.Slot {
	slot := plan.File{Path: "/target/file", Syntax: edit.Entries}.Member(kit.Generated(kit.KindMemory, "note", sourceFile), text)
	slot.Lineage = "note"
	return &slot
}

// world is one run's input.
type world struct {
	target  fakeTarget
	records []*plan.Record
	a, b    *Want
}

func newWorld() *world {
	want := func(id string) *Want {
		return &Want{Route: &plan.Route{ID: id, SourceTitle: id, Evidence: plan.Complete(sourceFile)}}
	}
	return &world{a: want("a"), b: want("b")}
}

func (w *world) wrote(slot *plan.Slot, sources ...string) {
	w.records = append(w.records, claim{Slot: slot, digest: plan.Digest(slot.Value)}.record(sources))
}

func (w *world) holds(slot *plan.Slot) {
	w.target.held = append(w.target.held, plan.Held{Address: slot.Address, Value: slot.Value})
}

// copied has source a's slot in the ledger and in the target.
func (w *world) copied(slot *plan.Slot) {
	w.wrote(slot, "a")
	w.holds(slot)
}

// outcome spells each decision as "action/code", and then the sources of each record that the ledger is left with.
func (w *world) outcome(wants ...*Want) string {
	ledger, words := plan.NewLedger(), []string{}
	for _, record := range w.records {
		ledger.Put(record)
	}
	for _, decision := range Decide(&w.target, w.records, wants...) {
		words = append(words, strings.TrimSuffix(string(decision.Action)+"/"+string(decision.Code), "/"))
		ledger.Revise(decision.Revisions)
	}
	for _, record := range ledger.Records() {
		words = append(words, fmt.Sprint(record.Sources))
	}
	return strings.Join(words, " ")
}

func choosing(choice Choice) func(*world) {
	return func(w *world) { w.a.Choose = func(kit.Item) Choice { return choice } }
}

func TestTable(t *testing.T) {
	unread := func(w *world) { w.a.Route.Evidence = plan.Evidence{} }
	retained := func(w *world) {
		w.a.Route.Evidence.Presence = func(kit.Kind, string) plan.Presence { return plan.Retained }
	}
	wiped := func(w *world) { w.target.wiped, w.a.Refills = true, true }
	for _, c := range []struct {
		name                   string
		ledger, target, source string
		given                  func(*world)
		want                   string
	}{
		{"new", "", "", "1", nil, "add [a]"},
		{"the user's own, alike", "", "1", "1", nil, "unchanged"},
		{"the user's own, differing", "", "2", "1", nil, "conflict/targets-own"},
		{"the user's own, replaced by choice", "", "2", "1", choosing(TakeSource), "update [a]"},
		{"the user's own, kept by choice", "", "2", "1", choosing(KeepTarget), "keep/chosen [a]"},
		{"the user's own, adopted", "", "1", "1", func(w *world) { w.a.Inherited = []plan.Slot{*keySlot("s", "1")} }, "unchanged [a]"},
		{"in step", "1", "1", "1", nil, "unchanged [a]"},
		{"changed", "1", "1", "2", nil, "update [a]"},
		{"changed alike on both sides", "1", "2", "2", nil, "unchanged [a]"},
		{"changed, and partly read", "1", "1", "2", unread, "keep/no-evidence [a]"},
		{"edited", "1", "2", "1", nil, "keep/edited [a]"},
		{"edited, and reset", "1", "2", "1", choosing(TakeSource), "update [a]"},
		{"edited, and spared", "1", "2", "1", func(w *world) { choosing(TakeSource)(w); w.a.SparesEdits = true }, "keep/edited [a]"},
		{"deleted", "1", "", "1", nil, "keep/deleted [a]"},
		{"deleted alone, in a run that refills", "1", "", "1", func(w *world) { w.a.Refills = true }, "keep/deleted [a]"},
		{"wiped", "1", "", "1", wiped, "add [a]"},
		{"wiped, in a sync", "1", "", "1", func(w *world) { w.target.wiped = true }, "keep/deleted [a]"},
		{"wiped, and changed", "1", "", "2", wiped, "add [a]"},
		{"both changed", "1", "2", "3", nil, "conflict/both-changed [a]"},
		{"deleted, and changed", "1", "", "2", nil, "conflict/both-changed [a]"},
		{"gone", "1", "1", "", nil, "remove/gone"},
		{"gone, and edited", "1", "2", "", nil, "keep/edited"},
		{"gone, and deleted", "1", "", "", nil, "keep/deleted"},
		{"gone, and now a link", "1", "1", "", func(w *world) { w.target.link = "s" }, "keep/linked"},
		{"gone, and now in a linked folder", "1", "1", "", func(w *world) { w.target.detour = "../other" }, "keep/linked"},
		{"gone from a folder that was linked all along", "1", "1", "", func(w *world) { w.target.detour, w.records[0].Detour = "../x", "../x" }, "remove/gone"},
		{"gone while the target is away", "1", "", "", func(w *world) { w.target.wiped = true }, "[a]"},
		{"new while the target is away", "", "", "1", func(w *world) { w.target.wiped = true; w.wrote(keySlot("t", "1"), "b") }, "conflict/target-away [b]"},
		{"gone with all its folder", "1", "1", "", func(w *world) { w.a.Unattended, w.a.Replaced = true, true }, "conflict/mass-removal [a]"},
		{"gone, and written for another target", "1", "1", "", func(w *world) { w.target.taken = "s" }, "unchanged/other-source"},
		{"silence", "1", "1", "", unread, "keep/no-evidence [a]"},
		{"silence, and deleted", "1", "", "", unread, "[a]"},
		{"still in the source", "1", "1", "", retained, "[a]"},
		{"linked to the source", "1", "1", "1", func(w *world) { w.target.inSource = "s" }, "unchanged/linked unchanged/linked"},
		{"linked to the source, and gone", "1", "1", "", func(w *world) { w.target.inSource = "s" }, "unchanged/linked"},
		{"would land in the source", "", "", "1", func(w *world) { w.target.inSource = "s" }, "conflict/linked"},
		{"written otherwise for another target", "", "", "1", func(w *world) { w.target.taken = "s" }, "conflict/other-source"},
		{"a target that does not parse", "1", "1", "2", func(w *world) { w.target.broken = "s" }, "error/broken [a]"},
		{"gone, from a target that does not parse", "1", "1", "", func(w *world) { w.target.broken = "s" }, "error/broken [a]"},
	} {
		w := newWorld()
		if c.ledger != "" {
			w.wrote(keySlot("s", c.ledger), "a")
		}
		if c.target != "" {
			w.holds(keySlot("s", c.target))
		}
		if c.source != "" {
			w.a.Slots = []*plan.Slot{keySlot("s", c.source)}
		}
		if c.given != nil {
			c.given(w)
		}
		if got := w.outcome(w.a); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTwoSources(t *testing.T) {
	for _, c := range []struct {
		name    string
		sources []string // of the record for the value 1
		a, b    string
		want    string
	}{
		{"both new, alike", nil, "1", "1", "add unchanged/other-source [a b]"},
		{"both new, differing", nil, "1", "2", "add conflict/other-source [a]"},
		{"the owner leads", []string{"b", "a"}, "1", "2", "update conflict/other-source [b]"},
		{"one gives it up", []string{"a", "b"}, "", "1", "unchanged [b]"},
		{"both give it up", []string{"a", "b"}, "", "", "remove/gone"},
		{"one that is not in the run still wants it", []string{"a", "c"}, "", "", "keep/other-source [c]"},
		{"one that is not in the run owns it", []string{"c"}, "2", "", "conflict/other-source [c]"},
	} {
		w := newWorld()
		if c.sources != nil {
			w.wrote(keySlot("s", "1"), c.sources...)
			w.holds(keySlot("s", "1"))
		}
		for want, value := range map[*Want]string{w.a: c.a, w.b: c.b} {
			if value != "" {
				want.Slots = []*plan.Slot{keySlot("s", value)}
			}
		}
		if got := w.outcome(w.a, w.b); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFieldsMerge(t *testing.T) {
	server := func(text string) *plan.Slot {
		slot := keySlot("s", edit.FromJSON(text))
		slot.Merge = true
		return slot
	}
	for _, c := range []struct{ target, source, want string }{
		{`{"a":1,"b":2}`, `{"a":3,"b":1}`, `update {"a":3,"b":2}`},
		{`{"a":1,"b":1,"c":5}`, `{"a":1}`, `update {"a":1,"c":5}`},
		{`{"a":2,"b":2}`, `{"a":2,"b":1}`, `keep {"a":2,"b":1}`},
		{`{"a":2,"b":1}`, `{"a":3,"b":1}`, `conflict {"a":3,"b":1}`},
	} {
		w := newWorld()
		w.wrote(server(`{"a":1,"b":1}`), "a")
		w.holds(server(c.target))
		w.a.Slots = []*plan.Slot{server(c.source)}
		decision := Decide(&w.target, w.records, w.a)[0]
		if got := string(decision.Action) + " " + string(edit.Canonical(decision.New)); got != c.want {
			t.Errorf("%s against %s: got %s, want %s", c.source, c.target, got, c.want)
		}
	}
}

func TestAMemberIsKnownByItsLineage(t *testing.T) {
	for _, c := range []struct {
		held []string
		want string
	}{
		{[]string{"# A\nold"}, "update [a]"},
		{[]string{"# A\nmine"}, "conflict/both-changed [a]"},
		{[]string{"# A\nnew"}, "unchanged [a]"},
		{[]string{"# A\nold", "# A\nnew"}, "unchanged remove/gone [a]"},
	} {
		w := newWorld()
		w.wrote(entrySlot("# A\nold"), "a")
		for _, text := range c.held {
			w.holds(entrySlot(text))
		}
		w.a.Slots = []*plan.Slot{entrySlot("# A\nnew")}
		if got := w.outcome(w.a); got != c.want {
			t.Errorf("with %q: got %q, want %q", c.held, got, c.want)
		}
	}
}

func TestAUniqueTextIsLeftOutOnlyForOneThatStays(t *testing.T) {
	for wanted, want := range map[string]string{
		"new=text":           "add remove/gone [a]",
		"old=text new=Text":  "unchanged unchanged/present [a]",
		"old=other new=text": "update add [a] [a]",
		"one=x two=x":        "add unchanged/present remove/gone [a]",
	} {
		w := newWorld()
		w.copied(keySlot("old", "text"))
		for pair := range strings.FieldsSeq(wanted) {
			name, text, _ := strings.Cut(pair, "=")
			slot := keySlot(name, text)
			slot.Unique, w.a.Slots = true, append(w.a.Slots, slot)
		}
		if got := w.outcome(w.a); got != want {
			t.Errorf("%s: got %q, want %q", wanted, got, want)
		}
	}
}

func TestManyRemovalsWaitForTheUser(t *testing.T) {
	for _, c := range []struct {
		name               string
		gone, allows, stay int
		attended           bool
		want               string
	}{
		{"ten", 10, 0, 0, false, "map[remove:10]"},
		{"eleven", 11, 0, 0, false, "map[conflict:11]"},
		{"half", 11, 0, 11, false, "map[remove:11 unchanged:11]"},
		{"over half", 12, 0, 11, false, "map[conflict:12 unchanged:11]"},
		{"with revoked allows", 8, 4, 0, false, "map[conflict:8 remove:4]"},
		{"approved", 11, 0, 0, true, "map[remove:11]"},
	} {
		w := newWorld()
		w.a.Unattended = !c.attended
		for i := range c.gone + c.allows + c.stay {
			slot := keySlot(fmt.Sprint("s", i), "1")
			if i < c.allows {
				slot.Item.Stance = kit.Permits
			}
			w.copied(slot)
			if i >= c.gone+c.allows {
				w.a.Slots = append(w.a.Slots, slot)
			}
		}
		counts := map[plan.Action]int{}
		for _, decision := range Decide(&w.target, w.records, w.a) {
			counts[decision.Action]++
		}
		if got := fmt.Sprint(counts); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestATargetThatLostEverythingIsRefilled(t *testing.T) {
	w := newWorld()
	w.a.Refills, w.a.Slots = true, []*plan.Slot{keySlot("s", "1"), keySlot("t", "1")}
	for _, slot := range w.a.Slots {
		w.wrote(slot, "a")
	}
	if got := w.outcome(w.a); got != "add add [a] [a]" {
		t.Errorf("got %q", got)
	}
}

// TestEveryInputKeepsThePromises tries every combination of ledger, target, source, evidence and choice.
func TestEveryInputKeepsThePromises(t *testing.T) {
	values := []string{"", "1", "2", "3"}
	for n := range 4 * 4 * 4 * 2 * 3 {
		ledger, target, source, read, choice := values[n%4], values[n/4%4], values[n/16%4], n/64%2 == 0, Choice(n/128)
		w := newWorld()
		choosing(choice)(w)
		if ledger != "" {
			w.wrote(keySlot("s", ledger), "a")
		}
		if target != "" {
			w.holds(keySlot("s", target))
		}
		if source != "" {
			w.a.Slots = []*plan.Slot{keySlot("s", source)}
		}
		if !read {
			w.a.Route.Evidence = plan.Evidence{}
		}
		before := map[*plan.Record]string{}
		for _, record := range w.records {
			before[record] = fmt.Sprint(*record)
		}
		for _, d := range Decide(&w.target, w.records, w.a) {
			replacesUsersOwn := d.Action.Writes() && target != "" && target != ledger
			if replacesUsersOwn && choice != TakeSource || d.Action == plan.Remove && (!read || target != ledger) {
				t.Errorf("ledger %q, target %q, source %q, read %t, choice %d: %s", ledger, target, source, read, choice, d.Action)
			}
		}
		if slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(record *plan.Record) bool { return fmt.Sprint(*record) != before[record] }) {
			t.Error("a record was changed in place")
		}
	}
}
