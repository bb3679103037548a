package transfer

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// samples hold a little of each language that the adapters parse inside their files.
var samples = []struct{ agent, file, content string }{
	{"claude-code", ".claude/settings.json", `{"permissions":{"allow":["Bash(git * 'a b':*)","mcp__a__b"],"deny":["Read(//x)","Bash(rm \\* *)","WebFetch(domain:a)"]},` +
		`"hooks":{"Stop":[{"hooks":[{"command":"a","timeout":1}]}]}}`},
	{"claude-code", ".claude.json", `{"mcpServers":{"a":{"command":"x","args":["${A:-b}"],"env":{"B":"${C}"}},"b":{"url":"https://a/b?c=d","headers":{"E":"Bearer ${F}"}}}}`},
	{"claude-code", ".claude/CLAUDE.md", "# A\n@b\\ c.md `@d`\n```\n§\n```\n<!-- kitbag:begin x -->\ny\n<!-- kitbag:end x -->\n"},
	{"claude-code", ".claude/rules/a.md", "---\npaths: [*.{a,b}, c]\n---\nText"},
	{"claude-code", ".claude/agents/a.md", "---\nname: a\ntools: Read, Bash\nmaxTurns: 2\n---\nText"},
	{"claude-code", ".claude/commands/a.md", "---\narguments: a\nargument-hint: [b]\n---\n$a $1 !`c`"},
	{"claude-code", ".claude/skills/a/SKILL.md", "---\nname: 1\ndescription: a: b\n---\nText"},
	{"codex", ".codex/config.toml", "[mcp_servers.a]\ncommand='sh'\nargs=['-c','exec env A=\"${B}\" c']\ndisabled_tools=['d']\nenv_vars=['B']\n"},
	{"codex", ".codex/rules/a.rules", `prefix_rule(pattern=["a", ["b", "c d"]], decision="forbidden")`},
	{"cursor", ".cursor/permissions.json", `{"terminalAllowlist":["a:b*","c d"],"mcpAllowlist":["a:*"]}`},
	{"gemini", ".gemini/policies/a.toml", "[[rule]]\ncommandRegex='a.*b\"'\ndecision='deny'\n[[rule]]\ncommandPrefix=['c']\ndecision='allow'\n"},
	{"opencode", ".config/opencode/opencode.json", `{"mcp":{"a":{"command":["b","{env:C}"]}},"permission":{"bash":{"*":"ask","a? *":"deny"},"a_b":"deny"}}`},
	{"hermes", ".hermes/config.yaml", "command_allowlist: ['a [*]', 'a [*] *']\napprovals: {deny: ['b?', '*[;&|] b?', '[c']}\nmcp_servers: {a: {url: b, tools: {exclude: [c*]}}}\n"},
	{"hermes", ".hermes/cron/jobs.json", `{"jobs":[{"name":"a","prompt":"b","schedule":{"minutes":5}}]}`},
	{"openclaw", ".openclaw/openclaw.json", `{agents:{list:[{id:"a",model:"b/c"}]},models:{providers:{b:{baseUrl:"http://d"}}},channels:{slack:{allowFrom:["e"]}},tools:{deny:["f__g"]}}`},
	{"openclaw", ".openclaw/exec-approvals.json", `{agents:{main:{allowlist:[{pattern:"/bin/a",argPattern:"^b c$"}]}}}`},
	{"openclaw", ".openclaw/cron/jobs.json", `{jobs:[{name:"a",schedule:{expr:"0 1 2 * * *"},payload:{text:"b"}}]}`},
	{"grok-bot", "Downloads/grok-bot-export.md", "```\n" + `{format:"grok-bot-export",bots:[{name:"a",routines:[{instruction:"b",schedule_text:"every 2h"}],apps:["c"]}]}` + "\n```"},
}

// FuzzPlan takes one file through its reader and through every writer.
func FuzzPlan(f *testing.F) {
	for i, sample := range samples {
		f.Add(uint8(i), sample.content)
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		sample, home := samples[int(which)%len(samples)], t.TempDir()
		path := filepath.Join(home, sample.file)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write the sample")
		}
		d := disk.At(home, "linux", func(string) string { return "" })
		end := func(known *agent.Agent) End {
			place, _ := known.Locate(d, agent.Query{})
			return End{known, place}
		}
		source, _ := registry.Find(sample.agent)
		var imports []Import
		for _, target := range registry.Probed() {
			if target != source && target.NewWriter != nil {
				imports = append(imports, Import{end(source), Terms{Target: end(target), Adjust: func(options *agent.Options) {
					options.Convert, options.AllowUnsandboxed = []kit.Kind{kit.KindCommand, kit.KindSubagent}, true
				}}})
			}
		}
		engine := New(d, registry.Find)
		p := engine.Plan
		if err := errors.Join(engine.Import(imports...), engine.Finish()); err != nil {
			t.Fatal(err)
		}
		// The targets are empty, so an edit can fail only by a value that a writer should not have made.
		for _, decision := range p.Decisions {
			if decision.Action == plan.Error {
				t.Fatalf("%s: %s %q: %s", decision.Route.Target, decision.Item.Kind, decision.Item.Name, decision.Reason)
			}
		}
		if len(p.Rows) == 0 && content == sample.content {
			t.Error("the sample gave no rows")
		}
	})
}
