package openclaw

import (
	"cmp"
	"fmt"
	"path"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/database"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

const (
	stateFile = "state/openclaw.sqlite"
	agentFile = "openclaw-agent.sqlite"
)

// state is what OpenClaw's database holds, less its credentials.
type state struct {
	jobs, approvals, pairings []database.Row
}

func (r *reader) readState() {
	tables, err := database.Read(r.Disk, r.Path(stateFile),
		database.Query{Table: "cron_jobs", Columns: "job_json, name, enabled, agent_id", Rest: "ORDER BY name"},
		database.Query{Table: "exec_approvals_config", Columns: "raw_json"},
		database.Query{Table: "channel_pairing_allow_entries", Columns: "channel_key, account_id, entry", Rest: "ORDER BY entry"})
	if err != nil {
		r.Kit.Fail(kit.Item{Kind: kit.KindJob, Name: path.Base(stateFile), From: kit.Origin{Path: r.Path(stateFile)}}, err, kit.KindJob, kit.KindApproval, kit.KindSetting)
		return
	}
	r.state = state{tables[0], tables[1], tables[2]}
}

func (r *reader) readJobs() {
	seen := map[string]int{}
	add := func(entry any, from string) {
		owner, id := cmp.Or(edit.Text(entry, "agentId"), r.ids[0]), edit.Text(entry, "id")
		if seen["id "+id]++; id != "" && seen["id "+id] > 1 {
			return // the database has taken over from the file
		}
		job := kit.Job{Item: kit.Item{Kind: kit.KindJob, Name: cmp.Or(edit.Text(entry, "name"), id, "job"), From: kit.Origin{Path: from}}, Owner: r.id}
		if seen[job.Name]++; seen[job.Name] > 1 {
			job.Name += fmt.Sprintf(" (%d)", seen[job.Name])
		}
		switch {
		case owner == r.id || r.isDefault() && !slices.Contains(r.ids, owner):
			r.Kit.Jobs = append(r.Kit.Jobs, parseJob(job, entry))
		case r.isDefault():
			r.Kit.Leave(job.Item, kit.Skipped, "it belongs to the agent "+owner)
		}
	}
	for _, row := range r.state.jobs {
		entry := slices.Clone(edit.Pairs(edit.FromJSON(row[0])))
		entry.Set("name", row[1])
		entry.Set("enabled", row[2] != "0")
		entry.Set("agentId", cmp.Or(row[3], edit.Text(entry, "agentId")))
		add(entry, r.Path(stateFile))
	}
	file := r.ReadConfig(edit.JSON5, r.Path("cron", "jobs.json"), kit.KindJob)
	if store := r.take("cron.store").text(); store != "" && r.Disk.Exists(r.path(store)) {
		file = r.ReadConfig(edit.JSON5, r.path(store), kit.KindJob)
	}
	for _, entry := range file.TakeList(kit.KindJob, "jobs") {
		add(entry, file.Path)
	}
}

func parseJob(job kit.Job, entry any) kit.Job {
	schedule, payload := edit.Pairs(entry, "schedule"), edit.Pairs(entry, "payload")
	job.Paused, job.Prompt = edit.Text(entry, "enabled") == "false", cmp.Or(edit.Text(payload, "message"), edit.Text(payload, "text"))
	fields := strings.Fields(edit.Text(schedule, "expr"))
	// A sixth field, the first, is seconds.
	if len(fields) == 6 && strings.Trim(fields[0], "0123456789") == "" {
		fields = fields[1:]
	}
	at, err := time.Parse(time.RFC3339, edit.Text(schedule, "at"))
	if milliseconds := edit.Number(schedule, "atMs"); milliseconds > 0 {
		at, err = time.UnixMilli(int64(milliseconds)).UTC(), nil
	}
	switch every := time.Duration(edit.Number(schedule, "everyMs")) * time.Millisecond; {
	case job.Prompt == "":
		job.Prompt, job.Trigger = "It runs: "+string(edit.Canonical(payload)), string(edit.Canonical(schedule))
	case len(fields) == 5:
		job.Cron, job.Timezone = strings.Join(fields, " "), edit.Text(schedule, "tz")
	case every > 0:
		if job.Every = every; every%time.Minute != 0 {
			job.Item = job.Noted("its interval is rounded up to whole minutes")
		}
	case err == nil:
		job.At = at
	default:
		job.Trigger = string(edit.Canonical(schedule))
	}
	lost := agent.Unknown(payload, "kind", "message", "text")
	if mode := edit.Text(entry, "delivery", "mode"); mode != "" && mode != "none" {
		lost = append(lost, "where its result is sent")
	}
	if job.Trigger == "" {
		job.Item = job.Noted(agent.NotCarried(lost...)...)
	}
	return job
}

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
			item := kit.Item{Kind: kit.KindApproval, Name: strings.TrimSpace(program + " " + arguments), From: kit.Origin{Path: from}}
			if mine {
				r.allow(item, program, arguments)
			} else if r.isDefault() {
				r.Kit.Leave(item, kit.Skipped, "it belongs to the agent "+owner.Key)
			}
		}
		for _, entry := range edit.List(owner.Value, "mcpTools") {
			rule := kit.Rule{Subject: kit.MCPTool, Server: edit.Text(entry, "server"), Tool: edit.Text(entry, "tool")}
			if rule.Item = (kit.Item{Kind: kit.KindApproval, Name: rule.Server + " " + rule.Tool, From: kit.Origin{Path: from}}); mine {
				r.Kit.Rules = append(r.Kit.Rules, rule)
			}
		}
	}
	policy := r.take("agents.entries.*.tools.exec.mode", "tools.exec.mode", "agents.entries.*.tools.exec.security", "tools.exec.security")
	// The host's own policy can only make the configuration's stricter.
	if host := cmp.Or(edit.Text(saved, "agents", r.id, "security"), edit.Text(saved, "defaults", "security")); host == "deny" || host == "allowlist" && (policy.value == nil || policy.value == "full") {
		policy = found{kit.Item{Kind: kit.KindSetting, Name: "security", From: kit.Origin{Path: from}}, host}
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
