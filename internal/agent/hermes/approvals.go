package hermes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

var (
	allowKeys = []string{"command_allowlist"}
	denyKeys  = []string{"approvals", "deny"}
)

// A denied command may start the line or follow an operator, and may end it or be followed by more.
// Hermes also tries each line with a break before every command in it, subshells included.
var (
	denyStarts = []string{"", "*[;&|] ", "*[;&|\n]"}
	denyEnds   = []string{"", "[ ;&|)>\n]*"}
)

// dangerLabels are names of Hermes's own checks that read like commands. In the allow list, one approves its whole class.
var dangerLabels = []string{"delete in root path", "recursive delete", "format filesystem", "disk copy", "write to block device",
	"overwrite system config", "kill all processes", "force kill processes", "fork bomb", "xargs with rm", "find -delete",
	"find -exec/-execdir rm", "git branch force delete", "recursive chown to root", "shell execution via heredoc"}

// literal escapes what fnmatch, and Hermes's expansion of variables, would otherwise act on.
var literal = strings.NewReplacer("[", "[[]", "?", "[?]", "*", "[*]", "${", "[$]{")

func pattern(glob approval.Glob) string {
	pieces := make([]string, len(glob))
	for i, piece := range glob {
		pieces[i] = literal.Replace(piece)
	}
	return strings.Join(pieces, "*")
}

func lacks(rule kit.Rule) string {
	line := strings.Join(rule.Words, " ") + strings.Join(rule.Pieces, "")
	switch {
	case rule.Subject == kit.MCPTool && rule.Effect == kit.Deny:
		return "its server is not part of this import"
	case rule.Subject != kit.Shell:
		return "Hermes's rules cover only terminal commands"
	case rule.Effect == kit.Ask:
		return "Hermes has no list of commands to ask about"
	case rule.Effect == kit.Deny:
		return ""
	case rule.Match == kit.AnyCommand:
		return "approving every command would switch off Hermes's own checks"
	case strings.ContainsAny(line, "\n;&|<>`") || strings.Contains(line, "$("):
		return "Hermes never applies an allow rule to a command with shell operators"
	}
	return ""
}

func (w *writer) approvals(out *plan.Output, rules []kit.Rule) {
	asks := approval.NewIndex(slices.DeleteFunc(slices.Clone(rules), func(rule kit.Rule) bool { return rule.Effect != kit.Ask }))
	denies := false
	for _, rule := range approval.Screen(out, rules, lacks) {
		if rule.Effect == kit.Deny {
			denies = true
			for _, pattern := range denyPatterns(rule, w.Disk.Home) {
				out.Add(w.config.Member(rule.Item, pattern, denyKeys...))
			}
			continue
		}
		if family, widens := approval.Family(rule); widens {
			if _, overlaps := asks.Overlapping(family); !overlaps {
				rule, rule.Item = family, rule.Noted("widened to the family "+pattern(family.Pieces)+", as Hermes's own importer does")
			}
		}
		for _, glob := range approval.Globs(rule) {
			spelled := pattern(glob)
			if slices.Contains(dangerLabels, spelled) {
				spelled = "[" + spelled[:1] + "]" + spelled[1:]
			}
			out.Add(w.config.Member(rule.Item, spelled, allowKeys...))
		}
	}
	if denies {
		out.Note(kit.KindApproval, "Deny rules hold alone, with arguments and in chains. Hermes cannot catch a denied command behind a variable (CI=1 cmd), a full path, or a launcher such as xargs or sudo.")
	}
	out.Step(kit.KindApproval, "Restart Hermes if it is running: it would save its old allow list over the new one.")
}

// asHermesSees strips from a command what Hermes strips before it compares it with deny rules.
var asHermesSees = strings.NewReplacer(`\`, "", `""`, "", "''", "")

func denyPatterns(rule kit.Rule, home string) []string {
	core := pattern(approval.Globs(rule)[0])
	core = asHermesSees.Replace(strings.ReplaceAll(core, literal.Replace(home)+"/", "~/"))
	starts, ends := denyStarts, denyEnds
	if strings.HasPrefix(core, "*") {
		starts = starts[:1]
	}
	if strings.HasSuffix(core, "*") {
		ends = ends[:1]
	}
	var patterns []string
	for _, start := range starts {
		for _, end := range ends {
			patterns = append(patterns, start+core+end)
		}
	}
	return patterns
}

// pieces reads a pattern. exact is false if it has a class or a ?, which then reads as a wildcard.
func pieces(pattern string) (glob approval.Glob, exact bool) {
	glob, exact = approval.Glob{""}, true
	for i := 0; i < len(pattern); i++ {
		c, closer := pattern[i], strings.IndexByte(pattern[min(i+2, len(pattern)):], ']')
		switch {
		case c == '[' && closer == 0:
			glob[len(glob)-1] += pattern[i+1 : i+2]
			i += 2
		case c == '[' && closer > 0:
			i += closer + 2
			fallthrough
		case c == '?':
			exact = false
			fallthrough
		case c == '*':
			if len(glob) == 1 || glob[len(glob)-1] != "" {
				glob = append(glob, "")
			}
		default:
			glob[len(glob)-1] += pattern[i : i+1]
		}
	}
	return glob, exact
}

func readApprovals(s *agent.Source, config *agent.Config, effect kit.Effect, keys []string) {
	patterns := edit.Texts(config.TakeList(kit.KindApproval, keys...))
	listed := map[string]bool{}
	for _, pattern := range patterns {
		listed[pattern] = true
	}
	for i, pattern := range patterns {
		rule := kit.Rule{Item: config.Item(kit.KindApproval, pattern, append(slices.Clip(keys), strconv.Itoa(i))...), Effect: effect}
		if core := corePattern(pattern, effect); core != pattern && listed[core] && !strings.HasSuffix(core, "*") || core != pattern && listed[core] && effect == kit.Deny {
			continue // part of the rule that its core stands for
		}
		glob, exact := pieces(strings.TrimSpace(pattern))
		switch {
		case effect == kit.Allow && (slices.Contains(dangerLabels, pattern) || strings.HasSuffix(pattern, ")") && strings.Contains(pattern, " (")):
			s.Kit.Leave(rule.Item, kit.Unmapped, "it names one of Hermes's own checks, not a command")
			continue
		case effect == kit.Allow && !exact:
			s.Kit.Leave(rule.Item, kit.Unmapped, "other agents have no ? or [classes] in their rules")
			continue
		case slices.Equal(glob, approval.Glob{"", ""}):
			rule.Match = kit.AnyCommand
		case len(glob) > 1:
			rule.Match, rule.Pieces = kit.Wildcard, glob
		case listed[pattern+" *"] || listed[pattern+denyEnds[1]]:
			rule.Match, rule.Words = kit.Prefix, approval.Split(glob[0])
		default:
			rule.Match, rule.Words = kit.Exact, approval.Split(glob[0])
		}
		s.Kit.Rules = append(s.Kit.Rules, rule)
	}
}

// corePattern takes off what is added to a command to match it with arguments or in a chain.
func corePattern(pattern string, effect kit.Effect) string {
	if effect == kit.Deny {
		for _, start := range append(denyStarts[1:], "*[;&|]") {
			pattern = strings.TrimPrefix(pattern, start)
		}
		pattern = strings.TrimSuffix(pattern, denyEnds[1])
	}
	return strings.TrimSuffix(pattern, " *")
}
