//go:build linux

package main

import (
	"database/sql"
	_ "embed"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
)

const playbooks, memories, callers = 1000, 100_000, 8

//go:embed stateless.mjs
var statelessServer string

// timePostgres times a hub on a new database of the server that KITBAG_TEST_POSTGRES names, if any.
func (b bench) timePostgres() {
	address := os.Getenv("KITBAG_TEST_POSTGRES")
	if address == "" {
		return
	}
	db, name := must(sql.Open("pgx", address)), fmt.Sprint("kitbag_bench_", time.Now().UnixNano())
	must(db.Exec("CREATE DATABASE " + name))
	defer func() { must(db.Exec("DROP DATABASE " + name + " WITH (FORCE)")) }()
	own := must(url.Parse(address))
	own.Path = "/" + name
	b.variables = map[string]string{"KITBAG_DATABASE": own.String()}
	b.timeHub("PostgreSQL")
}

func (b bench) timeHub(database string) {
	skill := "---\nname: lint\ndescription: Lint\n---\n" + b.prose(30)
	write(b.home+"/SKILL.md", skill)
	hub := b.startHub()
	defer hub.stop()
	bare := b.start(must(os.Executable()), "-bare", "SKILL.md")
	defer bare.stop()
	anyone := server{URL: hub.URL}
	guids, phrases := make([]string, playbooks), b.lines(1000, "%[2]s", 20)
	key := func(n int) string { return fmt.Sprint("key-", n*7919%memories) }

	fmt.Printf("\n| %s | callers | calls/s | median ms | p99 ms |\n|---|--:|--:|--:|--:|\n", database)
	load("REST: make a playbook", playbooks, callers, func(n int) {
		guids[n] = field(hub.send("/api/manage/playbooks", object{"name": fmt.Sprint("Playbook ", n), "visibility": "public"}), "guid")
	})
	guid, path := guids[0], "/api/playbooks/"+guids[0]
	remember := func(n int) {
		hub.tool(guid, "write_memory", object{"key": key(n), "value": fmt.Sprintf("%s ticket%dx", phrases[n%len(phrases)], n)})
	}
	load("MCP: write_memory", memories, callers, remember)
	read := func(n int) { hub.tool(guid, "read_memory", object{"key": key(n)}) }
	load("MCP: read_memory", 20_000, callers, read)
	if peers := os.Getenv("KITBAG_TEST_NPM"); peers != "" {
		write(b.home+"/stateless.mjs", statelessServer)
		sdk := b.start("node", "stateless.mjs", peers)
		defer sdk.stop()
		for _, name := range []string{"the TypeScript SDK, warming up", "the TypeScript SDK: read_memory"} {
			load(name, 5000, callers, func(int) { sdk.tool(guid, "read_memory", object{"key": "key-1"}) })
		}
	}
	load("REST: read a memory", 20_000, callers, func(n int) { hub.send(path+"/memory?key="+key(n), nil) })
	hub.send(path+"/skills", object{"name": "lint", "content": skill})
	load("well-known: SKILL.md", 50_000, callers, func(int) { anyone.send("/.well-known/skills/lint/SKILL.md", nil) })
	load("a bare handler: the same bytes", 50_000, callers, func(int) { bare.send("/", nil) })
	load("page: explore", 500, callers, func(int) { anyone.send("/explore", nil) })
	load("page: a playbook", 2000, callers, func(int) { anyone.send("/playbooks/"+guid, nil) })
	load("MCP: tools/list", 1000, callers, func(int) { hub.send("/api/mcp/"+guid, object{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}) })
	load("MCP: get_memory_context", 2000, callers, func(int) { hub.tool(guid, "get_memory_context", nil) })
	run := field(hub.send(path+"/runs", object{"name": "Run"}), "id")
	hub.tool(guid, "write_canvas", object{"run_id": run, "slug": "plan", "name": "Plan", "content": strings.Join(b.lines(40, "# Part %d\n\n%s\n", 40), "\n")})
	load("MCP: patch_canvas_section", 1000, callers, func(n int) {
		hub.tool(guid, "patch_canvas_section", object{"run_id": run, "slug": "plan", "section_id": fmt.Sprint("s", n%40+1), "content": phrases[n]})
	})
	load("MCP: read_memory", 3000, 1, read)
	load("MCP: search_memory, a rare word", 3000, 1, func(n int) { hub.tool(guid, "search_memory", object{"search": fmt.Sprintf("ticket%dx", n*31)}) })
	load("MCP: search_memory, a common word", 40, 1, func(n int) { hub.tool(guid, "search_memory", object{"search": words[n%len(words)]}) })
	hub.send(path+"/secrets", object{"name": "KEY", "value": b.phrase(4), "allowed_hosts": []string{bare.URL[len("http://"):]}})
	load("MCP: write_memory", 2000, 1, remember)
	load("the upstream, directly", 2000, 1, func(int) { bare.send("/", nil) })
	load("MCP: use_secret", 2000, 1, func(int) { hub.tool(guid, "use_secret", object{"secret_name": "KEY", "url": bare.URL}) })
	took, _ := b.run("kitbag", "admin", "backup", "hub.backup", "--data", "hub")
	fmt.Printf("\nA backup takes %.1f s.\n", took.Seconds())
	hub.printMemory()
}
