package test

import (
	"net"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

// publishedBook returns a public playbook with a skill that has a second file.
func publishedBook(t *testing.T) book {
	b := newHub(t, "").start("--allow-private", "127.0.0.0/8").addUser("owner").newBook("public")
	b.do("POST "+b.path+"/skills", object{"name": "lint", "content": skillText("lint", "Run the linter."), "attachments": []object{{"filename": "references/rules.md", "content": "Rules."}}})
	b.do("POST "+b.path+"/skills", object{"name": "plain", "description": "Has no frontmatter", "content": "Plain."})
	return b
}

func TestConformanceHubClients(t *testing.T) {
	if !withAgents(t) {
		return
	}
	b, h, modules := publishedBook(t), clitest.NewHome(t), peer(t, "KITBAG_TEST_NPM")+"/node_modules"
	address := b.URL + "/api/mcp/" + b.guid
	h.Env = []string{"APBKS_KEY_AGENTPLAYBOOKS=" + b.key, "DO_NOT_TRACK=1", "NODE_PATH=" + modules}
	requireText(t, "the TypeScript SDK", runIn(h, ".", "node", "-e", `
		const {Client} = require("@modelcontextprotocol/sdk/client/index.js");
		const {StreamableHTTPClientTransport} = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
		(async () => {
			const client = new Client({name: "test", version: "1"});
			await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[1]), {requestInit: {headers: {"X-API-Key": process.env.APBKS_KEY_AGENTPLAYBOOKS}}}));
			await client.callTool({name: "write_memory", arguments: {key: "k", value: "from the SDK"}});
			const {resources} = await client.listResources();
			console.log(JSON.stringify([(await client.listTools()).tools.length, await client.callTool({name: "list_skills"}), await client.listPrompts(),
				await client.getPrompt({name: "lint"}), ...await Promise.all(resources.map(({uri}) => client.readResource({uri})))]));
			await client.close();
		})()`, address), "[44,", `"structuredContent":{"skills"`, "from the SDK", "Run the linter.")

	// The other scenarios need tools and prompts that exist only in a server built for the suite.
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "logging-set-level", "dns-rebinding-protection"} {
		requireText(t, scenario, runIn(h, ".", installed(t, "conformance"), "server", "--url", address, "--scenario", scenario), " 0 failed")
	}

	h.Run("connect", b.guid, "--url", b.URL, "--global", "--apply")
	requireText(t, "Claude Code", runIn(h, ".", installed(t, "claude"), "mcp", "list"), "Connected")
	for _, site := range []string{b.URL, b.URL + "/playbooks/" + b.guid} {
		h := clitest.NewHome(t)
		h.Env = []string{"DO_NOT_TRACK=1"}
		out := runIn(h, ".", installed(t, "skills"), "add", site, "-g", "-y", "--skill", "*", "-a", "claude-code", "-a", "codex")
		requireText(t, "after "+out, h.Read(".agents/skills/lint/references/rules.md")+h.Read(".agents/skills/plain/SKILL.md"), "Rules.", "Plain.")
	}
}

func TestConformanceFederation(t *testing.T) {
	if !withAgents(t) {
		return
	}
	b := publishedBook(t)
	for mode, address := range map[string]string{"streamableHttp": "127.0.0.1:3001/mcp", "sse": "127.0.0.1:3002/sse"} {
		start := func() (stop func()) {
			server := b.Command("node", everything(t), mode)
			server.Env = append(server.Env, "PORT="+address[10:14])
			_ = server.Start()
			eventually(t, mode, func() bool {
				conn, err := net.Dial("tcp", address[:14])
				return err == nil && conn.Close() == nil
			})
			return func() { _, _ = server.Process.Kill(), server.Wait() }
		}
		stop, name := start(), strings.ToLower(mode)
		b.do("POST "+b.path+"/mcp-servers", object{"name": name, "transport_type": map[string]string{"sse": "sse"}[mode], "transport_config": object{"url": "http://" + address}})
		equal(t, mode, b.tool(name+"__get-sum", object{"a": 2, "b": 3}).Body, "The sum of 2 and 3 is 5.")
		requireText(t, "the tools", b.rpc("tools/list", nil).Body, name+"__echo")
		resources := b.rpc("resources/list", nil).Body
		uri, _, _ := strings.Cut(resources[strings.LastIndex(resources, "mcp-proxy://"):], `"`)
		requireText(t, "a resource", b.rpc("resources/read", object{"uri": uri}).Body, `"contents"`)
		// The server forgets its sessions, and the hub comes back by itself.
		stop()
		stop = start()
		eventually(t, "a new connection", func() bool {
			return strings.Contains(b.rpc("tools/call", object{"name": name + "__echo", "arguments": object{"message": "again"}}).Body, "Echo: again")
		})
		t.Cleanup(stop)
	}
}

func TestAPBWorksWithOurHub(t *testing.T) {
	apb := peer(t, "KITBAG_TEST_APB")
	if t.Parallel(); !offline(t) {
		return
	}
	owner, h := newHub(t, "").start().addUser("owner"), playbookHome(t)
	h.Env = []string{"AGENTPLAYBOOKS_URL=" + owner.URL, "AGENTPLAYBOOKS_API_KEY=" + owner.key}
	out := runIn(h, "app", apb, "login")
	h.Env = h.Env[:1]
	out += runIn(h, "app", apb, "push", "--apply", "--yes")
	guid := owner.do("GET /api/manage/playbooks", nil).at("0", "guid")
	requireText(t, "a second push, after "+out, strings.ToLower(runIn(h, "app", apb, "push")), "already")
	h.Write("theirs/.keep", "")
	out = runIn(h, "theirs", apb, "pull", guid, "--apply")
	h.Run("pull", guid, "ours", "--apply")
	for _, dir := range []string{"theirs", "ours"} {
		requireText(t, dir+", after "+out, h.Read(dir+"/AGENTS.md")+h.Read(dir+"/.agents/skills/lint/SKILL.md")+h.Read(dir+"/.agents/mcp.json"), "Team rules.", "Run the linter.", "files-mcp")
	}
}

func TestHermesWorksWithOurHub(t *testing.T) {
	if !withHermes(t) {
		return
	}
	b, h := publishedBook(t), clitest.NewHome(t)
	h.Write(".hermes/config.yaml", "security: {allow_private_urls: true}\n")
	h.Write(".hermes/.env", "APBKS_KEY_AGENTPLAYBOOKS="+b.key+"\n")
	h.Run("connect", b.guid, "--url", b.URL, "--target", "hermes", "--apply")
	hermes := hermesIn(t, h)
	requireText(t, "mcp test", hermes("mcp", "test", "agentplaybooks"), "Connected", "write_memory")
	out := hermes("skills", "install", "well-known:"+b.URL+"/.well-known/skills/lint", "--yes")
	requireText(t, "after "+out, h.Read(".hermes/skills/lint/references/rules.md"), "Rules.")
}
