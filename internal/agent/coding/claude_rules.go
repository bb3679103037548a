package coding

import (
	"path/filepath"
	"strings"
	"unicode"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/kit"
)

var claudeGrammar = layout.Grammar{Parse: parseClaudeRule, Spell: spellClaudeRule}

func parseClaudeRule(r *layout.Reading, text string, rule *kit.Rule) string {
	tool, argument, closed := call(text)
	argument = strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(argument)
	server, isMCP := strings.CutPrefix(tool, "mcp__")
	switch {
	case !closed || tool == "" || !isMCP && unicode.IsLower(rune(tool[0])):
		return "Claude Code itself passes over this rule: it is not Tool or Tool(pattern)"
	case isMCP:
		rule.Subject = kit.MCPTool
		rule.Server, rule.Tool, _ = strings.Cut(server, "__")
	case tool == "Bash":
		parseClaudeCommand(strings.TrimSpace(argument), rule)
	case tool == "Read":
		rule.Subject, rule.Pattern = kit.ReadFile, claudePath(r, argument)
	// Claude Code ignores Write(path), but whoever wrote it as a prohibition meant one.
	case tool == "Edit", tool == "Write" && rule.Effect != kit.Allow:
		rule.Subject, rule.Pattern = kit.EditFile, claudePath(r, argument)
	case tool == "WebFetch" && (argument == "" || strings.HasPrefix(argument, "domain:")):
		rule.Subject, rule.Pattern = kit.Fetch, strings.TrimPrefix(argument, "domain:")
	default:
		rule.Subject, rule.Tool = kit.OtherTool, text
	}
	return ""
}

func parseClaudeCommand(pattern string, rule *kit.Rule) {
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok && prefix != "" {
		// Before ":*" Claude Code takes a star literally, which in a prohibition is never what was meant.
		if rule.Effect != kit.Allow && strings.Contains(prefix, "*") {
			setGlob(rule, strings.Split(strings.TrimRight(prefix, "*")+"*", "*"))
			return
		}
		rule.Match, rule.Words = kit.Prefix, approval.Split(prefix)
		return
	}
	if pattern == "" {
		pattern = "*"
	}
	pieces := strings.Split(strings.ReplaceAll(pattern, `\*`, "\x00"), "*")
	for i, piece := range pieces {
		pieces[i] = strings.ReplaceAll(piece, "\x00", "*")
	}
	setGlob(rule, pieces)
}

// claudePath reads "//" as the root, and "/" as the folder that the settings belong to.
func claudePath(r *layout.Reading, pattern string) string {
	switch {
	case strings.HasPrefix(pattern, "//"):
		return pattern[1:]
	case strings.HasPrefix(pattern, "/") && r.Project == "":
		return filepath.ToSlash(r.Root) + pattern
	case strings.HasPrefix(pattern, "/"):
		return "." + pattern
	}
	return pattern
}

func spellClaudeRule(rule kit.Rule) ([]string, string) {
	with := func(tool, argument string) ([]string, string) {
		if argument == "" {
			return []string{tool}, ""
		}
		return []string{tool + "(" + strings.NewReplacer("(", `\(`, ")", `\)`).Replace(argument) + ")"}, ""
	}
	path := rule.Pattern
	if strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	switch rule.Subject {
	case kit.Shell:
		if rule.Match == kit.Prefix {
			return with("Bash", strings.Join(rule.Words, " ")+":*")
		}
		var pieces []string
		for _, piece := range approval.Globs(rule)[0] {
			pieces = append(pieces, strings.ReplaceAll(piece, "*", `\*`))
		}
		pattern := strings.Join(pieces, "*")
		// These endings would read as a prefix, which also matches the bare command.
		if rule.Effect == kit.Allow && (strings.HasSuffix(pattern, ":*") || len(pieces) == 2 && strings.HasSuffix(pattern, " *")) {
			return nil, "Claude Code would also allow the command without arguments"
		}
		if strings.HasSuffix(pattern, ":*") {
			pattern += "*"
		}
		return with("Bash", pattern)
	case kit.MCPTool:
		if rule.Effect == kit.Allow && strings.Contains(rule.Server, "*") {
			return nil, "Claude Code allows tools only by their server's name"
		}
		return with(strings.TrimSuffix("mcp__"+toolName(rule.Server)+"__"+toolName(rule.Tool), "__"), "")
	case kit.ReadFile:
		return with("Read", path)
	case kit.EditFile:
		return with("Edit", path)
	case kit.Fetch:
		if rule.Pattern != "" {
			return with("WebFetch", "domain:"+rule.Pattern)
		}
		return with("WebFetch", "")
	}
	return nil, "it is about a tool that only the source has"
}

// toolName is a name as it appears in the names of MCP tools.
func toolName(name string) string {
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) || r == '-' || r == '*' {
			return r
		}
		return '_'
	}, name)
}
