package secret

import "strings"

// This file finds the value that code or configuration gives to a secret's name.

const (
	longestName  = 80
	longestValue = 8192
	// nearby is how far along its line a value may stand from its name.
	nearby = 160
)

// mention is a secret's name in a text.
type mention struct {
	name       string
	role       role
	start, end int
}

// isEverydayWord reports whether a password's name is also a verb or a command.
func (m mention) isEverydayWord() bool { return strings.EqualFold(m.name, "pass") || m.name == "pwd" }

// name looks at the name that a cue is part of, and returns where the next name may start.
func (s *search) name(at int) int {
	from := max(at-longestName, 0)
	start := from + runStart(s.text[from:], at-from, inName)
	end := runEnd(s.text, at, inName)
	if end-start > longestName || s.text[end-1] == '-' {
		return end
	}
	m := mention{name: s.text[start:end], start: start, end: end}
	m.role = roleOf(m.name)
	// In prose, the word before decides: "API key", "cache key", "first pass".
	if byteAt(s.text, start-1) == ' ' && len(m.name) <= len("token") && start > from {
		before := s.text[from+runStart(s.text[from:], start-1-from, isAlnum) : start-1]
		m.role = roleOfWord(strings.ToLower(before), strings.ToLower(m.name))
	}
	// PWD is the working folder, but in a connection string. A pin is a version's or a chip's, but in capitals.
	if m.name == "PWD" && byteAt(s.text, start-1) == ';' || m.name == "PIN" {
		m.role = passwordRole
	}
	if m.role < vagueRole {
		return end
	}
	return s.afterName(m)
}

// afterName tries each way in which a value is tied to a name, and returns where the next name may start.
func (s *search) afterName(m mention) int {
	found := len(s.spans)
	end := s.assigned(m)
	if len(s.spans) == found {
		s.inExpression(m)
	}
	if len(s.spans) == found {
		s.inProse(m)
	}
	// Most values that are no credential are short, and may hold a name themselves.
	if len(s.spans) > found || end-m.end > nearby {
		return max(end, m.end)
	}
	return m.end
}

// assigned looks at NAME=value, "name": "value", --name value, <name>value and their kin. It returns the value's end.
func (s *search) assigned(m mention) int {
	text := s.text[:min(m.end+longestValue, len(s.text))]
	at, isTight := valueStart(text, m)
	if at == 0 {
		return 0
	}
	start, end := valueAt(text, at, m.role)
	value := text[start:end]
	isFlag := m.name[0] == '-'
	isSetting := isFlag || m.name == strings.ToUpper(m.name) || byteAt(text, m.start-1) == ';'
	credible := isCredible
	isQuotedWord := isOneOf(byteAt(text, start-1), `"'`) && consistsOf(value, "") && !m.isEverydayWord() && m.role == passwordRole
	if isTight && isSetting || isFlag && s.isCommand || isQuotedWord {
		credible = isCredibleWhereFirm
	}
	r := m.role
	if start > at+len(`"key `) { // "Bearer " says what follows
		r = max(r, tokenRole)
	}
	if credible(r, value, s.sure) && !s.isPublic(m, value) {
		s.add(start, end, m.name)
	}
	return end
}

// valueStart returns where the value that a name is given starts, or 0. A tight one follows "=" with no space.
func valueStart(text string, m mention) (at int, isTight bool) {
	near := text[:min(m.end+nearby, len(text))]
	at = skip(near, m.end, quotes+`\]*`)
	isTight = byteAt(near, m.end) == '=' && byteAt(near, m.end+1) != ' '
	if byteAt(near, at) == '>' && byteAt(near, m.start-1) == '<' {
		return at + 1, false
	}
	// Lists of settings have "name: DB_PASSWORD", and then "value: …".
	next := skip(near, at, " \t\r\n,{"+quotes)
	key := runEnd(near, next, isLetter)
	if next > m.end && m.role >= tokenRole && wordList("value Value default").has(near[next:key]) {
		at = skip(near, key, quotes)
	}
	at = skip(near, at, blanks)
	rest := near[at:]
	if strings.HasPrefix(rest, "://") || strings.HasPrefix(rest, "::") || strings.HasPrefix(rest, ":?") {
		return 0, false
	}
	for _, operator := range [...]string{":-", ":=", "=>", "?=", "<-", "===", "==", "=", ":**", ":", "："} {
		if strings.HasPrefix(rest, operator) {
			return skip(near, at+len(operator), blanks), isTight
		}
	}
	if m.name[0] == '-' && byteAt(near, m.end) == ' ' {
		return at, false
	}
	return 0, false
}

