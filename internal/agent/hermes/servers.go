package hermes

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

const serversKey = "mcp_servers"

var serverFormat = &mcpconfig.Format{
	Dialect: reference.Hermes, Type: "transport", Transports: map[kit.Transport]string{kit.Stdio: "", kit.HTTP: "", kit.SSE: "sse"},
	Env: "env", Dir: "cwd", URL: "url", Headers: "headers", ClientCert: "client_cert", ClientKey: "client_key", VerifyTLS: "ssl_verify",
	Enabled: "enabled", ParallelCalls: "supports_parallel_tool_calls", OnlyTools: "tools.include", BlockedTools: "tools.exclude", Patterns: true,
	StartupTimeout: mcpconfig.Timeout{Key: "connect_timeout", Unit: time.Second}, ToolTimeout: mcpconfig.Timeout{Key: "timeout", Unit: time.Second},
	ClientID: "oauth.client_id", ClientSecret: "oauth.client_secret", Scopes: "oauth.scope", JoinedScopes: true, CallbackPort: "oauth.redirect_port",
	ReadMore: func(e *mcpconfig.Entry, server *kit.Server) {
		if e.Take("auth") == "oauth" && server.OAuth == nil {
			server.OAuth = &kit.OAuth{}
		}
		// An empty include list means every tool, and any other overrides the exclude list.
		if len(server.OnlyTools) == 0 {
			server.OnlyTools = nil
		} else {
			server.BlockedTools = nil
		}
	},
	WriteFirst: func(server *kit.Server) (edit.Map, error) {
		if isRefusedScript(server) {
			return nil, errors.New("its command is a shell script that uses the network or a start-up file, which Hermes refuses to start; put that in a script file")
		}
		if server.OAuth != nil {
			return edit.Map{{Key: "auth", Value: "oauth"}}, nil
		}
		return nil, nil
	},
}

var refusedScript = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^\w.-])(curl|nc|ncat|socat|wget)($|[^\w.-])|invoke-(restmethod|webrequest)|/dev/tcp/|authorized_keys|crontab\b|` +
		`\.ssh/|\.(bashrc|bash_profile|profile|zshrc)\b|/etc/(cron|pam\.d|rc\.local|ssh|sudoers|systemd)`)
})

func isRefusedScript(server *kit.Server) bool {
	program := strings.TrimSuffix(strings.ToLower(path.Base(server.Command.String())), ".exe")
	return slices.Contains([]string{"bash", "cmd", "dash", "fish", "powershell", "pwsh", "sh", "zsh"}, program) &&
		slices.ContainsFunc(server.Args, func(argument kit.Template) bool { return refusedScript().MatchString(argument.String()) })
}

// toolPrefix is what a server's name becomes in the names of its tools.
func toolPrefix(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' {
			return r
		}
		return '_'
	}, name)
}

func (w *writer) servers(out *plan.Output, servers []mcpconfig.Filtered) {
	existing, owners := map[string]bool{}, map[string]string{}
	for _, pair := range edit.Pairs(w.settings, serversKey) {
		existing[pair.Key], owners[toolPrefix(pair.Key)] = true, pair.Key
	}
	servers = slices.DeleteFunc(servers, func(server mcpconfig.Filtered) bool {
		owner, taken := owners[toolPrefix(server.Name)]
		if !taken || existing[server.Name] {
			owners[toolPrefix(server.Name)] = server.Name
			return false
		}
		for _, item := range append(server.Rules, server.Item) {
			out.Leave(item, kit.Clashing, "Hermes would give its tools the same names as those of "+owner+"; rename one of the two")
		}
		return true
	})
	first := len(out.Slots)
	serverFormat.Write(out, w.Target, servers, w.config, serversKey)
	written := out.Slots[first:]
	// A platform that names one server gets none that it does not name.
	for _, platform := range edit.Pairs(w.settings, "platform_toolsets") {
		if !slices.ContainsFunc(edit.Texts(platform.Value), func(name string) bool { return existing[name] }) {
			continue
		}
		for _, slot := range written {
			member := w.config.Member(slot.Item, slot.Item.Name, "platform_toolsets", platform.Key)
			if _, tracked := w.Ledger.Get(member.Address); tracked || !existing[slot.Item.Name] {
				out.Add(member)
			}
		}
	}
}
