package secret

import "strings"

// This file finds the value that a sentence or a table gives to a secret's name.

const (
	// linkWords stand between a name and its value.
	linkWords wordList = "is was to be now still remains currently use try ist lautet est es é = | - – — -> → =>"
	// unspacedLinks do so in Chinese and Japanese.
	unspacedLinks = "是为は"
	// loginNames may be followed by "user / password".
	loginNames wordList = "login logins credentials credential creds auth account"
	// mostWords is how many words a value may stand from its name, as in "the password for the staging database is".
	mostWords = 9
)

func (s *search) inProse(m mention) {
	s.afterInSentence(m)
	if m.role < tokenRole {
		return
	}
	s.beforeInSentence(m)
	s.onNextLine(m)
	s.inColumn(m)
}

// afterInSentence looks at the word after a name, and at later ones that a link or quotes single out.
func (s *search) afterInSentence(m mention) {
	line := upToLineEnd(s.text, m.end, nearby)
	at := skip(line, m.end, quotes+"*:)")
	rest := strings.TrimLeft(line[at:], unspacedLinks)
	if len(rest) == len(line[at:]) && byteAt(rest, 0) != ' ' {
		return
	}
	at = len(line) - len(rest)
	isLogin := loginNames.has(strings.ToLower(m.name))
	previous := ""
	for range mostWords {
		at = skip(line, at, blanks)
		if at == len(line) {
			return
		}
		end := until(line, at, blanks)
		word := line[at:end]
		if len(word) >= 6 && s.isValueInSentence(m, previous, at) || isLogin && s.loginPair(previous, at, end) {
			return
		}
		// "The token id is" and "the password hash is" speak of something else.
		changesSubject := previous == "" && aboutWords.has(strings.TrimRight(word, ":,")) && !isLogin
		if changesSubject || strings.HasSuffix(word, ".") || strings.HasSuffix(word, ";") {
			return
		}
		previous, at = word, end
	}
}

// isValueInSentence adds the word at a position if it is the value of a name. previous is "" right after the name.
func (s *search) isValueInSentence(m mention, previous string, at int) bool {
	text := s.text[:min(at+longestValue, len(s.text))]
	at = skip(text, at, "*(")
	isQuoted := isOneOf(byteAt(text, at), quotes)
	// Most words are plain, and this is the quickest way to see it.
	plainEnd := runEnd(text, min(at+1, len(text)), isLower)
	if !isQuoted && isOneOf(byteAt(text, plainEnd), " \n") && plainEnd-at < shortestToken {
		return false
	}
	isLinked := linkWords.has(previous) || strings.HasSuffix(strings.TrimRight(previous, "*"), ":")
	if previous != "" && !isLinked && !isQuoted {
		return false
	}
	start, end := valueAt(text, at, m.role)
	value := text[start:end]
	var fits bool
	switch {
	case m.role != passwordRole:
		// Commits and ids stand near such words too, so it takes a link to believe in hex.
		fits = isOpaque(value) || isRandom(value) && (isLinked || previous == "") && m.role == tokenRole
		fits = fits || m.role == tokenRole && (previous == "is" || previous == "") && isStrongPassword(value)
		// So do the addresses of coins, after a bare "token".
		fits = fits && (isLinked || isQuoted || s.sure < Unmistakable || m.name != "token")
	case !m.isEverydayWord() && (isLinked || previous == ""):
		fits = true
	default:
		fits = isStrongPassword(value)
	}
	credible := isCredible
	// In `the password is "sunflower"` even a plain word is one, unlike in `the password is "hashed"`.
	if m.role == passwordRole && previous == "is" && isQuoted && consistsOf(value, "") && !strings.HasSuffix(value, "ed") {
		credible = isCredibleWhereFirm
	}
	if !fits || !credible(m.role, value, max(s.sure, Likely)) || s.isPublic(m, value) || namesSomethingElse(text[m.end:at]) {
		return false
	}
	s.add(start, end, m.name)
	return true
}

// namesSomethingElse reports whether the words between a name and a value have turned to a commit, an id or the like.
func namesSomethingElse(between string) bool {
	const others wordList = "id ids commit hash sha checksum digest fingerprint ticket issue version revision prefix named called item entry see"
	for _, word := range nameWords(between) {
		if others.has(word) || isPublicWord(word) {
			return true
		}
	}
	return false
}

