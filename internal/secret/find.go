package secret

import (
	"slices"
	"strings"
)

// Certainty is how sure a search must be. The less a false alarm costs, the lower it is.
type Certainty int

// The certainties.
const (
	Possible     Certainty = iota // configuration, and anything shown
	Likely                        // the user's own instructions
	Unmistakable                  // skills, which are full of examples
)

// Span is where a credential lies.
type Span struct {
	Start, End int
	// Name is what the text calls it, if anything.
	Name string
}

type search struct {
	text  string
	sure  Certainty
	spans []Span
}

// Find returns the credentials in text, in order and apart. It takes time in proportion to the text.
func Find(text string, sure Certainty) []Span {
	s := search{text: text, sure: sure}
	s.longWords()
	s.each("=", s.assignment)
	s.each(":", s.assignment)
	s.each("://", s.userInfo)
	s.each("--", s.flag)
	s.each("-----BEGIN ", s.privateKey)
	return s.merged()
}

// findInBinary trusts only a provider's prefix and a private key. Noise spells a name such as "pw=" by chance.
func findInBinary(data string) []Span {
	s := search{text: data, sure: Unmistakable}
	s.longWords()
	s.each("-----BEGIN ", s.privateKey)
	return s.merged()
}

// InField is Find for the value of a variable, header or flag, whose name counts too.
func InField(name, value string) []Span {
	s := search{text: value, spans: Find(value, Possible)}
	start := afterScheme(value, 0)
	switch rest := value[start:]; {
	case isSecretName(name) && isCredible(name, rest, Possible),
		start > 0 && !isNoValue(rest),
		!isPublicName(name) && isRandom(rest) && wordEnd(rest, 0) >= len(strings.TrimRight(rest, "=")) && !isNoValue(rest):
		s.add(start, len(value), name)
	case strings.Contains(value, "://"):
		s.each("/", s.pathSegment)
	}
	return s.merged()
}

func (s *search) add(start, end int, name string) { s.spans = append(s.spans, Span{start, end, name}) }

func (s *search) merged() []Span {
	slices.SortStableFunc(s.spans, func(a, b Span) int { return a.Start - b.Start })
	var apart []Span
	for _, span := range s.spans {
		last := len(apart) - 1
		if last < 0 || span.Start > apart[last].End {
			apart = append(apart, span)
			continue
		}
		if apart[last].End = max(apart[last].End, span.End); apart[last].Name == "" {
			apart[last].Name = span.Name
		}
	}
	return apart
}

// each calls look at every mark. look returns where the search may go on, or 0.
func (s *search) each(mark string, look func(at int) int) {
	for from := 0; ; {
		i := strings.Index(s.text[from:], mark)
		if i < 0 {
			return
		}
		from = max(look(from+i), from+i+len(mark))
	}
}

var inWord = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlnum(byte(c)) || strings.IndexByte("_-.+/", byte(c)) >= 0
	}
	return table
}()

func wordEnd(text string, at int) int {
	for at < len(text) && inWord[text[at]] {
		at++
	}
	return at
}

// longWords looks at each word that is long enough to have a known shape.
// It tests the far end first, and so passes over most of a text.
func (s *search) longWords() {
	const shortest = 20
	for start := 0; start+shortest <= len(s.text); {
		at := start + shortest - 1
		for at >= start && inWord[s.text[at]] {
			at--
		}
		if at < start {
			at = wordEnd(s.text, start+shortest)
			s.word(start, start+len(strings.TrimRight(s.text[start:at], ".")))
		}
		start = at + 1
	}
}

func (s *search) word(start, end int) {
	word, before := s.text[start:end], s.text[max(start-12, 0):start]
	believed := func(value string) bool { return s.sure == Possible || !isPlaceholder(value) }
	if len(word) < 20 {
		return
	}
	if bot := strings.TrimSuffix(before, ":"); strings.HasPrefix(word, "AA") && len(word) >= 34 && len(bot)-len(strings.TrimRight(bot, "0123456789")) >= 8 {
		if token, _, _ := strings.Cut(word, "/"); believed(token) {
			s.add(start-len(before)+len(strings.TrimRight(bot, "0123456789")), start+len(token), "token")
		}
		return
	}
	if (strings.HasSuffix(before, "Bearer ") || strings.HasSuffix(before, "bearer ")) && isCredible("token", word, max(s.sure, Likely)) {
		s.add(start, end+len(s.text[end:])-len(strings.TrimLeft(s.text[end:], "=")), "token")
		return
	}
	hook := strings.Contains(word, "hooks.slack.com/") || strings.Contains(word, "/api/webhooks/")
	if last := strings.LastIndexByte(word, '/') + 1; hook && isRandom(word[last:]) && believed(word) {
		s.add(start+last, end, "token")
		return
	}
	if before != "" && before[len(before)-1] == '\\' { // the n of \n
		word, start = word[1:], start+1
	}
	if strings.HasPrefix(word, "1//0") && hasKnownShape(word) && believed(word) {
		s.add(start, end, "")
	}
	// Encoded data holds any prefix by chance, so only a path is taken apart.
	if len(word) > 200 && strings.Count(word, "+") > 1 {
		return
	}
	for part := range strings.SplitSeq(word, "/") {
		if token := strings.TrimLeft(part, "-+._"); len(token) >= 20 && hasKnownShape(token) && believed(token) {
			s.add(start+len(part)-len(token), start+len(part), "")
		}
		start += len(part) + 1
	}
}

