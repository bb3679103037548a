package kit

import "slices"

// Set returns a list's members for looking up.
func Set[T comparable](list []T) map[T]bool {
	members := make(map[T]bool, len(list))
	for _, member := range list {
		members[member] = true
	}
	return members
}

// Unique drops the members of a list that repeat an earlier one, in place.
func Unique[T comparable](list []T) []T {
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(list, func(member T) bool {
		repeats := seen[member]
		seen[member] = true
		return repeats
	})
}
