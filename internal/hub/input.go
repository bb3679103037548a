package hub

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub/store"
)

// The most that one field holds, in bytes, unless its tag says otherwise.
const (
	maxText = 1 << 20
	maxList = 1000
)

// Field is one argument of an operation. Its struct tags are json, doc, and "is", with any of:
// required, object, time, large, min=N, max=N and one=a|b.
type Field struct {
	Name, Doc string
	// Type is a JSON Schema type, or "" for any value.
	Type     string
	Required bool
	Choices  []string
	// Min and Max bound a number, the characters of a text, or the members of a list.
	Min, Max int
	// Items describes the members of a list of objects. It is nil for a list of texts.
	Items []Field

	isTime, large bool
}

// Opt is an argument that may be left out, in which case what is stored stays. null is the zero value.
type Opt[T any] struct {
	Value T
	Set   bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Opt[T]) UnmarshalJSON(data []byte) error {
	o.Set = true
	return json.Unmarshal(data, &o.Value)
}

func (o Opt[T]) into(stored *T) {
	if o.Set {
		*stored = o.Value
	}
}

// orKeep is into for what must not become empty.
func orKeep[T comparable](given T, stored *T) { *stored = cmp.Or(given, *stored) }

func fieldsOf(input reflect.Type) (fields []Field) {
	for _, member := range reflect.VisibleFields(input) {
		name, kind := member.Tag.Get("json"), member.Type
		if name == "" {
			continue
		}
		if strings.HasPrefix(kind.Name(), "Opt[") {
			kind = kind.Field(0).Type
		}
		field := Field{Name: strings.Split(name, ",")[0], Doc: member.Tag.Get("doc"), Type: map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean",
			reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object"}[kind.Kind()]}
		if kind == reflect.TypeFor[store.JSON]() {
			field.Type = ""
		}
		if kind.Kind() == reflect.Slice && kind.Elem().Kind() == reflect.Struct {
			field.Items = fieldsOf(kind.Elem())
		}
		for rule := range strings.SplitSeq(member.Tag.Get("is"), ",") {
			rule, value, _ := strings.Cut(rule, "=")
			switch number, _ := strconv.Atoi(value); rule {
			case "required":
				field.Required = true
			case "object":
				field.Type = rule
			case "time":
				field.isTime = true
			case "large":
				field.large = true
			case "min":
				field.Min = number
			case "max":
				field.Max = number
			case "one":
				field.Choices = strings.Split(value, "|")
			}
		}
		fields = append(fields, field)
	}
	return fields
}

// Schema returns the JSON Schema of an object with the given fields.
func Schema(fields []Field) edit.Map {
	properties, required := edit.Map{}, []any{}
	for _, field := range fields {
		if properties.Set(field.Name, field.Schema()); field.Required {
			required = append(required, field.Name)
		}
	}
	return edit.Map{{Key: "type", Value: "object"}, {Key: "properties", Value: properties}, {Key: "required", Value: required}}
}

// Schema returns the field's JSON Schema.
func (f Field) Schema() edit.Map {
	schema := edit.Map{}
	set := func(wanted bool, key string, value any) {
		if wanted {
			schema.Set(key, value)
		}
	}
	set(f.Type != "", "type", f.Type)
	set(f.Doc != "", "description", f.Doc)
	set(f.Choices != nil, "enum", edit.Strings(f.Choices))
	set(f.Type == "array" && f.Items == nil, "items", edit.Map{{Key: "type", Value: "string"}})
	set(f.Items != nil, "items", Schema(f.Items))
	set(f.Max > 0, map[string]string{"string": "maxLength", "array": "maxItems", "integer": "maximum", "number": "maximum"}[f.Type], int64(f.Max))
	set(f.Min > 0, "minimum", int64(f.Min))
	return schema
}

// FromText returns the JSON for a value that came as text, from a query or a form.
func (f Field) FromText(text string) json.RawMessage {
	var value any = text
	switch {
	case f.Type == "boolean":
		value = text == "true" || text == "1" || text == "on"
	case f.Type == "array":
		list := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' })
		for i := range list {
			list[i] = strings.TrimSpace(list[i])
		}
		value = append([]string{}, list...)
	case f.Type != "string" && text == "":
		value = nil
	case f.Type != "string" && json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	data, _ := json.Marshal(value)
	return data
}
