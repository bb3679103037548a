package openclaw

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

var apis = map[string]kit.API{"": kit.ChatCompletions, "openai-completions": kit.ChatCompletions, "ollama": kit.ChatCompletions,
	"openai-responses": kit.Responses, "anthropic-messages": kit.Messages}

// officialHosts are where the services that every agent knows are. A provider there needs no definition.
var officialHosts = map[string]string{"anthropic": "api.anthropic.com", "openai": "api.openai.com", "openrouter": "openrouter.ai",
	"google": "generativelanguage.googleapis.com", "deepseek": "api.deepseek.com", "xai": "api.x.ai"}

func (r *reader) readModels() {
	for _, pair := range edit.Pairs(r.config.Root(), "models", "providers") {
		r.readProvider(pair.Key)
	}
	chosen := r.own("model")
	if chosen.value == nil {
		chosen = r.take("agent.model")
	}
	if name := cmp.Or(chosen.text(), edit.Text(chosen.value, "primary")); name != "" {
		model := r.model(name)
		r.carry(found{chosen.Noted(model.Provider + "/" + model.Name), name}, kit.DefaultModel, model)
	}
	var fallbacks []kit.Model
	for _, name := range edit.Texts(chosen.value, "fallbacks") {
		fallbacks = append(fallbacks, r.model(name))
	}
	if chosen.Name += ".fallbacks"; fallbacks != nil {
		r.carry(chosen, kit.FallbackModels, fallbacks)
	}
	compaction := r.own("compaction.model")
	r.carry(compaction, kit.CompactionModel, r.model(compaction.text()))
	if aliases := r.own("models"); aliases.value != nil {
		r.Kit.Leave(aliases.Item, kit.Skipped, "aliases and parameters of models; the chosen models arrive under their full names")
	}
}

// model reads "provider/name", or an alias for that.
func (r *reader) model(text string) kit.Model {
	for _, known := range slices.Concat(edit.Pairs(r.config.Root(), "agents", "defaults", "models"), edit.Pairs(r.config.Root(), "agents", "entries", r.id, "models")) {
		if text != "" && strings.EqualFold(edit.Text(known.Value, "alias"), text) {
			text = known.Key
		}
	}
	provider, name, qualified := strings.Cut(text, "/")
	if !qualified && strings.HasPrefix(text, "claude") {
		return kit.Model{Provider: "anthropic", Name: text}
	} else if !qualified {
		return kit.Model{Name: text}
	}
	return kit.Model{Provider: provider, Name: name}
}

func (r *reader) readProvider(name string) {
	keys := []string{"models", "providers", name}
	entry, item := r.config.Take(keys...), r.config.Item(kit.KindSetting, strings.Join(keys, "."), keys...)
	provider := kit.Provider{Name: name, URL: edit.Text(entry, "baseUrl"), API: apis[edit.Text(entry, "api")]}
	for _, model := range edit.List(entry, "models") {
		provider.Models = append(provider.Models, cmp.Or(edit.Text(model), edit.Text(model, "id")))
	}
	if edit.Text(entry, "api") == "ollama" && !strings.HasSuffix(provider.URL, "/v1") {
		provider.URL = strings.TrimRight(provider.URL, "/") + "/v1"
	}
	address, _ := url.Parse(provider.URL)
	item.Notes = agent.NotCarried(agent.Unknown(edit.Pairs(entry), "baseUrl", "api", "apiKey", "auth", "models")...)
	switch {
	case provider.URL == "" || address != nil && address.Host != "" && address.Host == officialHosts[name]:
		r.Kit.Leave(item, kit.Skipped, "it is at its usual address, so it needs no definition")
	case provider.API == "":
		r.Kit.Leave(item, kit.Unmapped, "other agents do not speak its protocol at an address of your own")
		// Its key must not go to the service of the same name.
		r.carried[kit.ProviderKeys+kit.SettingKey(name)] = true
		return
	default:
		r.carry(found{item, entry}, kit.ModelProvider, provider)
	}
	key, _ := edit.Lookup(entry, "apiKey")
	r.credential(found{kit.Item{Kind: kit.KindSetting, Name: item.Name + ".apiKey", From: item.From}, key}, kit.ProviderKeys+kit.SettingKey(name))
}

var efforts = map[string]string{"off": "none", "none": "none", "minimal": "minimal", "low": "low", "medium": "medium", "auto": "medium", "adaptive": "medium",
	"high": "high", "always": "high", "xhigh": "xhigh", "max": "max", "ultra": "ultra"}

