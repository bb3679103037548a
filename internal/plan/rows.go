package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/secret"
)

// weight orders actions by how much they say about an item with several slots.
var weight = map[Action]int{Unchanged: 0, Keep: 1, Add: 2, Remove: 2, Update: 3, Unmapped: 4, Conflict: 5, Error: 6}

// waitsForTheUser lists the conflicts that are not between two versions, and so have no diff.
var waitsForTheUser = []kit.Code{kit.MassRemoval, kit.TooLarge, kit.TargetAway}

// Describe makes the rows of the decisions and leftovers. Render calls it.
func (p *Plan) Describe() {
	type identity struct {
		route *Route
		kind  kit.Kind
		name  string
		from  string
	}
	places := make(map[identity]int, len(p.Decisions))
	p.Rows = slices.Grow(p.Rows, len(p.Decisions)+len(p.leftovers))
	for _, decision := range p.Decisions {
		for n, item := range decision.Items() {
			key := identity{decision.Route, item.Kind, item.Name, item.From.Path}
			i, known := places[key]
			if !known {
				i, places[key] = len(p.Rows), len(p.Rows)
				p.Rows = append(p.Rows, p.row(decision.Route, item, ""))
			}
			p.include(&p.Rows[i], decision, item, n == 0)
		}
	}
	for _, left := range p.leftovers {
		row := p.row(left.route, left.Item, actionFor(left.Code))
		row.Code, row.Reason, row.Unenforced = left.Code, left.Reason, left.Unenforced
		p.Rows = append(p.Rows, row)
	}
	for i := range p.Rows {
		row := &p.Rows[i]
		row.Reason = secret.MaskProse(row.Reason)
		for i, note := range row.Notes {
			row.Notes[i] = secret.MaskProse(note)
		}
		p.Summary[row.Action]++
		if row.Action == Conflict && !slices.Contains(waitsForTheUser, row.Code) {
			row.Diff = p.diff(row.Decisions)
		}
	}
	slices.SortStableFunc(p.Rows, func(a, b Row) int {
		return cmp.Or(a.Route-b.Route, slices.Index(kit.Kinds, a.Kind)-slices.Index(kit.Kinds, b.Kind))
	})
}

func (p *Plan) row(route *Route, item kit.Item, action Action) Row {
	return Row{Source: route.Source, Target: route.Target, Route: slices.Index(p.Routes, route), Kind: item.Kind, Name: secret.MaskProse(item.Name),
		Action: action, From: p.disk.Show(item.From.Path), Line: item.From.Line, Notes: append([]string{}, item.Notes...),
		Origin: item.Origin, Personal: item.Audience == kit.Personal}
}

// include adds a decision to a row. Only the row of the slot's own item shows its diff and settles it.
func (p *Plan) include(r *Row, decision *Decision, item kit.Item, own bool) {
	if own {
		r.Decisions = append(r.Decisions, decision)
	}
	if !slices.Equal(r.Notes, item.Notes) {
		r.Notes = kit.Unique(append(r.Notes, item.Notes...))
	}
	action := decision.Action
	switch {
	case r.Action == "" || weight[action] > weight[r.Action]:
		if r.Action != "" && action == Remove {
			action = Update
		}
		r.Action, r.Code, r.Reason, r.To = action, decision.Code, decision.Reason, p.place(decision)
	case r.Action == Remove && action != Remove || r.Action == Add && action == Remove:
		r.Action, r.Code, r.Reason = Update, "", ""
	case own && action == r.Action && decision.Form == FormKey && strings.HasPrefix(r.To, p.fileOf(decision)+" "):
		r.To = p.fileOf(decision) // no one key stands for several
	}
	r.Settles = r.Settles || own && decision.Settles
	r.Unenforced = r.Unenforced || own && decision.lacksProhibition()
}

// lacksProhibition reports whether the target goes without a rule or hook that its source still has.
func (d *Decision) lacksProhibition() bool {
	wanted := d.New != nil && d.Item.Kind.Info().Policy && d.Item.Stance == kit.Prohibits
	return wanted && (d.Code == kit.Deleted || d.Code == kit.Edited)
}

// actionFor returns the action of an item that is left behind.
func actionFor(code kit.Code) Action {
	switch code {
	case kit.Present, kit.Redundant:
		return Unchanged
	case kit.Skipped, kit.Unread, kit.Excluded, kit.HeldBack, kit.NeedsSecrets, kit.Disabled, kit.KeptPersonal, kit.NeedsConvert:
		return Skip
	case kit.Unmapped, kit.CannotRestrict, kit.TooLarge:
		return Unmapped
	case kit.Clashing, kit.Linked:
		return Conflict
	case kit.TargetsOwn:
		return Keep
	}
	return Error
}

// fileOf names a slot's file, from the target's folder.
func (p *Plan) fileOf(decision *Decision) string {
	if name, inside := disk.Within(decision.Route.Root, decision.Path); inside {
		return name
	}
	return p.disk.Show(decision.Path)
}

func (p *Plan) place(decision *Decision) string {
	place := p.fileOf(decision)
	if len(decision.Keys) > 0 && decision.Syntax != edit.Blocks {
		place += " " + secret.MaskProse(strings.Join(decision.Keys, "."))
	}
	return place
}
