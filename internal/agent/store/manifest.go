package store

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/secret"
)

// writer also keeps the manifest in step with the store.
type writer struct {
	agent.Writer
	target *agent.Target
}

// Finish implements agent.Finisher.
func (w *writer) Finish(p *plan.Plan) plan.Output {
	return Manifest(w.target.Disk, w.target.Place, p, nil)
}

func pairs(keysAndValues ...any) (m edit.Map) {
	for i := 0; i < len(keysAndValues); i += 2 {
		m.Set(keysAndValues[i].(string), keysAndValues[i+1])
	}
	return m
}

// CheckManifest refuses an empty manifest, whose targets and settings would otherwise be lost.
func CheckManifest(d *disk.Reader, place agent.Place) error {
	path := Path(place, ManifestFile)
	if d.Exists(path) && d.IsVacant(path) {
		return d.Explain(path, errors.New("is empty; restore it, or delete it to start a new one"))
	}
	return nil
}

// Manifest returns the slots that make a playbook's manifest list what the plan leaves in its store.
// It has the shape that AgentPlaybooks writes. What the user has set in it stays.
func Manifest(d *disk.Reader, place agent.Place, p *plan.Plan, enabled []string) (out plan.Output) {
	t := &agent.Target{Place: place, Disk: d, State: p.State}
	file := plan.File{Path: Path(t.Place, ManifestFile), Syntax: edit.JSON}
	item := kit.Generated(kit.KindSetting, ManifestFile, file.Path)
	document, err := t.State.Document(file)
	if err = cmp.Or(err, CheckManifest(d, place)); err != nil {
		out.Fail(item, err)
		return out
	}
	current := document.Root()
	set := func(value any, keys ...string) {
		slot := file.Key(item, value, keys...)
		slot.Untracked, slot.Replaces = true, true
		out.Add(slot)
	}
	initially := func(value any, keys ...string) {
		if _, present := edit.Lookup(current, keys...); !present {
			set(value, keys...)
		}
	}
	// Another tool lists the copies in agents' folders too. Those entries stay while their files do.
	list := func(entries []any, keys ...string) {
		for _, entry := range edit.List(current, keys...) {
			source := edit.Text(entry, "source")
			if source != InstructionsFile && !strings.HasPrefix(source, ".agents/") && filepath.IsLocal(source) && t.Disk.Exists(Path(t.Place, source)) {
				entries = append(entries, entry)
			}
		}
		set(sorted(entries), keys...)
	}
	name := filepath.Base(t.Project)
	initially("agentplaybooks.ai/v1alpha1", "apiVersion")
	initially("Playbook", "kind")
	initially(pairs("name", convert.SkillName(name), "displayName", name, "generatedAt", time.Now().UTC().Format("2006-01-02T15:04:05.000Z")), "metadata")
	k := After(t.Disk, p, t.Place, false)
	list(instructionEntries(t, p, k), "spec", "instructions")
	list(skillEntries(t, k), "spec", "skills")
	servers, secrets := serverEntries(t, p, k, edit.List(current, "spec", "secrets"))
	list(servers, "spec", "connections", "mcp")
	initially(pairs("mode", "disabled", "writeBack", false), "spec", "memory")
	set(sorted(secrets), "spec", "secrets")
	set(withTargets(edit.List(current, "spec", "targets"), enabled), "spec", "targets")
	initially(pairs("network", "allowlist", "physicalActions", "deny", "humanApproval", "on-risk", "emergencyStopRequired", false,
		"allowedTools", []any{}, "deniedTools", []any{}), "spec", "policies")
	initially(pairs("environment", "draft", "approvalRequired", false, "signedArtifacts", false, "inherits", []any{}), "spec", "governance")
	return out
}

func sorted(entries []any) []any {
	slices.SortStableFunc(entries, func(a, b any) int {
		return cmp.Or(strings.Compare(edit.Text(a, "name"), edit.Text(b, "name")), strings.Compare(edit.Text(a, "source"), edit.Text(b, "source")))
	})
	return append([]any{}, entries...)
}

func digest(text string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n"))))
}

func instructionEntries(t *agent.Target, p *plan.Plan, k *kit.Kit) []any {
	text, _ := p.BytesAfter(plan.File{Path: Path(t.Place, InstructionsFile), Syntax: edit.Blocks})
	if text == nil || !slices.ContainsFunc(k.Texts, func(text kit.Text) bool { return text.Kind == kit.KindInstructions }) {
		return nil
	}
	return []any{pairs("source", InstructionsFile, "platform", "portable", "digest", digest(string(text)))}
}

func skillEntries(t *agent.Target, k *kit.Kit) []any {
	entries := make([]any, len(k.Skills))
	parallel.Each(len(entries), func(i int) {
		skill := k.Skills[i]
		path := filepath.Join(skill.From.Path, kit.SkillFile)
		file, planned := skill.Files.Find(kit.SkillFile)
		if !planned {
			file.Data, _ = t.Disk.ReadFile(path)
		}
		source, _ := disk.Within(t.Project, path)
		entry := pairs("source", source, "platform", "portable", "digest", digest(string(file.Data)), "name", cmp.Or(skill.DeclaredName, skill.Name))
		if skill.Description != "" {
			entry.Set("description", secret.MaskProse(skill.Description))
		}
		entries[i] = entry
	})
	return entries
}

func serverEntries(t *agent.Target, p *plan.Plan, k *kit.Kit, secrets []any) (_, _ []any) {
	document, err := p.After(plan.File{Path: Path(t.Place, ServersFile), Syntax: edit.JSON})
	secrets = slices.Clone(secrets)
	if err != nil {
		return nil, secrets
	}
	listed := map[string]bool{}
	for _, entry := range secrets {
		listed[edit.Text(entry, "name")] = true
	}
	var entries []any
	for _, server := range k.Servers {
		entry, _ := document.Get("mcpServers", server.Name)
		definition, _ := edit.Pairs(entry).MarshalJSON()
		entries = append(entries, pairs("name", server.Name, "source", ServersFile, "platform", "portable", "transport", string(server.Transport), "digest", digest(string(definition))))
		for _, name := range server.Variables() {
			if !listed[name] {
				listed[name], secrets = true, append(secrets, pairs("name", name, "ref", "env:"+name, "required", true))
			}
		}
	}
	return entries, secrets
}

func withTargets(targets []any, enabled []string) []any {
	targets = append([]any{}, targets...)
	for _, name := range enabled {
		if i := slices.IndexFunc(targets, func(target any) bool { return edit.Text(target, "type") == name }); i >= 0 {
			target := slices.Clone(edit.Pairs(targets[i]))
			target.Set("enabled", true)
			targets[i] = target
		} else {
			targets = append(targets, pairs("id", name, "type", name, "enabled", true, "config", edit.Map{}))
		}
	}
	return targets
}
