package reconcile

import (
	"maps"
	"slices"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// record returns what the ledger is to know of a claim.
func (c claim) record(sources []string) *plan.Record {
	record := &plan.Record{Address: c.Address, Kind: c.Item.Kind, Name: c.Item.Name, From: c.Item.From.Path,
		Importer: c.Item.Importer(), Origin: c.Item.Origin, Stance: c.Item.Stance, Lineage: c.Lineage, Digest: c.digest, Sources: sources}
	if c.Merge {
		record.Fields = fieldDigests(c.Value)
	}
	// Such a member's value is the same whatever it carries.
	if len(c.Also) == 0 || isKnownByValue(c.Address) {
		return record
	}
	listed := map[string]bool{record.From: true}
	for _, carried := range c.Also {
		prohibits := carried.Stance == kit.Prohibits
		if prohibits {
			record.Stance = kit.Prohibits
		}
		if prohibits || !listed[carried.From.Path] {
			record.Inputs, listed[carried.From.Path] = append(record.Inputs, carried.From.Path), true
		}
	}
	return record
}

func withSources(record *plan.Record, sources []string) *plan.Record {
	changed := *record
	changed.Sources = sources
	return &changed
}

// revise notes with a decision that the record at an address becomes another, or none, if that is a change.
func (r *reconciler) revise(decision *plan.Decision, at plan.Address, now *plan.Record) {
	var was *plan.Record
	if key := at.MapKey(); !r.adopted[key] {
		was = r.records[key]
	}
	if !sameRecord(was, now) {
		decision.Revisions = append(decision.Revisions, plan.Revision{Was: was, Now: now})
	}
}

func sameRecord(a, b *plan.Record) bool {
	if a == nil || b == nil {
		return a == b
	}
	sameOrigin := a.Origin == b.Origin || a.Origin != nil && b.Origin != nil && *a.Origin == *b.Origin
	sameItem := a.Name == b.Name && a.Lineage == b.Lineage && a.Stance == b.Stance && sameOrigin
	samePlaces := a.From == b.From && a.Importer == b.Importer && a.Detour == b.Detour && slices.Equal(a.Inputs, b.Inputs)
	sameValue := a.Digest == b.Digest && maps.Equal(a.Fields, b.Fields)
	return sameItem && samePlaces && sameValue && slices.Equal(a.Sources, b.Sources)
}
