package secret

import (
	"cmp"
	"sort"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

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

// besideReferences returns the credentials in each literal part of a value that also has references.
func besideReferences(name string, template kit.Template) [][]Span {
	// With a word in place of each reference, the value has its usual shape, such as that of an address.
	var filled strings.Builder
	starts, found := make([]int, len(template)), make([][]Span, len(template))
	for i, part := range template {
		starts[i], found[i] = filled.Len(), Find(part.Text, Possible)
		filled.WriteString(cmp.Or(part.Text, "user"))
	}
	whole := filled.String()
	inWhole := Find(whole, Possible)
	afterItsScheme := afterScheme(whole, 0)
	if afterItsScheme > 0 || roleOf(name) >= tokenRole {
		inWhole = append(inWhole, Span{afterItsScheme, len(whole), name})
	}
	for _, span := range inWhole {
		first := sort.SearchInts(starts, span.Start+1) - 1
		for i := first; i < len(template) && starts[i] < span.End; i++ {
			text := template[i].Text
			inPart := Span{max(span.Start-starts[i], 0), min(span.End-starts[i], len(text)), span.Name}
			switch {
			case inPart.Start >= inPart.End:
			case inPart.End-inPart.Start == span.End-span.Start:
				found[i] = append(found[i], inPart)
			default:
				found[i] = append(found[i], inRemainder(text, inPart)...)
			}
		}
	}
	for i := range found {
		found[i] = merge(found[i])
	}
	return found
}

// inRemainder looks at the literal part of a credential that is partly a reference. That may be a mere prefix or user's name.
func inRemainder(text string, remainder Span) []Span {
	const joiners = " :.,;/=@-_"
	remainder.Start = skip(text[:remainder.End], remainder.Start, joiners)
	value := strings.TrimRight(text[remainder.Start:remainder.End], joiners)
	if !isCredible(max(roleOf(remainder.Name), tokenRole), value, Likely) {
		return nil
	}
	remainder.End = remainder.Start + len(value)
	return []Span{remainder}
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
