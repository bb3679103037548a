package edit

import (
	"slices"
	"strconv"
)

// Text returns the scalar at path as text, or "" if there is none.
func Text(value any, path ...string) string {
	switch v, _ := Lookup(value, path...); v := v.(type) {
	case string:
		return v
	case bool, int64, float64:
		return string(Canonical(v))
	}
	return ""
}

// Texts returns the scalars of the list at path. A lone scalar is a list of one, and no value is nil.
func Texts(value any, path ...string) []string {
	v, _ := Lookup(value, path...)
	list, isList := v.([]any)
	if !isList {
		if text := Text(v); text != "" {
			return []string{text}
		}
		return nil
	}
	texts := make([]string, 0, len(list))
	for _, member := range list {
		if _, isText := member.(string); isText || Text(member) != "" {
			texts = append(texts, Text(member))
		}
	}
	return texts
}

// Pairs returns the map at path, or nil.
func Pairs(value any, path ...string) Map {
	v, _ := Lookup(value, path...)
	pairs, _ := v.(Map)
	return pairs
}

// List returns the list at path, or nil.
func List(value any, path ...string) []any {
	v, _ := Lookup(value, path...)
	list, _ := v.([]any)
	return list
}

// Number returns the number at path, or 0.
func Number(value any, path ...string) float64 {
	number, _ := strconv.ParseFloat(Text(value, path...), 64)
	return number
}

// Put sets the value at path, making the maps on the way.
func (m *Map) Put(value any, path ...string) {
	if len(path) > 1 {
		inner := slices.Clone(Pairs(*m, path[0]))
		inner.Put(value, path[1:]...)
		value = inner
	}
	m.Set(path[0], value)
}

// FromJSON returns the value of a JSON text that another program keeps inside its own data, or nil if it is none.
func FromJSON(text string) any {
	document, err := Parse(JSON, []byte(`{"value":`+text+"\n}"))
	if err != nil {
		return nil
	}
	value, _ := document.Get("value")
	return value
}