func (r *reader) readBehaviour() {
	same := func(from found, key kit.SettingKey) { r.carry(from, key, from.value) }
	mapped := func(from found, key kit.SettingKey, values map[string]string) {
		if value, known := values[from.text()]; known {
			r.carry(from, key, value)
		} else if from.value != nil {
			r.Kit.Leave(from.Item, kit.Unmapped, "other agents do not have this choice")
		}
	}
	mapped(r.own("thinkingDefault"), kit.Reasoning, efforts)
	same(r.own("userTimezone"), kit.Timezone)
	same(r.take("agents.entries.*.tools.exec.timeoutSeconds", "tools.exec.timeoutSeconds", "tools.exec.timeoutSec"), kit.CommandTimeout)
	if enabled := r.own("compaction.enabled"); enabled.value != nil {
		same(enabled, kit.Compaction)
	} else if edit.Text(r.config.Root(), "agents", "defaults", "compaction", "mode") == "off" {
		r.carry(r.own("compaction.mode"), kit.Compaction, false)
	}
	same(r.own("humanDelay.mode"), kit.DelaySettings+"mode")
	same(r.own("humanDelay.minMs"), kit.DelaySettings+"min-ms")
	same(r.own("humanDelay.maxMs"), kit.DelaySettings+"max-ms")
	mapped(r.take("session.reset.mode"), kit.SessionSettings+"reset", map[string]string{"none": "none", "daily": "daily", "idle": "idle"})
	same(r.take("session.reset.atHour"), kit.SessionSettings+"reset-hour")
	same(r.take("session.reset.idleMinutes"), kit.SessionSettings+"idle-minutes")
	same(r.take("browser.cdpUrl"), kit.BrowserAddress)
	headless := r.take("browser.headless")
	r.carry(headless, kit.BrowserVisible, headless.value == false)

	speech := func(keys ...string) (first found) {
		for _, section := range []string{"agents.entries.*.tts.", "tts.", "messages.tts.", "talk."} {
			for _, key := range keys {
				if value := r.take(section+key, section+"providers."+key); first.value == nil {
					first = value
				}
			}
		}
		return first
	}
	mapped(speech("provider"), kit.SpeechSettings+"provider", map[string]string{"microsoft": "edge", "edge": "edge", "elevenlabs": "elevenlabs", "openai": "openai"})
	same(speech("microsoft.speakerVoice", "microsoft.voice", "edge.voice"), kit.SpeechSettings+"edge.voice")
	same(speech("elevenlabs.speakerVoiceId", "elevenlabs.voiceId"), kit.SpeechSettings+"elevenlabs.voice")
	same(speech("elevenlabs.modelId", "elevenlabs.model"), kit.SpeechSettings+"elevenlabs.model")
	same(speech("openai.speakerVoice", "openai.voice"), kit.SpeechSettings+"openai.voice")
	same(speech("openai.model"), kit.SpeechSettings+"openai.model")
	r.credential(speech("elevenlabs.apiKey"), kit.ProviderKeys+"elevenlabs")
	r.credential(speech("openai.apiKey"), kit.ProviderKeys+"openai-speech")
	r.credential(r.take("plugins.entries.brave.config.webSearch.apiKey"), kit.ProviderKeys+"brave")
	if provider := edit.Text(r.config.Root(), "tools", "web", "search", "provider"); provider == "" || provider == "brave" {
		r.credential(r.take("tools.web.search.apiKey"), kit.ProviderKeys+"brave")
	}
	r.readSandbox()
}

// readSandbox keeps a sandbox that is on. Docker and no network are OpenClaw's defaults, so they need not be written there.
func (r *reader) readSandbox() {
	mode := r.own("sandbox.mode")
	if mode.value == nil || mode.value == "off" {
		if mode.value != nil {
			r.Kit.Leave(mode.Item, kit.Skipped, "the sandbox is off")
		}
		return
	}
	if backend := r.own("sandbox.backend"); backend.value != nil && backend.value != "docker" {
		r.unenforced(backend, "only a Docker sandbox can be carried; set this one up in the target before it runs commands")
		return
	}
	if mode.value == "non-main" {
		mode.Item = mode.Noted("the target sandboxes every session, the main one too")
	}
	r.carry(mode, kit.Sandbox, "docker")
	image, network := r.own("sandbox.docker.image"), r.own("sandbox.docker.network")
	r.carry(image, kit.SandboxImage, image.value)
	if network.value == nil {
		network = found{mode.Item, "none"}
	}
	r.carry(network, kit.SandboxNetwork, network.value != "none")
}
