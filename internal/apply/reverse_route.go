package apply

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/reconcile"
)

// A run is reversed by the reconciler, like any other change: the journal stands for the ledger, since it says what
// was written, and the values from before the run stand for the source.

// reversal is the way back for one route.
type reversal struct {
	want    *reconcile.Want
	records []*plan.Record
	// entries holds the journal's entry for each address that a decision may have.
	entries map[string]*slotEntry
	// revisions holds the changes to the real ledger that go with each entry.
	revisions map[*slotEntry][]plan.Revision
}

func (r *reverser) reverseRoute(index int) error {
	route := r.plan.Routes[index]
	var entries []*slotEntry
	for i := range r.Slots {
		if r.Slots[i].Route == index {
			entries = append(entries, &r.Slots[i])
		}
	}
	if !r.partial {
		route.Area = r.areaOf(route, entries)
	}
	// The journal lists all that the run did, so what it has no old value for was not there.
	route.Evidence = plan.Complete("")
	back := reversal{want: &reconcile.Want{Route: route}, entries: map[string]*slotEntry{}, revisions: map[*slotEntry][]plan.Revision{}}
	if r.partial {
		back.want.Choose = takeHalfWrittenTrees(entries)
	}
	for i, entry := range entries {
		if err := r.include(&back, entry, strconv.Itoa(i)); err != nil {
			return err
		}
	}
	for _, decision := range reconcile.Decide(reconcile.Files(r.plan), back.records, back.want) {
		entry := back.entries[decision.MapKey()]
		decision.Revisions, back.revisions[entry] = back.revisions[entry], nil
		decision.Prune, decision.Secret, decision.Settles = entry.Made, entry.Secret, false
		if stays := reword(decision); stays {
			r.spared[r.plan.State.Resolve(entry.Path)] = true
		}
		r.plan.Add(decision)
	}
	return nil
}

// include adds one of the run's entries to a reversal. lineage is a name that no other entry has.
func (r *reverser) include(back *reversal, entry *slotEntry, lineage string) error {
	route, item := back.want.Route, kit.Generated(entry.Kind, entry.Name, "")
	revisions, laterSources := reverseRecords(route.Ledger, entry)
	if !entry.Action.Writes() {
		slot := &plan.Slot{Address: entry.Address, Item: item}
		r.plan.Add(&plan.Decision{Slot: slot, Route: route, Action: plan.Unchanged, Revisions: revisions})
		return nil
	}
	back.entries[entry.MapKey()], back.revisions[entry] = entry, revisions
	if entry.Action != plan.Remove {
		record := &plan.Record{Address: entry.Address, Kind: entry.Kind, Name: entry.Name, Detour: entry.Detour,
			Lineage: lineage, Digest: entry.Now, Sources: append([]string{route.ID}, laterSources...)}
		if r.Version > 1 {
			record.Stance = kit.Neutral
		}
		back.records = append(back.records, record)
	}
	if entry.Action == plan.Add {
		return nil
	}
	old, err := r.oldValue(entry)
	if err != nil {
		return err
	}
	slot := &plan.Slot{Address: entry.Holding(old), Item: item, Value: old}
	if entry.Action == plan.Update {
		slot.Lineage = lineage
	}
	if entry.Next != "" {
		slot.Before = entry.Next
	}
	back.entries[slot.MapKey()], back.want.Slots = entry, append(back.want.Slots, slot)
	return nil
}

// takeHalfWrittenTrees chooses the old files for each folder that a run was changing file by file when it was cut short.
func takeHalfWrittenTrees(entries []*slotEntry) func(kit.Item) reconcile.Choice {
	byFile := map[[2]string]bool{}
	for _, entry := range entries {
		if len(entry.Parts) > 0 {
			byFile[[2]string{string(entry.Kind), entry.Name}] = true
		}
	}
	return func(item kit.Item) reconcile.Choice {
		if byFile[[2]string{string(item.Kind), item.Name}] {
			return reconcile.TakeSource
		}
		return reconcile.Undecided
	}
}

// reword puts a decision in the terms of an undo, and reports whether what the run wrote stays.
func reword(d *plan.Decision) (stays bool) {
	switch d.Code {
	case kit.Edited, kit.BothChanged, kit.TargetsOwn:
		d.Action, d.Reason = plan.Conflict, "changed since that run, so it stays as it is"
	case kit.Linked:
		d.Action, d.Reason = plan.Keep, "a link now joins it with another place, so it stays as it is"
	case kit.OtherSource:
		d.Reason = "still wanted by another source"
	default:
		d.Reason = ""
		if d.Code == kit.Deleted {
			d.Action = plan.Unchanged
		}
		return false
	}
	return true
}

// reverseRecords returns the revisions that reverse an entry's changes to the ledger, except where a later run has
// made its own. It also returns the sources that have come to want a slot which the entry added.
func reverseRecords(ledger *plan.Ledger, entry *slotEntry) (revisions []plan.Revision, laterSources []string) {
	if ledger == nil {
		return nil, nil
	}
	for _, change := range entry.Records {
		at := entry.Address
		if change.Was != nil {
			at = change.Was.Address
		}
		now := ledger.Find(at)
		if now == nil {
			if change.Digest == "" && change.Was != nil {
				revisions = append(revisions, plan.Revision{Now: change.Was})
			}
			continue
		}
		later := slices.DeleteFunc(slices.Clone(now.Sources), func(source string) bool { return slices.Contains(change.Sources, source) })
		switch {
		case now.Digest != change.Digest:
		case len(later) > 0 && change.Was == nil:
			shared := *now
			shared.Sources = later
			revisions = append(revisions, plan.Revision{Was: now, Now: &shared})
			if entry.Action == plan.Add {
				laterSources = later
			}
		default:
			revisions = append(revisions, plan.Revision{Was: now, Now: change.Was})
		}
	}
	return revisions, laterSources
}

// areaOf returns the source's parts, and the files and folders that the route's items came from, wherever links lead them now.
func (r *reverser) areaOf(route *plan.Route, entries []*slotEntry) disk.Area {
	written := map[string]bool{}
	for _, entry := range entries {
		written[entry.Path] = entry.Form != plan.FormTree
	}
	parts := r.sourceParts(route, written)
	var skills []string
	for _, entry := range entries {
		_, holdsSlot := disk.Within(entry.From, entry.Path)
		switch {
		case !filepath.IsAbs(entry.From) || written[entry.From] || holdsSlot:
		case entry.Kind == kit.KindSkill:
			skills, parts = append(skills, entry.From), append(parts, entry.From, filepath.Dir(entry.From))
		case entry.Kind == kit.KindSubagent:
			parts = append(parts, entry.From, filepath.Dir(entry.From))
		default:
			parts = append(parts, entry.From)
		}
	}
	if r.Version == 1 && route.From != "" {
		// Such a run names only the source's folder, which for a project is the target's too.
		dir := r.view.Expand(route.From, route.Root)
		parts = append(parts, r.view.LinksBelow(dir)...)
		if _, holdsTarget := disk.Within(dir, route.Root); !holdsTarget && dir != route.Root {
			parts = append(parts, dir)
		}
	}
	links := make([][]string, len(skills))
	parallel.Each(len(skills), func(i int) { links[i] = r.view.LinksBelow(skills[i]) })
	return disk.NewArea(disk.Resolver{}, append(parts, slices.Concat(links...)...)...)
}
