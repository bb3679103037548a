package secret

import (
	"net/url"
	"strings"
)

// This file finds credentials by their place in a URL or a connection string.

// address looks at the URL whose "://" is at a position, and returns where it stopped reading.
func (s *search) address(at int) int {
	start := at + len("://")
	end := addressEnd(s.text, start)
	text := s.text[:end]
	host := s.userInfo(text, start)
	path := until(text, host, "/?#")
	query := until(text, path, "?#")
	s.pathTokens(text[:query], path, text[host:path])
	s.queryTokens(text, query)
	return end
}

// addressEnd returns where an address ends, or where a second one starts in the same word.
func addressEnd(text string, at int) int {
	for ; at < len(text); at++ {
		if !inWord[text[at]] && (isOneOf(text[at], spaces+quotes) || strings.HasPrefix(text[at:], "://")) {
			break
		}
	}
	return at
}

// userInfo looks at the user:password@ of an address, and returns where the host starts.
func (s *search) userInfo(text string, start int) int {
	at := hostMark(text, start)
	if at < 0 {
		return start
	}
	user, password, _ := strings.Cut(text[start:at], ":")
	if isRandom(user) && !isEmail(user) && !strings.Contains(user, "%40") && s.believes(user) {
		s.add(start, at, "token")
	} else if s.isAddressPassword(user, password) {
		s.add(at-len(password), at, "password")
	}
	return at + 1
}

// hostMark returns the position of the "@" before an address's host, or -1.
// People paste passwords unescaped, so one may hold "/", "#", "?" and "@" itself.
func hostMark(text string, start int) int {
	const longestUserInfo = 512
	text = text[:min(start+longestUserInfo, len(text))]
	authority := until(text, start, "/?#")
	colon := until(text[:authority], start, ":")
	port := skip(text, min(colon+1, authority), digits)
	isHostAndPort := port == authority && port > colon+1 || byteAt(text, start) == '[' || isOneOf(byteAt(text, colon+1), "{<$")
	if colon == authority || isHostAndPort {
		text = text[:authority]
	}
	for at := until(text, start, "@"); at < len(text); at = until(text, at+1, "@") {
		host := until(text, at+1, "/?,")
		if !strings.ContainsAny(text[at+1:host], "@#!") {
			return at
		}
	}
	return -1
}

func (s *search) isAddressPassword(user, password string) bool {
	if password == "" || s.sure > Possible && password == user {
		return false
	}
	// Here a short number or a word such as "token" is no switch.
	if s.sure == Possible && consistsOf(password, "") && !isPlaceholder(password) {
		return true
	}
	return isCredibleWhereFirm(passwordRole, password, s.sure)
}

// pathTokens looks at the parts of an address's path, which some services use as the key.
func (s *search) pathTokens(text string, at int, host string) {
	const (
		// Anyone who has the address of one of these may use it.
		hookMarks wordList = "hook /services/ /trigger /with/key/ hc-ping. infura.io alchemy.com quiknode. ankr.com /ping/ /push/ /ingest /receiver/"
		keyParts  wordList = "key keys token tokens secret apikey api-key api_key auth s k private"
		// What follows one of these names a thing, and opens nothing.
		idParts wordList = "d commit commits blob tree raw gist file files folders document documents docs page pages design board " +
			"project projects workspace workspaces tenant tenants org orgs organizations account accounts subscriptions user users " +
			"team teams app apps id ids zones spaces databases collections datasets items assets images ipfs tx address sha256 " +
			"archive releases builds runs jobs agents servers channel playlist track playbooks"
		idHosts wordList = "github gitlab notion. google. figma. microsoftonline. youtu cdn gateway.ai.cloudflare"
	)
	if len(text)-at < shortestToken {
		return
	}
	whole := text[at-len(host):]
	isService := strings.Contains(whole, "mcp") || strings.HasSuffix(whole, "/sse")
	isHook := hookMarks.occursIn(whole) && !strings.Contains(host, "github")
	previous := ""
	for at < len(text) {
		start := at + 1
		at = until(text, start, "/")
		part := strings.TrimRight(text[start:at], ".,;:*)]>")
		var isToken bool
		switch {
		case len(part) < 16 || !consistsOf(part, "-_=%") || idParts.has(previous) || !isRandom(part):
		case isHook, keyParts.has(previous) && (s.sure == Possible || isService):
			isToken = true
		case idHosts.occursIn(host):
		case s.sure == Possible:
			isToken = isOpaque(part) || isService && len(part) >= shortestToken
		default:
			isToken = isService && isOpaque(part)
		}
		if isToken && s.believes(part) {
			s.add(start, start+len(part), "token")
		}
		previous = part
	}
}

