package secret

import (
	"strings"
	"sync"
)

// A cue is a few letters near which a credential may stand: part of a name such as "token", or a program such as
// mysql. One pass finds them all, and the rest of a text is never looked at again.
type cue struct {
	text string
	kind cueKind
}

type cueKind int

const (
	namePart cueKind = iota
	unspacedName
	programName
	loginPhrase
	signInCall
	sqlClause
)

const (
	// nameParts end a word of every name that roleOf takes for a secret's.
	nameParts wordList = "pass passe password passwd passphrase passcode passwort kennwort senha pwd pw= pw: pw\" pw' pw` psk pin " +
		"token secret key pat jwt bearer auth authorization cred credential login cookie session sessionid sessid sid sig signature dsn " +
		"webhook salt pepper mnemonic"
	// signInCalls end the names of functions that take a password or a key without saying so.
	signInCalls wordList = "connect( connection( authenticate( bind_s( login( auth( credential( credentials( client( " +
		"jwt.sign( jwt.encode( jwt.verify( jwt.decode( hmac( hmac.new( fernet("
	// unspacedNames mean "password" in scripts whose words cannot be told apart by ASCII's rules.
	unspacedNames wordList = "密码 密碼 密钥 パスワード 비밀번호 пароль Пароль contraseña hasło"
)

// cueTable leads from a hash of three bytes to the cues that may start with them.
type cueTable struct {
	slots  [1 << slotBits]uint8
	groups [][]cue // group 0 is empty
}

const slotBits = 15

var (
	buildCues sync.Once
	allCues   cueTable
)

// slotOf hashes the first three of four bytes, whatever their case. Four are read because that is one instruction.
func slotOf(four string) uint32 {
	const toLower, goldenRatio = 0x202020, 0x9E3779B1
	word := uint32(four[0]) | uint32(four[1])<<8 | uint32(four[2])<<16 | uint32(four[3])<<24
	// The shift drops the fourth byte.
	return (word | toLower) * (goldenRatio << 8 & 0xFFFFFFFF) >> (32 - slotBits)
}

func (t *cueTable) add(text string, kind cueKind) {
	slot := &t.slots[slotOf(text+" ")]
	if *slot == 0 {
		*slot = uint8(len(t.groups))
		t.groups = append(t.groups, nil)
	}
	t.groups[*slot] = append(t.groups[*slot], cue{text, kind})
}

func (t *cueTable) build() {
	t.groups = [][]cue{nil}
	for text := range strings.FieldsSeq(string(nameParts)) {
		t.add(text, namePart)
	}
	t.add("pw ", namePart)
	for text := range strings.FieldsSeq(string(unspacedNames)) {
		t.add(text, unspacedName)
	}
	for _, text := range [...]string{"log in", "sign in", "account"} {
		t.add(text, loginPhrase)
	}
	for _, text := range strings.Fields(string(signInCalls)) {
		t.add(text, signInCall)
	}
	t.add("identified ", sqlClause)
	for _, text := range programCues() {
		t.add(text, programName)
	}
}

// next returns the first position from at on where a cue may start, and the cues to try there.
// It is the hottest loop of an import, and inlined it loses its registers.
//
//go:noinline
func (t *cueTable) next(text string, at int) (int, []cue) {
	for rest := text[at:]; len(rest) >= 4; rest = rest[1:] {
		group := t.slots[slotOf(rest[:4])]
		if group != 0 {
			return len(text) - len(rest), t.groups[group]
		}
	}
	return len(text), nil
}

// cues looks at the surroundings of every cue.
func (s *search) cues() {
	buildCues.Do(allCues.build)
	// Names and commands each pass over what they have read, but not over what the other has.
	namesFrom, commandsFrom := 0, 0
	for at := 0; at < len(s.text); at++ {
		var group []cue
		at, group = allCues.next(s.text, at)
		for _, c := range group {
			rest, end := s.text[at:], at+len(c.text)
			switch {
			case end > len(s.text) || s.text[end-1]|0x20 != c.text[len(c.text)-1]|0x20: // the quickest way to rule most out
			case c.kind == programName:
				if at >= commandsFrom && strings.HasPrefix(rest, c.text) {
					commandsFrom = max(commandsFrom, s.command(at, end))
				}
			case !hasPrefixFold(rest, c.text):
			case c.kind == signInCall:
				s.signIn(end)
			case at < namesFrom:
			case c.kind == loginPhrase:
				if !isLetter(byteAt(s.text, at-1)) {
					s.afterInSentence(mention{name: "login", role: neutralRole, start: at, end: end})
				}
			case c.kind == sqlClause:
				s.identifiedBy(end - 1)
			case c.kind == unspacedName:
				namesFrom = s.afterName(mention{name: "password", role: passwordRole, start: at, end: end})
			case endsWord(s.text, end):
				namesFrom = s.name(at)
			}
		}
	}
}

// endsWord reports whether a word, or its plural, ends at a position: "key" does in keyFile, but not in keyboard.
func endsWord(text string, end int) bool {
	if !isLetter(text[end-1]) {
		return true
	}
	if byteAt(text, end)|0x20 == 's' {
		end++
	}
	next := byteAt(text, end)
	return !isLetter(next) || isUpper(next) && isLower(text[end-1])
}
