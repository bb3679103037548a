package edit

import "slices"

// compare works out the least that must be rewritten to turn old into intended.
func compare(old, intended any) change {
	c := change{value: widen(intended)}
	oldMap, wasMap := old.(Map)
	newMap, isMap := c.value.(Map)
	oldList, wasList := old.([]any)
	newList, isList := c.value.([]any)
	switch {
	case Equal(old, c.value):
	case wasMap && isMap:
		c.how, c.members = edited, compareMaps(oldMap, newMap)
	case wasList && isList:
		c.how, c.members = edited, compareLists(oldList, newList)
	default:
		c.how = rewritten
	}
	return c
}

// compareMaps keeps old keys in their order. A new key goes before the old key that follows it in intended.
func compareMaps(old, intended Map) []change {
	var index children
	index.extendIndex(old)
	changes := make([]change, len(intended))
	next := len(old)
	for i, pair := range slices.Backward(intended) {
		if from := index.find(old, pair.Key); from >= 0 {
			changes[i], next = compare(old[from].Value, pair.Value), from
		} else {
			changes[i] = change{how: added, value: widen(pair.Value)}
		}
		changes[i].key, changes[i].from = pair.Key, next
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.from - b.from })
	return changes
}

// compareLists matches equal members in order, and takes what lies between two matches for rewrites.
func compareLists(old, intended []any) []change {
	places := make(map[string][]int, len(old))
	for i, member := range old {
		name := string(Canonical(member))
		places[name] = append(places[name], i)
	}
	changes := make([]change, len(intended))
	passed, unmatched := 0, 0
	pairUp := func(oldEnd, newEnd int) {
		for ; passed < oldEnd && unmatched < newEnd; passed, unmatched = passed+1, unmatched+1 {
			changes[unmatched] = compare(old[passed], intended[unmatched])
			changes[unmatched].from = passed
		}
	}
	for i, member := range intended {
		candidates := places[string(Canonical(member))]
		first, _ := slices.BinarySearch(candidates, passed)
		if first == len(candidates) {
			changes[i] = change{how: added, value: widen(member)}
			continue
		}
		changes[i] = change{from: candidates[first], value: widen(member)}
		pairUp(candidates[first], i)
		passed, unmatched = candidates[first]+1, i+1
	}
	pairUp(len(old), len(intended))
	return changes
}
