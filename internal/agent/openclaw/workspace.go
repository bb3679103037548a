package openclaw

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// workspace finds the agent's workspace: where the configuration says, else under the names that releases have used.
func (r *reader) workspace() string {
	var candidates []string
	own, shared := r.take("agents.entries.*.workspace").text(), r.take("agents.defaults.workspace", "agent.workspace").text()
	if own != "" {
		candidates = append(candidates, r.path(own))
	}
	if shared != "" && len(r.ids) > 1 {
		candidates = append(candidates, filepath.Join(r.path(shared), r.id))
	}
	if shared != "" && r.isDefault() {
		candidates = append(candidates, r.path(shared))
	}
	configured := len(candidates)
	names := []string{"workspace-" + r.id}
	if r.isDefault() {
		if names = []string{"workspace", "workspace-" + r.id, "workspace-main", "workspace-assistant", "workspace.default"}; len(r.ids) > 1 {
			names[0], names[1] = names[1], names[0]
		}
		if r.Place.Files["workspace"] != "" {
			candidates = append(candidates, r.Place.Files["workspace"])
		}
	}
	// A home that was copied from another machine still names that machine's folders.
	for _, path := range slices.Clone(candidates) {
		candidates = append(candidates, r.Path(filepath.Base(path)))
	}
	for _, name := range names {
		candidates = append(candidates, r.Path(name))
	}
	i := slices.IndexFunc(candidates, r.Disk.IsDir)
	if i < 0 && configured > 0 {
		item := kit.Item{Kind: kit.KindMemory, Name: "workspace", From: kit.Position{Path: candidates[0]}}
		r.Kit.AddGap(item)
		r.Kit.Leave(item, kit.Unread, "the workspace "+r.Disk.Show(candidates[0])+" does not exist")
	}
	return candidates[max(i, 0)]
}

func (r *reader) readWorkspace() {
	dir := r.workspace()
	for _, file := range []struct {
		name string
		kind kit.Kind
	}{{"SOUL.md", kit.KindPersona}, {"IDENTITY.md", kit.KindPersona}, {"AGENTS.md", kit.KindInstructions}, {"TOOLS.md", kit.KindInstructions},
		{"USER.md", kit.KindMemory}, {"MEMORY.md", kit.KindMemory}} {
		if !r.readText(kit.Text{Item: kit.Item{Kind: file.kind, Name: file.name, From: kit.Position{Path: filepath.Join(dir, file.name)}}, AboutUser: file.name == "USER.md"}) && file.name == "MEMORY.md" {
			r.readText(kit.Text{Item: kit.Item{Kind: file.kind, Name: "memory.md", From: kit.Position{Path: filepath.Join(dir, "memory.md")}}})
		}
	}
	r.readIdentity()
	notes := r.Source.Files(kit.KindMemory, filepath.Join(dir, "memory"), ".md")
	slices.SortStableFunc(notes, func(a, b kit.Item) int { return strings.Compare(filepath.Base(b.Name), filepath.Base(a.Name)) })
	for _, item := range notes {
		item.Name = "memory/" + item.Name
		r.readText(kit.Text{Item: item, Journal: true})
	}
	r.mention(filepath.Join(dir, "HEARTBEAT.md"), kit.KindJob, "only OpenClaw has a heartbeat; make a scheduled job of what you still need")
	for _, name := range []string{"BOOTSTRAP.md", "BOOT.md"} {
		r.mention(filepath.Join(dir, name), kit.KindInstructions, "it is about starting OpenClaw")
	}
	r.mention(filepath.Join(dir, ".learnings"), kit.KindMemory, "OpenClaw itself does not load it; it stays in the workspace")
	r.mention(filepath.Join(dir, "tts"), kit.KindSetting, "speech files stay in the workspace")
	r.readSkills(dir)
	r.mentionOtherWorkspaces(dir)
	cwd := r.own("cwd")
	if _, inState := disk.Within(r.Root, dir); cwd.value != nil {
		r.carry(cwd, kit.WorkingFolder, r.path(cwd.text()))
	} else if !inState && r.Disk.IsDir(dir) {
		r.carry(r.own("workspace"), kit.WorkingFolder, dir)
	}
}

