package reconcile

import (
	"slices"
	"strconv"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// mergeDepth reaches the single variables, headers and arguments of a server.
const mergeDepth = 2

func fieldDigest(value any) kit.Digest {
	digest := plan.Digest(value)
	return digest[:min(len(digest), 12)]
}

// parts returns a map's pairs, or a list's members under their indexes.
func parts(value any) edit.Map {
	pairs, _ := value.(edit.Map)
	list, _ := value.([]any)
	for i, member := range list {
		pairs = append(pairs, edit.Pair{Key: strconv.Itoa(i), Value: member})
	}
	return pairs
}

func fieldDigests(value any) map[string]kit.Digest {
	digests := map[string]kit.Digest{}
	for _, field := range parts(value) {
		digests[field.Key] = fieldDigest(field.Value)
		for _, part := range parts(field.Value) {
			digests[field.Key+"."+part.Key] = fieldDigest(part.Value)
		}
	}
	return digests
}

// merge takes each field from the side that changed it, and names the fields that both did.
func merge(base map[string]kit.Digest, source, target any) (merged any, clashes []string) {
	m := merger{base: base}
	merged = m.fields("", source, target, 1)
	return merged, m.clashes
}

type merger struct {
	base    map[string]kit.Digest
	clashes []string
}

func (m *merger) field(path string, source, target any, depth int) any {
	theirs, ours := fieldDigest(source), fieldDigest(target)
	switch {
	case theirs == ours || theirs == m.base[path]:
		return target
	case ours == m.base[path]:
		return source
	}
	return m.fields(path+".", source, target, depth+1)
}

func (m *merger) fields(prefix string, source, target any, depth int) any {
	_, sourceIsMap := source.(edit.Map)
	_, targetIsMap := target.(edit.Map)
	theirs, ours := parts(source), parts(target)
	// Lists merge by position, and only while no side has changed their length.
	last := len(theirs) - 1
	aligned := !sourceIsMap && !targetIsMap && len(theirs) == len(ours) &&
		m.base[prefix+strconv.Itoa(last)] != "" && m.base[prefix+strconv.Itoa(last+1)] == ""
	if depth > mergeDepth || !aligned && (!targetIsMap || !sourceIsMap && source != nil) {
		m.clashes = append(m.clashes, prefix[:max(len(prefix)-1, 0)])
		return target
	}
	merged, list := edit.Map{}, []any{}
	wanted, held := map[string]any{}, map[string]any{}
	for _, pair := range theirs {
		wanted[pair.Key] = pair.Value
	}
	for _, pair := range ours {
		held[pair.Key] = pair.Value
	}
	for i, pair := range slices.Concat(ours, theirs) {
		if _, done := held[pair.Key]; done && i >= len(ours) {
			continue
		}
		value := m.field(prefix+pair.Key, wanted[pair.Key], held[pair.Key], depth)
		merged, list = append(merged, edit.Pair{Key: pair.Key, Value: value}), append(list, value)
	}
	if aligned {
		return list
	}
	return slices.DeleteFunc(merged, func(pair edit.Pair) bool { return pair.Value == nil })
}