// loginPair adds the password of "admin / password", "admin with password", "admin/password" or "admin:password".
func (s *search) loginPair(previous string, at, end int) bool {
	at = skip(s.text[:end], at, quotes+"*(")
	if previous != "/" && previous != "with" {
		user := runEnd(s.text[:end], at, func(c byte) bool { return inName(c) || isOneOf(c, ".@") })
		if user == at || user == end || !isOneOf(s.text[user], ":/") {
			return false
		}
		at = user + 1
	}
	end = bareEnd(s.text[:end], at, passwordRole)
	password := s.text[at:end]
	if strings.Contains(password, "/") || !isStrongPassword(password) || !isCredible(passwordRole, password, max(s.sure, Likely)) {
		return false
	}
	s.add(at, end, "password")
	return true
}

// beforeInSentence looks at "use VALUE as the password" and "VALUE is the API key".
func (s *search) beforeInSentence(m mention) {
	const reach = 40
	before := lineBefore(s.text, m.start, reach)
	link := max(strings.LastIndex(before, " as "), strings.LastIndex(before, " is the "), strings.LastIndex(before, " for the "))
	if link < 0 || strings.Count(before[link:], " ") > 5 {
		return
	}
	end := m.start - len(before) + link
	line := lineBefore(s.text, end, nearby)
	word := line[strings.LastIndexByte(line, ' ')+1:]
	value := strings.Trim(word, quotes+"*")
	isStriking := isOpaque(value) || m.role == passwordRole && isStrongPassword(value) || isRandom(value) && !isHex(value)
	if isStriking && isCredible(m.role, value, max(s.sure, Likely)) {
		start := end - len(word) + strings.Index(word, value)
		s.add(start, start+len(value), m.name)
	}
}

// onNextLine looks at a value that stands alone under a line such as "API key (staging):" or "API_KEY = (".
func (s *search) onNextLine(m mention) {
	end := len(upToLineEnd(s.text, m.end, nearby/2))
	rest := strings.TrimRight(s.text[m.end:end], " \r*>|-")
	if rest == "" || !isOneOf(rest[len(rest)-1], `:=(\`) || namesSomethingElse(rest) {
		return
	}
	near := s.text[:min(end+nearby, len(s.text))]
	at := skip(near, end, spaces)
	if strings.HasPrefix(near[at:], "```") {
		at = skip(near, until(near, at, "\n"), spaces)
	}
	line := upToLineEnd(s.text, at, longestValue)
	start, stop := valueAt(line, at, m.role)
	value := line[start:stop]
	isAlone := strings.Trim(line[stop:], quotes+" \r,;)") == ""
	isStriking := isRandom(value) && consistsOf(strings.TrimRight(value, "="), "-_+/.") || m.role == passwordRole && isStrongPassword(value)
	if isAlone && isStriking && isCredible(m.role, value, max(s.sure, Likely)) {
		s.add(start, stop, m.name)
	}
}

// inColumn looks at the cells under a name that heads a column of a Markdown table.
func (s *search) inColumn(m mention) {
	const widestHeader, mostRows = 400, 200
	if byteAt(s.text, skip(s.text, m.end, " *`")) != '|' || m.name == "PIN" {
		return
	}
	before := strings.TrimLeft(lineBefore(s.text, m.start, widestHeader), blanks)
	at := len(upToLineEnd(s.text, m.end, widestHeader)) + 1
	if !strings.HasPrefix(before, "|") || at >= len(s.text) {
		return
	}
	rule := upToLineEnd(s.text, at, widestHeader)[at:]
	if !strings.Contains(rule, "-") || strings.Trim(rule, "|-: \t\r") != "" {
		return
	}
	column := strings.Count(before, "|")
	at += len(rule) + 1
	for rows := 0; rows < mostRows && at < len(s.text); rows++ {
		row := upToLineEnd(s.text, at, longestValue)
		isNextTable := strings.Trim(row[at:], "|-: \t\r") == ""
		if byteAt(row, skip(row, at, blanks)) != '|' || isNextTable {
			return
		}
		s.cell(m, row, at, column)
		at = len(row) + 1
	}
}

// cell looks at what follows the given number of bars in the row that starts at a position.
func (s *search) cell(m mention, row string, at, column int) {
	for range column {
		at = min(until(row, at, "|")+1, len(row))
	}
	row = row[:until(row, at, "|")]
	start, end := valueAt(row, skip(row, at, " *"), m.role)
	if isCredible(m.role, row[start:end], max(s.sure, Likely)) {
		s.add(start, end, m.name)
	}
}
