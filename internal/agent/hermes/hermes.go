// Package hermes is the adapter for Hermes Agent.
package hermes

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Name is the agent's name.
const Name = "hermes"

// Agent returns the adapter.
func Agent() *agent.Agent {
	return &agent.Agent{
		Name: Name, Title: "Hermes", Checked: "0.20.1",
		Locate: locate, Read: read, NewWriter: newWriter, Predecessors: predecessors,
		SkillRoots: skillRoots, Catalog: catalog, Examine: examine,
		Credentials: func(_ *disk.Reader, p agent.Place) []string { return []string{p.Path(".env"), p.Path("auth.json")} },
		Ledger: func(p agent.Place) (plan.Location, bool) {
			return plan.Location{Path: p.Path("import-sync.json"), Base: p.Root, Seed: `{"agents": {}, "version": 1}`}, p.Project == ""
		},
		EnvFile: func(p agent.Place) string { return p.Path(".env") },
		Takes: []kit.Kind{kit.KindPersona, kit.KindInstructions, kit.KindMemory, kit.KindApproval, kit.KindServer,
			kit.KindSkill, kit.KindJob, kit.KindSetting},
		TakesInProject: []kit.Kind{kit.KindInstructions},
	}
}

func locate(d *disk.Reader, q agent.Query) (agent.Place, error) {
	place := agent.Place{Agent: Name, Project: q.Project, Root: q.Dir}
	if q.Dir != "" && q.Profile == "" {
		return place, nil
	}
	home := filepath.Join(d.Home, ".hermes")
	if d.OS == "windows" {
		home = filepath.Join(cmp.Or(d.Getenv("LOCALAPPDATA"), filepath.Join(d.Home, "AppData", "Local")), "hermes")
	}
	home = d.Expand(cmp.Or(q.Dir, strings.TrimSpace(d.Getenv("HERMES_HOME")), home), "")
	root, profile := RootOf(home), strings.ToLower(q.Profile)
	// The plugin says which profile Hermes is running as.
	if profile == "" && (root != home || d.Getenv("KITBAG_HERMES_PROFILE") == home) {
		place.Root = home
		return place, nil
	}
	if profile == "" {
		active, _ := d.ReadText(filepath.Join(root, "active_profile"))
		profile = strings.ToLower(strings.TrimSpace(active))
	}
	if place.Root = root; profile == "" || profile == "default" {
		return place, nil
	}
	if !IsProfileName(profile) {
		return place, fmt.Errorf("%q is not the name of a Hermes profile: use small letters, digits, - and _", profile)
	}
	if place.Root = filepath.Join(root, "profiles", profile); !d.IsDir(place.Root) {
		return place, fmt.Errorf("there is no Hermes profile %q in %s; create it with 'hermes profile create %[1]s'", profile, d.Show(root))
	}
	return place, nil
}

// RootOf returns the home that a profile belongs to.
func RootOf(profile string) string {
	if parent := filepath.Dir(profile); filepath.Base(parent) == "profiles" {
		return filepath.Dir(parent)
	}
	return profile
}

// IsProfileName reports whether Hermes accepts a name for a profile.
func IsProfileName(name string) bool {
	return name != "" && len(name) <= 64 && name[0] != '-' && name[0] != '_' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func configFile(p agent.Place) plan.File {
	return plan.File{Path: p.Path("config.yaml"), Syntax: edit.YAML}
}

// seededSouls are the digests of the personas that Hermes writes by itself, in their first 16 digits.
var seededSouls = []string{"2765a846e1bb371d", "82fa3438d86f8b95", "6bc146a50e8fe3bd", "36c1f5a2e92cd1d0", "731f9a403cdc6a5c"}

func isSeededSoul(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || slices.Contains(seededSouls, string(kit.DigestOf([]byte(text))[:16]))
}

// contextFiles are the files that Hermes takes a project's instructions from. It loads only the first that exists.
var contextFiles = []string{".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md", ".cursorrules"}

func contextFile(d *disk.Reader, project string) (path string, exists bool) {
	for _, name := range contextFiles {
		if path := filepath.Join(project, name); d.Exists(path) {
			return path, true
		}
	}
	return filepath.Join(project, "AGENTS.md"), false
}
