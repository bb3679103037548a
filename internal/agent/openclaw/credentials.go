package openclaw

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/database"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Nothing in this file opens a credential store unless the user has asked to carry credentials.

func (r *reader) carriesSecrets() bool {
	return r.Options.MigrateSecrets && r.Options.Preset != "user-data"
}

// credential adds a key or token, the first that is found for its purpose. Without leave to carry it, only its name.
func (r *reader) credential(from found, key kit.SettingKey) {
	if from.value == nil || from.value == "" || r.carried[key] {
		return
	}
	setting := kit.Setting{Item: from.Item, Key: key, Credential: true}
	if r.Options.Preset == "user-data" {
		r.Kit.Leave(from.Item, kit.Skipped, "the preset user-data leaves credentials behind")
		r.carried[key] = true
		return
	}
	if r.carriesSecrets() {
		value, err := r.resolve(from.value)
		if value = strings.TrimSpace(value); err != nil || value == "" {
			r.Kit.Leave(from.Item, kit.Skipped, cmp.Or(err, errors.New("its value was not found")).Error()+"; set it in the target yourself")
			return
		}
		setting.Value = value
	}
	r.Kit.Settings, r.carried[key] = append(r.Kit.Settings, setting), true
}

// resolve returns the value of a text with references, or of a secret reference.
func (r *reader) resolve(value any) (string, error) {
	id := edit.Text(value, "id")
	switch edit.Text(value, "source") {
	case "":
		var text strings.Builder
		for _, part := range reference.OpenClaw.Parse(edit.Text(value)) {
			if part.Variable != "" && r.variable(part.Variable) == "" {
				return "", errors.New(part.Variable + " is not set")
			}
			text.WriteString(part.Text + r.variable(part.Variable))
		}
		// A provider's key may also be the bare name of a variable.
		if name := text.String(); strings.HasSuffix(name, "_API_KEY") && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" {
			return r.variable(name), nil
		}
		return text.String(), nil
	case "env":
		return r.variable(id), nil
	case "path":
		return r.secretFile(r.path(id))
	case "file":
		provider := edit.Pairs(r.config.Root(), "secrets", "providers", edit.Text(value, "provider"))
		text, err := r.secretFile(r.path(edit.Text(provider, "path")))
		if edit.Text(provider, "mode") == "singleValue" {
			return text, err
		}
		keys := strings.Split(strings.TrimPrefix(id, "/"), "/")
		for i, key := range keys {
			keys[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
		}
		return edit.Text(edit.FromJSON(text), keys...), err
	case "store":
		tables, err := database.Read(r.Disk, r.Path(stateFile), database.Query{Table: "secret_store_entries", Columns: "name, value", Rest: "WHERE deleted_at_ms IS NULL"})
		for i := 0; err == nil && i < len(tables[0]); i++ {
			if tables[0][i][0] == id {
				return tables[0][i][1], nil
			}
		}
		return "", err
	}
	return "", errors.New("it comes from a command, which kitbag never runs")
}

func (r *reader) secretFile(path string) (string, error) {
	data, err := r.Disk.ReadCredentials(path)
	if err != nil {
		return "", err
	}
	return edit.DecodeText(data)
}

// variable looks a name up as OpenClaw does.
func (r *reader) variable(name string) string {
	if name == "" {
		return ""
	}
	return cmp.Or(os.Getenv(name), r.saved(name))
}

// saved returns a variable that is part of the setup, and not just of this shell.
func (r *reader) saved(name string) string {
	if r.dotenv == nil && r.carriesSecrets() {
		data, err := r.Disk.ReadCredentials(r.Path(".env"))
		document, failure := edit.Parse(edit.Dotenv, data)
		if r.dotenv = (edit.Map{}); failure == nil {
			r.dotenv = edit.Pairs(document.Root())
		}
		if err = cmp.Or(r.Disk.Explain(r.Path(".env"), failure), err); err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.Kit.Fail(kit.Item{Kind: kit.KindSetting, Name: ".env", From: kit.Position{Path: r.Path(".env")}}, err)
		}
	}
	return cmp.Or(edit.Text(r.dotenv, name), r.configVariable(name))
}

