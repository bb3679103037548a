package hermes

import (
	"cmp"
	"slices"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/secret"
)

// services maps the usual name of a service to Hermes's name for it as a model provider, and to the variable for its key.
var services = map[string]struct{ provider, variable string }{
	"anthropic": {"anthropic", "ANTHROPIC_API_KEY"}, "openai": {"openai-api", "OPENAI_API_KEY"}, "openai-codex": {"openai-codex", ""},
	"openrouter": {"openrouter", "OPENROUTER_API_KEY"}, "google": {"gemini", "GEMINI_API_KEY"}, "deepseek": {"deepseek", "DEEPSEEK_API_KEY"},
	"xai": {"xai", "XAI_API_KEY"}, "zai": {"zai", "ZAI_API_KEY"}, "minimax": {"minimax", "MINIMAX_API_KEY"}, "nvidia": {"nvidia", "NVIDIA_API_KEY"},
	"moonshot": {"kimi-coding", "KIMI_API_KEY"}, "kimi-coding": {"kimi-coding", "KIMI_API_KEY"}, "huggingface": {"huggingface", "HF_TOKEN"},
	"github-copilot": {"copilot", "COPILOT_GITHUB_TOKEN"}, "vercel-ai-gateway": {"ai-gateway", "AI_GATEWAY_API_KEY"}, "amazon-bedrock": {"bedrock", ""},
	"opencode": {"opencode-zen", "OPENCODE_ZEN_API_KEY"}, "kilocode": {"kilocode", "KILOCODE_API_KEY"}, "xiaomi": {"xiaomi", "XIAOMI_API_KEY"},
	"fireworks": {"fireworks", "FIREWORKS_API_KEY"}, "deepinfra": {"deepinfra", "DEEPINFRA_API_KEY"}, "lmstudio": {"lmstudio", "LM_API_KEY"},

	"groq": {"", "GROQ_API_KEY"}, "mistral": {"", "MISTRAL_API_KEY"}, "elevenlabs": {"", "ELEVENLABS_API_KEY"},
	"brave": {"", "BRAVE_SEARCH_API_KEY"}, "openai-speech": {"", "VOICE_TOOLS_OPENAI_KEY"},
}

var apiModes = map[kit.API]string{kit.ChatCompletions: "chat_completions", kit.Responses: "codex_responses", kit.Messages: "anthropic_messages"}

// installedModel is the model in the configuration that Hermes's installer copies.
const installedModel = "anthropic/claude-opus-4.6"

// models writes one source's choice of models, and the providers that it has defined.
type models struct {
	*writer
	out *plan.Output
	// custom maps each provider that the source defines to its name here.
	custom map[string]string
}

func newModels(w *writer, out *plan.Output, k *kit.Kit) models {
	m := models{w, out, map[string]string{}}
	for _, setting := range k.Settings {
		if provider, ok := setting.Value.(kit.Provider); ok {
			// Under a service's own name, its key would also be sent to that service.
			if m.custom[provider.Name] = provider.Name; services[provider.Name].variable+services[provider.Name].provider != "" {
				m.custom[provider.Name] += "-custom"
			}
		}
	}
	return m
}

func (m models) keyVariable(provider string) string {
	if name := m.custom[provider]; name != "" {
		return secret.VariableName(name, "API_KEY")
	}
	return services[provider].variable
}

// provider returns Hermes's name for a model's provider, or "" if it has none.
func (m models) provider(model kit.Model) string {
	if name := m.custom[model.Provider]; name != "" {
		return "custom:" + name
	}
	return services[model.Provider].provider
}

// put reports whether a setting is about models, and if so writes it.
func (m models) put(setting kit.Setting) bool {
	switch value := setting.Value.(type) {
	case kit.Provider:
		entry := edit.Map{{Key: "base_url", Value: value.URL}, {Key: "api_mode", Value: apiModes[value.API]}, {Key: "key_env", Value: m.keyVariable(value.Name)}}
		for _, model := range value.Models {
			entry.Put(edit.Map{}, "models", model)
		}
		slot := m.config.Key(setting.Item, entry, "providers", m.custom[value.Name])
		slot.Merge = true
		m.out.Add(slot)
	case kit.Model:
		m.choose(setting, value)
	case []kit.Model:
		for _, model := range value {
			item := setting.Item
			if item.Name += " " + model.Name; m.knows(item, model) {
				m.out.Add(m.config.Member(item, edit.Map{{Key: "provider", Value: m.provider(model)}, {Key: "model", Value: model.Name}}, "fallback_providers"))
			}
		}
	default:
		return false
	}
	return true
}

func (m models) knows(item kit.Item, model kit.Model) bool {
	if m.provider(model) == "" {
		m.out.Leave(item, kit.Unmapped, "Hermes has no provider "+cmp.Or(model.Provider, "for "+model.Name)+"; choose one with 'hermes model'")
	}
	return m.provider(model) != ""
}

// choose writes a model and its provider as one slot, so that a conflict cannot pair one side's model with the other's provider.
func (m models) choose(setting kit.Setting, model kit.Model) {
	if !m.knows(setting.Item, model) {
		return
	}
	keys, nameKey := []string{"model"}, "default"
	if setting.Key == kit.CompactionModel {
		keys, nameKey = []string{"auxiliary", "compression"}, "model"
	}
	current, _ := edit.Lookup(m.settings, keys...)
	// The rest of the entry stays, except for what points at the old provider.
	entry := slices.DeleteFunc(slices.Clone(edit.Pairs(current)), func(pair edit.Pair) bool {
		return edit.Text(current, "provider") != m.provider(model) && slices.Contains([]string{"base_url", "api_key", "api_mode"}, pair.Key)
	})
	entry.Set(nameKey, model.Name)
	entry.Set("provider", m.provider(model))
	slot := m.config.Key(setting.Item, entry, keys...)
	chosen := cmp.Or(edit.Text(current), edit.Text(current, nameKey))
	slot.Replaces = chosen == "" || chosen == installedModel && edit.Text(current, "provider") == "auto"
	// The ledger never comes to own fields that are the user's.
	if _, tracked := m.Ledger.Get(slot.Address); tracked {
		slot.Value = edit.Map{{Key: nameKey, Value: model.Name}, {Key: "provider", Value: m.provider(model)}}
	}
	slot.Merge, slot.Untracked = true, len(edit.Pairs(slot.Value)) > 2
	m.out.Add(slot)
}
