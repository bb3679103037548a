package secret

import (
	"strings"

	"github.com/kitbag/kitbag/internal/shell"
)

// This file finds the passwords in a command that is written out in a text.

// command looks at the command whose program is named between start and end.
// It returns where the next command may start: a text of nothing but programs is not parsed over and over.
func (s *search) command(start, end int) int {
	end = start + len(strings.TrimSuffix(s.text[start:end], " "))
	name := s.text[start:end]
	if strings.HasPrefix(s.text[end:], ".exe") {
		end += len(".exe")
	}
	next := byteAt(s.text, end)
	isList := isOneOf(next, `"'`) && byteAt(s.text, end+1) == ','
	if inName(byteAt(s.text, start-1)) || next != ' ' && !isList {
		return 0
	}
	line := commandLine(s.text, start, isList)
	isFeeder := feeders.has(name)
	if isFeeder && !feedsPassword(line) || !isFeeder && !mayTakePassword(name, line) {
		return s.rationed(start, line)
	}
	var words []piece
	if isList {
		words = listWords(line)
	} else {
		words = shellWords(line)
	}
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = line[word.start:word.end]
	}
	if len(words) < 2 {
		return s.rationed(start, line)
	}
	passwords := passwordsIn(texts)
	if isFeeder {
		last := texts[len(texts)-1]
		passwords = []password{{word: len(texts) - 1, start: strings.IndexByte(last, ':') + 1, end: len(last)}}
	}
	for _, p := range passwords {
		word := texts[p.word]
		// The quotes of -p'secret' are inside the word.
		if p.end-p.start > 2 && isOneOf(word[p.start], quotes) && word[p.end-1] == word[p.start] {
			p.start, p.end = p.start+1, p.end-1
		}
		if p.isCredible(word, s.sure, s.isCommand) {
			from := start + words[p.word].start
			s.add(from+p.start, from+p.end, "password")
		}
	}
	return s.rationed(start, line)
}

// rationed lets commands overlap, as in "sshpass -p … mysql -p…", until they have read the text a few times over.
func (s *search) rationed(start int, line string) int {
	const allowance, rereadings = 16 << 10, 4
	s.commandBytes += len(line)
	if s.commandBytes < allowance+rereadings*start {
		return 0
	}
	return start + len(line)
}

// commandLine returns the text from a program's name to the end of its line and of those that continue it,
// or to the end of the quotes that it stands in.
func commandLine(text string, start int, isList bool) string {
	const longestCommand = 2048
	limit := start + longestCommand
	end := len(upToLineEnd(text, start, longestCommand))
	for end < min(limit, len(text)) && strings.HasSuffix(strings.TrimSuffix(text[start:end], "\r"), `\`) {
		end = len(upToLineEnd(text, end+1, limit-end-1))
	}
	line := text[start:end]
	if isList {
		return line
	}
	before := lineBefore(text, start, nearby)
	for _, quote := range [...]string{"`", `"`} {
		if strings.Count(before, quote)%2 == 1 {
			line, _, _ = strings.Cut(line, quote)
		}
	}
	return line
}

func feedsPassword(line string) bool {
	_, next, _ := strings.Cut(line, "|")
	return next != "" && (readers.occursIn(next) || strings.Contains(next, "sudo -S"))
}

// mayTakePassword spares the parser the many lines that name a program, but no place for a password.
func mayTakePassword(name, line string) bool {
	isIn := func(line, flag string) bool {
		return flag != "" && (strings.Contains(line, " "+flag) || strings.Contains(line, `"`+flag) || strings.Contains(line, "'"+flag))
	}
	for i := range programs {
		p := &programs[i]
		if !p.names.has(name) || p.needs != "" && !p.needs.any(line, isIn) {
			continue
		}
		if p.operand != 0 || p.flags.any(line, isIn) || p.joined.any(line, isIn) || p.pairs.any(" "+line, isIn) {
			return true
		}
	}
	return false
}

// piece is a word of a line, without the quotes around it.
type piece struct{ start, end int }

func shellWords(line string) []piece {
	// A rule's wildcard parts words.
	line = strings.ReplaceAll(line, "\x00", " ")
	var words []piece
	end := 0
	for _, word := range shell.Words(line) {
		words, end = append(words, piece{word.Start, word.End}), word.End
	}
	if len(words) == 0 {
		return nil
	}
	// The parser stops inside a password that was pasted without the quotes it needs, or before a stray quote.
	if isOneOf(byteAt(line, end), "&;(<>|") && isAlnum(byteAt(line, end+1)) {
		words[len(words)-1].end = until(line, end, spaces)
	} else if rest := skip(line, end, blanks); rest > end && !isOneOf(byteAt(line, rest), "\n\r|&;<>#()") {
		words = append(words, piece{rest, until(line, rest, spaces)})
	}
	for i, word := range words {
		text := strings.TrimSuffix(line[word.start:word.end], ":*")
		if len(text) >= 2 && isOneOf(text[0], quotes) && text[len(text)-1] == text[0] {
			words[i] = piece{word.start + 1, word.start + len(text) - 1}
			continue
		}
		if strings.Count(text, `"`)%2+strings.Count(text, "'")%2 > 0 {
			text = strings.TrimRight(text, quotes+",;)")
		}
		words[i].end = word.start + len(strings.TrimRight(text, ".,"))
	}
	return words
}

// listWords reads a list in code, from inside its first string: mysql", "-u", "root"].
func listWords(line string) []piece {
	end := until(line, 0, `"'`)
	words := []piece{{0, end}}
	for end < len(line) {
		at := skip(line, end+1, ", [")
		if !isOneOf(byteAt(line, at), `"'`) {
			break
		}
		end = closingQuote(line, at+1, line[at])
		words = append(words, piece{at + 1, end})
	}
	return words
}
