package secret

import (
	"path"
	"slices"
	"strings"
)

// isStandIn reports whether what stands under a secret's name is a switch, or says where the value is.
func isStandIn(value string) bool {
	const (
		switches wordList = "true false yes no on off none null nil undefined auto default required optional oauth oauth2 bearer basic " +
			"token string header env enabled disabled prompt ask stdin keychain keyring unset empty n/a tbd todo unused not-needed not-required"
		pointers wordList = "op:// vault: keychain: keyring: env: env( file: file( fd: arn: ssm: secretsmanager: secretref: ref+ pass:// sm:// " +
			"bw:// @microsoft.keyvault os.environ process.env projects/ id= name= source= src= type= http:// https:// -- {{ #{ %( %{ @/ @. @~"
	)
	lower := strings.ToLower(value)
	isSmallNumber := len(value) < 6 && classesOf(value) == digitClass
	if len(value) < 3 || isSmallNumber || classesOf(value)&(letterClasses|digitClass) == 0 && value[0] < 0x80 {
		return true
	}
	// Kubernetes and cloud vaults are given the name of a secret.
	isStoredAs := consistsOf(value, "-") && wordList("-credentials -creds -tls -secrets").ends(value)
	return isStoredAs || switches.has(lower) || pointers.starts(lower) || isBracketed(value) || isVariable(value) || isPath(value)
}

// isBracketed reports whether a value is like <token> or {key}. A bare word may have lost its closing bracket.
func isBracketed(value string) bool {
	if !isOneOf(value[0], "<{[(") {
		return false
	}
	return isOneOf(value[len(value)-1], ">}])") || !isGenerated(value)
}

// isVariable reports whether a value refers to a variable, or is the name of one that holds a credential.
func isVariable(value string) bool {
	const openings wordList = "${ $( $env: $Env:"
	inVariable := func(c byte) bool { return isAlnum(c) || c == '_' }
	if openings.starts(value) || value[0] == '%' && value[runEnd(value, 1, inVariable):] == "%" {
		return true
	}
	dollar := strings.IndexByte(value, '$')
	if dollar < 0 {
		isConstant := classesOf(value)&lowerClass == 0 && strings.Contains(value, "_")
		return isConstant && isReference(value)
	}
	// A password may hold a dollar sign too, but then what follows is no likely name.
	end := runEnd(value, dollar+1, inVariable)
	name := value[dollar+1 : end]
	isCapitals := len(name) >= 4 && classesOf(name)&^joinerClass == upperClass && !isGenerated(name)
	isMixed := classesOf(name)&(lowerClass|digitClass) == lowerClass|digitClass && !strings.Contains(name, "_")
	startsValue := dollar == 0 && name != "" && !isMixed && isOneOf(byteAt(value, end), "\n /\\:.-[$"+quotes)
	return isCapitals || startsValue
}

func isPath(value string) bool {
	const (
		starts     wordList = `~/ ./ ../ .\ ~\ \\`
		extensions wordList = ".json .pem .key .crt .cer .pub .p8 .p12 .pfx .jks .txt .env .yaml .yml .toml .ini .conf .cfg .gpg .age .kdbx " +
			".md .js .ts .tsx .py .go .sh .html .csv .xml .db .png .jpg .pdf .keytab"
	)
	isOnDrive := len(value) > 2 && value[1] == ':' && isOneOf(value[2], `\/`)
	if starts.starts(value) || isOnDrive || extensions.has(path.Ext(value)) {
		return true
	}
	// Base64 has slashes too, but no part of it is a word.
	first, _, nested := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	startsWithWord := len(first) > 2 && classesOf(first[1:])&^joinerClass == lowerClass && !isGenerated(first)
	if value[0] == '/' {
		return startsWithWord || !isGenerated(value)
	}
	return nested && startsWithWord && classesOf(value)&(upperClass|symbolClass) == 0 && !isGenerated(value)
}

// isReference reports whether a value is a name for a credential, such as settings.s3.api_key or DB_PASSWORD_2.
func isReference(value string) bool {
	if !consistsOf(value, "_.-:$&*@") || isGenerated(value) {
		return false
	}
	words := nameWords(value)
	isSeparated := strings.ContainsAny(value, "_.") || classesOf(value)&(digitClass|symbolClass) == 0
	dot := strings.LastIndexByte(value, '.')
	isMember := dot > 0 && consistsOf(value, "_.") && isLower(value[0]) && !isDigit(byteAt(value, dot+1))
	return isMember || len(words) > 1 && isSeparated && slices.ContainsFunc(words, isSecretWord) && trailingDigits(value) < 4
}

// isPlaceholder reports whether a value asks to be replaced.
func isPlaceholder(value string) bool {
	const (
		marks wordList = "example xxxxx placeholder changeme change_me change-me changethis change-this redacted replaceme yourpass yourtoken " +
			"yourapi yoursecret yourkey ... … *** ••• 00000000"
		words wordList = "your here dummy sample replace insert paste fake xxx xxxx"
	)
	if marks.occursIn(strings.ToLower(value)) {
		return true
	}
	// A hump in a random token can set off a short word, so only marks count as gaps here.
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r > 'z' || !isAlnum(byte(r)) }) {
		if words.has(strings.ToLower(word)) {
			return true
		}
	}
	return !isGenerated(value) && slices.ContainsFunc(nameWords(value), words.has)
}
