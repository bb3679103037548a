package plan

import (
	"maps"
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
)

// Choice is how the user has settled an item.
type Choice int

// The choices.
const (
	Undecided  Choice = iota
	TakeSource        // replace what the target has
	KeepTarget        // leave it, until the source changes again
)

// Want is what one source asks of one target.
type Want struct {
	Route     *Route
	Slots     []*Slot
	Inherited []Slot
	// Leftovers can hold back the removal of what was carried earlier.
	Leftovers []kit.Leftover
	// Covers reports whether the run is about an item at all. What it is not about stays as it is.
	Covers func(kit.Kind, string) bool
	Choose func(kit.Item) Choice

	blind map[kit.Kind]bool
	held  map[string]bool
	// present names the items that the source still has: the target is said to have them already, or they could not be read.
	present map[[2]string]bool
}

type claim struct {
	*Slot
	want   *Want
	digest kit.Digest
	after  any // the value of the source's previous member of the same list
}

type lineage struct{ source, list, name string }

type decider struct {
	*Plan
	ledger *Ledger
	wants  map[string]*Want
	claims map[string][]claim
	// ancestors are the members that their source no longer wants, by lineage.
	ancestors map[lineage]Record
	succeeded map[string]bool
}

// Decide adds a decision for every slot that the sources want, or wanted before, in one ledger.
func (p *Plan) Decide(ledger *Ledger, wants ...*Want) {
	if !slices.Contains(p.Ledgers, ledger) {
		p.Ledgers = append(p.Ledgers, ledger)
	}
	d := decider{p, ledger, map[string]*Want{}, map[string][]claim{}, map[lineage]Record{}, map[string]bool{}}
	order := d.gather(wants)
	records := ledger.Records()
	for _, record := range records {
		if len(record.Sources) == 1 && record.Lineage != "" && d.claims[record.key()] == nil && d.releases(*record, record.Sources[0]) {
			d.ancestors[lineage{record.Sources[0], record.list(), record.Lineage}] = *record
		}
	}
	for _, key := range order {
		d.claimed(d.claims[key])
	}
	for _, record := range records {
		if key := record.key(); d.claims[key] == nil && !d.succeeded[key] {
			d.abandoned(*record)
		}
	}
}

// DecideUntracked adds a decision for each of a route's slots that stay out of the ledger.
func (p *Plan) DecideUntracked(route *Route, slots []Slot) {
	want := &Want{Route: route, Choose: func(kit.Item) Choice { return Undecided }}
	d := decider{Plan: p, ledger: route.Ledger}
	for i := range slots {
		d.claimed([]claim{{Slot: &slots[i], want: want, digest: Digest(slots[i].Value)}})
	}
}

func (d decider) gather(wants []*Want) (order []string) {
	for _, want := range wants {
		d.wants[want.Route.ID] = want
		want.prepare()
		d.State.Prefetch(len(want.Slots), func(i int) Address { return want.Slots[i].Address })
		previous := map[string]any{}
		for _, slot := range want.Slots {
			c := claim{Slot: slot, want: want, digest: Digest(slot.Value)}
			key := c.key()
			if c.Lineage != "" {
				c.after, previous[c.list()] = previous[c.list()], c.Value
			}
			if d.claims[key] == nil {
				order = append(order, key)
			}
			d.claims[key] = append(d.claims[key], c)
		}
		for _, slot := range want.Inherited {
			d.adopt(claim{Slot: &slot, want: want, digest: Digest(slot.Value)})
		}
	}
	return order
}

func (w *Want) prepare() {
	w.blind, w.held = map[kit.Kind]bool{}, map[string]bool{}
	w.present = map[[2]string]bool{}
	for _, leftover := range w.Leftovers {
		// Holding by path is not enough, since a portable ledger does not say where an item came from.
		if leftover.Code == kit.Present || leftover.Holds {
			w.present[[2]string{string(leftover.Kind), leftover.Name}] = true
		}
		for _, kind := range leftover.Blinds {
			w.blind[kind] = true
		}
		if (leftover.Holds || leftover.Code == kit.Broken) && leftover.From.Path != "" {
			w.held[leftover.From.Path] = true
		}
	}
}

// adopt tracks what another importer wrote, if it is still as that importer left it.
func (d decider) adopt(c claim) {
	_, tracked := d.ledger.Get(c.Address)
	current, _ := d.State.Value(c.Address)
	same := Digest(current) == c.digest || current != nil && c.Equivalent != nil && c.Equivalent(current)
	if !tracked && same && c.want.Covers(c.Item.Kind, c.Item.Name) {
		d.ledger.Put(c.record([]string{c.want.Route.ID}))
		d.ledger.adopted[c.key()] = true
	}
}

