package edit

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Pair is one key of a Map. Values are nil, bool, string, int64, float64, []any or Map.
type Pair struct {
	Key   string
	Value any
	Line  int // where it was read; 0 if built in code
}

// Map is an ordered map. One that was parsed is never nil.
type Map []Pair

// Get returns the value of key.
func (m Map) Get(key string) (any, bool) {
	if i := m.find(key); i >= 0 {
		return m[i].Value, true
	}
	return nil, false
}

// Set replaces the value of key, or appends it.
func (m *Map) Set(key string, value any) {
	if i := m.find(key); i >= 0 {
		(*m)[i].Value = value
		return
	}
	*m = append(*m, Pair{Key: key, Value: value})
}

func (m Map) find(key string) int {
	for i := range m {
		if m[i].Key == key {
			return i
		}
	}
	return -1
}

// MarshalJSON writes the keys in order.
func (m Map) MarshalJSON() ([]byte, error) {
	return appendCompact(nil, m, false), nil
}

// Lookup follows path into value. List indexes are decimal strings.
func Lookup(value any, path ...string) (any, bool) {
	value, _, ok := descend(value, nil, path)
	return value, ok
}

// Strings turns list into a list value.
func Strings(list []string) []any {
	values := make([]any, len(list))
	for i, s := range list {
		values[i] = s
	}
	return values
}

// widen lets code write the Go types that are easy to mistake for values.
func widen(value any) any {
	switch v := value.(type) {
	case int:
		return int64(v)
	case []string:
		return Strings(v)
	}
	return value
}

// Equal reports whether a and b mean the same: key order and lines are ignored, and 1 equals 1.0.
func Equal(a, b any) bool {
	b = widen(b)
	switch a := widen(a).(type) {
	case nil, bool, string:
		return a == b
	case Map:
		b, ok := b.(Map)
		return ok && equalMaps(a, b)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	default:
		return a == b || bytes.Equal(Canonical(a), Canonical(b))
	}
}

func equalMaps(a, b Map) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i].Key != b[i].Key {
			return slices.EqualFunc(sortedByKey(a[i:]), sortedByKey(b[i:]), func(p, q Pair) bool {
				return p.Key == q.Key && Equal(p.Value, q.Value)
			})
		}
		if !Equal(a[i].Value, b[i].Value) {
			return false
		}
	}
	return true
}

func sortedByKey(m Map) Map {
	byKey := func(p, q Pair) int { return strings.Compare(p.Key, q.Key) }
	if !slices.IsSortedFunc(m, byKey) {
		m = slices.Clone(m)
		slices.SortFunc(m, byKey)
	}
	return m
}

// Canonical returns compact JSON with sorted keys, which is the same for two values exactly when they are Equal.
func Canonical(value any) []byte {
	return appendCompact(make([]byte, 0, 64), value, true)
}

func appendCompact(out []byte, value any, sorted bool) []byte {
	switch v := widen(value).(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, v)
	case string:
		return appendQuoted(out, v)
	case int64:
		return strconv.AppendInt(out, v, 10)
	case float64:
		if v == math.Trunc(v) && v >= math.MinInt64 && v < math.MaxInt64 {
			return strconv.AppendInt(out, int64(v), 10)
		}
		return strconv.AppendFloat(out, v, 'g', -1, 64)
	case []any:
		out = append(out, '[')
		for i, member := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCompact(out, member, sorted)
		}
		return append(out, ']')
	case Map:
		if sorted {
			v = sortedByKey(v)
		}
		out = append(out, '{')
		for i, pair := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCompact(append(appendQuoted(out, pair.Key), ':'), pair.Value, sorted)
		}
		return append(out, '}')
	default:
		return fmt.Appendf(out, "%#v", v)
	}
}
