//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// shape is the size of a generated setup. state is the bytes of unrelated data in .claude.json.
type shape struct{ skills, files, rules, servers, sections, state, runs int }

var shapes = map[string]shape{
	"typical": {12, 4, 60, 4, 14, 50_000, 15},
	"large":   {300, 10, 600, 30, 40, 2_000_000, 5},
	"huge":    {3000, 10, 6000, 300, 400, 20_000_000, 3},
}

var words = strings.Fields("build cache branch review module schema queue retry release format parser index migration fixture handler timeout budget draft bundle metric")

type object = map[string]any

type author struct{ *rand.Rand }

func (a author) phrase(length int) string {
	picked := make([]string, length)
	for i := range picked {
		picked[i] = words[a.IntN(len(words))]
	}
	return strings.Join(picked, " ")
}

// lines fills a format with the line's number and a phrase, so many times.
func (a author) lines(count int, format string, length int) (all []string) {
	for n := range count {
		all = append(all, fmt.Sprintf(format, n, a.phrase(length)))
	}
	return all
}

func (a author) prose(count int) string { return strings.Join(a.lines(count, "%[2]s.\n", 14), "") }

func write(path string, content any) {
	text, isText := content.(string)
	if !isText {
		text = string(must(json.MarshalIndent(content, "", "  ")))
	}
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

// writeHome makes a Claude Code setup, and with the same skills and servers an OpenClaw one and, in project/, a playbook.
func (a author) writeHome(home string, s shape) {
	text, servers, projects := "# Working agreements\n", object{}, object{}
	for n := range s.sections {
		text += fmt.Sprintf("\n## Topic %d\n\n", n) + strings.Join(a.lines(5, "- %[2]s.\n", 12), "")
		if n%3 == 0 {
			text += fmt.Sprintf("\n```sh\nmake target-%d\n```\n", n)
		}
		if n%4 == 0 {
			text += fmt.Sprintf("\n| name | use |\n|---|---|\n| item%d | %s |\n", n, a.phrase(4))
		}
	}
	for n := range s.servers {
		servers[fmt.Sprint("server", n)] = object{"command": "npx", "args": []string{"-y", fmt.Sprint("example-server-", n)}, "env": object{"LOG_LEVEL": "info"}}
	}
	for n := range s.state / 1000 {
		projects[fmt.Sprint("/src/app", n)] = object{"lastSummary": a.phrase(140)}
	}
	write(home+"/.claude/CLAUDE.md", text)
	write(home+"/.claude/settings.json", object{"permissions": object{"allow": a.lines(s.rules, "Bash(tool%d %s:*)", 1), "deny": a.lines(s.rules/6, "Bash(danger%d %s:*)", 1)}})
	write(home+"/.claude.json", object{"projects": projects, "mcpServers": servers})
	for n := range s.skills {
		dir := fmt.Sprintf("%s/.claude/skills/skill-%d", home, n)
		write(dir+"/SKILL.md", fmt.Sprintf("---\nname: skill-%d\ndescription: %s\n---\n\n%s", n, a.phrase(10), a.prose(30)))
		for k := range s.files - 1 {
			write(fmt.Sprintf("%s/references/note-%d.md", dir, k), a.prose(40))
		}
	}
	check(os.CopyFS(home+"/project/.agents/skills", os.DirFS(home+"/.claude/skills")))
	write(home+"/project/.agents/mcp.json", object{"mcpServers": servers})
	write(home+"/project/AGENTS.md", text)
	write(home+"/.openclaw/openclaw.json", object{"mcp": object{"servers": servers}})
	write(home+"/.openclaw/workspace/MEMORY.md", text)
	check(os.Symlink(home+"/.claude/skills", home+"/.openclaw/workspace/skills"))
}
