package layout

import (
	"slices"
	"strconv"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Grammar is how an agent spells one rule as text.
type Grammar struct {
	// Parse fills in a rule whose name and effect are set, or says why the agent would pass over it.
	Parse func(r *Reading, text string, rule *kit.Rule) (ignored string)
	// Spell returns the texts that together are the rule, or says why there are none.
	Spell func(rule kit.Rule) (texts []string, lacks string)
}

// Permissions is lists of rules in one file, among which the strictest match holds.
type Permissions struct {
	File    File
	Lists   map[kit.Effect][]string
	Grammar Grammar
	// Subjects, if set, are all that the lists are about. Other rules are left to a later part.
	Subjects []kit.Subject
	// Absent, if set, says why a list that does not exist yet must not be made.
	Absent string
}

// ThreeLists are the usual keys.
var ThreeLists = map[kit.Effect][]string{kit.Allow: {"permissions", "allow"}, kit.Ask: {"permissions", "ask"}, kit.Deny: {"permissions", "deny"}}

// Takes implements Part.
func (Permissions) Takes() []kit.Kind { return []kit.Kind{kit.KindApproval} }

// Read implements Part.
func (p Permissions) Read(r *Reading) {
	config := r.Config(p.File, kit.KindApproval)
	for effect := kit.Allow; effect <= kit.Deny; effect++ {
		if p.Lists[effect] == nil {
			continue
		}
		for i, entry := range config.TakeList(kit.KindApproval, p.Lists[effect]...) {
			text, isText := entry.(string)
			rule := kit.Rule{Item: config.Item(kit.KindApproval, text, append(slices.Clip(p.Lists[effect]), strconv.Itoa(i))...), Effect: effect}
			if !isText {
				config.Fail(rule.Item, "rules must be text", kit.KindApproval)
			} else if ignored := p.Grammar.Parse(r, text, &rule); ignored != "" {
				r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: rule.Item, Code: kit.Unmapped, Reason: ignored, Unenforced: effect != kit.Allow})
			} else {
				r.Kit.Rules = append(r.Kit.Rules, rule)
			}
		}
	}
}

// Write implements Part.
func (p Permissions) Write(w *Writing) {
	rules := Take(&w.Rest.Rules, func(rule kit.Rule) bool { return p.Subjects == nil || slices.Contains(p.Subjects, rule.Subject) })
	w.Into(p.File, func(at plan.File, current any) {
		lacks := func(rule kit.Rule) string {
			if p.Lists[rule.Effect] == nil {
				return w.title + " has no " + rule.Effect.String() + " list here"
			}
			if p.Absent != "" && edit.List(current, p.Lists[rule.Effect]...) == nil {
				return p.Absent
			}
			_, why := p.Grammar.Spell(rule)
			return why
		}
		for _, rule := range approval.Screen(w.Out, rules, lacks) {
			texts, _ := p.Grammar.Spell(rule)
			for _, text := range texts {
				w.Out.Add(at.Member(rule.Item, text, p.Lists[rule.Effect]...))
			}
		}
	})
}
