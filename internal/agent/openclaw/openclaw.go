// Package openclaw reads OpenClaw, in its old layout of JSON files and its current one on SQLite.
package openclaw

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Name is the agent's name.
const Name = "openclaw"

// earlierNames are what the program has been called, newest first.
var earlierNames = []string{"openclaw", "clawdbot", "moltbot"}

// Agent returns the adapter.
func Agent() *agent.Agent {
	return &agent.Agent{
		Name: Name, Title: "OpenClaw", Aliases: []string{"claw", "clawdbot", "moltbot"}, Checked: "2026.9.6",
		Telltales: []string{"openclaw.json", "clawdbot.json", "moltbot.json"},
		Locate:    locate, Read: read, Parts: parts,
		Installed: func(d *disk.Reader, p agent.Place) bool { return d.IsDir(p.Root) },
		Credentials: func(_ *disk.Reader, p agent.Place) []string {
			return []string{p.Path(".env"), p.Path(stateFile), p.Path("agents/main/agent/auth-profiles.json"), p.Path("agents/main/agent", agentFile)}
		},
	}
}

// Homes lists the folders that OpenClaw may keep its state in, the one that it would use first.
func Homes(d *disk.Reader) []string {
	if dir := cmp.Or(d.Getenv("OPENCLAW_STATE_DIR"), d.Getenv("CLAWDBOT_STATE_DIR")); dir != "" {
		return []string{d.Expand(dir, "")}
	}
	home := d.Expand(cmp.Or(d.Getenv("OPENCLAW_HOME"), "~"), "")
	if profile := d.Getenv("OPENCLAW_PROFILE"); profile != "" && profile != "default" {
		return []string{filepath.Join(home, ".openclaw-"+profile)}
	}
	var homes []string
	for _, name := range earlierNames {
		homes = append(homes, filepath.Join(home, "."+name))
	}
	return homes
}

func locate(d *disk.Reader, q agent.Query) (agent.Place, error) {
	homes := Homes(d)
	place := agent.Place{Agent: Name, Root: homes[max(slices.IndexFunc(homes, d.IsDir), 0)], Files: map[string]string{}}
	if q.Dir != "" && q.Dir != place.Root {
		place.Root, place.Files["~"] = q.Dir, filepath.Dir(q.Dir)
		return place, nil
	}
	for name, variable := range map[string]string{"config": "OPENCLAW_CONFIG_PATH", "workspace": "OPENCLAW_WORKSPACE_DIR", "~": "OPENCLAW_HOME"} {
		if path := d.Getenv(variable); path != "" {
			place.Files[name] = d.Expand(path, "")
		}
	}
	return place, nil
}

// reader reads one of OpenClaw's agents.
type reader struct {
	*agent.Source
	config *agent.Config
	// id is the agent being read, and ids all of them, the default one first.
	id  string
	ids []string
	// carried lists the keys of the settings that the kit has.
	carried map[kit.SettingKey]bool
	state   state
	dotenv  edit.Map
}

func newReader(s *agent.Source) *reader {
	r := &reader{Source: s, config: readConfig(s), carried: map[kit.SettingKey]bool{}}
	for _, entry := range edit.Pairs(r.config.Root(), "agents", "entries") {
		if r.ids = append(r.ids, entry.Key); edit.Text(entry.Value, "default") == "true" {
			r.ids = append([]string{entry.Key}, r.ids[:len(r.ids)-1]...)
		}
	}
	if r.ids == nil {
		r.ids = []string{"main"}
	}
	r.id = cmp.Or(s.Part, r.ids[0])
	return r
}

func parts(d *disk.Reader, p agent.Place) []string {
	return newReader(&agent.Source{Place: p, Disk: d, Kit: &kit.Kit{}}).ids[1:]
}

func (r *reader) isDefault() bool { return r.id == r.ids[0] }

