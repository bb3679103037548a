package secret

import (
	"slices"
	"strings"
)

// isCredible reports whether a value is a credential, given what its name says and the certainty asked for.
func isCredible(r role, value string, sure Certainty) bool {
	if r == publicRole || len(value) < 3 {
		return false
	}
	var fits bool
	switch sure {
	case Possible:
		fits = mayBeCredential(r, value)
	case Likely:
		fits = looksLikeCredential(r, value) && !isReference(value)
	case Unmistakable:
		fits = isUnmistakable(r, value) && !isReference(value)
	}
	return fits && !isStandIn(value) && !isPlaceholder(value) && (sure < Unmistakable || !isExample(value))
}

// isCredibleWhereFirm is isCredible for a place that holds nothing but credentials, such as mysql's -p.
// There even a plain word counts in the user's own text.
func isCredibleWhereFirm(r role, value string, sure Certainty) bool {
	isOwnWord := sure == Likely && r >= tokenRole && !stockPasswords.has(strings.ToLower(value)) && !isReference(value)
	// What starts with a space lies between two quotations, not inside one.
	if isOwnWord && !strings.HasPrefix(value, " ") {
		sure = Possible
	}
	return isCredible(r, value, sure)
}

func mayBeCredential(r role, value string) bool {
	switch r {
	case neutralRole:
		id, key, _ := strings.Cut(value, ":")
		return isOpaque(value) || isOpaque(key) && !isHex(key) && consistsOf(id, "-_.@/") && len(id) > len("sha512")
	case vagueRole:
		return isRandom(value) || isStrongPassword(value) || hasPassword(value)
	}
	return true
}

func looksLikeCredential(r role, value string) bool {
	switch r {
	case passwordRole:
		return isPasswordLike(value) || isPassphrase(value, 3) || classesOf(value) == digitClass
	case tokenRole:
		return isRandom(value) || len(value) >= 10 && (isStrongPassword(value) || isPasswordLike(value) && trailingDigits(value) >= 4)
	}
	return r == vagueRole && isRandom(value)
}

func isUnmistakable(r role, value string) bool {
	switch r {
	case passwordRole:
		return len(value) >= 8 && isPasswordLike(value) || isPassphrase(value, 4)
	case tokenRole:
		return isRandom(value) || len(value) >= 12 && isStrongPassword(value)
	}
	return r == vagueRole && isRandom(value)
}

func trailingDigits(value string) int { return len(value) - len(strings.TrimRight(value, digits)) }

// isPasswordLike reports whether a value mixes letters with digits or symbols, as no word does, or is plain gibberish.
func isPasswordLike(value string) bool {
	if len(value) < 6 || strings.ContainsAny(value, blanks) {
		return false
	}
	classes := classesOf(value)
	isMixed := classes&letterClasses != 0 && classesOf(strings.TrimLeft(strings.TrimRight(value, "!?*"), "*"))&(digitClass|symbolClass) != 0
	isGibberish := len(value) >= 8 && isGenerated(value)
	return (isMixed || isGibberish) && !isTerm(value) && !isCode(value) && !isEmail(value)
}

// isStrongPassword is isPasswordLike for a place that says little.
func isStrongPassword(value string) bool {
	if len(value) < 8 || variety(value) < 2 || !isPasswordLike(value) {
		return false
	}
	if isGenerated(value) {
		return true
	}
	hasSymbol := classesOf(value)&symbolClass != 0
	// A name such as SendEmailV2 or Route53Client has one digit at its end, or one number inside.
	numbers := len(strings.FieldsFunc(value, func(r rune) bool { return r < '0' || r > '9' }))
	isNumbered := (trailingDigits(value) >= 2 || numbers >= 2) && !strings.ContainsAny(value, "/:=.,")
	return variety(value) >= 3 && (hasSymbol || isNumbered)
}

