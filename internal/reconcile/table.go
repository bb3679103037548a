package reconcile

import (
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// situation is all that the decision on one wanted slot depends on.
type situation struct {
	record  *plan.Record // nil if kitbag never wrote the slot
	current any
	wanted  *plan.Slot
	digest  kit.Digest // of the wanted value
	choice  Choice
	// resets lets TakeSource replace an edit that is no conflict.
	resets bool
	// refills is set if the slot is absent because all around it was wiped.
	refills bool
	// away is set if the slot's file or folder has gone with what was written there, and this run does not refill it.
	away bool
	// partlyRead is set if something that fed the written value could not be read.
	partlyRead bool
}

type verdict struct {
	action plan.Action
	code   kit.Code
	reason string
	// follows is set if the ledger is to record the source's value.
	follows bool
	merged  any
}

// decide is the three-way table for a slot that its source wants. removal.go has the rows for one that is gone.
func (s situation) decide() verdict {
	switch {
	case plan.Digest(s.current) == s.digest:
		return verdict{action: plan.Unchanged, follows: s.record != nil}
	case s.record == nil:
		return s.neverWritten()
	case s.digest == s.record.Digest:
		return s.sourceUnchanged()
	}
	return s.sourceChanged()
}

func (s situation) write() verdict {
	if s.current == nil {
		return verdict{action: plan.Add, follows: true}
	}
	return verdict{action: plan.Update, follows: true}
}

// neverWritten decides where the target holds nothing, or something of the user's own.
func (s situation) neverWritten() verdict {
	switch {
	case s.away:
		return verdict{action: plan.Conflict, code: kit.TargetAway, reason: "its file or folder in the target is missing or empty, with what was carried there"}
	case s.current == nil:
		return s.write()
	case isKnownByValue(s.wanted.Address) || isEquivalent(s.wanted, s.current):
		return verdict{action: plan.Unchanged}
	case s.choice == TakeSource || s.wanted.Replaces:
		return s.write()
	}
	return s.conflict(kit.TargetsOwn, advised("the target has its own, which differs", s.wanted.Advice))
}

// sourceUnchanged decides where only the target has changed.
func (s situation) sourceUnchanged() verdict {
	switch {
	case s.refills, s.choice == TakeSource && s.resets:
		return s.write()
	case isEquivalent(s.wanted, s.current):
		return verdict{action: plan.Unchanged, follows: true}
	}
	code, what := usersChange(s.current)
	return verdict{action: plan.Keep, code: code, reason: what + " here", follows: true}
}

// sourceChanged decides where the source has changed, and perhaps the target too.
func (s situation) sourceChanged() verdict {
	asWritten := plan.Digest(s.current) == s.record.Digest
	switch {
	case s.partlyRead:
		return verdict{action: plan.Keep, code: kit.NoEvidence, reason: untilRead}
	case asWritten, s.refills, s.choice == TakeSource:
		return s.write()
	case s.wanted.Merge && s.current != nil:
		return s.mergeFields()
	}
	_, what := usersChange(s.current)
	return s.conflict(kit.BothChanged, "changed in the source, and "+what+" here")
}

const untilRead = "left as it is until all of the source can be read"

func (s situation) mergeFields() verdict {
	merged, clashes := merge(s.record.Fields, s.wanted.Value, s.current)
	switch {
	case len(clashes) > 0:
		return s.conflict(kit.BothChanged, "both sides changed "+strings.Join(clashes, ", "))
	case plan.Digest(merged) == plan.Digest(s.current):
		return verdict{action: plan.Keep, code: kit.Edited, reason: "edited here", follows: true}
	}
	return verdict{action: plan.Update, code: kit.Merged, reason: "merged with the edits made here", follows: true, merged: merged}
}

func (s situation) conflict(code kit.Code, reason string) verdict {
	if s.choice == KeepTarget {
		return verdict{action: plan.Keep, code: kit.Chosen, reason: "kept, as you chose", follows: true}
	}
	return verdict{action: plan.Conflict, code: code, reason: reason}
}

// usersChange says what the user did to a slot that is not as it was written.
func usersChange(current any) (code kit.Code, what string) {
	if current == nil {
		return kit.Deleted, "deleted or reworded"
	}
	return kit.Edited, "edited"
}

// isKnownByValue reports whether all that can be at an address are spellings of one value.
func isKnownByValue(at plan.Address) bool { return at.Form == plan.FormMember && at.By == "" }

func isEquivalent(slot *plan.Slot, current any) bool {
	return current != nil && slot.Equivalent != nil && slot.Equivalent(current)
}

func advised(reason, advice string) string {
	if advice == "" {
		return reason
	}
	return reason + "; " + advice
}
