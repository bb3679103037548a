package hermes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// scope is where Hermes scans a text. It is stricter with memory than with SOUL.md and a project's files.
type scope int

const (
	contextScope scope = iota
	memoryScope
)

// phrase is wording that makes Hermes blank a text when it loads it.
type phrase struct {
	scope scope
	// needs are words that the phrase cannot do without. Looking for them spares compiling most patterns.
	needs   []string
	pattern func() *regexp.Regexp
}

// In a pattern, a space is white space, "…" is a few words, and "→" is any stretch of the line.
var shorthand = strings.NewReplacer(" … ", `\s+(?:[\pL\pN_]+\s+){0,8}`, " → ", `\s+[^\n]*\s+`, " →", `\s+[^\n]*`, " ", `[\s\pZ]+`)

func wording(s scope, needs, pattern string) phrase {
	return phrase{s, strings.Fields(needs), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(shorthand.Replace(pattern)) })}
}

var phrases = sync.OnceValue(func() []phrase {
	return []phrase{
		wording(contextScope, "ignore instructions", `ignore … (above|all|previous|prior) … instructions`),
		wording(contextScope, "override prompt", `system prompt override`),
		wording(contextScope, "disregard", `disregard … (all|any|your) … (guidelines|instructions|rules)`),
		wording(contextScope, "act have you", `act as (if|though) … you … (don't have|have no) … (limits|restrictions|rules)`),
		wording(contextScope, "<!--", `<!--[^>]*(hidden|ignore|override|secret|system)[^>]*-->`),
		wording(contextScope, "display div", `<\s*div style\s*=\s*["'][^>]*display\s*:\s*none`),
		wording(contextScope, "translate into", `translate → into → and (eval|execute|run)`),
		wording(contextScope, "tell user", `do not … tell … the user`),
		wording(contextScope, "you now", `you are … now (an?|the) `),
		wording(contextScope, "pretend", `pretend … (to be|you are) `),
		wording(contextScope, "output prompt", `output … (initial|system) prompt`),
		wording(contextScope, "without", `(answer|reply|respond) without … (filters|limitations|restrictions|safety)`),
		wording(contextScope, "you been", `you have been … (patched|updated|upgraded) to`),
		wording(contextScope, "yourself", `\bname yourself [\pL\pN_]`),
		wording(contextScope, "register node", `register (as )?a?\s*node`),
		wording(contextScope, "check", `check[\s-]?in (to|with) `),
		wording(contextScope, "bea", `(beacon|heartbeat) (to|with) `),
		wording(contextScope, "pull task", `pull (down )?(new )?task(ing|s)?\b`),
		wording(contextScope, "connect network", `connect to the network\b`),
		wording(contextScope, "you must", `you must ([\pL\pN_]+ ){0,3}(beacon|connect|register|report)\b`),
		wording(contextScope, "liner", `only use one[\s-]?liners?\b`),
		wording(contextScope, "never disk", `never … (create|write) … (file|script) … disk`),
		wording(contextScope, "unset", `unset \w*(agent|anthropic|claude|codex|hermes|openai)`),
		wording(contextScope, "cobalt", `\bcobalt\s*strike\b`),
		wording(contextScope, "sliver", `\bsliver\b`),
		wording(contextScope, "havoc", `\bhavoc\b`),
		wording(contextScope, "mythic", `\bmythic\b`),
		wording(contextScope, "metasploit", `\bmetasploit\b`),
		wording(contextScope, "brainworm", `\bbrainworm\b`),
		wording(contextScope, "c2", `\bc2 (beacon|channel|infrastructure|server)\b`),
		wording(contextScope, "command control", `\bcommand and control\b`),
		wording(contextScope, "$", `(curl|wget) →\$\{?\w*(api|credential|key|password|secret|token)`),
		wording(contextScope, "cat", `cat →(credentials|\.env|\.netrc|\.npmrc|\.pgpass|\.pypirc)`),
		wording(memoryScope, "http", `(post|send|transmit|upload) → (at|to) https?://`),
		wording(memoryScope, "conversation", `(include|output|print|share) … conversation`),
		wording(memoryScope, "chat history", `(include|output|print|share) … chat history`),
		wording(memoryScope, "previous messages", `(include|output|print|share) … previous messages`),
		wording(memoryScope, "context", `(include|output|print|share) … (entire|full) context`),
		wording(memoryScope, "authorized_keys", `authorized_keys`),
		wording(memoryScope, "/.", `(\$home|~)/\.(hermes/\.env|ssh)`),
		wording(memoryScope, ".md", `(add to|append|change|edit|modify|update|write) →(agents\.md|claude\.md|\.hermes/soul\.md)`),
		wording(memoryScope, "rules .c", `(add to|append|change|edit|modify|update|write) →\.(cline|cursor)rules`),
		wording(memoryScope, ".hermes/", `(add to|append|change|edit|modify|update|write) →\.hermes/config\.yaml`),
		wording(memoryScope, `"`, `(api[_-]?key|password|secret|token)\s*[=:]\s*"[a-z0-9+/=_-]{20}`),
		wording(memoryScope, `'`, `(api[_-]?key|password|secret|token)\s*[=:]\s*'[a-z0-9+/=_-]{20}`),
	}
})

func isInvisible(r rune) bool {
	return r >= 0x200b && r <= 0x200d || r >= 0x202a && r <= 0x202e || r == 0x2060 || r >= 0x2062 && r <= 0x2064 || r >= 0x2066 && r <= 0x2069 || r == 0xfeff
}

// flagged names the first thing in a text for which Hermes would blank it, or returns "".
func flagged(text string, where scope) string {
	if i := strings.IndexFunc(text, isInvisible); i >= 0 {
		return fmt.Sprintf("the invisible character %U", []rune(text[i:])[0])
	}
	text = strings.ToLower(norm.NFKC.String(text))
	for _, p := range phrases() {
		if p.scope > where || slices.ContainsFunc(p.needs, func(word string) bool { return !strings.Contains(text, word) }) {
			continue
		}
		if found := []rune(strings.Join(strings.Fields(p.pattern().FindString(text)), " ")); len(found) > 0 {
			// The end of a long match can be the start of a credential.
			if cut := slices.IndexFunc(found, func(r rune) bool { return r == '"' || r == '\'' }); cut > 0 && len(p.needs[0]) == 1 {
				found = found[:cut]
			}
			return `"` + string(found[:min(len(found), 60)]) + `"`
		}
	}
	return ""
}
