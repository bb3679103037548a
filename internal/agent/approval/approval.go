// Package approval compares approval rules, so that no writer lets permissions grow.
package approval

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Glob is literal pieces with any text between them, as in kit.Rule.Pieces. One piece matches only itself.
type Glob []string

// Matches reports whether the glob covers all of text.
func (g Glob) Matches(text string) bool {
	if len(g) == 1 {
		return g[0] == text
	}
	rest, ok := strings.CutPrefix(text, g[0])
	for _, piece := range g[1 : len(g)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok && strings.HasSuffix(rest, g[len(g)-1])
}

// overlaps reports whether some text matches both. Where both have a wildcard, only their ends can differ.
func (g Glob) overlaps(other Glob) bool {
	switch {
	case len(g) == 1:
		return other.Matches(g[0])
	case len(other) == 1:
		return g.Matches(other[0])
	}
	either := func(has func(string, string) bool, a, b string) bool { return has(a, b) || has(b, a) }
	return either(strings.HasPrefix, g[0], other[0]) && either(strings.HasSuffix, g[len(g)-1], other[len(other)-1])
}

// Globs returns what a shell rule matches. A prefix keeps its word boundary: it is "P" and "P *".
func Globs(rule kit.Rule) []Glob {
	line := strings.Join(rule.Words, " ")
	switch {
	case rule.Match == kit.Wildcard:
		return []Glob{rule.Pieces}
	case rule.Match == kit.Exact:
		return []Glob{{line}}
	case rule.Match == kit.Prefix && line != "":
		return []Glob{{line}, {line + " ", ""}}
	}
	return []Glob{{"", ""}}
}

// Family widens an allow for one package script to the scripts whose names start with it,
// so that "npm run test" also covers "npm run test:unit". It reports false for any other rule.
func Family(rule kit.Rule) (kit.Rule, bool) {
	words := rule.Words
	if rule.Effect != kit.Allow || rule.Subject != kit.Shell || rule.Match != kit.Prefix || len(words) != 3 ||
		!slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, words[0]) || words[1] != "run" ||
		Quote(words[2]) != words[2] || strings.HasPrefix(words[2], "-") {
		return rule, false
	}
	rule.Match, rule.Words, rule.Pieces = kit.Wildcard, nil, []string{strings.Join(words, " "), ""}
	return rule, true
}

// Screen returns the rules that a target may be given, in order, and leaves a row in out for each other one.
// lacks says why the target cannot express a rule, or returns "". An allow is also left out
// where it overlaps an ask or deny that the target cannot express.
func Screen(out *plan.Output, rules []kit.Rule, lacks func(kit.Rule) string) []kit.Rule {
	var expressible, lost []kit.Rule
	for _, rule := range rules {
		reason := lacks(rule)
		if reason == "" {
			expressible = append(expressible, rule)
			continue
		}
		out.LeaveRule(rule, reason)
		if rule.Effect != kit.Allow {
			lost = append(lost, rule)
		}
	}
	index := NewIndex(lost)
	return slices.DeleteFunc(expressible, func(rule kit.Rule) bool {
		if rule.Effect != kit.Allow {
			return false
		}
		stricter, overlaps := index.Overlapping(rule)
		if overlaps {
			out.LeaveRule(rule, "it could approve what the "+stricter.Effect.String()+" rule "+stricter.Name+" holds back, and the target cannot express that rule")
		}
		return overlaps
	})
}