func read(s *agent.Source) {
	r := newReader(s)
	for _, id := range r.ids {
		if id == r.id {
			continue
		}
		if r.config.Take("agents", "entries", id); r.isDefault() {
			s.Kit.Leave(r.config.Item(kit.KindSetting, "agent "+id, "agents", "entries", id), kit.Skipped, "another agent; --all-agents gives it a Hermes profile of its own")
		}
	}
	r.config.Take("agents", "entries", r.id, "default")
	r.readState()
	r.readWorkspace()
	r.readJobs()
	r.readApprovals()
	serverFormat.Read(s.Kit, r.config, "mcp", "servers")
	r.readModels()
	r.readBehaviour()
	r.readChannels()
	r.readKeys()
	r.config.Take("meta")
	r.config.Take("wizard")
	r.config.Open(4)
	r.config.LeaveRest("a setting of OpenClaw itself, with no equivalent")
	r.mention(r.Path("hooks"), kit.KindHook, "these are programs for OpenClaw alone")
	r.mention(r.Path("extensions"), kit.KindSetting, "these are programs for OpenClaw alone")
	if pid := Running(s.Disk, s.Root); pid != 0 && r.isDefault() {
		s.Kit.Warnings = append(s.Kit.Warnings, "OpenClaw's gateway is running. Stop it before Hermes uses the same bot tokens, or each will take the other's messages.")
	}
}

func (r *reader) mention(path string, kind kit.Kind, reason string) {
	if r.Disk.Exists(path) {
		r.Kit.Leave(kit.Item{Kind: kind, Name: filepath.Base(path), From: kit.Position{Path: path}}, kit.Skipped, reason)
	}
}

// found is a value of the configuration, with the item that names its key.
type found struct {
	kit.Item
	value any
}

// take returns the first of some dotted keys that is set, and counts all as dealt with.
func (r *reader) take(paths ...string) (first found) {
	for _, path := range paths {
		keys := strings.Split(path, ".")
		if i := slices.Index(keys, "*"); i >= 0 {
			keys[i] = r.id
		}
		if value := r.config.Take(keys...); value != nil && first.value == nil {
			first = found{r.config.Item(kit.KindSetting, strings.Join(keys, "."), keys...), value}
		}
	}
	return first
}

// own is take for a key that the agent may set for itself.
func (r *reader) own(key string) found {
	return r.take("agents.entries.*."+key, "agents.defaults."+key)
}

func (f found) text() string { return edit.Text(f.value) }

// carry adds a setting, unless the source does not have it.
func (r *reader) carry(from found, key kit.SettingKey, value any) {
	if from.value != nil {
		r.Kit.Settings, r.carried[key] = append(r.Kit.Settings, kit.Setting{Item: from.Item, Key: key, Value: value}), true
	}
}

// unenforced reports a restriction that no target can keep.
func (r *reader) unenforced(from found, reason string) {
	if from.value != nil {
		from.Kind = kit.KindApproval
		r.Kit.Leftovers = append(r.Kit.Leftovers, kit.Leftover{Item: from.Item, Code: kit.Unmapped, Reason: reason, Unenforced: true})
	}
}

var serverFormat = &mcpconfig.Format{
	Dialect: reference.OpenClaw, Type: "transport", Remote: kit.SSE, Env: "env", Dir: "cwd workingDirectory", URL: "url", Headers: "headers", Enabled: "enabled",
	ClientCert: "clientCert", ClientKey: "clientKey", VerifyTLS: "sslVerify", ParallelCalls: "supportsParallelToolCalls", Scopes: "oauth.scope",
	OnlyTools: "toolFilter.include tools.include", BlockedTools: "toolFilter.exclude tools.exclude",
	StartupTimeout: mcpconfig.Timeout{Key: "connectionTimeoutMs", Unit: time.Millisecond}, ToolTimeout: mcpconfig.Timeout{Key: "requestTimeoutMs", Unit: time.Millisecond},
	ReadMore: func(e *mcpconfig.Entry, server *kit.Server) {
		server.StartupTimeout = cmp.Or(server.StartupTimeout, e.Duration(mcpconfig.Timeout{Key: "connectTimeout", Unit: time.Second}))
		server.ToolTimeout = cmp.Or(server.ToolTimeout, e.Duration(mcpconfig.Timeout{Key: "timeout", Unit: time.Second}))
		if e.Take("auth") == "oauth" && server.OAuth == nil {
			server.OAuth = &kit.OAuth{}
		}
	},
}
