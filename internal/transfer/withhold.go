package transfer

import (
	"slices"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

const (
	leftOut  = "left out, as you asked"
	personal = "only you have it, and the target would keep it in a file that the project shares"
)

// withhold takes out of the scrubbed kit what must not reach the writer at all.
func (r *route) withhold() {
	k := r.scrubbed
	r.withholdUnlimited()
	// Several texts can share one slot, so a single one is left out before it is rendered.
	skipped := kit.Set(slices.Concat(r.registration.Skip, r.Scope.Skip))
	k.Texts = slices.DeleteFunc(k.Texts, func(text kit.Text) bool {
		isSkipped := skipped[Selector{text.Kind, text.Name}]
		if isSkipped {
			k.Leave(text.Item, kit.Excluded, leftOut)
		}
		return isSkipped
	})
	if r.Team {
		r.withholdPersonal()
	}
}

// withholdUnlimited holds back the allow rules, and the new items that rules can limit, while a file of rules cannot be read.
func (r *route) withholdUnlimited() {
	if r.Evidence.Kinds[kit.KindApproval] {
		return
	}
	carried := map[Selector]bool{}
	for _, record := range r.records {
		carried[Selector{record.Kind, record.Name}] = true
	}
	r.scrubbed.LeaveWhere(kit.HeldBack, "held back: a file that may limit it could not be read", func(item *kit.Item) bool {
		mayBeLimited := slices.Contains(item.Kind.Info().LimitedBy, kit.KindApproval)
		return item.Stance == kit.Permits || mayBeLimited && !carried[Selector{item.Kind, item.Name}]
	})
}

// withholdPersonal keeps what only this user has out of a project's files. What a personal rule holds back stays behind with it.
func (r *route) withholdPersonal() {
	k := r.scrubbed
	staysBehind := func(item *kit.Item) bool {
		return item.Audience == kit.Personal && !slices.Contains(r.Terms.Target.Agent.PrivateInProject, item.Kind)
	}
	var lost []kit.Rule
	for _, rule := range k.Rules {
		// Even where rules have a private place, one about a server's tools becomes part of that server's entry.
		joinsServer := rule.Audience == kit.Personal && rule.Subject == kit.MCPTool
		if rule.Effect != kit.Allow && (staysBehind(&rule.Item) || joinsServer) {
			lost = append(lost, rule)
		}
	}
	limited := limitedBy(lost, k)
	isLost := map[int32]bool{}
	for _, rule := range lost {
		isLost[rule.Serial] = true
	}
	first := len(k.Leftovers)
	k.LeaveWhere(kit.KeptPersonal, personal, func(item *kit.Item) bool { return staysBehind(item) || isLost[item.Serial] })
	for i := first; i < len(k.Leftovers); i++ {
		left := &k.Leftovers[i]
		left.Unenforced = left.Kind.Info().Policy && left.Stance == kit.Prohibits
	}
	k.LeaveWhere(kit.CannotRestrict, "a personal rule of yours limits it, and cannot go into a file that the project shares",
		func(item *kit.Item) bool { return limited[item.Serial] })
}

// limitedBy returns the serials of the allow rules and servers that some prohibitions hold back.
func limitedBy(prohibitions []kit.Rule, k *kit.Kit) map[int32]bool {
	limited, index := map[int32]bool{}, approval.NewIndex(prohibitions)
	for _, rule := range k.Rules {
		if rule.Effect == kit.Allow {
			_, limited[rule.Serial] = index.Overlapping(rule)
		}
	}
	servers, _ := mcpconfig.Filter(&kit.Kit{Servers: k.Servers, Rules: prohibitions})
	for _, server := range servers {
		limited[server.Serial] = len(server.Rules) > 0
	}
	return limited
}

// slotsInScope returns the writer's slots that the run covers, and a leftover for each item of the others.
func (r *route) slotsInScope() (slots []*plan.Slot, excluded []kit.Leftover) {
	type identity struct {
		Selector
		from   kit.Position
		serial int32
	}
	listed := map[identity]bool{}
	for _, slot := range r.output.SlotPointers() {
		if r.covers(slot.Item.Kind, slot.Item.Name) {
			slots = append(slots, slot)
			continue
		}
		for _, item := range slot.Items() {
			key := identity{Selector{item.Kind, item.Name}, item.From, item.Serial}
			if !listed[key] {
				listed[key], item.Notes = true, nil
				excluded = append(excluded, kit.Leftover{Item: item, Code: kit.Excluded, Reason: leftOut})
			}
		}
	}
	return slots, excluded
}

// inScope rewords the leftovers that the run is not about. A file that cannot be read concerns every kind that it feeds.
func (r *route) inScope(leftovers []kit.Leftover) []kit.Leftover {
	leftovers = slices.Clone(leftovers)
	for i, left := range leftovers {
		feedsRun := slices.ContainsFunc(left.Feeds(), func(kind kit.Kind) bool { return r.covers(kind, "") })
		if !r.covers(left.Kind, left.Name) && !feedsRun {
			left.Notes = nil
			leftovers[i] = kit.Leftover{Item: left.Item, Code: kit.Excluded, Reason: leftOut}
		}
	}
	return leftovers
}
