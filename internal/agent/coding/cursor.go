package coding

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/prompt"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

func cursor() *layout.Layout {
	servers := mcpconfig.Usual(reference.Cursor).With(func(f *mcpconfig.Format) {
		f.Transports = map[kit.Transport]string{kit.Stdio: "", kit.HTTP: "", kit.SSE: "sse"}
		f.ClientID, f.ClientSecret, f.Scopes = "auth.CLIENT_ID", "auth.CLIENT_SECRET", "auth.scopes"
	})
	editorLists := func(dir layout.Path) (terminal, tools layout.Permissions) {
		terminal = layout.Permissions{File: layout.JSON(dir + "permissions.json"), Lists: map[kit.Effect][]string{kit.Allow: {"terminalAllowlist"}},
			Grammar: cursorTerminalGrammar, Absent: "a list in permissions.json would replace the one in Cursor's settings; start one there to carry allows"}
		tools = terminal
		tools.Lists, tools.Grammar, tools.Subjects = map[kit.Effect][]string{kit.Allow: {"mcpAllowlist"}}, cursorToolGrammar, []kit.Subject{kit.MCPTool}
		return terminal, tools
	}
	common := func(dir, others layout.Path) []layout.Part {
		return []layout.Part{
			layout.Skills{Dir: dir + "skills", Sees: []layout.Path{others + ".agents/skills", others + ".claude/skills", others + ".codex/skills"},
				Manual: true, NeedsFields: true, Foreign: map[string]string{".system": "it comes with an agent"}},
			layout.Commands{Dir: dir + "commands", Document: layout.Markdown, Dialect: prompt.Plain, Bare: true, Flat: true},
			layout.Custom{Writer: leaveWhatCursorLoads},
			layout.Subagents{Dir: dir + "agents", Document: layout.Markdown, ReadOnly: edit.Pair{Key: "readonly", Value: true}},
			layout.OwnHooks(layout.JSON(dir + "hooks.json")),
		}
	}
	userRules := cursorRuleFiles("rules", ".mdc", ".md")
	userRules.All, userRules.Note = true, "Cursor keeps its User Rules in your account. If it does not pick up ~/.cursor/rules, paste these into Settings > Rules."
	userTerminal, userTools := editorLists("")
	projectTerminal, projectTools := editorLists(".cursor/")
	cli := layout.File{Path: ".cursor/cli.json", Syntax: edit.JSON, Strict: true}
	return &layout.Layout{
		Name: "cursor", Title: "Cursor", Telltales: []string{"mcp.json"}, Home: layout.HomeAt("", ".cursor"), ProjectMarks: []layout.Path{".cursor", ".cursorrules"},
		Credentials: []layout.Path{"$home/cli-config.json", "$home/auth.json"},
		User: append([]layout.Part{
			layout.ReadOnly(layout.Instructions{File: "AGENTS.md"}), userRules,
			layout.Servers{File: layout.JSON("mcp.json"), Keys: mcpServers, Format: servers}, userTools, userTerminal,
			layout.Mention("cli-config.json", kit.KindApproval, "it also holds credentials, so it is never opened; any rules in it stay behind"),
		}, common("", "~/")...),
		Project: slices.Concat(textsAndRules(layout.Instructions{File: "AGENTS.md", Also: []layout.Path{".cursorrules"}}, cursorRuleFiles(".cursor/rules", ".mdc")), []layout.Part{
			layout.Servers{File: layout.JSON(".cursor/mcp.json"), Keys: mcpServers, Format: servers, Denies: cli},
			layout.Permissions{File: cli, Grammar: cursorCLIGrammar, Lists: map[kit.Effect][]string{kit.Allow: {"permissions", "allow"}, kit.Deny: {"permissions", "deny"}}},
			layout.Custom{Writer: func(w *layout.Writing) {
				w.Out.Note(kit.KindApproval, "Only Cursor's command line reads .cursor/cli.json. The editor has no deny rules.")
			}},
			layout.ReadOnly(projectTerminal), layout.ReadOnly(projectTools),
		}, common(".cursor/", "")),
	}
}

// leaveWhatCursorLoads keeps hooks from firing twice and subagents from being listed twice.
func leaveWhatCursorLoads(w *layout.Writing) {
	source := w.In.Place
	if source.Project != w.Project || source.Project == "" && source.Files["~"] != "" {
		return
	}
	if source.Agent == "claude-code" {
		for _, hook := range layout.Take(&w.Rest.Hooks, nil) {
			w.Out.Leave(hook.Item, kit.Redundant, "Cursor already runs Claude Code's hooks")
		}
		for _, subagent := range layout.Take(&w.Rest.Subagents, nil) {
			w.Out.Leave(subagent.Item, kit.Present, "Cursor already reads Claude Code's subagents")
		}
	}
}

