package coding

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// openCodePolicy is the merged rules of a target, in order. It says which rules would override which.
type openCodePolicy struct {
	byKey    map[openCodeKey]*policyEntry
	byEffect [kit.Deny + 1][]*policyEntry // each in order
}

// openCodeKey is where an entry stands in the merged permission.
type openCodeKey struct{ tool, pattern string }

// policyEntry is an entry, with what is needed to compare it with others.
type policyEntry struct {
	openCodeEntry
	keyHistory
	effect          kit.Effect
	position        int
	tools, patterns []approval.Glob
	// isDefault marks the user's opening "ask for everything", to which allow rules are meant to be exceptions.
	isDefault bool
}

// keyHistory is what kitbag has had to do with a key.
type keyHistory struct {
	// imported is set if some source asked for the key.
	imported bool
	// movable is set if only the source being written did, and the user has not edited it.
	movable bool
}

func newPolicyEntry(entry openCodeEntry) *policyEntry {
	return &policyEntry{openCodeEntry: entry, effect: openCodeEffects[entry.value],
		tools: openCodeGlobs(plainTool(entry.tool)), patterns: openCodeGlobs(entry.pattern)}
}

// newOpenCodePolicy merges files. A key in weakest overrides others as if it had that effect.
func newOpenCodePolicy(documents []*edit.Document, history map[openCodeKey]keyHistory, weakest map[openCodeKey]kit.Effect) *openCodePolicy {
	var tools, permission any
	for _, document := range documents {
		switches, _ := document.Get("tools")
		rules, _ := document.Get("permission")
		tools, permission = mergeOpenCode(tools, switches), mergeOpenCode(permission, permissionMap(rules, 0))
	}
	policy := &openCodePolicy{byKey: map[openCodeKey]*policyEntry{}}
	opening := true
	for position, written := range openCodeEntries(mergeOpenCode(switchesAsPermission(tools), permission)) {
		entry, key := newPolicyEntry(written), openCodeKey{written.tool, written.pattern}
		entry.position, entry.keyHistory = position, history[key]
		if !entry.imported && coversShell(entry.tool) {
			opening = opening && entry.matchesEverything()
			entry.isDefault = opening && entry.effect == kit.Ask
		}
		policy.byKey[key] = entry
		policy.byEffect[entry.effect] = append(policy.byEffect[entry.effect], entry)
		if weaker, uncertain := weakest[key]; uncertain && weaker < entry.effect {
			policy.byEffect[weaker] = append(policy.byEffect[weaker], entry)
		}
	}
	return policy
}

// weakenedBy returns a stricter entry that this one overrides, or nil. A movable entry does not count: it is placed afterwards.
func (p *openCodePolicy) weakenedBy(entry *policyEntry) *policyEntry {
	for _, stricter := range p.byEffect[entry.effect+1:] {
		for _, other := range stricter {
			if other.position >= entry.position {
				break
			}
			isException := other.isDefault && !entry.matchesEverything()
			if !other.movable && !isException && other.overlaps(entry) {
				return other
			}
		}
	}
	return nil
}

// overriding returns a weaker entry that overrides this one, or nil.
func (p *openCodePolicy) overriding(entry *policyEntry) *policyEntry {
	for _, weaker := range p.byEffect[:entry.effect] {
		for _, other := range slices.Backward(weaker) {
			if other.position <= entry.position {
				break
			}
			if other.overlaps(entry) {
				return other
			}
		}
	}
	return nil
}

// overridingIn returns a weaker entry, among those that an agent adds after all others, that overrides this one.
func (e *policyEntry) overridingIn(added []*policyEntry) *policyEntry {
	for _, other := range slices.Backward(added) {
		restates := plainTool(other.tool) == plainTool(e.tool) && (other.pattern == e.pattern || other.matchesEverything())
		if other.effect >= e.effect && restates {
			return nil
		}
		if other.effect < e.effect && other.overlaps(e) {
			return other
		}
	}
	return nil
}

func (e *policyEntry) String() string { return e.tool + " " + e.pattern + ": " + e.value }

func (e *policyEntry) matchesEverything() bool { return strings.Trim(e.pattern, "*") == "" }

// overlaps reports whether some call may match both entries.
func (e *policyEntry) overlaps(other *policyEntry) bool {
	return globsOverlap(e.patterns, other.patterns) && globsOverlap(e.tools, other.tools)
}

func globsOverlap(these, those []approval.Glob) bool {
	for _, a := range these {
		for _, b := range those {
			if shareText(a, b) {
				return true
			}
		}
	}
	return false
}

// shareText reports whether some text matches both globs. Where both have a wildcard, only their ends can differ.
func shareText(a, b approval.Glob) bool {
	if len(a) == 1 {
		return b.Matches(a[0])
	}
	if len(b) == 1 {
		return a.Matches(b[0])
	}
	endOfA, endOfB := a[len(a)-1], b[len(b)-1]
	startsAgree := strings.HasPrefix(a[0], b[0]) || strings.HasPrefix(b[0], a[0])
	endsAgree := strings.HasSuffix(endOfA, endOfB) || strings.HasSuffix(endOfB, endOfA)
	return startsAgree && endsAgree
}