// valueAt returns the bounds of the quoted text or bare word at a position, without a scheme such as "Bearer".
func valueAt(text string, at int, r role) (start, end int) {
	if strings.HasPrefix(text[at:], "**") && isAlnum(byteAt(text, at+2)) {
		at += len("**")
	}
	if strings.HasPrefix(text[at:], `\"`) {
		at++
	}
	quote := byteAt(text, at)
	switch {
	case isOneOf(quote, quotes):
		start = afterScheme(text, at+1)
		end = closingQuote(text, start, quote)
	case quote == '{' && byteAt(text, at-1) == '=' && r == passwordRole && strings.Contains(lineBefore(text, at, nearby), ";"):
		start, end = at+1, until(text, at, "}\n") // as ODBC quotes
	default:
		start = afterScheme(text, at)
		end = bareEnd(text, start, r)
	}
	// In ${1:-value}, the default is what counts.
	variable, fallback, _ := strings.Cut(text[start:end], ":-")
	if strings.HasPrefix(variable, "${") && fallback != "" {
		start += len(variable) + len(":-")
		end = until(text[:end], start, "}")
	}
	return start, end
}

func closingQuote(text string, at int, quote byte) int {
	for ; at < len(text); at++ {
		c := text[at]
		endsString := c == '\\' && isOneOf(byteAt(text, at+1), `"n`)
		if c == quote || c == '\n' || c == '\r' || c == 0 || endsString {
			break
		}
	}
	return at
}