func cursorRuleFiles(dir layout.Path, suffixes ...string) layout.RuleFiles {
	return layout.RuleFiles{Dir: dir, Suffixes: suffixes,
		Conditions: func(fields edit.Map, text *kit.Text) []string {
			if globs, _ := fields.Get("globs"); edit.Text(fields, "alwaysApply") != "true" {
				text.Globs, text.Description = layout.Globs(globs), edit.Text(fields, "description")
				text.OnDemand = text.Globs == nil && fields != nil
			}
			return []string{"alwaysApply", "globs", "description"}
		},
		// Cursor reads these lines itself, and takes quotes round the globs for part of them.
		Frontmatter: func(text kit.Text) (string, bool) {
			fields := edit.Map{{Key: "description", Value: oneLine(text.Description)}, {Key: "alwaysApply", Value: text.Globs == nil && !text.OnDemand}}
			return strings.Replace(edit.JoinFrontmatter(fields, ""), "\nalwaysApply:", strings.TrimRight("\nglobs: "+strings.Join(text.Globs, ","), " ")+"\nalwaysApply:", 1), true
		},
	}
}

// parseCursorCommand reads "words" as a prefix, and "command:glob" as a command with matching arguments.
func parseCursorCommand(text string, rule *kit.Rule) {
	command, arguments, limited := strings.Cut(text, ":")
	switch {
	case limited && !strings.Contains(command, " ") && arguments == "*":
		rule.Words = []string{command}
	case limited && !strings.Contains(command, " "):
		setGlob(rule, strings.Split(command+" "+arguments, "*"))
	case strings.Contains(text, "*"):
		setGlob(rule, strings.Split(text, "*"))
	default:
		rule.Words = approval.Split(text)
	}
}

var cursorTerminalGrammar = layout.Grammar{
	Parse: func(_ *layout.Reading, text string, rule *kit.Rule) string {
		if parseCursorCommand(text, rule); strings.TrimSpace(text) == "" {
			return "it names no command"
		}
		return ""
	},
	Spell: func(rule kit.Rule) ([]string, string) {
		words, lacks := asPrefix(rule)
		if line := strings.Join(words, " "); lacks == "" && (strings.Contains(line, "*") || strings.Contains(words[0], ":")) {
			lacks = "Cursor would read part of it as a pattern"
		}
		return []string{strings.Join(words, " ")}, lacks
	},
}

var cursorToolGrammar = layout.Grammar{
	Parse: func(_ *layout.Reading, text string, rule *kit.Rule) string {
		rule.Subject = kit.MCPTool
		rule.Server, rule.Tool, _ = strings.Cut(text, ":")
		return ""
	},
	Spell: func(rule kit.Rule) ([]string, string) {
		return []string{rule.Server + ":" + cmp.Or(rule.Tool, "*")}, ""
	},
}

var cursorCLIGrammar = layout.Grammar{
	Parse: func(r *layout.Reading, text string, rule *kit.Rule) string {
		tool, argument, _ := call(text)
		subject, known := map[string]kit.Subject{"Read": kit.ReadFile, "Write": kit.EditFile, "WebFetch": kit.Fetch}[tool]
		switch {
		case tool == "Shell":
			return cursorTerminalGrammar.Parse(r, argument, rule)
		case tool == "Mcp":
			return cursorToolGrammar.Parse(r, argument, rule)
		case known:
			rule.Subject, rule.Pattern = subject, argument
		default:
			rule.Subject, rule.Tool = kit.OtherTool, text
		}
		return ""
	},
	Spell: func(rule kit.Rule) (texts []string, lacks string) {
		switch rule.Subject {
		case kit.Shell:
			return spellCursorShell(rule)
		case kit.MCPTool:
			texts, _ = cursorToolGrammar.Spell(rule)
			return []string{"Mcp(" + texts[0] + ")"}, ""
		case kit.ReadFile:
			return []string{"Read(" + cmp.Or(rule.Pattern, "**") + ")"}, ""
		case kit.EditFile:
			return []string{"Write(" + cmp.Or(rule.Pattern, "**") + ")"}, ""
		case kit.Fetch:
			return []string{"WebFetch(" + cmp.Or(rule.Pattern, "*") + ")"}, ""
		}
		return nil, "it is about a tool that only the source has"
	},
}

func spellCursorShell(rule kit.Rule) (texts []string, lacks string) {
	if rule.Match == kit.Prefix && len(rule.Words) == 1 && !strings.ContainsAny(rule.Words[0], ":*") {
		return []string{"Shell(" + rule.Words[0] + ")"}, ""
	}
	for _, glob := range approval.Globs(rule) {
		command, arguments, _ := strings.Cut(strings.Join(glob, "*"), " ")
		if arguments == "" && rule.Effect == kit.Allow || strings.Contains(command, ":") || rule.Effect == kit.Allow && strings.Contains(strings.Join(glob, ""), "*") {
			return nil, "Cursor cannot say this without allowing more"
		}
		texts = append(texts, "Shell("+strings.TrimSuffix(command+":"+arguments, ":")+")")
	}
	return texts, ""
}