func (r *reader) readText(text kit.Text) bool {
	body, found := r.ReadText(text.Item, text.Kind)
	if _, body, text.From.Line = edit.SplitFrontmatter(body); strings.TrimSpace(body) == "" {
		return found
	}
	// Among other days' notes, a note needs its date.
	if date := strings.TrimSuffix(filepath.Base(text.Name), ".md"); text.Journal && !strings.Contains(body[:min(len(body), 200)], date) {
		body = "# " + date + "\n\n" + body
	}
	for _, name := range earlierNames {
		if at := strings.Index(body, "/."+name); at >= 0 {
			r.Kit.Warnings = append(r.Kit.Warnings, fmt.Sprintf("%s mentions a path in .%s (line %d). It arrives as written; update it if you archive that folder.",
				text.Name, name, text.From.Line+strings.Count(body[:at], "\n")))
		}
	}
	text.Body = body
	r.Kit.Texts = append(r.Kit.Texts, text)
	return true
}

// readIdentity makes a persona of the name and manner that the configuration gives the agent.
func (r *reader) readIdentity() {
	text := kit.Text{Item: r.config.Item(kit.KindPersona, "identity", "agents", "entries", r.id, "identity")}
	for _, field := range []string{"name", "theme", "emoji"} {
		value := r.take("agents.entries.*.identity."+field, "identity."+field).text()
		if value != "" && !slices.ContainsFunc(r.Kit.Texts, func(other kit.Text) bool { return other.Kind == kit.KindPersona && strings.Contains(other.Body, value) }) {
			text.Body += "- Your " + field + ": " + value + "\n"
		}
	}
	if text.Body != "" {
		r.Kit.Texts = append(r.Kit.Texts, text)
	}
}

func (r *reader) mentionOtherWorkspaces(used string) {
	entries, _ := r.Disk.ReadDir(r.Root)
	for _, entry := range entries {
		id, isWorkspace := strings.CutPrefix(entry.Name, "workspace")
		if isWorkspace && entry.IsDir && entry.Path != used && r.isDefault() && !slices.Contains(r.ids[1:], strings.TrimPrefix(id, "-")) {
			r.mention(entry.Path, kit.KindMemory, "a workspace that the default agent does not use")
		}
	}
}

// readSkills reads every root, highest first. As in OpenClaw, the first skill of a name hides the others.
func (r *reader) readSkills(workspace string) {
	roots := []string{filepath.Join(workspace, "skills"), filepath.Join(workspace, ".agents", "skills"), r.path("~/.agents/skills"),
		r.Path("skills"), r.Path("agents", r.id, "agent", "workshop-skills")}
	for _, dir := range edit.Texts(r.take("skills.load.extraDirs").value) {
		roots = append(roots, r.path(dir))
	}
	read, names := map[string]bool{}, map[string]string{}
	for _, root := range roots {
		if real := disk.Resolve(root); !read[real] {
			read[real] = true
			r.ReadSkills(root, nil)
		}
	}
	r.Kit.Skills = slices.DeleteFunc(r.Kit.Skills, func(skill kit.Skill) bool {
		name := cmp.Or(skill.DeclaredName, skill.Name)
		if first, hidden := names[name]; hidden {
			r.Kit.Leave(skill.Item, kit.Skipped, "OpenClaw uses the skill of this name in "+r.Disk.Show(first))
			return true
		}
		names[name] = skill.From.Path
		return false
	})
	only := edit.Texts(r.own("skills").value)
	for i, skill := range r.Kit.Skills {
		name := cmp.Or(skill.DeclaredName, skill.Name)
		off := r.config.Take("skills", "entries", name, "enabled") == false || r.config.Take("skills", "entries", skill.Name, "enabled") == false
		r.Kit.Skills[i].Disabled = off || only != nil && !slices.Contains(only, name)
	}
}