// queryTokens looks at the values in a query that no secret's name gives away.
func (s *search) queryTokens(text string, at int) {
	const keyNames wordList = "code k appid app_id ticket access hmac license"
	for at < len(text) {
		start := at + 1
		at = until(text, start, "&#")
		name, value, _ := strings.Cut(strings.TrimRight(text[start:at], ".,;:*)]>"), "=")
		if len(value) < 16 {
			continue
		}
		isKey := keyNames.has(strings.ToLower(name)) && isRandom(value)
		isUnexplained := s.sure == Possible && roleOf(name) == neutralRole && isOpaque(value) && !isEncodedJSON(value)
		if (isKey || isUnexplained) && s.believes(value) || s.hidesCredential(value) {
			start += len(name) + len("=")
			s.add(start, start+len(value), name)
		}
	}
}

func isEncodedJSON(value string) bool {
	text, isText := decodeBase64(value)
	return isText && text[0] == '{'
}

// hidesCredential reports whether a value is text in base64 or with %-escapes, and that holds a credential.
func (s *search) hidesCredential(value string) bool {
	if s.isDecoded || len(value) > longestValue {
		return false
	}
	text, err := url.PathUnescape(value)
	if err != nil {
		return false
	}
	decoded, isText := decodeBase64(text)
	if isText {
		text = decoded
	}
	inner := search{text: text, sure: s.sure, isDecoded: true}
	return text != value && len(inner.run()) > 0
}

// isMediaLink reports whether text ends in the start of a link to a picture or the like.
// Its token opens that one file, and was published with it.
func isMediaLink(text string) bool {
	const marks wordList = "alt=media .png? .jpg? .jpeg? .gif? .svg? .webp? .avif? .mp4?"
	return marks.occursIn(text[strings.LastIndexAny(text, " \"'")+1:])
}

// dataSource looks at the "@" of an address without a scheme: scott/tiger@db:1521, app:secret@tcp(db).
func (s *search) dataSource(at int) int {
	const longestLogin = 128
	host := runEnd(s.text, at+1, func(c byte) bool { return inName(c) || c == '.' })
	rest := s.text[at+1:]
	hasPort := byteAt(s.text, host) == ':' && skip(s.text, host+1, digits) > host+2 && !strings.HasPrefix(rest, "sha")
	isDatabase := hasPort || wordList("tcp( unix( // (DESCRIPTION").starts(rest)
	before := lineBefore(s.text, at, longestLogin)
	login := before[strings.LastIndexAny(before, blanks+quotes+"=(")+1:]
	if strings.Contains(login, "://") {
		return host
	}
	login = strings.TrimPrefix(login, "jdbc:oracle:thin:")
	user := runEnd(login, 0, func(c byte) bool { return inName(c) || c == '.' })
	if user == 0 || !isOneOf(byteAt(login, user), ":/") {
		return host
	}
	password := login[user+1:]
	// Packages and images are spelled owner/name@version.
	isLogin := isDatabase || isLetter(byteAt(rest, 0)) && !strings.Contains(password, "/") && isStrongPassword(password)
	if isLogin && login[:user] != "mailto" && s.isAddressPassword(login[:user], password) {
		s.add(at-len(password), at, "password")
	}
	return host
}