// hasPassword reports whether a value is user:password or user/password.
func hasPassword(value string) bool {
	user := until(value, 0, ":/")
	password := value[min(user+1, len(value)):]
	return consistsOf(value[:user], "-_.@") && isPasswordLike(password) && !isStandIn(password) && !strings.ContainsAny(password, ":/")
}

// isPassphrase reports whether a value is a few unrelated words, like correct-horse-battery-staple.
func isPassphrase(value string, fewest int) bool {
	const sentenceWords wordList = "the and not for with from must should will are was has have this that you your see use set ask via " +
		"only least when required invalid missing wrong enter stored provided generated manager characters reset user input value name"
	if len(value) < 16 || classesOf(value)&^upperClass != lowerClass|joinerClass || !consistsOf(value, "-_ ") {
		return false
	}
	if strings.Contains(value, " ") && classesOf(value)&upperClass != 0 || strings.Contains(value, "--") {
		return false // a sentence, or a command
	}
	// Three words make a name in code, or a label.
	if !consistsOf(value, "-") {
		fewest = 4
	}
	words := nameWords(value)
	isTelling := func(word string) bool { return len(word) < 3 || sentenceWords.has(word) || isSecretWord(word) }
	return len(words) >= fewest && !slices.ContainsFunc(words, isTelling)
}

// isTerm reports whether a value names an algorithm, a product, a version or a measure.
func isTerm(value string) bool {
	const terms wordList = "argon2 argon2id argon2i argon2d pbkdf2 sha sha1 sha2 sha3 sha224 sha256 sha384 sha512 md5 blake2 blake2b blake3 aes128 " +
		"aes256 aes rsa rsa2048 rsa4096 ed25519 x25519 x509 pkcs1 pkcs8 pkcs11 pkcs12 hs256 hs512 rs256 rs512 es256 chacha20 base32 " +
		"base58 base64 base64url utf8 utf oauth1 oauth2 auth0 1password 2fa fido2 wpa2 wpa3 saml2 sigv4 ntlmv2 zxcvbn bcrypt scrypt " +
		"python2 python3 k8s ec2 s3 i18n ipv4 ipv6 sqlite3 uuid4 uuidv4 int32 int64 uint8 bytes32 varchar2 o365 m365 chars characters"
	if !consistsOf(value, "-_./+:@=") || len(value) >= 10 && isGenerated(value) {
		return false
	}
	_, fraction, _ := strings.Cut(value, ".")
	isVersion := fraction != "" && isDigit(fraction[0]) && isDigit(byteAt(value, len(value)-len(fraction)-2))
	number := skip(value, 0, digits)
	isMeasure := number > 0 && byteAt(value, number) == '-' && classesOf(value[number:])&^joinerClass == lowerClass
	isKnown := terms.has(strings.ToLower(value)) || slices.ContainsFunc(nameWords(value), terms.has)
	return (isVersion || isMeasure || isKnown) && len(value) < 32
}

// isCode reports whether a value is a call, an index, a pattern or a format.
func isCode(value string) bool {
	name := runEnd(value, 0, func(c byte) bool { return inName(c) || isOneOf(c, ".:&*!?$@#") })
	opens := name > 0 && isOneOf(byteAt(value, name), "([{<")
	isClosed := strings.ContainsAny(value[name:], ")]}>") || len(value) == name+1
	const patternMarks wordList = `\d \w \s \S .* .+ [^ ]+ ]* ]{ (? %s -> => ${ {{ ?. ]( =[ ={ =( ="`
	if len(value) >= 12 && variety(value) == 4 && isGenerated(value) {
		return false // a drawn password holds any marks by chance
	}
	return opens && (isClosed || !isGenerated(value)) || patternMarks.occursIn(value)
}

func isEmail(value string) bool {
	_, domain, _ := strings.Cut(value, "@")
	dot := strings.LastIndexByte(domain, '.')
	return dot > 0 && classesOf(domain[dot+1:]) == lowerClass && consistsOf(value, "-_.+@")
}
