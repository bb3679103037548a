package transfer

import (
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

const leftOut = "left out, as you asked"

// withhold takes out of a kit what must not reach a writer at all.
func (l *leg) withhold(k *kit.Kit) *kit.Kit {
	if slices.ContainsFunc(k.Leftovers, func(left kit.Leftover) bool { return slices.Contains(left.Blinds, kit.KindApproval) }) {
		k.Rules = slices.DeleteFunc(k.Rules, func(rule kit.Rule) bool {
			if rule.Effect == kit.Allow {
				k.Leave(rule.Item, kit.Skipped, "held back: a file that may limit it could not be read")
			}
			return rule.Effect == kit.Allow
		})
	}
	// Several texts can share one slot, so a single one is left out before it is rendered.
	k.Texts = slices.DeleteFunc(k.Texts, func(text kit.Text) bool {
		skipped := slices.Contains(slices.Concat(l.registration.Skip, l.Scope.Skip), Selector{text.Kind, text.Name})
		if skipped {
			k.Leave(text.Item, kit.Skipped, leftOut)
		}
		return skipped
	})
	return k
}

// want keeps the slots that the run covers and that do not land in the source, and gives rows to all else.
func (e *Engine) want(p *plan.Plan, job Job, l *leg) *plan.Want {
	want := &plan.Want{Route: l.shown, Inherited: l.output.Inherited, Covers: l.scope,
		Leftovers: slices.Concat(l.kit.Leftovers, l.output.Leftovers),
		Choose: func(item kit.Item) plan.Choice {
			if job.Choose == nil {
				return plan.Undecided
			}
			return job.Choose(l.shown, item)
		}}
	// A project's file that was made for the target stays the target's, even if the source now loads it by that name.
	made := map[string]bool{}
	for _, record := range l.shown.Ledger.Records() {
		made[record.Path] = l.Target.Place.Project != "" && slices.Contains(record.Sources, l.shown.ID)
	}
	l.shown.Area = disk.NewArea(disk.Resolver{}, slices.DeleteFunc(l.inputs, func(path string) bool { return made[path] })...)
	type identity struct {
		kind kit.Kind
		name string
		from kit.Position
	}
	left := map[identity]bool{}
	leave := func(slot *plan.Slot, code kit.Code, reason string) {
		for _, item := range append([]kit.Item{slot.Item}, slot.Also...) {
			if key := (identity{item.Kind, item.Name, item.From}); !left[key] {
				left[key], item.Notes = true, nil
				want.Leftovers = append(want.Leftovers, kit.Leftover{Item: item, Code: code, Reason: reason})
			}
		}
	}
	for i := range l.output.Slots {
		slot := &l.output.Slots[i]
		switch path := p.State.Resolve(slot.Path); {
		case !l.scope(slot.Item.Kind, slot.Item.Name):
			leave(slot, kit.Skipped, leftOut)
		case !p.State.Touches(slot.Address, l.shown.Area):
			slot.Untracked = slot.Untracked || l.Once
			if want.Slots = append(want.Slots, slot); l.Adopts && !slot.Untracked {
				want.Inherited = append(want.Inherited, *slot)
			}
		case path == p.State.Resolve(slot.Item.From.Path):
			leave(slot, kit.Present, "the two agents share this file")
		default:
			leave(slot, kit.Clashing, e.Disk.Show(slot.Path)+" is also part of the source, which an import never changes; give the target a file of its own")
		}
	}
	for _, leftover := range want.Leftovers {
		if !l.scope(leftover.Kind, leftover.Name) && !slices.ContainsFunc(leftover.Blinds, func(kind kit.Kind) bool { return l.scope(kind, "") }) {
			leftover.Code, leftover.Reason, leftover.Unenforced, leftover.Notes = kit.Skipped, leftOut, false, nil
		}
		p.Leave(l.shown, leftover)
	}
	return want
}
