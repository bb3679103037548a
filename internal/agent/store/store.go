// Package store is the adapter for a playbook: a team's kit, kept in a project.
package store

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/coding"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Name is what the command line calls a playbook.
const Name = "playbook"

// The files of a playbook, from its project.
const (
	InstructionsFile = "AGENTS.md"
	PersonaFile      = ".agents/persona.md"
	ServersFile      = ".agents/mcp.json"
	SkillsDir        = ".agents/skills"
	SubagentsDir     = ".agents/agents"
	ManifestFile     = "agentplaybook.json"
)

// Global is the Part of the playbook in the user's home, which has only skills.
const Global = "global"

// ServerFormat is how a playbook lists servers. It has a key for every field, so that none is lost on the way through.
var ServerFormat = mcpconfig.Usual(reference.Playbook).With(func(f *mcpconfig.Format) {
	f.Transports = map[kit.Transport]string{kit.Stdio: "", kit.HTTP: "", kit.SSE: "sse", kit.WebSocket: "ws"}
	f.Type, f.URL, f.Dir, f.Disabled, f.HeadersCommand = "type transport", "url serverUrl httpUrl", "cwd", "disabled", "headersHelper"
	f.OnlyTools, f.BlockedTools, f.Patterns = "includeTools", "excludeTools", true
	f.ToolTimeout, f.StartupTimeout = mcpconfig.Timeout{Key: "timeout", Unit: time.Millisecond}, mcpconfig.Timeout{Key: "startupTimeout", Unit: time.Millisecond}
	f.ClientID, f.ClientSecret, f.Scopes, f.CallbackPort = "oauth.clientId", "oauth.clientSecret", "oauth.scopes", "oauth.callbackPort"
	f.ClientCert, f.ClientKey, f.MetadataURL = "clientCert", "clientKey", "oauth.authServerMetadataUrl"
	// Without a type, AgentPlaybooks takes an address with /sse in it for SSE.
	f.ReadMore = func(_ *mcpconfig.Entry, server *kit.Server) {
		if server.Transport == "" && strings.Contains(server.URL.String(), "/sse") {
			server.Transport = kit.SSE
		}
	}
	f.WriteFirst = func(server *kit.Server) (edit.Map, error) {
		if server.Transport == kit.HTTP && strings.Contains(server.URL.String(), "/sse") {
			return edit.Map{{Key: "type", Value: "http"}}, nil
		}
		return nil, nil
	}
})

// Agent returns the adapter.
func Agent() *agent.Agent {
	kinds := []kit.Kind{kit.KindPersona, kit.KindInstructions, kit.KindServer, kit.KindSkill, kit.KindSubagent}
	return &agent.Agent{
		Name: Name, Title: "Playbook", Takes: kinds, TakesInProject: kinds, Telltales: []string{ManifestFile},
		Locate: func(d *disk.Reader, q agent.Query) (agent.Place, error) {
			return agent.Place{Agent: Name, Project: d.Expand(cmp.Or(q.Dir, q.Project, "."), "")}, nil
		},
		Read: func(s *agent.Source) {
			s.AllShared = true
			layout.Read(s, "a playbook", parts(s.Place, nil))
		},
		NewWriter: func(t *agent.Target) agent.Writer { return &writer{Writer: newFilesWriter(t), target: t} },
		SkillRoots: func(_ *disk.Reader, p agent.Place) []agent.SkillRoot {
			return []agent.SkillRoot{{Dir: Path(p, SkillsDir)}}
		},
	}
}

// WithoutManifest returns the adapter for a run that writes the manifest by itself.
func WithoutManifest() *agent.Agent {
	adapter := Agent()
	adapter.NewWriter = newFilesWriter
	return adapter
}

func newFilesWriter(t *agent.Target) agent.Writer {
	return layout.NewWriter(t, "a playbook", parts(t.Place, nil))
}

// Path returns where one of a playbook's files is.
func Path(p agent.Place, name string) string {
	if name == ManifestFile && p.Part == Global {
		return filepath.Join(p.Project, ".agentplaybooks", name)
	}
	return filepath.Join(p.Project, name)
}

func parts(p agent.Place, plannedSubagents []kit.Item) []layout.Part {
	skills := layout.Skills{Dir: SkillsDir, Manual: true}
	if p.Part == Global {
		return []layout.Part{skills}
	}
	subagents := coding.ClaudeSubagents(SubagentsDir)
	subagents.Planned = plannedSubagents
	return []layout.Part{
		skills,
		layout.Custom{Kinds: []kit.Kind{kit.KindPersona}, Writer: writePersona,
			Reader: func(r *layout.Reading) { r.Instructions(kit.KindPersona, r.At(PersonaFile), 0) }},
		layout.Instructions{File: InstructionsFile},
		layout.Servers{File: layout.JSON(ServersFile), Keys: []string{"mcpServers"}, Format: ServerFormat},
		subagents,
	}
}

func writePersona(w *layout.Writing) {
	var slot plan.Slot
	for i, text := range layout.Take(&w.Rest.Texts, func(text kit.Text) bool { return text.Kind == kit.KindPersona }) {
		body := strings.Trim(text.Body, "\n") + "\n"
		if i == 0 {
			slot = plan.WholeFile(text.Item, w.At(PersonaFile), []byte(body))
		} else {
			slot.Value, slot.Also = append(slot.Value.([]byte), "\n"+body...), append(slot.Also, text.Item)
		}
	}
	if slot.Value != nil {
		w.Out.Add(slot)
	}
}

// After reads a playbook as a plan will leave it. Without files, its skills have only their names.
func After(d *disk.Reader, p *plan.Plan, place agent.Place, files bool) *kit.Kit {
	masked := map[string][]byte{}
	var skills []kit.Skill
	var subagents []kit.Item
	for _, decision := range p.Decisions {
		name, inside := disk.Within(place.Project, decision.Path)
		item := kit.Item{Kind: decision.Item.Kind, Name: filepath.Base(name), From: kit.Position{Path: decision.Path}}
		switch tree, _ := decision.New.(kit.Tree); {
		case !inside || !decision.Action.Writes() || decision.Route.Target != Name:
		case decision.Form == plan.FormTree:
			if masked[decision.Path] = nil; tree != nil {
				item.Kind = kit.KindSkill
				skills = append(skills, agent.NewSkill(item, withSkillFile(d, tree)))
			}
		case decision.Syntax == "":
			masked[decision.Path], _ = decision.New.([]byte)
			if decision.Old == nil && strings.HasPrefix(name, SubagentsDir) {
				subagents = append(subagents, item)
			}
		case masked[decision.Path] == nil:
			if document, err := p.After(decision.File); err == nil {
				masked[decision.Path] = append([]byte{}, document.Bytes()...)
			}
		}
	}
	source, wanted := &agent.Source{Place: place, Disk: d.View(masked), Kit: &kit.Kit{}, AllShared: true}, parts(place, subagents)
	if !files {
		wanted = wanted[1:]
		for _, skill := range agent.ListSkills(source.Disk, agent.SkillRoot{Dir: Path(place, SkillsDir)}) {
			source.Kit.Skills = append(source.Kit.Skills, skill.Outline())
		}
	}
	layout.Read(source, "a playbook", wanted)
	source.Kit.Skills = append(source.Kit.Skills, skills...)
	source.Finish()
	return source.Kit
}

// withSkillFile returns a tree with the content of its SKILL.md at hand.
func withSkillFile(d *disk.Reader, tree kit.Tree) kit.Tree {
	file, _ := tree.Find(kit.SkillFile)
	file.Data, _ = d.Content(file)
	return tree.With(file)
}
