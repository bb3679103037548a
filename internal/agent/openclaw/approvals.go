package openclaw

import (
	"cmp"
	"path"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

func (r *reader) readApprovals() {
	from := r.Path(stateFile)
	var saved any
	if len(r.state.approvals) > 0 {
		saved = edit.FromJSON(r.state.approvals[0][0])
	} else {
		from = r.Path("exec-approvals.json")
		saved = r.ReadConfig(edit.JSON5, from, kit.KindApproval).Root()
	}
	for _, owner := range edit.Pairs(saved, "agents") {
		mine := owner.Key == r.id || owner.Key == "*" || owner.Key == "default" && r.isDefault()
		for _, entry := range edit.List(owner.Value, "allowlist") {
			program, arguments := cmp.Or(edit.Text(entry), edit.Text(entry, "pattern")), edit.Text(entry, "argPattern")
			item := kit.Item{Kind: kit.KindApproval, Name: strings.TrimSpace(program + " " + arguments), From: kit.Position{Path: from}}
			if mine {
				r.allow(item, program, arguments)
			} else if r.isDefault() {
				r.Kit.Leave(item, kit.Skipped, "it belongs to the agent "+owner.Key)
			}
		}
		for _, entry := range edit.List(owner.Value, "mcpTools") {
			rule := kit.Rule{Subject: kit.MCPTool, Server: edit.Text(entry, "server"), Tool: edit.Text(entry, "tool")}
			if rule.Item = (kit.Item{Kind: kit.KindApproval, Name: rule.Server + " " + rule.Tool, From: kit.Position{Path: from}}); mine {
				r.Kit.Rules = append(r.Kit.Rules, rule)
			}
		}
	}
	policy := r.take("agents.entries.*.tools.exec.mode", "tools.exec.mode", "agents.entries.*.tools.exec.security", "tools.exec.security")
	// The host's own policy can only make the configuration's stricter.
	if host := cmp.Or(edit.Text(saved, "agents", r.id, "security"), edit.Text(saved, "defaults", "security")); host == "deny" || host == "allowlist" && (policy.value == nil || policy.value == "full") {
		policy = found{kit.Item{Kind: kit.KindSetting, Name: "security", From: kit.Position{Path: from}}, host}
	}
	if ask := r.take("agents.entries.*.tools.exec.ask", "tools.exec.ask"); ask.value == "always" && policy.value != "deny" {
		policy = found{ask.Item, "ask"}
	}
	r.readPolicy(policy)
}

var systemFolders = []string{"/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/", "/sbin/", "/usr/sbin/"}

// allow turns a rule about a program into rules about command lines.
func (r *reader) allow(item kit.Item, program, arguments string) {
	rule := kit.Rule{Item: item}
	if arguments != "" {
		words, exact := literalOf(arguments)
		if !exact {
			r.Kit.Leave(item, kit.Unmapped, "it is tied to a pattern of arguments or to one folder, which other agents cannot express")
			return
		}
		rule.Match, rule.Words = kit.Exact, approval.Split(words)
	}
	if program == "" || strings.ContainsAny(program, "*?[{") {
		r.Kit.Leave(item, kit.Unmapped, "it matches the paths of programs, and other agents match command lines")
		return
	}
	spellings := []string{program}
	if dir, name := path.Split(program); slices.Contains(systemFolders, dir) {
		spellings = append(spellings, name)
	}
	for _, spelling := range spellings {
		spelled := rule
		spelled.Words = append([]string{approval.Quote(spelling)}, rule.Words...)
		r.Kit.Rules = append(r.Kit.Rules, spelled)
	}
}

// literalOf returns the one text that a regular expression matches, if there is just one.
func literalOf(pattern string) (string, bool) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || parsed.Op != syntax.OpConcat || len(parsed.Sub) != 3 {
		return "", false
	}
	text := string(parsed.Sub[1].Rune)
	return text, parsed.Sub[0].Op == syntax.OpBeginText && parsed.Sub[1].Op == syntax.OpLiteral && parsed.Sub[2].Op == syntax.OpEndText &&
		!strings.ContainsAny(text, "\x00\"'\\$`*?;&|<>")
}

func (r *reader) readPolicy(policy found) {
	const unlisted = "OpenClaw holds back every command that is not listed; other agents hold back only those that look dangerous"
	switch policy.text() {
	case "":
	case "deny":
		policy.Kind = kit.KindApproval
		r.Kit.Rules = append(r.Kit.Rules, kit.Rule{Item: policy.Item, Effect: kit.Deny, Match: kit.AnyCommand})
	case "allowlist", "ask":
		r.carry(policy, kit.ApprovalMode, "ask")
		r.unenforced(policy, unlisted)
	case "auto":
		r.carry(policy, kit.ApprovalMode, "reviewed")
	default:
		r.Kit.Leave(policy.Item, kit.Skipped, "the target's own checks on dangerous commands stay on")
	}
	for _, key := range []string{"agents.entries.*.tools.deny", "tools.deny"} {
		denied := r.take(key)
		for _, tool := range edit.Texts(denied.value) {
			rule := kit.Rule{Item: kit.Item{Kind: kit.KindApproval, Name: denied.Name + " " + tool, From: denied.From}, Effect: kit.Deny, Subject: kit.OtherTool, Tool: tool}
			if slices.Contains([]string{"exec", "bash", "group:runtime", "*"}, tool) {
				rule.Subject, rule.Match = kit.Shell, kit.AnyCommand
			} else if server, name, isMCP := strings.Cut(tool, "__"); isMCP {
				rule.Subject, rule.Server, rule.Tool = kit.MCPTool, server, name
			}
			r.Kit.Rules = append(r.Kit.Rules, rule)
		}
	}
	for _, key := range []string{"allow", "profile", "fs.workspaceOnly"} {
		if limit := r.take("agents.entries.*.tools."+key, "tools."+key); limit.value != "full" && limit.value != false {
			r.unenforced(limit, "it limits OpenClaw's own tools; set the target's tools yourself")
		}
	}
}
