package secret

import "strings"

const (
	quotes = "\"'`"
	blanks = " \t"
	digits = "0123456789"
	// spaces end a word. NUL stands for a wildcard in a rule.
	spaces = " \t\r\n\x00"
)

// wordList is words with spaces between them. Unlike a map, it costs nothing when the program starts.
type wordList string

func (l wordList) has(word string) bool {
	list := string(l)
	for from := 0; word != ""; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = start + 1
	}
	return false
}

// any reports whether matches(text, word) holds for a word of the list.
func (l wordList) any(text string, matches func(text, word string) bool) bool {
	for word := range strings.SplitSeq(string(l), " ") {
		if matches(text, word) {
			return true
		}
	}
	return false
}

func (l wordList) starts(text string) bool { return l.any(text, strings.HasPrefix) }

func (l wordList) ends(text string) bool { return l.any(text, strings.HasSuffix) }

func (l wordList) occursIn(text string) bool { return l.any(text, strings.Contains) }

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isLetter(c byte) bool { return isUpper(c) || isLower(c) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlnum(c byte) bool { return isLetter(c) || isDigit(c) }

func inName(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// byteAt returns a line feed outside the text, where every line ends.
func byteAt(text string, at int) byte {
	if at < 0 || at >= len(text) {
		return '\n'
	}
	return text[at]
}

// skip returns the first position from at on whose byte is not in set.
func skip(text string, at int, set string) int {
	for at < len(text) && isOneOf(text[at], set) {
		at++
	}
	return at
}

// until returns the first position from at on whose byte is in set, or the end.
func until(text string, at int, set string) int {
	i := strings.IndexAny(text[at:], set)
	if i < 0 {
		return len(text)
	}
	return at + i
}

// runEnd returns where the bytes from at on stop being of one sort.
func runEnd(text string, at int, belongs func(byte) bool) int {
	for at < len(text) && belongs(text[at]) {
		at++
	}
	return at
}

// runStart is runEnd backwards.
func runStart(text string, at int, belongs func(byte) bool) int {
	for at > 0 && belongs(text[at-1]) {
		at--
	}
	return at
}

// consistsOf reports whether text has only letters, digits and the given marks.
func consistsOf(text, marks string) bool {
	return runEnd(text, 0, func(c byte) bool { return isAlnum(c) || isOneOf(c, marks) }) == len(text)
}

// upToLineEnd returns text up to the end of the line that at is in, and no further than reach bytes past at.
func upToLineEnd(text string, at, reach int) string {
	text = text[:min(at+reach, len(text))]
	i := strings.IndexByte(text[at:], '\n')
	if i < 0 {
		return text
	}
	return text[:at+i]
}

// lineBefore returns what precedes at on its line, but at most reach bytes.
func lineBefore(text string, at, reach int) string {
	before := text[max(at-reach, 0):at]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