// bareEnd returns where a value without quotes ends. Only a password may hold a comma, a semicolon or an ampersand.
func bareEnd(text string, start int, r role) int {
	end := start
	for ; end < len(text); end++ {
		c := text[end]
		if isAlnum(c) {
			continue
		}
		endsTag := c == '<' && byteAt(text, end+1) == '/'
		separates := isOneOf(c, ",;&") && (r != passwordRole || !continuesPassword(text, end+1))
		isUnspacedScript := 0xE3 <= c && c <= 0xEF // Chinese, Japanese and Korean, with their punctuation
		if isOneOf(c, spaces+quotes+`\`) || endsTag || separates || isUnspacedScript {
			break
		}
	}
	return start + len(trimPunctuation(text[start:end]))
}

// continuesPassword reports whether what follows a separator is neither a gap nor the next name=value.
func continuesPassword(text string, at int) bool {
	near := text[:min(at+32, len(text))]
	name := runEnd(near, at, inName)
	if byteAt(near, name) == ' ' && byteAt(text, at-1) == ';' { // as in "User Id="
		name = runEnd(near, name+1, inName)
	}
	return !isOneOf(byteAt(text, at), spaces+quotes+"&") && byteAt(near, name) != '='
}

// trimPunctuation takes off a word what belongs to the sentence, brackets or rule around it.
func trimPunctuation(word string) string {
	if strings.HasSuffix(word, "...") {
		return word
	}
	marks := ".,;:|"
	if !strings.ContainsAny(word, "([{<") {
		marks += ")]}>"
	}
	word = strings.TrimRight(word, marks)
	return strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(word, ":*"), "**"), marks)
}

// isPublic reports whether a value is no credential in spite of its name.
func (s *search) isPublic(m mention, value string) bool {
	// A bare "key" or "signature" is far more often a map's key or a sample's checksum.
	const commonNames wordList = "key sig signature session sid salt"
	isInQuery := isOneOf(byteAt(s.text, m.start-1), "?&;") // ";" ends HTML's &amp;
	isCommon := commonNames.has(strings.ToLower(m.name)) && m.role == vagueRole && m.name != "KEY" && !isInQuery
	if isCommon && s.sure == Unmistakable && (isHex(value) || !isOpaque(value)) {
		return true
	}
	return isInQuery && s.sure > Possible && isMediaLink(lineBefore(s.text, m.start, 512))
}

// inExpression looks at the strings in the code after a name: a typed declaration's value, a default, an argument.
func (s *search) inExpression(m mention) {
	line := upToLineEnd(s.text, m.end, nearby)
	from := m.end
	isQuoted := isOneOf(byteAt(line, from), quotes)
	if isQuoted {
		from++
	}
	sure := max(s.sure, Likely)
	at := from
	for range 3 {
		at = until(line, at, `"'`)
		if at == len(line) {
			return
		}
		start, end := valueAt(s.text[:min(at+longestValue, len(s.text))], at, m.role)
		r := roleInExpression(m, line[from:at], isQuoted)
		if isCredible(r, s.text[start:end], sure) && !s.isPublic(m, s.text[start:end]) {
			s.add(start, end, m.name)
			return
		}
		at = min(end+1, len(line))
	}
}

// roleInExpression returns what a string is, given the code between a secret's name and it.
func roleInExpression(m mention, between string, isQuoted bool) role {
	const (
		fallbacks wordList = "|| ?? ?: default= default: .orelse( .unwrap_or( .getorelse("
		getters   wordList = "env get fetch config setting"
		signIns   wordList = "auth login credential credentials"
	)
	code := strings.ToLower(strings.TrimSpace(between))
	depth := strings.Count(code, "(") + strings.Count(code, "[") - strings.Count(code, ")") - strings.Count(code, "]")
	isSecondArgument := depth > 0 && strings.HasSuffix(code, ",")
	switch {
	case code == "," && isQuoted, code == "(", fallbacks.ends(code), strings.HasSuffix(code, " or"), code == ") {":
		return m.role
	case strings.HasSuffix(code, "=") && isType(code[:len(code)-1]):
		return m.role
	case isSecondArgument && signIns.ends(strings.ToLower(m.name)) && strings.HasPrefix(strings.TrimLeft(code, "=: "), "("):
		return passwordRole
	case !isOneOf(byteAt(code, 0), "=:"):
		return publicRole
	case isSecondArgument && getters.occursIn(code):
		return m.role
	case strings.HasSuffix(code, "(") && strings.Count(code, "(") == 1, len(code) <= len(":= b"):
		return vagueRole // SecretStr("…"), b"…"
	}
	return publicRole
}

// isType reports whether code is like ": string", ": &'static str", "[]" or "As String".
func isType(code string) bool {
	const types wordList = "str char [] byte text"
	return consistsOf(code, " :&[]<>?|*._") && types.occursIn(code) && len(code) < 32
}

// signIn looks at the arguments of a call such as login("user", "password") or Client("key").
func (s *search) signIn(at int) {
	line := upToLineEnd(s.text, at, nearby)
	for {
		at = until(line, at, `"')`)
		if !isOneOf(byteAt(line, at), `"'`) {
			return
		}
		end := closingQuote(s.text[:min(at+nearby, len(s.text))], at+1, line[at])
		value := s.text[at+1 : end]
		isLater := strings.HasSuffix(strings.TrimRight(line[:at], blanks), ",")
		fits := isLater && isStrongPassword(value) || isOpaque(value) && !isHex(value)
		if fits && isCredible(passwordRole, value, max(s.sure, Likely)) {
			s.add(at+1, end, "password")
		}
		at = min(end+1, len(line))
	}
}

// identifiedBy looks at SQL's IDENTIFIED BY 'password'.
func (s *search) identifiedBy(at int) {
	line := upToLineEnd(s.text, at, nearby)
	by := max(strings.Index(line[at:], " by "), strings.Index(line[at:], " BY "))
	if by < 0 {
		return
	}
	start, end := valueAt(line, at+by+len(" by "), passwordRole)
	isSQL := s.text[at-1] == 'D' || byteAt(line, start-1) == '\''
	if isSQL && isCredible(passwordRole, line[start:end], max(s.sure, Likely)) {
		s.add(start, end, "password")
	}
}
