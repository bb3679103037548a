package secret

import (
	"slices"
	"strings"
)

// role is what the name of a variable, header, flag or key says of its value.
type role int

const (
	publicRole   role = iota // no credential, however random: a checksum, an id
	neutralRole              // the name says nothing
	vagueRole                // a credential, or a setting about one: AUTH, SIGNING_SALT, TOKEN_GITHUB
	tokenRole                // a credential that a machine drew
	passwordRole             // a credential that a person may have chosen
)

const (
	passwordWords wordList = "password passwd pass passphrase passcode pwd pw psk mnemonic passwort kennwort senha passe " +
		"storepass keypass srcstorepass deststorepass requirepass masterauth sshpass dbpass userpass adminpass rootpass dbpwd rootpw bindpw"
	passwordEndings wordList = "password passwd passphrase passwort"
	tokenWords      wordList = "pat jwt bearer"
	tokenEndings    wordList = "token secret apikey accesskey secretkey privatekey appkey authkey masterkey licensekey accountkey"
	vagueWords      wordList = "key auth authorization oauth basicauth cred creds credential credentials login " +
		"cookie cookies session sessionid jsessionid phpsessid sid sig signature dsn webhook salt pepper"

	// secretKeys stand before "key" where that is a credential.
	secretKeys wordList = "api access secret private license licence master signing encryption subscription admin app application auth " +
		"account client consumer service shared functions hmac jwt role deploy integration recovery"
	// ordinaryKeys, ordinaryTokens and ordinaryPasses stand before those words where they mean something else.
	ordinaryKeys wordList = "primary foreign sort cache partition project idempotency object row hot ssh gpg pgp issue space routing site " +
		"translation message lookup unique group shard hash range dedup dedupe storage s3 metadata flag index map dict item field " +
		"column record entity lock state config registry tag label host websocket citation bibtex inchi cite " +
		"file date component node style asset document resource"
	ordinaryTokens wordList = "page next continuation cursor pagination sync resume design color colour pad eos bos unk sep cls mask stop " +
		"start end special cancellation idempotency per"
	ordinaryPasses wordList = "first second third final last single one two multi next each render shader compiler by must should all tests test"

	// aboutWords end the name of something that describes a credential, or names a public thing.
	aboutWords wordList = "url uri path file dir directory folder id ids uuid guid name names type mode method limit length len size count " +
		"ttl timeout header endpoint host port env var variable enabled disabled required provider region user username email scope " +
		"scopes expiry expires expiration prefix suffix format algorithm alg domain server store helper command cmd sha hash digest " +
		"commit rev revision ref version checksum model issuer audience budget fingerprint thumbprint strategy policy backend source " +
		"vault arn stdin field param pattern regex label hint prompt days seconds interval lifetime rotation location etag nonce " +
		"integrity trace traceparent release build tenant address cursor bucket image tag branch md5 namespace workspace channel " +
		"project org organization database sheet spreadsheet page zone cid challenge kid slug alias match"
	publicWords wordList = "public publishable pub pubkey sitekey checksum checksums fingerprint fingerprints digest digests"
	// fillerWords may follow the word that counts.
	fillerWords wordList = "prod production dev development staging stage live test local old new value string str text plain plaintext " +
		"raw b64 base64 hex encoded default primary secondary backup v1 v2 ro rw"
	// switchWords start the name of a switch.
	switchWords wordList = "no skip use enable disable require allow is has ask prompt show hide max min num ignore"
)

// nameWords splits API_KEY, api-key and apiKey alike.
func nameWords(name string) []string { return appendWords(nil, name) }

func appendWords(words []string, name string) []string {
	lower := strings.ToLower(name)
	if len(lower) != len(name) {
		lower = name
	}
	start := 0
	for i := 0; i <= len(name); i++ {
		isGap := i == len(name) || !isAlnum(name[i])
		isHump := !isGap && i > 0 && isUpper(name[i]) && isLower(name[i-1])
		if !isGap && !isHump {
			continue
		}
		if i > start {
			words = append(words, lower[start:i])
		}
		start = i
		if isGap {
			start++
		}
	}
	for len(words) > 1 && strings.Trim(words[len(words)-1], digits) == "" {
		words = words[:len(words)-1]
	}
	return words
}

// roleOf goes by a name's last word, as English does: a TOKEN_FILE is a file, and a FILE_TOKEN a token.
func roleOf(name string) role {
	var room [8]string
	words := appendWords(room[:0], name)
	for len(words) > 1 && fillerWords.has(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || name == "PWD" {
		return neutralRole
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	found := roleOfWord(before, strings.TrimRight(last, digits))
	switch {
	case last == "id" && (before == "session" || before == "secret"):
		return vagueRole
	case found == neutralRole && aboutWords.has(last), slices.ContainsFunc(words, isPublicWord):
		return publicRole
	case found > vagueRole && len(words) > 1 && switchWords.has(words[0]):
		return vagueRole
	case found == neutralRole && slices.ContainsFunc(words[:len(words)-1], isSecretWord):
		return vagueRole
	}
	return found
}

func roleOfWord(before, word string) role {
	switch {
	case (word == "key" || word == "keys") && secretKeys.has(before):
		return tokenRole
	case word == "key" && ordinaryKeys.has(before), word == "token" && ordinaryTokens.has(before):
		return publicRole
	case word == "key" && (before == "wifi" || before == "wpa"):
		return passwordRole
	case word == "pass" && ordinaryPasses.has(before):
		return neutralRole
	case word == "token", word == "secret":
		return tokenRole
	case vagueWords.has(word), before != "" && wordList("tokens secrets passwords").has(word):
		return vagueRole
	case passwordWords.has(word) || passwordEndings.ends(word):
		return passwordRole
	case tokenWords.has(word) || tokenEndings.ends(word):
		return tokenRole
	}
	return neutralRole
}

func isSecretWord(word string) bool { return roleOfWord("", word) >= vagueRole }

func isPublicWord(word string) bool {
	isHashName := strings.HasPrefix(word, "sha") && isDigit(byteAt(word, 3))
	return isHashName || publicWords.has(word)
}
