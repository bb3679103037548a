package hermes

import (
	"fmt"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// configKeys are the settings that config.yaml takes as they are, with Hermes's default for each.
// A default is what the installer wrote, not the user's choice, so an import may replace it.
var configKeys = map[kit.SettingKey]struct {
	path    string
	initial any
}{
	kit.Compaction:     {"compression.enabled", true},
	kit.Reasoning:      {"agent.reasoning_effort", "medium"},
	kit.Timezone:       {"timezone", ""},
	kit.WorkingFolder:  {"terminal.cwd", "."},
	kit.CommandTimeout: {"terminal.timeout", int64(180)},
	kit.Sandbox:        {"terminal.backend", "local"},
	kit.SandboxImage:   {"terminal.docker_image", "nikolaik/python-nodejs:python3.11-nodejs20"},
	kit.SandboxNetwork: {"terminal.docker_network", true},
	kit.ApprovalMode:   {"approvals.mode", "smart"},
	kit.BrowserAddress: {"browser.cdp_url", ""},
	kit.BrowserVisible: {"browser.headed", false},

	"speech.provider":         {"tts.provider", "edge"},
	"speech.edge.voice":       {"tts.edge.voice", "en-US-AriaNeural"},
	"speech.elevenlabs.voice": {"tts.elevenlabs.voice_id", "pNInz6obpgDQGcFmaJgB"},
	"speech.elevenlabs.model": {"tts.elevenlabs.model_id", "eleven_multilingual_v2"},
	"speech.openai.voice":     {"tts.openai.voice", "alloy"},
	"speech.openai.model":     {"tts.openai.model", "gpt-4o-mini-tts"},

	"session.reset":        {"session_reset.mode", "none"},
	"session.reset-hour":   {"session_reset.at_hour", int64(4)},
	"session.idle-minutes": {"session_reset.idle_minutes", int64(1440)},
}

// variables are the settings that Hermes reads from its environment.
var variables = map[kit.SettingKey]string{
	"reply-delay.mode": "HERMES_HUMAN_DELAY_MODE", "reply-delay.min-ms": "HERMES_HUMAN_DELAY_MIN_MS", "reply-delay.max-ms": "HERMES_HUMAN_DELAY_MAX_MS",

	"channel.telegram.token": "TELEGRAM_BOT_TOKEN", "channel.telegram.users": "TELEGRAM_ALLOWED_USERS",
	"channel.discord.token": "DISCORD_BOT_TOKEN", "channel.discord.users": "DISCORD_ALLOWED_USERS",
	"channel.slack.token": "SLACK_BOT_TOKEN", "channel.slack.app-token": "SLACK_APP_TOKEN", "channel.slack.users": "SLACK_ALLOWED_USERS",
	"channel.whatsapp.users": "WHATSAPP_ALLOWED_USERS",
	"channel.signal.account": "SIGNAL_ACCOUNT", "channel.signal.address": "SIGNAL_HTTP_URL", "channel.signal.users": "SIGNAL_ALLOWED_USERS",
	"channel.matrix.token": "MATRIX_ACCESS_TOKEN", "channel.matrix.address": "MATRIX_HOMESERVER", "channel.matrix.account": "MATRIX_USER_ID",
	"channel.matrix.users":     "MATRIX_ALLOWED_USERS",
	"channel.mattermost.token": "MATTERMOST_TOKEN", "channel.mattermost.address": "MATTERMOST_URL", "channel.mattermost.users": "MATTERMOST_ALLOWED_USERS",
	"channel.irc.address": "IRC_SERVER", "channel.irc.port": "IRC_PORT", "channel.irc.tls": "IRC_USE_TLS", "channel.irc.account": "IRC_NICKNAME",
	"channel.irc.rooms": "IRC_CHANNEL", "channel.irc.token": "IRC_SERVER_PASSWORD", "channel.irc.users": "IRC_ALLOWED_USERS",
	"channel.msteams.account": "TEAMS_CLIENT_ID", "channel.msteams.token": "TEAMS_CLIENT_SECRET", "channel.msteams.tenant": "TEAMS_TENANT_ID",
	"channel.msteams.users": "TEAMS_ALLOWED_USERS",
}

func settingText(k *kit.Kit, key kit.SettingKey) string {
	for _, setting := range k.Settings {
		if setting.Key == key {
			return edit.Text(setting.Value)
		}
	}
	return ""
}

func (w *writer) applySettings(out *plan.Output, in agent.Input) {
	models := newModels(w, out, in.Kit)
	for _, setting := range in.Kit.Settings {
		key, inConfig := configKeys[setting.Key]
		switch provider, isKey := strings.CutPrefix(string(setting.Key), string(kit.ProviderKeys)); {
		case isKey:
			w.setVariable(out, setting, models.keyVariable(provider))
		case setting.Value == "ask" && setting.Key == kit.ApprovalMode:
			w.set(out, setting.Item, key.path, "manual", key.initial)
		case setting.Key == kit.ApprovalMode:
			w.set(out, setting.Item, key.path, "smart", key.initial)
		case setting.Key == kit.MemoryHub:
			w.useHubMemory(out, setting)
		case inConfig:
			w.set(out, setting.Item, key.path, setting.Value, key.initial)
		case !models.put(setting):
			w.setVariable(out, setting, variables[setting.Key])
		}
	}
}

func (w *writer) useHubMemory(out *plan.Output, setting kit.Setting) {
	const provider = "agentplaybooks"
	hub, _ := setting.Value.(kit.Hub)
	file := plan.File{Path: w.Path(provider, "config.json"), Syntax: edit.JSON}
	out.Add(file.Key(setting.Item, hub.URL, "base_url"), file.Key(setting.Item, hub.Playbook, "playbook_guid"))
	w.set(out, setting.Item, "memory.provider", provider, "")
	out.Step(kit.KindSetting, "Install the provider, which needs Hermes 0.22.4 or later and a private playbook: 'hermes plugins install agentplaybooks-memory'.")
}

// set asks for a key of config.yaml, which may replace the given default.
func (w *writer) set(out *plan.Output, item kit.Item, path string, value, initial any) {
	keys := strings.Split(path, ".")
	slot := w.config.Key(item, value, keys...)
	current, _ := edit.Lookup(w.settings, keys...)
	slot.Replaces = edit.Equal(current, initial)
	out.Add(slot)
}

func (w *writer) setVariable(out *plan.Output, setting kit.Setting, name string) {
	file := plan.File{Path: w.Path(".env"), Syntax: edit.Dotenv}
	switch {
	case name == "":
		out.Leave(setting.Item, kit.Unmapped, "Hermes has no such setting")
	case setting.Credential && setting.Value == nil:
		out.Leave(setting.Item, kit.NeedsSecrets, "a credential: set "+name+" in "+w.Disk.Show(file.Path)+", or pass --migrate-secrets")
	default:
		slot := file.Key(setting.Item, fmt.Sprint(setting.Value), name)
		slot.Secret, slot.Untracked = setting.Credential, setting.Credential
		current, _ := w.State.Value(slot.Address)
		slot.Replaces = current == ""
		out.Add(slot)
		if setting.Credential && strings.HasPrefix(string(setting.Key), string(kit.ChannelSettings)) {
			out.Step(kit.KindSetting, "Stop the old gateway before you start Hermes's: two gateways on one bot token take each other's messages.")
		}
	}
}
