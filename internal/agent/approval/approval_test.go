package approval

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

func FuzzQuoteKeepsArguments(f *testing.F) {
	f.Add("git", "it's a \"test\"", "$HOME/*")
	f.Add("", "~", "a\\\n b")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		line := Quote(a) + " " + Quote(b) + "\t" + Quote(c)
		if got, literal := Arguments(Split(line)); !literal || !slices.Equal(got, []string{a, b, c}) {
			t.Errorf("%q reads as %q, literal %v", line, got, literal)
		}
		words := Split(a)
		if again := Split(strings.Join(words, " ")); !slices.Equal(again, words) {
			t.Errorf("%q splits into %q, and then into %q", a, words, again)
		}
	})
}

func wildcard(pattern string) kit.Rule {
	return kit.Rule{Match: kit.Wildcard, Pieces: strings.Split(pattern, "*")}
}

// A missed overlap would let an allow through that a prohibition holds back.
func FuzzIndexMissesNoOverlap(f *testing.F) {
	f.Add("git * main", "git push *", "git push origin main")
	f.Add("*", "rm", "rm")
	f.Fuzz(func(t *testing.T, a, b, command string) {
		one, other := wildcard(a), wildcard(b)
		_, found := NewIndex([]kit.Rule{one}).Overlapping(other)
		if !found && Glob(one.Pieces).Matches(command) && Glob(other.Pieces).Matches(command) {
			t.Errorf("%q and %q both match %q", a, b, command)
		}
	})
}

func TestIndexErrsTowardsAnOverlapPastItsLimit(t *testing.T) {
	var rules []kit.Rule
	for n := range mostCompared + 1 {
		rules = append(rules, wildcard(fmt.Sprint("git * branch-", n)))
	}
	if _, found := NewIndex(rules[1:]).Overlapping(wildcard("git * main")); found {
		t.Error("found an overlap within the limit")
	}
	if _, found := NewIndex(rules).Overlapping(wildcard("git * main")); !found {
		t.Error("found no overlap past the limit")
	}
}