const quotes = "\"'`"

// assignment looks at NAME=value, name: value and "name": "value".
func (s *search) assignment(at int) int {
	const longestName = 80
	before := strings.TrimRight(s.text[max(at-longestName, 0):at], " \t\\*"+quotes)
	start := len(before)
	for start > 0 && (isAlnum(before[start-1]) || before[start-1] == '_' || before[start-1] == '-') {
		start--
	}
	name := before[start:]
	if strings.EqualFold(name, "key") && start > 3 && strings.EqualFold(before[start-4:start], "api ") {
		name = "api key"
	}
	if len(name) < 2 || strings.HasPrefix(s.text[at+1:], "//") || start > 1 && before[start-2:start] == "${" {
		return 0
	}
	return s.named(name, at+1)
}

// flag looks at --name value.
func (s *search) flag(at int) int {
	end := wordEnd(s.text, at)
	if name := flagName(s.text[at:end]); name != "" && strings.HasPrefix(s.text[end:], " ") {
		return max(s.named(name, end), end)
	}
	return end
}

// named looks at the value that follows a name.
func (s *search) named(name string, from int) int {
	const longestValue = 8192
	text := s.text[:min(from+longestValue, len(s.text))]
	start := len(text) - len(strings.TrimLeft(text[from:], " \t"))
	if strings.HasPrefix(text[start:], "** ") {
		start += len("** ")
	}
	if strings.HasPrefix(text[start:], `\"`) {
		start++
	}
	ends := " \t\r\n,;&\\" + quotes
	if start < len(text) && strings.IndexByte(quotes, text[start]) >= 0 {
		ends = "\r\n\\" + text[start:start+1]
		start++
	}
	start = afterScheme(text, start)
	// Most values are too short, which is quicker to see than that the name is ordinary.
	if start+3 > len(text) || strings.ContainsAny(text[start:start+3], ends) || !isSecretName(name) {
		return 0
	}
	value := text[start:]
	if end := strings.IndexAny(value, ends); end >= 0 {
		value = value[:end]
	}
	if ends[0] == ' ' && !strings.Contains(value, "(") {
		value = strings.TrimRight(value, ".)}")
	}
	if (s.sure == Possible || !strings.Contains(value, " ")) && isCredible(name, value, s.sure) {
		s.add(start, start+len(value), name)
	} else if len(value) < 256 {
		return 0
	}
	return start + len(value)
}

// afterScheme passes the "Bearer " that a header's credential follows.
func afterScheme(text string, at int) int {
	for _, scheme := range []string{"bearer ", "basic ", "token ", "apikey ", "api-key "} {
		if end := at + len(scheme); end <= len(text) && strings.EqualFold(text[at:end], scheme) {
			return end
		}
	}
	return at
}

// userInfo looks at the user:password@ of an address.
func (s *search) userInfo(at int) int {
	start := at + len("://")
	authority := s.text[start:min(start+512, len(s.text))]
	if end := strings.IndexAny(authority, " \t\r\n/"+quotes); end >= 0 {
		authority = authority[:end]
	}
	host := strings.LastIndexByte(authority, '@')
	if host < 0 {
		return 0
	}
	user, password, paired := strings.Cut(authority[:host], ":")
	usual := password == user || passwordWords[strings.ToLower(password)] || password == "secret" || isPlaceholder(password)
	switch {
	case isRandom(user) && (s.sure == Possible || !isPlaceholder(user)):
		s.add(start, start+host, "token")
	case !paired || password == "" || isNoValue(password) && !isAlnum(password[0]):
	case s.sure == Possible || !usual && (s.sure == Likely || isCredible("password", password, Likely)):
		s.add(start+len(user)+1, start+host, "password")
	}
	return start + host
}

// pathSegment looks at one part of an address's path, which some services use as the key.
func (s *search) pathSegment(at int) int {
	end := at + 1
	for end < len(s.text) && (isAlnum(s.text[end]) || strings.IndexByte("_-=", s.text[end]) >= 0) {
		end++
	}
	if isRandom(s.text[at+1 : end]) {
		s.add(at+1, end, "token")
	}
	return end
}

func (s *search) privateKey(at int) int {
	label, _, _ := strings.Cut(s.text[at+len("-----"):min(at+64, len(s.text))], "-----")
	if !strings.Contains(label, "PRIVATE KEY") {
		return 0
	}
	start := min(at+len(label)+2*len("-----"), len(s.text))
	body, _, closed := strings.Cut(s.text[start:], "-----")
	if !closed {
		body, _, _ = strings.Cut(body, "\n\n")
	}
	trimmed := strings.TrimLeft(body, " \r\n")
	if len(trimmed) >= 40 && changes(trimmed)*4 > len(trimmed) {
		s.add(start+len(body)-len(trimmed), start+len(strings.TrimRight(body, " \r\n")), "private key")
	}
	return start + len(body)
}
