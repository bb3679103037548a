package edit

import (
	"math"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v4"
)

func unknownTag(y *yaml.Node) error {
	return &SyntaxError{Line: y.Line, Cause: "an unknown or unfitting tag; quote a value that starts with !"}
}

// yamlScalar gives a scalar the type that PyYAML gives it. Dates stay text.
func yamlScalar(y *yaml.Node) (any, error) {
	switch {
	case y.Style == 0 && (y.Value == "=" || y.Value == "<<"):
		return nil, &SyntaxError{Line: y.Line, Cause: "a lone = or << must be quoted"}
	case y.Style == 0:
		return resolvePlain(y.Value), nil
	case y.Style&yaml.TaggedStyle == 0:
		return y.Value, nil
	}
	tag, value := y.ShortTag(), resolvePlain(y.Value)
	fits := false
	switch value.(type) {
	case bool:
		fits = tag == "!!bool"
	case int64, float64:
		fits = tag == "!!int" || tag == "!!float"
	}
	switch {
	case fits:
		return value, nil
	case tag == "!!null":
		return nil, nil
	case tag == "!!str" || tag == "!!binary" || tag == "!!timestamp":
		return y.Value, nil
	}
	return nil, unknownTag(y)
}

// resolvePlain types an unquoted scalar by the rules of YAML 1.1.
func resolvePlain(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	}
	sign, number := "", text
	if text[0] == '-' || text[0] == '+' {
		sign, number = text[:1], text[1:]
	}
	switch c := byteAt(number, 0); {
	case number == ".inf" || number == ".Inf" || number == ".INF":
		return parseFloat(sign + "inf")
	case isDigit(c) || c == '.' && sign == "":
		if value := resolveNumber(sign, number); value != nil {
			return value
		}
	}
	return text
}

var (
	yamlFloat = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[0-9][0-9_]*\.|\.[0-9])[0-9_]*(?:[eE][-+][0-9]+)?$`)
	})
	yamlSexagesimal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[1-9][0-9_]*(?::[0-5]?[0-9])+|[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*)$`)
	})
)

// resolveNumber returns nil if number is none.
func resolveNumber(sign, number string) any {
	digits := strings.ReplaceAll(number, "_", "")
	only := func(s, allowed string) bool { return strings.Trim(s, allowed) == "" }
	switch {
	case len(digits) > 2 && strings.HasPrefix(number, "0b") && only(digits[2:], "01"):
		return parseInteger(sign+digits[2:], 2)
	case len(digits) > 2 && strings.HasPrefix(number, "0x") && only(digits[2:], "0123456789abcdefABCDEF"):
		return parseInteger(sign+digits[2:], 16)
	case number[0] == '0' && only(digits, "01234567"):
		return parseInteger(sign+digits, 8)
	case number[0] != '0' && only(digits, "0123456789"):
		return parseInteger(sign+digits, 10)
	case strings.Contains(number, ".") && yamlFloat().MatchString(number):
		return parseFloat(sign + digits)
	case strings.Contains(number, ":") && yamlSexagesimal().MatchString(number):
		sum := 0.0
		for part := range strings.SplitSeq(digits, ":") {
			sum = sum*60 + parseFloat(sign+part)
		}
		if !strings.Contains(number, ".") && math.Abs(sum) < 1<<53 {
			return int64(sum)
		}
		return sum
	}
	return nil
}

// isPlainText reports whether s, unquoted outside brackets, is the same string in YAML 1.1 and 1.2.
func isPlainText(s string) bool {
	for i, r := range s {
		if i == 0 && !unicode.IsLetter(r) || unprintable(r) || r != ' ' && unicode.IsSpace(r) {
			return false
		}
	}
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
	}
	last := s[len(s)-1]
	return last != ' ' && last != ':' && !strings.Contains(s, ": ") && !strings.Contains(s, " #")
}

func yamlKey(key string) string {
	if isWord(key, "_-.") && isPlainText(key) {
		return key
	}
	return quoted(key)
}
