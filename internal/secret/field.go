package secret

import "strings"

// InField is Find for the value of a variable, header or flag, whose name counts too.
func InField(name, value string) []Span {
	spans := Find(value, Possible)
	start := afterScheme(value, 0)
	hasScheme := start > 0 && !isStandIn(value[start:])
	if hasScheme || isCredible(roleOf(name), value[start:], Possible) {
		spans = append(spans, Span{start, len(value), name})
	} else if roleOf(name) != publicRole {
		spans = append(spans, inPairs(name, value)...)
	}
	return merge(spans)
}

// inPairs looks at a value that lists name=value pairs, such as cookies, for a token whose name says nothing.
func inPairs(field, value string) (spans []Span) {
	isCookie := strings.EqualFold(field, "cookie")
	for at := 0; at < len(value); at++ {
		start := at
		at = until(value, start, ";, ")
		name, token, _ := strings.Cut(value[start:at], "=")
		isToken := isOpaque(token) && !isHex(token) || isCookie && isRandom(token)
		if isToken && consistsOf(name, "-_.") && roleOf(name) != publicRole && !isStandIn(token) && !isPlaceholder(token) {
			spans = append(spans, Span{at - len(token), at, name})
		}
	}
	return spans
}

// inArguments returns the credentials in each argument of a program, which may be unknown ("").
func inArguments(program string, arguments []string) [][]Span {
	found := make([][]Span, len(arguments))
	for i, argument := range arguments {
		found[i] = InField(flagBefore(arguments, i), argument)
		// An account's address and these flags are often followed by a key, and as often by something plain.
		mayBeKey := i > 0 && (isEmail(arguments[i-1]) || wordList("-p -P -k").has(arguments[i-1]))
		isLikeKey := len(found[i]) == 0 && !isOneOf(byteAt(argument, 0), "-@") && !strings.ContainsAny(argument, ":/")
		if mayBeKey && isLikeKey && isCredible(vagueRole, argument, Possible) {
			found[i] = []Span{{0, len(argument), "key"}}
		}
	}
	for _, password := range passwordsInList(append([]string{program}, arguments...)) {
		i := password.word - 1
		if i >= 0 && password.isCredible(arguments[i], Possible, true) {
			found[i] = merge(append(found[i], Span{password.start, password.end, "password"}))
		}
	}
	return found
}

// flagBefore returns the name of the flag whose value an argument is, or "".
func flagBefore(arguments []string, i int) string {
	if i == 0 {
		return ""
	}
	argument := arguments[i-1]
	if !strings.HasPrefix(argument, "-") || strings.ContainsAny(argument, "= ") || strings.HasPrefix(argument, "--no-") {
		return ""
	}
	return strings.TrimLeft(argument, "-")
}

// afterScheme passes the "Bearer " that a header's credential follows.
func afterScheme(text string, at int) int {
	const schemes wordList = "bearer basic token apikey api-key bot key ssws oauth splunk geniekey klaviyo-api-key deepl-auth-key zoho-oauthtoken"
	const longestScheme = 16
	window := text[:min(at+longestScheme, len(text))]
	end := runEnd(window, at, inName)
	if byteAt(text, end) == ' ' && schemes.has(strings.ToLower(text[at:end])) {
		return end + 1
	}
	return at
}
