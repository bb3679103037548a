package coding

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/prompt"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// codexPolicy is the file in which a Codex skill says that it is manual-only.
const codexPolicy = "agents/openai.yaml"

func codex() *layout.Layout {
	const instructions = "AGENTS.override.md|AGENTS.md"
	events := maps.Clone(claudeEvents)
	delete(events, kit.SessionEnd)
	common := func(dir layout.Path, shared []layout.Path) []layout.Part {
		config := layout.File{Path: dir + "config.toml", Syntax: edit.TOML}
		return []layout.Part{
			layout.Servers{File: config, Keys: []string{"mcp_servers"}, Format: codexServers},
			codexRules(dir + "rules"),
			layout.Skills{Dir: dir + "skills", Shared: shared, NeedsFields: true, Adapt: keepManualInCodex, Foreign: map[string]string{".system": "it comes with Codex"}},
			layout.Custom{Reader: func(r *layout.Reading) { readCodexSkillSettings(r, config) }},
			layout.Subagents{Dir: dir + "agents", Document: layout.Document{Suffix: ".toml", BodyKey: "developer_instructions"},
				ReadOnly: edit.Pair{Key: "sandbox_mode", Value: "read-only"}},
			layout.Hooks{File: layout.JSON(dir + "hooks.json"), Events: events, Step: "Codex runs a new hook only once you have trusted it: see /hooks there."},
		}
	}
	return &layout.Layout{
		Name: "codex", Title: "Codex", Checked: "0.177.4", Telltales: []string{"config.toml"}, Home: layout.HomeAt("CODEX_HOME", ".codex"),
		Credentials: []layout.Path{"$home/auth.json", "$home/.credentials.json"}, ProjectMarks: []layout.Path{".codex"},
		User: append([]layout.Part{
			layout.Instructions{File: instructions},
			layout.Memories("memories"),
			layout.ReadOnly(layout.Commands{Dir: "prompts", Document: layout.Markdown, Dialect: prompt.Codex}),
		}, common("", sharedSkills)...),
		Project: slices.Concat([]layout.Part{layout.Instructions{File: instructions, Limit: 32 << 10}}, common(".codex/", storeSkills), []layout.Part{
			layout.Custom{Writer: func(w *layout.Writing) {
				for _, kind := range []kit.Kind{kit.KindServer, kit.KindApproval, kit.KindHook} {
					w.Out.Step(kind, "Codex loads .codex/ only in a project that you trust: start it there once and say yes.")
				}
			}},
		}),
	}
}

func keepManualInCodex(_ *layout.Writing, skill kit.Skill) kit.Skill {
	if _, has := skill.Files.Find(codexPolicy); skill.ManualOnly && !has {
		skill.Files = skill.Files.With(kit.NewFile(codexPolicy, []byte("policy:\n  allow_implicit_invocation: false\n")))
	}
	return skill
}

func readCodexSkillSettings(r *layout.Reading, config layout.File) {
	off := map[string]bool{}
	for _, entry := range r.Config(config, kit.KindSkill).TakeList(kit.KindSkill, "skills", "config") {
		if edit.Text(entry, "enabled") == "false" {
			path := r.Disk.Expand(edit.Text(entry, "path"), r.Root)
			off[path], off[filepath.Dir(path)], off[edit.Text(entry, "name")] = true, true, true
		}
	}
	delete(off, "")
	for i, skill := range r.Kit.Skills {
		r.Kit.Skills[i].Disabled = off[skill.From.Path] || off[skill.Name] || off[skill.DeclaredName]
		if file, has := skill.Files.Find(codexPolicy); has {
			data, _ := r.Disk.Content(file)
			if policy, err := edit.Parse(edit.YAML, data); err == nil && edit.Text(policy.Root(), "policy", "allow_implicit_invocation") == "false" {
				r.Kit.Skills[i].ManualOnly = true
			}
		}
	}
}
