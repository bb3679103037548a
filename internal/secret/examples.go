package secret

import (
	"encoding/base64"
	"strings"
)

// stockPasswords are what documentation and local containers use.
const stockPasswords wordList = "password passwd pass pwd secret token key apikey mypassword mysecret mypass mysecretpassword " +
	"postgres mysql redis root admin guest user test demo value foo bar changeit"

// isExample reports whether a value was made up for documentation or a test. It matters only in skills:
// in the user's own files, a poor password is still a password.
func isExample(value string) bool {
	word := strings.TrimRight(value, digits)
	number := value[len(word):]
	isStockNumber := len(number) <= 3 || number == "1234" || len(number) == 4 && strings.HasPrefix(number, "20")
	isNumberedWord := isStockNumber && classesOf(word) == lowerClass && len(word) < 10 && !isGenerated(word)
	return isNumberedWord || hasSequence(value) || isStockPhrase(value) || isEncodedExample(value)
}

// hasSequence reports whether a value counts up or runs along the keyboard.
func hasSequence(value string) bool {
	const sequences wordList = "123456 abcdef abc123 xyz789 xyz123 a1b2c3 1a2b3c qwerty deadbeef 987654"
	return sequences.occursIn(strings.ToLower(value))
}

// isStockPhrase reports whether next to nothing is left of a value without the words that examples are made of.
func isStockPhrase(value string) bool {
	// A word comes before any that it contains.
	const stockWords wordList = "password passwd passphrase pass secret secure strong super complex hunter letmein welcome admin root user " +
		"testing test demo mock temp token key api access refresh client valid wrong old new very some local dev prod jwt " +
		"postgres mysql redis mongo minio neoaj grafana correct horse battery staple troubador word hashed change my db"
	plain := strings.Map(unleet, strings.ToLower(strings.TrimRight(value, digits+"!@#$%.")))
	rest := plain
	for word := range strings.FieldsSeq(string(stockWords)) {
		rest = strings.ReplaceAll(rest, word, "")
	}
	return len(rest) <= 3 && len(rest)*2 < len(plain)
}

// unleet returns the letter that a character stands for in "p@ssw0rd", and drops marks.
func unleet(r rune) rune {
	const disguises, letters = "013457@$", "oieastas"
	i := strings.IndexRune(disguises, r)
	switch {
	case i >= 0:
		return rune(letters[i])
	case r < 0x80 && !isAlnum(byte(r)):
		return -1
	}
	return r
}

// isEncodedExample reports whether a value is an example in base64, or a JWT whose claims are.
func isEncodedExample(value string) bool {
	if strings.HasPrefix(value, "eyJ") && strings.Contains(value, ".") {
		const exampleClaims wordList = "1234567890 example -demo"
		claims, _ := decodeBase64(strings.Split(value, ".")[1])
		return len(value) < 64 || exampleClaims.occursIn(claims)
	}
	text, isText := decodeBase64(value)
	password := text[strings.IndexByte(text, ':')+1:]
	return isText && (isStockPhrase(password) || isPlaceholder(password) || hasSequence(password) || variety(password) < 2)
}

// decodeBase64 reads either alphabet, and reports whether the result is printable.
func decodeBase64(value string) (text string, isText bool) {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(value, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(value, "="))
	isUnprintable := func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }
	return string(data), err == nil && len(data) > 0 && !strings.ContainsFunc(string(data), isUnprintable)
}
