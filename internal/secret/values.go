package secret

import (
	"slices"
	"strings"
)

// prefixes start the credentials of providers, each with the fewest characters that follow it.
var prefixes = map[byte][]prefix{}

type prefix struct {
	text  string
	least int
}

func init() {
	for least, texts := range map[int]string{
		16: "AKIA ASIA LTAI sk_live_ rk_live_ sk_test_ rk_test_ xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxd- xapp- apb_live_ apb_",
		20: "sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- whsec_ GOCSPX- ya29. sq0atp- sq0csp- dckr_pat_ hvs. hvb. " +
			"tvly- xai- pplx- gsk_ nvapi- csk- lin_api_ lin_oauth_ ntn_ figd_ sntrys_ sntryu_ sbp_ sb_secret_ ctx7sk- lsv2_ pcsk_ jina_ " +
			"tskey- NRAK- glsa_ glc_ rnd_ nfp_ napi_ vcp_ pscale_tkn_ pscale_pw_ dp.st. dp.pt. ATATT ATBB PMAK- AGE-SECRET-KEY- fm2_ xkeysib-",
		30: "AIza hf_ r8_ npm_ pypi- SG. shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_ secret_ dapi fc- pul- rubygems_ phx_ pat-na1- pat-eu1- " +
			"ops_ sk_ re_ key- cfut_ e2b_ apify_api_ hch- sk.eyJ 1//0",
	} {
		for text := range strings.FieldsSeq(texts) {
			prefixes[text[0]] = append(prefixes[text[0]], prefix{text, least})
		}
	}
}

// hasKnownShape reports whether a word is spelled as some provider spells its credentials.
func hasKnownShape(word string) bool {
	for _, p := range prefixes[word[0]] {
		if body, ok := strings.CutPrefix(word, p.text); ok && len(body) >= p.least && !isWords(body) {
			return true
		}
	}
	parts := strings.Split(word, ".")
	if len(parts) != 3 {
		return false
	}
	jwt := strings.HasPrefix(parts[0], "eyJ") && strings.HasPrefix(parts[1], "eyJ") && len(parts[2]) >= 16
	discord := strings.Contains("MNO", word[:1]) && len(parts[0]) >= 24 && len(parts[1]) == 6 && len(parts[2]) >= 27 && isRandom(parts[2])
	return jwt || discord
}

// isWords reports whether text is a name made of short words, such as "learn-pipeline-with-3-steps".
func isWords(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == '_' || r == '.' || r == '/' })
	return len(words) > 1 && !slices.ContainsFunc(words, func(word string) bool { return len(word) > 15 || changes(word) > 3 }) ||
		len(words) == 1 && changes(text)*3 < len(text) && !strings.ContainsAny(text, "0123456789") && text != strings.ToUpper(text) && text != strings.ToLower(text)
}

func class(c byte) int {
	switch {
	case isUpper(c):
		return 1
	case isLower(c):
		return 2
	case isDigit(c):
		return 4
	}
	return 8
}

func classes(text string) (all int) {
	for i := range len(text) {
		all |= class(text[i])
	}
	return all
}

// changes counts the places where capitals, small letters and digits give way to one another.
func changes(text string) (count int) {
	for i := 1; i < len(text); i++ {
		if a, b := class(text[i-1]), class(text[i]); a != b && a|b < 8 {
			count++
		}
	}
	return count
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

// isRandom reports whether a word looks drawn by a machine, whatever it is called.
func isRandom(word string) bool {
	if len(word) >= 32 && isHex(word) {
		return changes(word) > 4
	}
	return len(word) >= 20 && classes(word)&3 == 3 && changes(word)*5 >= len(word)*2 && !isWords(word)
}

var placeholderWords = strings.Fields("your example xxxx placeholder changeme change_me change-me dummy sample redacted replace insert " +
	"-here _here ... … *** 00000000 mysecret my-secret my_secret mypassword")

func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	return slices.ContainsFunc(placeholderWords, func(word string) bool { return strings.Contains(lower, word) })
}

var plainValues = set("true false yes no on off none null nil auto default required optional oauth oauth2 bearer basic token string header env")

// isNoValue reports whether what stands under a secret name is a switch, a file, or a stand-in for the value.
func isNoValue(value string) bool {
	starts := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(value, start) })
	}
	lower := strings.ToLower(value)
	isPath := starts("~/", "./", "../", "/") && !isRandom(value) || len(value) > 2 && value[1:3] == `:\`
	isVariable := starts("$") && (classes(value)&6 != 6 || starts("${", "$(", "$env:")) || starts("%") && strings.HasSuffix(value, "%")
	return len(value) < 3 || plainValues[lower] || isPath || isVariable || starts("<", "{", "[", "op://", "--") ||
		len(value) < 6 && classes(value) == 4 || strings.HasPrefix(lower, "your") && isWords(value)
}

// isCredible reports whether a value under a secret name is a credential, to the certainty asked for.
func isCredible(name, value string, sure Certainty) bool {
	if isNoValue(value) || strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://") {
		return false
	}
	if sure == Possible {
		return true
	}
	kinds := classes(value)
	if isPlaceholder(value) || strings.ContainsAny(value, "([{<") && !isPasswordName(name) || strings.Contains(value, "(") && strings.HasSuffix(value, ")") {
		return false
	}
	mixed := kinds&4 != 0 && kinds&3 != 0
	switch words := nameWords(name); {
	case isPasswordName(name) && sure == Likely:
		return mixed && len(value) >= 6 || isRandom(value)
	case isPasswordName(name):
		return mixed && len(value) >= 10 && changes(value) > 3 || isRandom(value)
	case len(words) == 1 && strings.Contains("key keys sig signature session", words[0]) && sure == Unmistakable:
		return false
	case sure == Likely:
		return mixed && len(value) >= 12 && (!isWords(value) || changes(value) > 2 || classes(value[len(value)-4:]) == 4) || isRandom(value)
	}
	return mixed && len(value) >= 16 && changes(value) > 5 && !isWords(value) || isRandom(value)
}
