package secret

import (
	"math/bits"
	"strings"
)

// class is a set of sorts of character.
type class uint8

const (
	upperClass class = 1 << iota
	lowerClass
	digitClass
	symbolClass // what people put in a password, and seldom in a name
	joinerClass // all else

	letterClasses = upperClass | lowerClass
)

func classOf(c byte) class {
	switch {
	case isLower(c):
		return lowerClass
	case isUpper(c):
		return upperClass
	case isDigit(c):
		return digitClass
	case isOneOf(c, "!@#$%^&*+?~"):
		return symbolClass
	}
	return joinerClass
}

func classesOf(text string) (all class) {
	for i := range len(text) {
		all |= classOf(text[i])
	}
	return all
}

// variety counts how many of capitals, small letters, digits and symbols text has.
func variety(text string) int { return bits.OnesCount8(uint8(classesOf(text) &^ joinerClass)) }

// followers holds, for each letter, those that commonly follow it in English words.
var followers = [26]string{
	"bcdfgiklmnprstuvwy", "aeilorsu", "acehiklorstuy", "adegilorsu", "abcdefgilmnopqrstvwxy", "aefilortu", "aeghilnorsu",
	"aeiortuy", "abcdefglmnoprstvxz", "aeosu", "aeios", "adeilostuvy", "abeimopsu", "acdefgiklnostuv", "abcdfgiklmnoprstuvw",
	"aehiloprstuy", "u", "acdefgiklmnoprstuvy", "acehiklmopstuy", "acehilmorstuy", "abcdegilmnprst", "aeio", "aehinors",
	"ceipt", "eips", "aeo",
}

// roughness counts the pairs of neighbours in text, and those that a word would not have: a letter beside a digit,
// a capital after a small letter, or two letters that seldom meet. Two digits say nothing, and are no pair.
func roughness(text string) (rough, pairs int) {
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if !isAlnum(a) || !isAlnum(b) || isDigit(a) && isDigit(b) {
			continue
		}
		pairs++
		if isDigit(a) || isDigit(b) || isLower(a) && isUpper(b) || !isOneOf(b|0x20, followers[a|0x20-'a']) {
			rough++
		}
	}
	return rough, pairs
}

// isGenerated reports whether text reads as chance and not as words. About 7 pairs in 10 are rough in random
// letters and digits, and 2 in 10 in a name like getAccessToken2.
func isGenerated(text string) bool {
	rough, pairs := roughness(text)
	return rough >= 4 && rough*100 >= pairs*42 && !isShortWords(text)
}

// isShortWords reports whether text is a name such as "gpt-4o-mini-2024" or "k8s_v2_ns", whose parts are rough but few.
func isShortWords(text string) bool {
	parts := 0
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("-_./:, @", r) }) {
		rough, _ := roughness(part)
		if rough > 3 {
			return false
		}
		parts++
	}
	return parts > 1 && !isUUID(text) && !isLicenceKey(text)
}

// isRandom reports whether a value is one word that a machine drew, and is long enough for a token.
func isRandom(value string) bool {
	const shortest = 16
	return len(value) >= shortest && consistsOf(value, "-_.+/=~:%|!*$#@^&") && isGenerated(value)
}

// isOpaque is isRandom for a value with no name to go by, so that ids, hashes and paths must not pass.
func isOpaque(value string) bool {
	const shortest, hexKeyLength = 20, 32
	switch {
	case len(value) < shortest || !consistsOf(strings.TrimRight(value, "="), "-_+/") || isUUID(value):
		return false
	case isHex(value):
		// Forty and sixty-four digits are nearly always a commit and a checksum.
		return len(value) >= hexKeyLength && len(value) != 40 && len(value) != 64 && isGenerated(value)
	}
	rough, pairs := roughness(value)
	return classesOf(value)&letterClasses == letterClasses && rough*2 >= pairs && isGenerated(value)
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func isUUID(text string) bool {
	return len(text) == 36 && text[8] == '-' && text[23] == '-' && isHex(strings.ReplaceAll(text, "-", ""))
}

// isLicenceKey reports whether text is like 7KQ2M-X9RVB-4TZC8-HN3VD.
func isLicenceKey(text string) bool {
	groups := strings.Split(text, "-")
	if len(groups) < 4 || classesOf(text)&digitClass == 0 {
		return false
	}
	for _, group := range groups[1:] {
		if len(group) < 4 || len(group) != len(groups[1]) {
			return false
		}
	}
	return true
}
