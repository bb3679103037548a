package coding

import (
	"slices"

	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// openCodeDraft is a target's files as the rules placed so far in a run will leave them.
// The run's sources share it, or one's allow could land behind another's new deny.
type openCodeDraft struct {
	files     []plan.File // in the order that OpenCode merges them
	inScope   []bool
	documents []*edit.Document
	// newRules is the index of the file that takes new rules.
	newRules int
	// claimed holds the keys that the sources so far have asked for.
	claimed map[openCodeKey]bool
	// weakest holds the weakest effect that a key may have after the run, where only the reconciler will know which it has.
	weakest map[openCodeKey]kit.Effect
}

func openCodeDraftOf(w *layout.Writing, usual layout.File) (*openCodeDraft, error) {
	if draft, started := w.Draft.(*openCodeDraft); started {
		return draft, nil
	}
	draft, err := newOpenCodeDraft(w, usual)
	if err == nil {
		w.Draft = draft
	}
	return draft, err
}

func newOpenCodeDraft(w *layout.Writing, usual layout.File) (*openCodeDraft, error) {
	d := &openCodeDraft{claimed: map[openCodeKey]bool{}, weakest: map[openCodeKey]kit.Effect{}}
	newRules := w.State.Resolve(w.At(lastOpenCodeFileWith(w, "permission", usual).Path))
	for i, file := range openCodeFiles(w.Disk, w.Place) {
		at := plan.File{Path: w.At(file.path), Syntax: edit.JSON}
		document, err := w.State.Document(at)
		if err != nil {
			return nil, err
		}
		if w.State.Resolve(at.Path) == newRules {
			d.newRules = i
		}
		d.files, d.inScope, d.documents = append(d.files, at), append(d.inScope, file.inScope), append(d.documents, document)
	}
	return d, nil
}

func (d *openCodeDraft) mayWeakenTo(key openCodeKey, effect kit.Effect) {
	known, noted := d.weakest[key]
	if !noted || effect < known {
		d.weakest[key] = effect
	}
}

// openCodeSpot is a place where a rule could be written.
type openCodeSpot struct {
	file int
	keys []string // "permission", the tool, and for the shell a pattern
	// before is the key that a new one goes ahead of, or nil for the end of the map.
	before any
}

func keyAt(keys []string) openCodeKey {
	if len(keys) == 2 {
		return openCodeKey{keys[1], "*"}
	}
	return openCodeKey{keys[1], keys[2]}
}

// with returns the documents with an effect written at each of the spots.
func (d *openCodeDraft) with(spots []openCodeSpot, effect kit.Effect) ([]*edit.Document, error) {
	documents := slices.Clone(d.documents)
	ops := make([][]edit.Op, len(documents))
	for _, spot := range spots {
		current, _ := documents[spot.file].Get(spot.keys...)
		if current != effect.String() {
			ops[spot.file] = append(ops[spot.file], edit.Op{Verb: edit.Set, Path: spot.keys, Value: effect.String(), Before: spot.before})
		}
	}
	for i := range documents {
		if ops[i] == nil {
			continue
		}
		var err error
		documents[i], err = documents[i].Apply(ops[i]...)
		if err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// mergesCleanly reports whether writing at a spot leaves the rules of the other files as they are, and where they are.
func (d *openCodeDraft) mergesCleanly(spot openCodeSpot, effect kit.Effect) bool {
	tool, takesPatterns := spot.keys[1], len(spot.keys) == 3
	_, fileHasTool := d.documents[spot.file].Get("permission", tool)
	for i, document := range d.documents {
		permission, _ := document.Get("permission")
		if i == spot.file && permission != nil && edit.Pairs(permission) == nil {
			return false
		}
		rules, hasTool := document.Get("permission", tool)
		_, hasPatterns := rules.(edit.Map)
		value, hasKey := document.Get(spot.keys...)
		switchedOn, hasSwitch := document.Get("tools", tool)

		// A map and a single value replace each other, and a permission replaces a switch.
		replacesTool := hasTool && hasPatterns != takesPatterns && (i <= spot.file || !fileHasTool)
		replacesSwitch := hasSwitch && switchedOn == false && (takesPatterns || effect != kit.Deny)
		replacesStricter := i < spot.file && hasKey && openCodeEffects[edit.Text(value)] > effect
		// A key takes its position from the first file that has it.
		movesLater := i > spot.file && (hasKey || hasTool && !fileHasTool)
		if replacesTool || replacesSwitch || replacesStricter || movesLater {
			return false
		}
	}
	return true
}

// openCodeAgent is one of the target's agents, with the entries that it adds after the shared ones.
type openCodeAgent struct {
	name    string
	entries []*policyEntry
}

func (d *openCodeDraft) agents() []openCodeAgent {
	var merged any
	for _, key := range openCodeAgentKeys {
		for _, document := range d.documents {
			agents, _ := document.Get(key)
			merged = mergeOpenCode(merged, agents)
		}
	}
	var agents []openCodeAgent
	for _, pair := range edit.Pairs(merged) {
		if edit.Text(pair.Value, "disable") == "true" {
			continue
		}
		one := openCodeAgent{name: pair.Key}
		for _, entry := range openCodeAgentEntries(pair.Value) {
			one.entries = append(one.entries, newPolicyEntry(entry))
		}
		agents = append(agents, one)
	}
	return agents
}
