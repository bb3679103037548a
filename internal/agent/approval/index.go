package approval

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// Index finds the rules that overlap another. It compares only rules that start with the same text.
type Index struct {
	rules     []kit.Rule
	bySubject map[kit.Subject]*shelf
}

// shelf holds the globs of one subject by their heads: the text before the first wildcard.
type shelf struct {
	byHead  map[string][]indexed
	heads   []string // sorted
	lengths []int    // of the heads, each once, sorted
}

type indexed struct {
	glob Glob
	rule int
}

// NewIndex indexes rules, whatever their effects.
func NewIndex(rules []kit.Rule) *Index {
	index := &Index{rules: rules, bySubject: map[kit.Subject]*shelf{}}
	for i, rule := range rules {
		s := index.bySubject[rule.Subject]
		if s == nil {
			s = &shelf{byHead: map[string][]indexed{}}
			index.bySubject[rule.Subject] = s
		}
		for _, glob := range reach(rule) {
			head := glob[0]
			s.byHead[head] = append(s.byHead[head], indexed{glob, i})
			s.heads, s.lengths = append(s.heads, head), append(s.lengths, len(head))
		}
	}
	for _, s := range index.bySubject {
		slices.Sort(s.heads)
		slices.Sort(s.lengths)
		s.heads, s.lengths = slices.Compact(s.heads), slices.Compact(s.lengths)
	}
	return index
}

// mostCompared bounds the work on one rule where many start alike.
const mostCompared = 1000

// Overlapping returns an indexed rule that matches some action which rule matches too.
// For files and hosts, and among more than mostCompared rules that start alike, it errs towards finding one.
func (x *Index) Overlapping(rule kit.Rule) (kit.Rule, bool) {
	s := x.bySubject[rule.Subject]
	if s == nil {
		return kit.Rule{}, false
	}
	compared := 0
	for _, glob := range reach(rule) {
		for head := range s.related(glob) {
			for _, other := range s.byHead[head] {
				if compared++; compared > mostCompared || glob.overlaps(other.glob) {
					return x.rules[other.rule], true
				}
			}
		}
	}
	return kit.Rule{}, false
}

// related yields the heads that a glob overlapping this one can have.
func (s *shelf) related(glob Glob) func(yield func(string) bool) {
	head := glob[0]
	return func(yield func(string) bool) {
		for _, length := range s.lengths {
			if length > len(head) {
				break
			}
			if !yield(head[:length]) {
				return
			}
		}
		if len(glob) == 1 {
			return
		}
		from, same := slices.BinarySearch(s.heads, head)
		if same {
			from++
		}
		for _, longer := range s.heads[from:] {
			if !strings.HasPrefix(longer, head) || !yield(longer) {
				return
			}
		}
	}
}

// reach returns globs that cover every action a rule matches, spelled alike for all rules of its subject.
func reach(rule kit.Rule) []Glob {
	switch rule.Subject {
	case kit.Shell:
		globs := Globs(rule)
		if arguments, _ := Arguments(rule.Words); !slices.Equal(arguments, rule.Words) {
			rule.Words = arguments
			globs = append(globs, Globs(rule)...)
		}
		return globs
	case kit.MCPTool:
		return []Glob{strings.Split(orAny(rule.Server)+"\x00"+orAny(rule.Tool), "*")}
	case kit.Fetch:
		return []Glob{strings.Split(orAny(strings.ToLower(rule.Pattern)), "*")}
	case kit.ReadFile, kit.EditFile:
		return []Glob{pathReach(rule.Pattern)}
	}
	return []Glob{{rule.Tool}}
}

func orAny(pattern string) string {
	if pattern == "" {
		return "*"
	}
	return pattern
}

// pathReach covers the files under a pattern's literal start. A relative pattern may lie anywhere,
// and so may the home, so those reach every file.
func pathReach(pattern string) Glob {
	if !strings.HasPrefix(pattern, "/") {
		return Glob{"", ""}
	}
	if wild := strings.IndexAny(pattern, "*?[{"); wild >= 0 {
		pattern = pattern[:wild]
	}
	return Glob{pattern, ""}
}
