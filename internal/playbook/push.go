package playbook

import (
	"cmp"
	"slices"

	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/playbook/client"
	"github.com/kitbag/kitbag/internal/reconcile"
	"github.com/kitbag/kitbag/internal/transfer"
)

// Push is the plan that sends a store to a hub. In its decisions, Old is the hub's value and New the store's.
type Push struct {
	*plan.Plan
	project Project
	// book is the hub's playbook as it is. It has no id before the first push.
	book client.Playbook
}

// PlanPush compares the store with a hub's playbook, by what the two last agreed on. It sends nothing.
// command runs the same push again.
func (p Project) PlanPush(book Fetched, choose func(*plan.Route, kit.Item) reconcile.Choice, command string) (*Push, error) {
	ledger, err := plan.ReadLedger(p.Disk, *p.hubLedger(book.Playbook))
	if err != nil {
		return nil, err
	}
	// The ledger is the one that pulls use. Here, each record's item comes from the store's own file.
	var records []*plan.Record
	for _, record := range ledger.Records() {
		fromStore := *record
		fromStore.From = record.Path
		records = append(records, &fromStore)
	}
	slots, read := p.readStore(book.Revision != 0 || book.ID == "")
	there, _ := p.hubParts(book)
	slots = leaveNamesakes(slots, there.Leftovers, read)

	route := &plan.Route{Source: store.Name, SourceTitle: p.Agent.Title, From: p.Disk.Show(p.Place.Project),
		Target: hubID, TargetTitle: cmp.Or(book.Name, "a new private playbook"), To: book.Address,
		Command: command, ID: hubID, Root: p.Place.Project, Team: true}
	route.Evidence = transfer.Weigh(p.Disk, p.Place.Project, read, records, nil)
	route.Evidence.Presence = plan.PresenceAmong(slices.Concat(read.Leftovers, there.Leftovers))
	want := &reconcile.Want{Route: route, Inherited: slots, SparesEdits: true, Choose: func(item kit.Item) reconcile.Choice { return choose(route, item) }}
	for i := range slots {
		want.Slots = append(want.Slots, &slots[i])
	}

	push := &Push{Plan: plan.New(p.Disk), project: p, book: book.Playbook}
	push.Routes = []*plan.Route{route}
	push.Add(reconcile.Decide(newHubTarget(there.Slots), records, want)...)
	push.Leave(route, read.Leftovers...)
	push.Leave(route, onlyOnHub(there.Slots, push.Decisions, ledger)...)
	for _, decision := range push.Decisions {
		decision.Reason = cmp.Or(pushReasons[decision.Code], decision.Reason)
	}
	push.Describe()
	return push, push.Verify()
}

const (
	newerOnHub   = "newer on the hub; a pull brings it here"
	changedOnHub = "someone else has changed it on the hub since you last pulled"
)

// pushReasons words the reconciler's findings for a target that is not "here".
var pushReasons = map[kit.Code]string{
	kit.Gone: "deleted here", kit.Edited: newerOnHub, kit.Deleted: "deleted on the hub",
	kit.BothChanged: changedOnHub, kit.TargetsOwn: changedOnHub, kit.Merged: "merged with the edits made on the hub",
}

// leaveNamesakes gives a row, in place of its slot, to each item whose name the hub uses for something that a store cannot hold.
func leaveNamesakes(slots []plan.Slot, hubOnly []kit.Leftover, read *kit.Kit) []plan.Slot {
	taken := map[transfer.Selector]bool{}
	for _, left := range hubOnly {
		taken[transfer.Selector{Kind: left.Kind, Name: left.Name}] = true
	}
	return slices.DeleteFunc(slots, func(slot plan.Slot) bool {
		clashes := taken[transfer.Selector{Kind: slot.Item.Kind, Name: slot.Item.Name}]
		if clashes {
			read.Leave(slot.Item, kit.Clashing, "the hub has one of this name that is not kept in the store; rename one of the two")
		}
		return clashes
	})
}

// onlyOnHub returns a row for each of the hub's items that the store has never had.
func onlyOnHub(there []plan.Slot, decisions []*plan.Decision, ledger *plan.Ledger) (rows []kit.Leftover) {
	decided := map[string]bool{}
	for _, decision := range decisions {
		decided[decision.MapKey()] = true
	}
	for _, slot := range there {
		if _, tracked := ledger.Get(slot.Address); !tracked && !decided[slot.MapKey()] {
			rows = append(rows, kit.Leftover{Item: slot.Item, Code: kit.TargetsOwn, Reason: newerOnHub})
		}
	}
	return rows
}

// hubTarget is a hub's playbook as the reconciler's target: its values, at the addresses that they have in the store.
type hubTarget map[string]any

func newHubTarget(slots []plan.Slot) hubTarget {
	values := hubTarget{}
	for _, slot := range slots {
		values[slot.MapKey()] = slot.Value
	}
	return values
}

func (h hubTarget) Value(at plan.Address) (any, error) { return h[at.MapKey()], nil }

// A hub has no lists, no links, and nothing in common with the files here.

func (hubTarget) Neighbours(plan.Address) []plan.Held     { return nil }
func (hubTarget) IsAway(plan.Address) bool                { return false }
func (hubTarget) Detour(plan.Address, string) string      { return "" }
func (hubTarget) IsLink(plan.Address) bool                { return false }
func (hubTarget) InSource(plan.Address, *plan.Route) bool { return false }
func (hubTarget) IsOriginal(*plan.Slot) bool              { return false }
func (hubTarget) Written(plan.Address) *plan.Decision     { return nil }
