package test

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"
)

// The model reads and writes the agents' files itself, so that a fault in kitbag's readers cannot hide from it.

// modelAgent says where an agent keeps each kind of item. Paths are relative to the home.
type modelAgent struct {
	name, folder string
	textFile     string
	// textFolder holds further files of instructions, if the agent has any.
	textFolder string
	rulesFile  string
	serverFile string
	serverKey  string
}

var (
	modelClaude = &modelAgent{
		name: "claude-code", folder: ".claude", textFile: ".claude/CLAUDE.md", textFolder: ".claude/rules",
		rulesFile: ".claude/settings.json", serverFile: ".claude.json", serverKey: "mcpServers",
	}
	modelCodex = &modelAgent{
		name: "codex", folder: ".codex", textFile: ".codex/AGENTS.md",
		rulesFile: ".codex/rules/default.rules", serverFile: ".codex/config.toml", serverKey: "mcp_servers",
	}
	modelGemini = &modelAgent{
		name: "gemini", folder: ".gemini", textFile: ".gemini/GEMINI.md",
		rulesFile: ".gemini/policies/mine.toml", serverFile: ".gemini/settings.json", serverKey: "mcpServers",
	}
	modelHermes = &modelAgent{
		name: "hermes", folder: ".hermes", textFile: ".hermes/memories/MEMORY.md",
		rulesFile: ".hermes/config.yaml", serverFile: ".hermes/config.yaml", serverKey: "mcp_servers",
	}
	modelAgents = []*modelAgent{modelClaude, modelCodex, modelGemini, modelHermes}
)

func (a *modelAgent) skillFolder() string { return a.folder + "/skills" }

const (
	// brokenLine does not parse in any of the agents' formats.
	brokenLine = "}{ broken\n"
	// skillNotes is the second file of every skill.
	skillNotes = "notes.md"
	// memorySeparator stands between the entries of Hermes's memory.
	memorySeparator = "\n§\n"
)

// agentView is what an agent sees, with links followed.
type agentView struct {
	files map[string]viewedFile
	// tokens has the files that hold each token.
	tokens map[string][]string
}

type viewedFile struct{ content, realPath string }

func (v agentView) holds(token string) bool { return len(v.tokens[token]) > 0 }

// reaches reports whether one of the agent's files is, or leads to, this one.
func (v agentView) reaches(realPath string) bool {
	for _, file := range v.files {
		if file.realPath == realPath {
			return true
		}
	}
	return false
}

func (m *model) readView(agent *modelAgent) agentView {
	view := agentView{files: map[string]viewedFile{}, tokens: map[string][]string{}}
	m.readFiles(agent.folder, view.files)
	m.readFiles(agent.serverFile, view.files)
	for _, file := range sortedKeys(view.files) {
		for _, token := range tokenPattern.FindAllString(view.files[file].content, -1) {
			view.tokens[token] = append(view.tokens[token], file)
		}
	}
	return view
}

func (m *model) readFiles(name string, into map[string]viewedFile) {
	isBookkeeping := path.Base(name) == "import-sync.json" || path.Ext(name) == ".lock"
	info, err := os.Stat(m.home.Path(name))
	if err != nil || isBookkeeping {
		return
	}
	if !info.IsDir() {
		into[name] = viewedFile{content: m.home.Read(name), realPath: m.realPath(name)}
		return
	}
	entries, err := os.ReadDir(m.home.Path(name))
	m.must(err)
	for _, entry := range entries {
		m.readFiles(name+"/"+entry.Name(), into)
	}
}

func (m *model) must(err error) {
	if err != nil {
		m.t.Helper()
		m.violation("the model itself", "%v", err)
		m.stopIfFailed()
	}
}

func (m *model) exists(name string) bool {
	_, err := os.Stat(m.home.Path(name))
	return err == nil
}

func (m *model) isLink(name string) bool {
	_, err := os.Readlink(m.home.Path(name))
	return err == nil
}

// dangles reports whether a link on the way to name leads nowhere.
func (m *model) dangles(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if m.isLink(name) && !m.exists(name) {
			return true
		}
	}
	return false
}

// realPath follows the links in a name, and returns "" if it does not exist.
func (m *model) realPath(name string) string {
	resolved, _ := filepath.EvalSymlinks(m.home.Path(name))
	return resolved
}

func isWithin(name, folder string) bool {
	return folder != "" && strings.HasPrefix(name+"/", folder+"/")
}

func isWithinAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return isWithin(name, folder) })
}

// writable reports whether the user can work on a file: no link to it dangles, and it is not broken.
func (m *model) writable(file string) bool {
	return !m.dangles(file) && !strings.HasPrefix(m.home.Read(file), brokenLine)
}

// configTable is a parsed JSON object, TOML table or YAML mapping.
type configTable = map[string]any

