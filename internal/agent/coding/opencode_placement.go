package coding

import (
	"slices"

	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// placement is one rule in search of a spot where it is the verdict and weakens no other rule.
type placement struct {
	rule kit.Rule
	keys []string // in the plain spelling
	// spots are those left to try, the best first.
	spots []openCodeSpot
	// harmless is the first spot found where the rule weakens nothing, though it may be overridden.
	harmless *openCodeSpot
	// trouble says why the rule does not hold everywhere, if it does not.
	trouble string
}

// placer finds spots for one source's rules, by trying them out on the draft.
type placer struct {
	*openCodeDraft
	w       *layout.Writing
	history map[openCodeKey]keyHistory
	// earlier holds the spots of this source's earlier imports, by their keys in the plain spelling.
	earlier map[openCodeKey][]openCodeSpot
	// placed is in the order that the slots must have, since that becomes the order of new keys.
	placed []*placement
}

func newPlacer(w *layout.Writing, draft *openCodeDraft) *placer {
	p := &placer{openCodeDraft: draft, w: w, history: map[openCodeKey]keyHistory{}, earlier: map[openCodeKey][]openCodeSpot{}}
	for _, record := range w.Ledger.Records() {
		file := slices.Index(p.files, record.File)
		if file < 0 || !p.inScope[file] || len(record.Keys) < 2 || record.Keys[0] != "permission" {
			continue
		}
		spot, key := openCodeSpot{file: file, keys: record.Keys}, keyAt(record.Keys)
		onlyOurs := slices.Equal(record.Sources, []string{w.In.ID}) && !p.claimed[key]
		elsewhere := p.effectsInOtherFiles(spot)
		p.history[key] = keyHistory{imported: true, movable: onlyOurs && !p.edited(spot) && elsewhere == nil}
		// If the run removes this key, what another file says for it applies again.
		for _, effect := range elsewhere {
			p.mayWeakenTo(key, effect)
		}
		if slices.Contains(record.Sources, w.In.ID) {
			plain := openCodeKey{plainTool(key.tool), key.pattern}
			p.earlier[plain] = append(p.earlier[plain], spot)
		}
	}
	for key := range p.claimed {
		p.history[key] = keyHistory{imported: true}
	}
	return p
}

func (p *placer) slot(item kit.Item, effect kit.Effect, spot openCodeSpot) plan.Slot {
	slot := p.files[spot.file].Key(item, effect.String(), spot.keys...)
	slot.Before = spot.before
	return slot
}

func (p *placer) address(spot openCodeSpot) plan.Address {
	return plan.Address{Form: plan.FormKey, File: p.files[spot.file], Keys: spot.keys}
}

// edited reports whether the user has changed or deleted what kitbag wrote at a spot.
func (p *placer) edited(spot openCodeSpot) bool {
	record, tracked := p.w.Ledger.Get(p.address(spot))
	current, _ := p.w.State.Value(p.address(spot))
	return tracked && plan.Digest(current) != record.Digest
}

func (p *placer) effectsInOtherFiles(spot openCodeSpot) (effects []kit.Effect) {
	for i, document := range p.documents {
		value, has := document.Get(spot.keys...)
		if has && i != spot.file {
			effects = append(effects, openCodeEffects[edit.Text(value)])
		}
	}
	return effects
}

// available reports whether asking for an effect at a spot takes nothing from the user or from another source.
func (p *placer) available(spot openCodeSpot, effect kit.Effect) bool {
	record, tracked := p.w.Ledger.Get(p.address(spot))
	current, exists := p.documents[spot.file].Get(spot.keys...)
	onlyOurs := slices.Equal(record.Sources, []string{p.w.In.ID}) && !p.claimed[keyAt(spot.keys)]
	switch {
	case onlyOurs:
		return true
	case tracked && effect == kit.Allow && p.edited(spot):
		return record.Digest == plan.Digest(effect.String())
	case tracked:
		return current == effect.String() && record.Digest == plan.Digest(current)
	}
	return !exists || current == effect.String()
}

// spotsFor lists where a rule could go: where it is already, then under each spelling of its tool.
func (p *placer) spotsFor(keys []string, effect kit.Effect, ahead func(openCodeSpot) openCodeSpot) []openCodeSpot {
	var spots []openCodeSpot
	plain := keyAt(keys)
	plain.tool = plainTool(plain.tool)
	for _, spot := range p.earlier[plain] {
		spots = append(spots, ahead(spot))
	}
	for _, tool := range toolSpellings(keys[1]) {
		atEnd := openCodeSpot{file: p.newRules, keys: slices.Concat([]string{"permission", tool}, keys[2:])}
		spots = append(spots, ahead(atEnd))
		if effect == kit.Ask {
			// Ahead of the denies may also be ahead of an allow.
			spots = append(spots, atEnd)
		}
	}
	if effect != kit.Allow {
		return spots
	}
	// An allow that the user edited or deleted must not return under another spelling.
	for _, spot := range spots[:len(p.earlier[plain])+1] {
		if p.edited(spot) {
			return []openCodeSpot{spot}
		}
	}
	return spots
}

// aheadOfStricter returns a function that puts a spot ahead of the first stricter rule in its map, the user's default aside.
func (p *placer) aheadOfStricter(effect kit.Effect) func(openCodeSpot) openCodeSpot {
	if effect == kit.Deny {
		return func(spot openCodeSpot) openCodeSpot { return spot }
	}
	policy := newOpenCodePolicy(p.documents, p.history, nil)
	type parent struct {
		file int
		tool string // empty for the map of tools
	}
	found := map[parent]any{}
	return func(spot openCodeSpot) openCodeSpot {
		above, in := spot.keys[:len(spot.keys)-1], parent{file: spot.file}
		if len(above) == 2 {
			in.tool = above[1]
		}
		if _, known := found[in]; !known {
			found[in] = firstStricter(policy, edit.Pairs(p.documents[spot.file].Root(), above...), above, effect)
		}
		spot.before = found[in]
		return spot
	}
}

func firstStricter(policy *openCodePolicy, rules edit.Map, above []string, effect kit.Effect) any {
	for _, rule := range rules {
		entry := policy.byKey[keyAt(append(slices.Clip(above), rule.Key))]
		isDefault := entry != nil && entry.isDefault
		if openCodeEffects[edit.Text(rule.Value)] > effect && !isDefault {
			return rule.Key
		}
	}
	return nil
}

// place finds spots for rules of one effect. Those cannot override each other, so they are tried out together.
func (p *placer) place(rules []*placement, effect kit.Effect) error {
	ahead := p.aheadOfStricter(effect)
	for _, one := range rules {
		one.spots = p.spotsFor(one.keys, effect, ahead)
	}
	var overridden []*placement
	for len(rules) > 0 {
		var trying []*placement
		for _, one := range rules {
			for len(one.spots) > 0 && !p.usable(one.spots[0], effect) {
				one.spots = one.spots[1:]
			}
			if len(one.spots) > 0 {
				trying = append(trying, one)
			} else if one.harmless != nil {
				overridden = append(overridden, one)
			}
		}
		var err error
		rules, err = p.tryNextSpots(trying, effect)
		if err != nil {
			return err
		}
	}
	// A prohibition that holds in part is better than none.
	for _, one := range overridden {
		one.spots = []openCodeSpot{*one.harmless}
	}
	return p.accept(overridden, effect)
}

func (p *placer) usable(spot openCodeSpot, effect kit.Effect) bool {
	return p.available(spot, effect) && p.mergesCleanly(spot, effect)
}

// tryNextSpots accepts each rule that holds at its next spot, and returns the others.
func (p *placer) tryNextSpots(rules []*placement, effect kit.Effect) (failed []*placement, err error) {
	var spots []openCodeSpot
	for _, one := range rules {
		spots = append(spots, one.spots[0])
	}
	documents, err := p.with(spots, effect)
	if err != nil {
		return nil, err
	}
	policy := newOpenCodePolicy(documents, p.history, p.weakest)
	var holding []*placement
	for i, one := range rules {
		trouble, harmless := judge(policy, spots[i], effect)
		if trouble == "" {
			one.trouble, holding = "", append(holding, one)
			continue
		}
		if one.harmless == nil && (harmless || one.trouble == "") {
			one.trouble = trouble
		}
		if one.harmless == nil && harmless {
			one.harmless = &spots[i]
		}
		one.spots, failed = one.spots[1:], append(failed, one)
	}
	return failed, p.accept(holding, effect)
}

// judge says what is wrong with the entry at a spot, if anything, and whether it at least weakens no other.
func judge(policy *openCodePolicy, spot openCodeSpot, effect kit.Effect) (trouble string, harmless bool) {
	entry := policy.byKey[keyAt(spot.keys)]
	if entry == nil || entry.effect != effect {
		return replacedByLaterFile, false
	}
	if stricter := policy.weakenedBy(entry); stricter != nil {
		return "it would override the target's rule " + stricter.String(), false
	}
	if weaker := policy.overriding(entry); weaker != nil {
		return "the target's later rule " + weaker.String() + " overrides it", true
	}
	return "", true
}

// accept writes each rule into the draft, at its next spot.
func (p *placer) accept(rules []*placement, effect kit.Effect) error {
	var spots []openCodeSpot
	for _, one := range rules {
		spot, strictest := one.spots[0], effect
		key := keyAt(spot.keys)
		current, exists := p.documents[spot.file].Get(spot.keys...)
		if was := openCodeEffects[edit.Text(current)]; exists && was != effect {
			// The reconciler may hold the change back.
			p.mayWeakenTo(key, min(was, effect))
			strictest = max(was, effect)
		}
		// A key that the user made stricter stays so, and other rules must not weaken it.
		keepsEdit := strictest != effect && p.edited(spot)
		if !keepsEdit {
			spots = append(spots, spot)
		}
		if !exists {
			p.history[key] = keyHistory{imported: true}
		}
		p.placed = append(p.placed, one)
	}
	documents, err := p.with(spots, effect)
	if err == nil {
		p.documents = documents
	}
	return err
}
