package reconcile

import (
	"slices"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Several sources can want one slot. The first in its record owns it, and the others follow: they agree, or conflict.

func (c claim) decision(action plan.Action, code kit.Code, reason string) *plan.Decision {
	return &plan.Decision{Slot: c.Slot, Route: c.want.Route, Action: action, Code: code, Reason: reason, New: c.Value, After: c.after}
}

// decideClaimed decides a slot that at least one source wants.
func (r *reconciler) decideClaimed(claims []claim) {
	at := claims[0].Address
	current, err := r.target.Value(at)
	if err != nil {
		for _, c := range claims {
			r.add(c.decision(plan.Error, kit.Broken, err.Error()))
		}
		return
	}
	record := r.records[at.MapKey()]
	sources := r.stillWanting(record)
	leading := leader(claims, record, sources)
	lead := claims[leading]
	ownerTitle := lead.want.Route.SourceTitle
	ownedByOther := len(sources) > 0 && sources[0] != lead.source()

	var decision *plan.Decision
	next := record
	switch earlier := r.target.Written(at); {
	case earlier != nil:
		decision = follow(lead, plan.Digest(earlier.New), earlier.Route.TargetTitle, earlier.New)
		if record != nil && decision.Action == plan.Unchanged {
			next = lead.record(nil)
		}
	case ownedByOther && lead.want.choice(lead.Item) != TakeSource:
		ownerTitle = sources[0]
		decision = follow(lead, record.Digest, ownerTitle, current)
	default:
		var follows bool
		decision, follows = r.lead(lead, record, current)
		if follows && ownedByOther {
			sources = nil
		}
		if follows {
			next, sources = lead.record(nil), append([]string{lead.source()}, plan.Without(sources, lead.source())...)
		}
	}
	r.add(decision)
	for i, c := range claims {
		outcome := decision
		if i != leading {
			outcome = follow(c, lead.digest, ownerTitle, lead.Value)
			r.add(outcome)
		}
		sources = afterOutcome(sources, c.source(), outcome.Action)
	}
	if next != nil && len(sources) > 0 && !lead.Untracked {
		next = withSources(next, sources)
		next.Detour = r.detour(decision, record)
		r.revise(decision, at, next)
	}
}

// leader returns the index of the owner's claim, else of the first.
func leader(claims []claim, record *plan.Record, sources []string) int {
	if len(sources) == 0 {
		return 0
	}
	owns := func(c claim) bool { return c.source() == sources[0] }
	if i := slices.IndexFunc(claims, func(c claim) bool { return owns(c) && c.Item.From.Path == record.From }); i >= 0 {
		return i
	}
	return max(slices.IndexFunc(claims, owns), 0)
}

// afterOutcome adds a source that agrees to a slot's sources, and drops a follower that conflicts.
func afterOutcome(sources []string, source string, action plan.Action) []string {
	isFollower := len(sources) > 0 && sources[0] != source
	switch {
	case action == plan.Unchanged && !slices.Contains(sources, source):
		return append(sources, source)
	case action == plan.Conflict && isFollower:
		return plan.Without(sources, source)
	}
	return sources
}

// follow decides for a source that wants a slot which another has, with the given digest and value.
func follow(c claim, digest kit.Digest, owner string, value any) *plan.Decision {
	sameMember := isKnownByValue(c.Address) && digest != ""
	if c.digest == digest || sameMember {
		return c.decision(plan.Unchanged, kit.OtherSource, "the same comes from "+owner)
	}
	decision := c.decision(plan.Conflict, kit.OtherSource, advised("another of this name comes from "+owner, c.Advice))
	decision.Old = value
	return decision
}

// lead decides for the slot's owner, and reports whether the ledger now follows the source's value.
func (r *reconciler) lead(c claim, record *plan.Record, current any) (*plan.Decision, bool) {
	var ancestor *plan.Record
	if record == nil {
		ancestor = r.succeed(c)
		record = ancestor
	}
	if ancestor != nil && current == nil {
		current = r.descendant(ancestor, c)
	}
	s := situation{record: record, current: current, wanted: c.Slot, digest: c.digest, choice: c.want.choice(c.Item), resets: !c.want.SparesEdits}
	if record != nil {
		s.partlyRead = !c.want.Route.Evidence.AllowsUpdate(record, current, c.Value)
	}
	if current == nil && c.want.Refills {
		s.refills = record != nil && (r.wiped[c.want] || r.target.IsAway(c.Address))
	} else if current == nil {
		s.away = r.containers[c.Container()] && r.target.IsAway(c.Address)
	}
	verdict := s.decide()
	decision := c.decision(verdict.action, verdict.code, verdict.reason)
	decision.Old, decision.Record = current, record
	decision.Settles = verdict.action == plan.Conflict && verdict.code != kit.TargetAway && !c.Untracked
	if verdict.merged != nil {
		decision.New = verdict.merged
	}
	if ancestor != nil && verdict.follows {
		r.retire(ancestor, decision)
	}
	return decision, verdict.follows
}