// releases reports whether a source has given up a slot: it was read in full, and does not ask for it.
func (d decider) releases(record Record, source string) bool {
	want := d.wants[source]
	if want == nil || want.blind[record.Kind] || want.present[[2]string{string(record.Kind), record.Name}] || !want.Covers(record.Kind, record.Name) {
		return false
	}
	return !slices.ContainsFunc(d.claims[record.key()], func(c claim) bool { return c.want == want }) && !disk.AtOrBelow(want.held, record.From)
}

func (d decider) remaining(record Record) []string {
	return slices.DeleteFunc(slices.Clone(record.Sources), func(source string) bool { return d.releases(record, source) })
}

// Record returns the record of a slot that a source is known to agree on.
func (s Slot) Record(source string) Record {
	return claim{Slot: &s, digest: Digest(s.Value)}.record([]string{source})
}

func (c claim) record(sources []string) Record {
	record := Record{Address: c.Address, Kind: c.Item.Kind, Name: c.Item.Name, From: c.Item.From.Path, Lineage: c.Lineage, Digest: c.digest, Sources: sources}
	if c.Merge {
		record.Fields = fieldDigests(c.Value)
	}
	return record
}

func (d decider) decision(c claim, action Action, reason string) *Decision {
	decision := &Decision{Address: c.Address, Route: c.want.Route, Item: c.Item, Also: c.Also, Action: action, Reason: reason,
		New: c.Value, Before: c.Before, After: c.after, Secret: c.Secret}
	if !c.Untracked {
		decision.Ledger = d.ledger
	}
	return decision
}

// claimed decides a slot that at least one source wants.
func (d decider) claimed(claims []claim) {
	at := claims[0].Address
	current, err := d.State.Value(at)
	if err != nil {
		for _, c := range claims {
			d.Add(d.decision(c, Error, err.Error()))
		}
		return
	}
	record, tracked := d.ledger.Get(at)
	sources := d.remaining(record)
	first := leader(claims, record, sources)
	lead := claims[first]
	id, owner := lead.want.Route.ID, lead.want.Route.SourceTitle

	var decision *Decision
	now := &record
	switch other := d.written[d.resolved(at)]; {
	case other != nil:
		decision, sources = d.follow(lead, Digest(other.New), other.Route.TargetTitle, other.New), d.remaining(record)
		if tracked && decision.Action == Unchanged {
			now = new(lead.record(nil))
		}
	case len(sources) > 0 && sources[0] != id && lead.want.Choose(lead.Item) != TakeSource:
		decision, owner = d.follow(lead, record.Digest, sources[0], current), sources[0]
	default:
		var follows bool
		if decision, follows = d.lead(lead, record, current); follows {
			if len(sources) > 0 && sources[0] != id {
				sources = nil
			}
			now, tracked = new(lead.record(nil)), true
			sources = append([]string{id}, without(sources, id)...)
		}
	}
	d.Add(decision)
	for i, c := range claims {
		follower := decision
		if i != first {
			follower = d.follow(c, lead.digest, owner, lead.Value)
			d.Add(follower)
		}
		switch id := c.want.Route.ID; {
		case follower.Action == Unchanged && !slices.Contains(sources, id):
			sources = append(sources, id)
		case follower.Action == Conflict && len(sources) > 0 && sources[0] != id:
			sources = without(sources, id)
		}
	}
	if tracked && len(sources) > 0 && !lead.Untracked {
		revised := *now
		revised.Sources = sources
		d.revise(decision, at, &revised)
	}
}

// leader returns the claim of the slot's present owner, else the first.
func leader(claims []claim, record Record, sources []string) int {
	owns := func(c claim) bool { return len(sources) > 0 && c.want.Route.ID == sources[0] }
	if i := slices.IndexFunc(claims, func(c claim) bool { return owns(c) && c.Item.From.Path == record.From }); i >= 0 {
		return i
	}
	return max(slices.IndexFunc(claims, owns), 0)
}

// follow decides for a source that wants a slot which another has.
func (d decider) follow(c claim, theirs kit.Digest, owner string, value any) *Decision {
	if c.digest == theirs || c.Form == FormMember && c.By == "" && theirs != "" {
		return d.decision(c, Unchanged, "the same comes from "+owner)
	}
	decision := d.decision(c, Conflict, advised("another of this name comes from "+owner, c.Advice))
	decision.Old, decision.Ledger = value, nil
	return decision
}

