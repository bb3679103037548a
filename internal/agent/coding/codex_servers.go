package coding

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Codex expands no references. It has keys that name variables instead.
var codexServers = &mcpconfig.Format{
	Transports: map[kit.Transport]string{kit.Stdio: "", kit.HTTP: ""},
	Env:        "env", Dir: "cwd", URL: "url", Headers: "http_headers headers", HeadersCommand: "http_headers_helper", Enabled: "enabled",
	StartupTimeout: mcpconfig.Timeout{Key: "startup_timeout_sec", Unit: time.Second}, ToolTimeout: mcpconfig.Timeout{Key: "tool_timeout_sec", Unit: time.Second},
	OnlyTools: "enabled_tools", BlockedTools: "disabled_tools", ParallelCalls: "supports_parallel_tool_calls",
	ClientID: "oauth.client_id", CallbackPort: "oauth.callback_port", Scopes: "scopes",
	ReadMore: readCodexServer, WriteFirst: writeCodexServer,
}

func readCodexServer(e *mcpconfig.Entry, server *kit.Server) {
	server.StartupTimeout = cmp.Or(server.StartupTimeout, e.Duration(mcpconfig.Timeout{Key: "startup_timeout_ms", Unit: time.Millisecond}))
	set := map[string]bool{}
	for _, field := range server.Env {
		set[field.Name] = true
	}
	for _, entry := range edit.List(e.Take("env_vars")) {
		if name := cmp.Or(edit.Text(entry), edit.Text(entry, "name")); !set[name] {
			set[name], server.Env = true, append(server.Env, kit.Field{Name: name, Value: kit.Reference(name)})
		}
	}
	for _, header := range edit.Pairs(e.Take("env_http_headers")) {
		server.Headers = append(server.Headers, kit.Field{Name: header.Key, Value: kit.Reference(edit.Text(header.Value))})
	}
	if variable := edit.Text(e.Take("bearer_token_env_var")); variable != "" {
		server.Headers = append(server.Headers, kit.Field{Name: "Authorization", Value: append(kit.Literal("Bearer "), kit.Reference(variable)...)})
	} else if token := edit.Text(e.Take("bearer_token")); token != "" {
		server.Headers = append(server.Headers, kit.Field{Name: "Authorization", Value: kit.Literal("Bearer " + token)})
	}
	mode := func(tool string, value any) {
		effect, known := map[any]kit.Effect{"prompt": kit.Ask, "writes": kit.Ask, "approve": kit.Allow}[edit.Text(value)]
		if item := (kit.Item{Kind: kit.KindApproval, Name: server.Name + " " + cmp.Or(tool, "tools") + ": " + edit.Text(value), From: server.From}); known {
			e.Rules = append(e.Rules, kit.Rule{Item: item, Effect: effect, Subject: kit.MCPTool, Server: server.Name, Tool: tool})
		}
	}
	mode("", e.Take("default_tools_approval_mode"))
	for _, tool := range edit.Pairs(e.Take("tools")) {
		mode(tool.Key, edit.Text(tool.Value, "approval_mode"))
	}
	unwrapShell(server)
}

func writeCodexServer(server *kit.Server) (more edit.Map, err error) {
	if strings.Trim(strings.ToLower(server.Name), "abcdefghijklmnopqrstuvwxyz0123456789-_:@/.") != "" {
		return nil, errors.New("its name has characters that Codex refuses; rename it in the source")
	}
	server.Headers = slices.DeleteFunc(server.Headers, func(header kit.Field) bool {
		switch value := header.Value; {
		case len(value) == 1 && value[0].Variable != "":
			more.Put(value[0].Variable, "env_http_headers", header.Name)
		case len(value) == 2 && value[0].Text == "Bearer " && value[1].Variable != "" && strings.EqualFold(header.Name, "Authorization"):
			more.Set("bearer_token_env_var", value[1].Variable)
		default:
			return false
		}
		return true
	})
	var passed []string
	server.Env = slices.DeleteFunc(server.Env, func(field kit.Field) bool {
		own := slices.Equal(field.Value, kit.Reference(field.Name))
		if own {
			passed = append(passed, field.Name)
		}
		return own
	})
	if passed, err = wrapShell(server, passed); passed != nil {
		more.Set("env_vars", edit.Strings(passed))
	}
	return more, err
}

// launcher opens the script through which a server gets references that Codex cannot expand.
const launcher = "exec env"

// wrapShell has sh fill in the references in a server's arguments and environment, and adds their variables to those passed on.
func wrapShell(server *kit.Server, passed []string) ([]string, error) {
	refers := func(template kit.Template) bool { return template.Variables() != nil }
	var words []kit.Template
	for _, field := range server.Env {
		if refers(field.Value) {
			words = append(words, append(kit.Literal(field.Name+"="), field.Value...))
		}
	}
	words = slices.Concat(words, []kit.Template{server.Command}, server.Args)
	if !slices.ContainsFunc(words, refers) {
		return passed, nil
	}
	script := []string{launcher}
	for _, word := range words {
		spelled := ""
		for _, part := range word {
			switch {
			case part.Builtin != "":
				return nil, fmt.Errorf("it uses ${%s}, which Codex does not fill in", part.Builtin)
			case part.Variable == "":
				spelled += approval.Quote(part.Text)
			default:
				spelled, passed = spelled+`"${`+part.Variable+`}"`, append(passed, part.Variable)
			}
		}
		script = append(script, cmp.Or(spelled, "''"))
	}
	server.Env = slices.DeleteFunc(server.Env, func(field kit.Field) bool { return refers(field.Value) })
	server.Command, server.Args = kit.Literal("sh"), []kit.Template{kit.Literal("-c"), kit.Literal(strings.Join(script, " "))}
	server.Item = server.Noted("started through sh, because Codex expands no variables")
	return kit.Unique(passed), nil
}

// unwrapShell undoes wrapShell, so that other agents get the server as it was meant.
func unwrapShell(server *kit.Server) {
	if server.Command.String() != "sh" || len(server.Args) != 2 || server.Args[0].String() != "-c" {
		return
	}
	script, wrapped := strings.CutPrefix(server.Args[1].String(), launcher+" ")
	var words []kit.Template
	used := map[string]bool{}
	for _, word := range approval.Split(script) {
		var template kit.Template
		for word != "" {
			text, rest, refers := strings.Cut(word, `"${`)
			variable, rest, _ := strings.Cut(rest, `}"`)
			literal, plain := approval.Unquote(text)
			if template, word, wrapped = append(template, kit.Literal(literal)...), rest, wrapped && (plain || text == ""); refers {
				template, used[variable] = append(template, kit.Reference(variable)...), true
			}
		}
		words = append(words, template)
	}
	if !wrapped || len(used) == 0 {
		return
	}
	server.Env = slices.DeleteFunc(server.Env, func(field kit.Field) bool {
		return used[field.Name] && slices.Equal(field.Value, kit.Reference(field.Name))
	})
	for len(words) > 1 && len(words[0]) > 0 && strings.Contains(words[0][0].Text, "=") {
		name, start, _ := strings.Cut(words[0][0].Text, "=")
		server.Env, words = append(server.Env, kit.Field{Name: name, Value: append(kit.Literal(start), words[0][1:]...)}), words[1:]
	}
	server.Command, server.Args = words[0], words[1:]
}
