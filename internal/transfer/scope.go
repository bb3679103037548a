package transfer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// Selector picks the items of a kind, or those of one name.
type Selector struct {
	Kind kit.Kind
	Name string
}

// ParseKind reads a kind, in the singular or the plural.
func ParseKind(text string) (kit.Kind, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	for _, kind := range kit.Kinds {
		names := append([]string{string(kind)}, kind.Info().Aliases...)
		if slices.Contains(names, text) || slices.Contains(names, strings.TrimSuffix(text, "s")) {
			return kind, nil
		}
	}
	return "", fmt.Errorf("there is no kind %q; choose from %s", text, strings.Trim(fmt.Sprint(kit.Kinds), "[]"))
}

// ParseSelectors reads "KIND,KIND" and "KIND:NAME". A name runs to the end of its text, since it may hold commas.
func ParseSelectors(texts ...string) (selectors []Selector, err error) {
	for _, text := range texts {
		kinds, name, _ := strings.Cut(text, ":")
		for word := range strings.SplitSeq(kinds, ",") {
			kind, err := ParseKind(word)
			if err != nil {
				return nil, err
			}
			selectors = append(selectors, Selector{Kind: kind})
		}
		selectors[len(selectors)-1].Name = name
	}
	return selectors, nil
}

func (s Selector) String() string { return strings.TrimSuffix(string(s.Kind)+":"+s.Name, ":") }

// MarshalText implements encoding.TextMarshaler.
func (s Selector) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Selector) UnmarshalText(text []byte) error {
	kind, name, _ := strings.Cut(string(text), ":")
	*s = Selector{kit.Kind(kind), name}
	return nil
}

// Picker returns what reports whether any selector picks an item. A file's name also picks its sections.
func Picker(selectors []Selector) func(kit.Kind, string) bool {
	listed := kit.Set(selectors)
	return func(kind kit.Kind, name string) bool {
		for !listed[Selector{kind, name}] {
			if name == "" {
				return false
			}
			name = name[:max(strings.LastIndex(name, kit.PartSeparator), 0)]
		}
		return true
	}
}

// Scope is the items that a run is about.
type Scope struct {
	// Only is nil for every item.
	Only []Selector `json:"only,omitempty"`
	Skip []Selector `json:"skip,omitempty"`
}

// coverage returns what reports whether the scope covers an item.
func (s Scope) coverage() func(kit.Kind, string) bool {
	only, skip := Picker(s.Only), Picker(s.Skip)
	return func(kind kit.Kind, name string) bool { return (s.Only == nil || only(kind, name)) && !skip(kind, name) }
}

// after returns what syncs cover once an import has run with the given scope.
// One with Only adds to what they covered before; any other replaces it.
func (s Scope) after(run Scope) Scope {
	if run.Only == nil {
		return run
	}
	skip := slices.DeleteFunc(slices.Clone(s.Skip), func(old Selector) bool { return slices.Contains(run.Only, old) })
	if s.Only == nil {
		return Scope{Skip: union(skip, run.Skip)}
	}
	return Scope{Only: union(s.Only, run.Only), Skip: union(skip, run.Skip)}
}

func union(a, b []Selector) []Selector { return kit.Unique(append(slices.Clone(a), b...)) }
