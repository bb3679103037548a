package doctor

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/transfer"
)

var (
	generatedDirs    = []string{".next", ".open-next", ".wrangler", ".agentplaybooks", "dist", "build", "coverage", "vendor"}
	instructionFiles = []string{"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "GEMINI.md", ".cursorrules", "copilot-instructions.md", ".hermes.md", "HERMES.md"}
	serverFiles      = []string{".mcp.json", "mcp.json", "claude_desktop_config.json"}
)

// Project checks what the agents load from a project, and then every other instruction file, skill and server list in it.
func (d *Doctor) Project(dir string) error {
	if _, err := d.Disk.Stat(dir); err != nil {
		return err
	}
	d.base, d.Spec = dir, true
	d.report.Checked = append(d.report.Checked, Checked{"Project", d.Disk.Show(dir)})
	env, read := environment{disk: d.Disk, dir: dir, severity: Info}, map[string]bool{}
	for _, known := range registry.All() {
		place, err := known.Locate(d.Disk, agent.Query{Project: dir})
		end := transfer.End{Agent: known, Place: place}
		if err != nil || len(known.TakesInProject) == 0 {
			continue
		}
		// These two have no folder of their own in a project, and count only by the files that they find.
		if anywhere := known.Installed == nil; !anywhere && !end.Installed(d.Disk) {
			continue
		} else if !anywhere {
			d.platforms[strings.TrimSuffix(known.Name, "-code")] = true
		}
		end.Forbid(d.Disk)
		source := end.Read(d.Disk, agent.Options{})
		d.check(unread(source.Kit, dir, read), env)
		if known.Installed != nil || d.uses(known.Name, dir) {
			d.examine(end, source)
		}
	}
	rest := &agent.Source{Place: agent.Place{Project: dir}, Disk: d.Disk, Kit: &kit.Kit{}}
	err := d.Disk.Walk(dir, func(name string, entry disk.Entry) bool {
		if !entry.IsDir && !entry.Linked && !read[entry.Path] {
			readStray(rest, name, entry.Path)
		}
		return !entry.Linked && !disk.Clutter(entry.Name) && !slices.Contains(generatedDirs, entry.Name)
	})
	d.check(rest.Kit, env)
	return err
}

// uses reports whether a project's manifest names a target.
func (d *Doctor) uses(name, dir string) bool {
	manifest, err := d.Disk.ReadDocument(edit.JSON, filepath.Join(dir, store.ManifestFile))
	return err == nil && slices.ContainsFunc(edit.List(manifest.Root(), "spec", "targets"), func(target any) bool { return edit.Text(target, "type") == name })
}

// unread drops the items of files that lie outside the project or that another agent has had checked, and notes the others.
func unread(k *kit.Kit, dir string, read map[string]bool) *kit.Kit {
	now := map[string]bool{}
	old := func(item kit.Item) bool {
		_, inside := disk.Within(dir, item.From.Path)
		now[item.From.Path] = true
		return read[item.From.Path] || !inside
	}
	fresh := *k
	fresh.Texts = slices.DeleteFunc(slices.Clone(k.Texts), func(text kit.Text) bool { return old(text.Item) })
	fresh.Servers = slices.DeleteFunc(slices.Clone(k.Servers), func(server kit.Server) bool { return old(server.Item) })
	fresh.Leftovers = slices.DeleteFunc(slices.Clone(k.Leftovers), func(left kit.Leftover) bool { return !left.Code.IsError() || old(left.Item) })
	for path := range now {
		read[path] = true
	}
	return &fresh
}

func readStray(s *agent.Source, name, file string) {
	switch base := path.Base(name); {
	case base == kit.SkillFile:
		s.Kit.Skills = append(s.Kit.Skills, kit.Skill{Item: kit.Item{Kind: kit.KindSkill, Name: filepath.Base(filepath.Dir(file)), From: kit.Position{Path: filepath.Dir(file)}}})
	case slices.Contains(instructionFiles, base):
		s.ReadInstructions(kit.Item{Kind: kit.KindInstructions, Name: name, From: kit.Position{Path: file}})
	case slices.Contains(serverFiles, base):
		readServers(s, edit.JSON, file, "mcpServers")
	case strings.HasSuffix("/"+name, "/.codex/config.toml"):
		readServers(s, edit.TOML, file, "mcp_servers")
	case strings.HasSuffix("/"+name, "/.hermes/config.yaml"):
		readServers(s, edit.YAML, file, "mcp_servers")
	}
}

func readServers(s *agent.Source, syntax edit.Syntax, file, key string) {
	// Each file has its own names.
	earlier := s.Kit.Servers
	s.Kit.Servers = nil
	store.ServerFormat.Read(s.Kit, s.ReadConfig(syntax, file, kit.KindServer), key)
	s.Kit.Servers = append(earlier, s.Kit.Servers...)
}
