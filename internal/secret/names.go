package secret

import (
	"slices"
	"strings"
)

var (
	passwordWords = set("password passwd pass passphrase pwd pw")
	secretWords   = set("token secret credential credentials pat cookie auth authorization bearer jwt sig signature dsn webhook session sessionid")
	// aboutWords end the name of something that describes a credential, or names a public thing.
	aboutWords = set("url uri path file dir directory id ids name names type mode method limit length count ttl timeout header endpoint host " +
		"port env var enabled disabled required provider region user username email scope scopes expiry expires prefix format algorithm " +
		"domain server store helper command cmd sha hash digest commit rev ref version checksum model issuer audience budget fingerprint")
	ordinaryKeys = set("public publishable primary foreign sort cache partition project idempotency object row hot ssh gpg issue space")
)

// nameWords splits API_KEY, api-key and apiKey alike.
func nameWords(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		ends := i == len(name) || !isAlnum(name[i])
		if ends || i > 0 && isUpper(name[i]) && isLower(name[i-1]) {
			if i > start {
				words = append(words, strings.ToLower(name[start:i]))
			}
			if start = i; ends {
				start++
			}
		}
	}
	for len(words) > 1 && strings.Trim(words[len(words)-1], "0123456789") == "" {
		words = words[:len(words)-1]
	}
	return words
}

// isSecretName reports whether a variable, header, flag or key of this name holds a credential.
func isSecretName(name string) bool {
	words := nameWords(name)
	if len(words) == 0 || name == "PWD" || isPublicName(name) && !strings.Contains(strings.ToLower(name), "session") {
		return false
	}
	for i, word := range words {
		if word == "key" || word == "keys" {
			if i == 0 || !ordinaryKeys[words[i-1]] {
				return true
			}
		}
		joined := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
		if passwordWords[word] || secretWords[word] && (word != "session" || i == len(words)-1 || words[i+1] == "id") ||
			slices.ContainsFunc([]string{"apikey", "accesskey", "secretkey", "privatekey", "token", "secret", "password"}, joined) {
			return true
		}
	}
	return false
}

// isPublicName reports whether even a random value under this name is no credential.
func isPublicName(name string) bool {
	words := nameWords(name)
	return len(words) > 0 && (aboutWords[words[len(words)-1]] || slices.Contains(words, "public") || slices.Contains(words, "publishable"))
}

func isPasswordName(name string) bool {
	return slices.ContainsFunc(nameWords(name), func(word string) bool { return passwordWords[word] || strings.HasSuffix(word, "password") })
}

// flagName returns the name of a flag that takes the next argument as its value, or "".
func flagName(argument string) string {
	if !strings.HasPrefix(argument, "-") || strings.ContainsAny(argument, "= ") || strings.HasPrefix(argument, "--no-") {
		return ""
	}
	return strings.TrimLeft(argument, "-")
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlnum(c byte) bool { return isUpper(c) || isLower(c) || isDigit(c) }