// keyVariables are the variables that known providers' keys are kept in.
var keyVariables = [][2]string{{"ANTHROPIC_API_KEY", "anthropic"}, {"OPENAI_API_KEY", "openai"}, {"OPENROUTER_API_KEY", "openrouter"}, {"GEMINI_API_KEY", "google"},
	{"GOOGLE_API_KEY", "google"}, {"DEEPSEEK_API_KEY", "deepseek"}, {"XAI_API_KEY", "xai"}, {"ZAI_API_KEY", "zai"}, {"MINIMAX_API_KEY", "minimax"},
	{"MOONSHOT_API_KEY", "moonshot"}, {"GROQ_API_KEY", "groq"}, {"MISTRAL_API_KEY", "mistral"}, {"ELEVENLABS_API_KEY", "elevenlabs"}, {"BRAVE_API_KEY", "brave"}}

func (r *reader) readKeys() {
	known := map[string]bool{}
	for _, pair := range keyVariables {
		if known[pair[0]] = true; r.saved(pair[0]) != "" {
			r.take("env.vars."+pair[0], "env."+pair[0])
			r.credential(found{kit.Item{Kind: kit.KindSetting, Name: pair[0], From: kit.Position{Path: r.Root}}, r.saved(pair[0])}, kit.ProviderKeys+kit.SettingKey(pair[1]))
		}
	}
	profiles := edit.Pairs(r.take("auth.profiles").value)
	if r.carriesSecrets() {
		profiles = r.storedProfiles()
	} else if r.isDefault() && r.Disk.Exists(r.Path(".env")) {
		item := kit.Item{Kind: kit.KindSetting, Name: ".env", From: kit.Position{Path: r.Path(".env")}}
		r.Kit.Leave(item, kit.NeedsSecrets, "it holds credentials, and is read only with --migrate-secrets")
	}
	for _, profile := range profiles {
		item := kit.Item{Kind: kit.KindSetting, Name: "auth profile " + profile.Key, From: kit.Position{Path: r.Root}}
		if cmp.Or(edit.Text(profile.Value, "type"), edit.Text(profile.Value, "mode")) != "api_key" {
			r.Kit.Leave(item, kit.Skipped, "a sign-in belongs to the program that made it; sign in again in the target")
			continue
		}
		value, _ := edit.Lookup(profile.Value, "keyRef")
		if value == nil {
			value = cmp.Or(edit.Text(profile.Value, "key"), " ")
		}
		r.credential(found{item, value}, kit.ProviderKeys+kit.SettingKey(edit.Text(profile.Value, "provider")))
	}
	for _, setting := range r.Kit.Settings {
		known[setting.Name] = true
	}
	for _, variable := range r.dotenv {
		if !known[variable.Key] {
			r.Kit.Leave(kit.Item{Kind: kit.KindSetting, Name: variable.Key, From: kit.Position{Path: r.Path(".env")}}, kit.Skipped, "only known providers' keys and channels' tokens are copied")
		}
	}
}

// storedProfiles returns the agent's credentials from its database, the shared one, and the old file.
func (r *reader) storedProfiles() (profiles edit.Map) {
	add := func(path, text string, err error) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.Kit.Fail(kit.Item{Kind: kit.KindSetting, Name: "stored credentials", From: kit.Position{Path: path}}, err)
		}
		for _, profile := range edit.Pairs(edit.FromJSON(text), "profiles") {
			if _, seen := profiles.Get(profile.Key); !seen {
				profiles = append(profiles, profile)
			}
		}
	}
	query := func(path string, query database.Query) {
		tables, err := database.Read(r.Disk, path, query)
		if add(path, "", err); err == nil && len(tables[0]) > 0 {
			add(path, tables[0][0][0], nil)
		}
	}
	query(r.Path("agents", r.id, "agent", agentFile), database.Query{Table: "auth_profile_store", Columns: "store_json"})
	query(r.Path(stateFile), database.Query{Table: "config_machine_state", Columns: "value_json", Rest: "WHERE state_key = 'authProfiles.store'"})
	old := r.Path("agents", r.id, "agent", "auth-profiles.json")
	text, err := r.secretFile(old)
	add(old, text, err)
	return profiles
}
