package secret

import (
	"strings"
	"sync"
)

// This file finds the credentials that their own spelling gives away.

const shortestToken = 20

var inWord = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlnum(byte(c)) || isOneOf(byte(c), "_-.+/")
	}
	return table
}()

func wordEnd(text string, at int) int {
	for at < len(text) && inWord[text[at]] {
		at++
	}
	return at
}

// longWords calls look for each word that is long enough to be a token.
// It tests the far end first, and so passes over most of a text.
func (s *search) longWords(look func(start, end int)) {
	for start := 0; start+shortestToken <= len(s.text); {
		at := start + shortestToken - 1
		for at >= start && inWord[s.text[at]] {
			at--
		}
		if at < start {
			at = wordEnd(s.text, start+shortestToken)
			look(start, start+len(strings.TrimRight(s.text[start:at], ".")))
		}
		start = at + 1
	}
}

func (s *search) longWord(start, end int) {
	s.providerTokens(start, end)
	s.telegramToken(start, end)
	// This is `{"` in base64: settings packed into one word.
	isPacked := strings.HasPrefix(s.text[start:end], "eyJ") && !strings.Contains(s.text[start:end], ".")
	if isPacked && s.hidesCredential(s.text[start:end]) {
		s.add(start, skip(s.text, end, "="), "")
	}
}

// believes reports whether a token of a known shape is no mere illustration of that shape.
func (s *search) believes(token string) bool {
	return !isPlaceholder(token) && (s.sure < Unmistakable || !isExample(token))
}

func (s *search) providerTokens(start, end int) {
	if end-start < shortestToken {
		return
	}
	start = afterEscape(s.text[:end], start)
	word := s.text[start:end]
	isGoogleRefreshToken := strings.HasPrefix(word, "1//0") && len(word) >= 34 && isGenerated(word)
	if isGoogleRefreshToken && s.believes(word) {
		s.add(start, end, "")
	}
	// Encoded data holds any prefix by chance, so only a path is taken apart.
	if len(word) > 200 && strings.Count(word, "+") > 1 {
		return
	}
	for part := range strings.SplitSeq(word, "/") {
		token := strings.TrimLeft(part, "-+._")
		if len(token) >= shortestToken && hasKnownShape(token) && s.believes(token) {
			s.add(start+len(part)-len(token), start+len(part), "")
		}
		start += len(part) + 1
	}
}

// afterEscape passes the end of an escape that a word starts with: \n, \x22, \u0022, %20, or a terminal's colour code.
func afterEscape(text string, start int) int {
	const hexDigits = "0123456789abcdefABCDEF"
	afterHex := func(at, count int) int { return min(skip(text, at, hexDigits), at+count) }
	before, first, afterNumber := byteAt(text, start-1), byteAt(text, start), skip(text, start, digits)
	switch {
	case before == '\\' && first == 'u':
		return afterHex(start+1, 4)
	case before == '\\' && first == 'x':
		return afterHex(start+1, 2)
	case before == '\\':
		return start + 1
	case before == '%' && strings.HasPrefix(text[start:], "25"): // escaped twice
		return afterHex(start, 4)
	case before == '%' && isDigit(first):
		return afterHex(start, 2)
	case isOneOf(before, "[;") && afterNumber > start && byteAt(text, afterNumber) == 'm':
		return afterNumber + 1
	}
	return start
}

// telegramToken looks at the second half of 1234567890:AA….
func (s *search) telegramToken(start, end int) {
	if byteAt(s.text, start-1) != ':' || !strings.HasPrefix(s.text[start:end], "AA") {
		return
	}
	bot := runStart(s.text, start-1, isDigit)
	token, _, _ := strings.Cut(s.text[start:end], "/")
	if start-bot > 8 && len(token) >= 34 && s.believes(token) {
		s.add(bot, start+len(token), "token")
	}
}

// providerPrefixes start the credentials of providers, by the fewest characters that follow them.
var providerPrefixes = [...]struct {
	least int
	texts wordList
}{
	{16, "AKIA ASIA LTAI sk_live_ rk_live_ sk_test_ rk_test_ xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxd- xapp- apb_live_ apb_"},
	{20, "sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- whsec_ GOCSPX- ya29. sq0atp- sq0csp- dckr_pat_ hvs. " +
		"hvb. tvly- xai- pplx- gsk_ nvapi- csk- lin_api_ lin_oauth_ ntn_ figd_ sntrys_ sntryu_ sbp_ sb_secret_ ctx7sk- lsv2_ " +
		"pcsk_ jina_ tskey- NRAK- glsa_ glc_ rnd_ nfp_ napi_ vcp_ pscale_tkn_ pscale_pw_ dp.st. dp.pt. ATATT ATBB PMAK- " +
		"AGE-SECRET-KEY- fm2_ xkeysib-"},
	{30, "AIza hf_ r8_ npm_ pypi- SG. shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_ secret_ dapi fc- pul- rubygems_ phx_ pat-na1- " +
		"pat-eu1- ops_ sk_ re_ key- cfut_ e2b_ apify_api_ hch- sk.eyJ AKCp bkua_ CCIPAT_ sqp_ squ_ CFPAT- dt0c01. HRKU- sgp_ fw_"},
}

type prefix struct {
	text  string
	least int
}

var (
	sortPrefixes        sync.Once
	prefixesByFirstByte [256][]prefix
)

// prefixesFor returns the prefixes that start with a byte.
func prefixesFor(first byte) []prefix {
	sortPrefixes.Do(func() {
		for _, group := range providerPrefixes {
			for text := range strings.FieldsSeq(string(group.texts)) {
				prefixesByFirstByte[text[0]] = append(prefixesByFirstByte[text[0]], prefix{text, group.least})
			}
		}
	})
	return prefixesByFirstByte[first]
}

// hasKnownShape reports whether a word is spelled as some provider spells its credentials.
func hasKnownShape(word string) bool {
	for _, p := range prefixesFor(word[0]) {
		body, found := strings.CutPrefix(word, p.text)
		if found && len(body) >= p.least && isTokenBody(body) {
			return true
		}
	}
	if strings.Count(word, ".") != 2 {
		return false
	}
	parts := strings.Split(word, ".")
	isJWT := strings.HasPrefix(parts[0], "eyJ") && strings.HasPrefix(parts[1], "eyJ") && len(parts[2]) >= 16
	isDiscord := isOneOf(word[0], "MNO") && len(parts[0]) >= 24 && len(parts[1]) == 6 && len(parts[2]) >= 27 && isGenerated(parts[2])
	return isJWT || isDiscord
}

// isTokenBody is a lenient isGenerated, since a prefix has spoken for the word already.
func isTokenBody(body string) bool {
	rough, pairs := roughness(body)
	isOneRun := consistsOf(body, "") && (classesOf(body)&digitClass != 0 || variety(body) == 1)
	return isOneRun && rough*4 >= pairs || isGenerated(body)
}

func (s *search) privateKey(at int) int {
	const dashes = "-----"
	label, _, _ := strings.Cut(s.text[at+len(dashes):min(at+64, len(s.text))], dashes)
	if !strings.Contains(label, "PRIVATE KEY") {
		return 0
	}
	start := min(at+len(label)+2*len(dashes), len(s.text))
	body, _, closed := strings.Cut(s.text[start:], dashes)
	if !closed {
		body, _, _ = strings.Cut(body, "\n\n")
	}
	key := strings.Trim(body, " \r\n")
	if len(key) >= 40 && isGenerated(key) {
		from := skip(s.text, start, " \r\n")
		s.add(from, from+len(key), "private key")
	}
	return start + len(body)
}