// lead decides for the slot's owner, and reports whether the ledger now follows the source's value.
func (d decider) lead(c claim, record Record, current any) (*Decision, bool) {
	ancestor, descends := d.ancestors[lineage{c.want.Route.ID, c.list(), c.Lineage}]
	if descends = descends && record.Digest == "" && !d.succeeded[ancestor.key()]; descends {
		d.succeeded[ancestor.key()] = true
		if record = ancestor; current == nil {
			current = d.descendant(ancestor, c)
		}
	}
	s := situation{written: record, current: current, wanted: c.Slot, digest: c.digest, choice: c.want.Choose(c.Item), blind: c.want.blind[c.Item.Kind]}
	verdict := s.decide()
	decision := d.decision(c, verdict.action, verdict.reason)
	if decision.Old = current; verdict.merged != nil {
		decision.New = verdict.merged
	}
	if descends && verdict.follows {
		d.revise(decision, ancestor.Address, nil)
		// If the user added the new text beside the old, the old is still ours to remove.
		if old, _ := d.State.Value(ancestor.Address); verdict.action == Unchanged && old != nil {
			decision.Revisions, d.succeeded[ancestor.key()] = nil, false
		}
	}
	return decision, verdict.follows
}

// descendant returns what has become of a member: itself, or an untracked one that opens with the same heading.
func (d decider) descendant(ancestor Record, c claim) any {
	if value, _ := d.State.Value(ancestor.Address); value != nil {
		return value
	}
	for _, member := range d.State.members(c.Address) {
		if !sameHeading(member, c.Value) {
			continue
		}
		at := c.Holding(member)
		if _, tracked := d.ledger.Get(at); !tracked && d.claims[at.key()] == nil && !d.succeeded[at.key()] {
			d.succeeded[at.key()] = true
			return member
		}
	}
	return nil
}

// abandoned decides a tracked slot that no source of this run asks for.
func (d decider) abandoned(record Record) {
	sources := d.remaining(record)
	gone := slices.IndexFunc(record.Sources, func(source string) bool { return !slices.Contains(sources, source) })
	if gone < 0 {
		return
	}
	decision := &Decision{Address: record.Address, Route: d.wants[record.Sources[gone]].Route, Ledger: d.ledger,
		Item: kit.Item{Kind: record.Kind, Name: record.Name, From: kit.Position{Path: record.From}}}
	defer d.Add(decision)
	if len(sources) > 0 {
		decision.Action, decision.Reason = Keep, "gone from the source, but still wanted by "+sources[0]
		record.Sources = sources
		d.revise(decision, record.Address, &record)
		return
	}
	current, err := d.State.Value(record.Address)
	switch {
	case err != nil:
		decision.Action, decision.Reason = Error, err.Error()
		return
	case d.State.Touches(record.Address, decision.Route.Area):
		decision.Action, decision.Reason = Unchanged, "now linked with the source, and no longer tracked"
	case d.written[d.resolved(record.Address)] != nil:
		decision.Action, decision.Reason = Unchanged, "another target shares this place"
	case Digest(current) != record.Digest:
		decision.Action, decision.Reason = Keep, "gone from the source, but "+editedOrDeleted(current)+" here; no longer tracked"
	case d.ledger.adopted[record.key()]:
		decision.Action, decision.Reason, decision.Old = Remove, "written by the earlier importer, and replaced by this import", current
	default:
		decision.Action, decision.Reason, decision.Old = Remove, "no longer comes from the source", current
	}
	if record.Form == FormMember {
		// Some agents take an empty list for a choice.
		decision.Prune = 1
	}
	d.revise(decision, record.Address, nil)
}

// revise notes a change of the record at an address, if it is one.
func (d decider) revise(decision *Decision, at Address, now *Record) {
	revision := Revision{Now: now}
	was, ok := d.ledger.Get(at)
	adopted := d.ledger.adopted[at.key()]
	if ok && !adopted {
		revision.Was = &was
	}
	if adopted && now == nil {
		d.ledger.Drop(at)
	}
	same := revision.Was == nil && now == nil || revision.Was != nil && now != nil && was.Digest == now.Digest && was.Name == now.Name &&
		was.Lineage == now.Lineage && d.ledger.relative(was.From) == d.ledger.relative(now.From) && slices.Equal(was.Sources, now.Sources) && maps.Equal(was.Fields, now.Fields)
	if !same {
		decision.Ledger, decision.Revisions = d.ledger, append(decision.Revisions, revision)
	}
}