func configFormat(file string) (func([]byte, any) error, func(any) ([]byte, error)) {
	switch path.Ext(file) {
	case ".toml":
		return toml.Unmarshal, toml.Marshal
	case ".yaml":
		return yaml.Unmarshal, yaml.Marshal
	}
	return json.Unmarshal, json.Marshal
}

func (m *model) readConfig(file string) configTable {
	root := configTable{}
	unmarshal, _ := configFormat(file)
	if content := m.home.Read(file); strings.TrimSpace(content) != "" {
		m.must(unmarshal([]byte(content), &root))
	}
	return root
}

func (m *model) editConfig(file string, change func(root configTable)) {
	root := m.readConfig(file)
	change(root)
	_, marshal := configFormat(file)
	content, err := marshal(root)
	m.must(err)
	m.home.Write(file, string(content))
}

// tableAt returns the table under the keys, and makes what is missing.
func tableAt(table configTable, keys ...string) configTable {
	for _, key := range keys {
		if table[key] == nil {
			table[key] = configTable{}
		}
		table = table[key].(configTable)
	}
	return table
}

func appendTo(table configTable, key string, values ...any) {
	list, _ := table[key].([]any)
	table[key] = append(list, values...)
}

func (m *model) writeText(file, token string) {
	text, separator := m.home.Read(file), "\n"
	if file == modelHermes.textFile {
		separator = memorySeparator
	}
	if text != "" {
		text += separator
	}
	m.home.Write(file, text+"Remember "+token+".\n")
}

func (m *model) writeServer(agent *modelAgent, server, token string) {
	m.editConfig(agent.serverFile, func(root configTable) {
		tableAt(root, agent.serverKey, server)["command"] = token
	})
}

// writeRule allows or denies the command that is named like the token, with any arguments.
func (m *model) writeRule(agent *modelAgent, kind itemKind, token string) {
	decision := "allow"
	if kind == kindDeny {
		decision = "deny"
	}
	if agent == modelCodex {
		decision = strings.Replace(decision, "deny", "forbidden", 1)
		rule := `prefix_rule(pattern=["` + token + `"], decision="` + decision + "\")\n"
		m.home.Write(agent.rulesFile, m.home.Read(agent.rulesFile)+rule)
		return
	}
	m.editConfig(agent.rulesFile, func(root configTable) {
		switch {
		case agent == modelClaude:
			appendTo(tableAt(root, "permissions"), decision, "Bash("+token+":*)")
		case agent == modelGemini:
			rule := configTable{"toolName": "run_shell_command", "commandPrefix": token, "decision": decision, "priority": 100}
			appendTo(root, "rule", rule)
		case kind == kindDeny:
			appendTo(tableAt(root, "approvals"), "deny", token, token+" *")
		default:
			appendTo(root, "command_allowlist", token, token+" *")
		}
	})
}

// writeBan bans a server's tool. Claude Code and Gemini CLI say so in another file than the server's.
func (m *model) writeBan(agent *modelAgent, server, token string) {
	switch agent {
	case modelClaude:
		m.editConfig(agent.rulesFile, func(root configTable) {
			appendTo(tableAt(root, "permissions"), "deny", "mcp__"+server+"__"+token)
		})
	case modelGemini:
		m.editConfig(agent.rulesFile, func(root configTable) {
			appendTo(root, "rule", configTable{"mcpName": server, "toolName": token, "decision": "deny", "priority": 900})
		})
	case modelCodex:
		m.editConfig(agent.serverFile, func(root configTable) {
			appendTo(tableAt(root, agent.serverKey, server), "disabled_tools", token)
		})
	case modelHermes:
		m.editConfig(agent.serverFile, func(root configTable) {
			appendTo(tableAt(root, agent.serverKey, server, "tools"), "exclude", token)
		})
	}
}

// eraseToken takes the line, memory, rule or server that holds a token out of a file.
func (m *model) eraseToken(file, token string) {
	separator := "\n"
	switch path.Ext(file) {
	case ".json", ".toml", ".yaml":
		m.editConfig(file, func(root configTable) { eraseFromTable(root, token) })
		return
	}
	if file == modelHermes.textFile {
		separator = memorySeparator
	}
	parts := strings.Split(m.home.Read(file), separator)
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(part, token) })
	m.home.Write(file, strings.Join(parts, separator))
}

func eraseFromTable(table configTable, token string) {
	for key, value := range table {
		switch value := value.(type) {
		case []any:
			table[key] = slices.DeleteFunc(value, func(member any) bool { return strings.Contains(asJSON(member), token) })
		case configTable:
			if value["command"] == token {
				delete(table, key)
			} else {
				eraseFromTable(value, token)
			}
		}
	}
}
