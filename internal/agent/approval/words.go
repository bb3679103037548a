package approval

import (
	"strings"
	"unicode"
)

// Split cuts a command at the spaces outside quotes. The words keep their quotes, as kit.Rule has them.
// A quote that is never closed runs to the end.
func Split(command string) []string {
	var words []string
	var quote byte
	start := -1
	for i := 0; i < len(command); i++ {
		c := command[i]
		if quote == 0 && (c == ' ' || c == '\t') {
			if start >= 0 {
				words, start = append(words, command[start:i]), -1
			}
			continue
		}
		if start < 0 {
			start = i
		}
		switch {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	if start >= 0 {
		words = append(words, command[start:])
	}
	return words
}

// Unquote returns the argument that a shell makes of a word. It reports false if that depends on more than
// the word: it has an expansion, a glob, an operator or an open quote.
func Unquote(word string) (argument string, literal bool) {
	var text strings.Builder
	var quote byte
	literal = !strings.HasPrefix(word, "~")
	for i := 0; i < len(word); i++ {
		switch c := word[i]; {
		case c == quote && quote != 0:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '\\' && i+1 < len(word) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", word[i+1]) >= 0):
			i++
			text.WriteByte(word[i])
		default:
			if quote != '\'' && (c == '$' || c == '`') || quote == 0 && strings.IndexByte("*?[{;&|<>()\n", c) >= 0 {
				literal = false
			}
			text.WriteByte(c)
		}
	}
	return text.String(), literal && quote == 0
}

// Arguments is Unquote for each word.
func Arguments(words []string) (arguments []string, literal bool) {
	literal = true
	for _, word := range words {
		argument, plain := Unquote(word)
		arguments, literal = append(arguments, argument), literal && plain
	}
	return arguments, literal
}

// Quote spells an argument as one word, with quotes only where a shell needs them.
func Quote(argument string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=:,./@%^", r)
	}
	if argument != "" && !strings.ContainsFunc(argument, special) {
		return argument
	}
	return "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
}
