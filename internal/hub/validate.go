package hub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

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
