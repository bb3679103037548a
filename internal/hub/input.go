package hub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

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

// isPlain reports whether both databases can hold a text.
func isPlain(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

// decode checks arguments against their fields, and fills in the input.
func decode(fields []Field, arguments []byte, input any) error {
	if len(bytes.TrimSpace(arguments)) == 0 {
		arguments = []byte("{}")
	}
	if !utf8.Valid(arguments) {
		return invalid("the arguments are not UTF-8")
	}
	if err := checkObject(fields, arguments); err != nil {
		return err
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(arguments, input)); ok {
		return invalid("%s has the wrong type", cmp.Or(mismatch.Field, "an argument"))
	}
	return nil
}

func checkObject(fields []Field, object []byte) error {
	var given map[string]json.RawMessage
	if json.Unmarshal(object, &given) != nil {
		return invalid("the arguments must be a JSON object")
	}
	for name := range given {
		// The decoder would take "Tier" for "tier", unchecked.
		if slices.ContainsFunc(fields, func(field Field) bool { return field.Name != name && strings.EqualFold(field.Name, name) }) {
			return invalid("the names of arguments are in small letters")
		}
	}
	for _, field := range fields {
		value, present := given[field.Name]
		empty := !present || string(value) == "null" && field.Type != "" || string(value) == `""` && field.Type == "string" && field.Name != "content"
		if empty && field.Required {
			return invalid("%s is required", field.Name)
		}
		if err := field.check(value); !empty && err != nil {
			return err
		}
	}
	return nil
}

func (f Field) check(value json.RawMessage) error {
	if len(value) > maxText && !f.large {
		return Refuse(http.StatusRequestEntityTooLarge, "%s is over %d MB", f.Name, maxText>>20)
	}
	var text string
	var number float64
	var list []json.RawMessage
	switch {
	case len(value) == 0:
	case f.Type == "string" && json.Unmarshal(value, &text) == nil:
		return f.checkText(text)
	case (f.Type == "integer" || f.Type == "number") && json.Unmarshal(value, &number) == nil && (f.Type == "number" || number == float64(int64(number))):
		if most := cmp.Or(f.Max, 1<<31-1); number < float64(f.Min) || number > float64(most) {
			return invalid("%s must be from %d to %d", f.Name, f.Min, most)
		}
	case f.Type == "array" && json.Unmarshal(value, &list) == nil:
		return f.checkList(list)
	case f.Type == "" || f.Type == "object" && value[0] == '{':
		if nesting(value) > maxNesting {
			return invalid("%s nests more than %d deep", f.Name, maxNesting)
		}
	case f.Type != "boolean" || string(value) != "true" && string(value) != "false":
		return invalid("%s must be of type %s", f.Name, f.Type)
	}
	return nil
}

const maxNesting = 100

func nesting(value []byte) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

func (f Field) checkText(text string) error {
	switch {
	case !isPlain(text):
		return invalid("%s holds a NUL character", f.Name)
	case f.Max > 0 && utf8.RuneCountInString(text) > f.Max:
		return invalid("%s is over %d characters", f.Name, f.Max)
	case f.Choices != nil && !slices.Contains(f.Choices, text):
		return invalid("%s must be one of %s", f.Name, strings.Join(f.Choices, ", "))
	case f.isTime && parseTime(text) == "":
		return invalid("%s must be a date or a time, as in 2027-01-31T09:00:00Z", f.Name)
	}
	return nil
}

func (f Field) checkList(list []json.RawMessage) (err error) {
	if most := cmp.Or(f.Max, maxList); len(list) > most {
		return invalid("%s has over %d members", f.Name, most)
	}
	for i := 0; i < len(list) && err == nil; i++ {
		if f.Items != nil {
			err = checkObject(f.Items, list[i])
		} else {
			err = Field{Name: "each of " + f.Name, Type: "string", Max: 512}.check(list[i])
		}
	}
	return err
}

// parseTime returns a time as it is stored, or "".
func parseTime(text string) string {
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999", time.DateOnly} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return stamp(parsed)
		}
	}
	return ""
}
