package test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/playbook/wellknown"
)

func TestMemoryContractOfTheHermesProvider(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("private").withKey(object{"role": "coworker"})
		p := b.path + "/memory"
		equal(t, "the check", b.do("GET "+p+"?private_check=1&limit=1", nil).at("private_memory"), "true")
		caller{h, ""}.want(404, "GET "+b.path, nil)
		b.want(404, "GET "+p+"?key=none", nil)
		equal(t, "no history", b.do("GET "+p+"?history_key=none", nil).Body, "[]\n")

		first := b.do("PUT "+p+"/a%2Fb", object{"value": "Écrit 100% \"sure\"", "tier": "working", "summary": "Gist", "tags": []string{"hermes-mirror"}, "metadata": object{"target": "user"}})
		requireText(t, "the entry", first.Body, `"key":"a/b"`, `"history_id":null`, `"is_archived":false`)
		b.do("PUT "+p+"/other", object{"value": object{"deep": []any{"Needle_x", 12345678901234567}}, "memory_at": "2020-01-01T00:00:00Z"})
		for search, want := range map[string]int{"éCRIT": 1, "100%25+%22s": 1, "needle_": 1, "needlex": 0, "gist": 1, "A/": 1, "e": 2, "%25%25%25": 0, "12345678901234567": 1, "a+OR+b": 0} {
			equal(t, "search for "+search, b.do("GET "+p+"?search="+search, nil).length(), want)
		}
		equal(t, "the newest", b.do("GET "+p+"?limit=1", nil).at("0", "key"), "a/b")
		equal(t, "the next", b.do("GET "+p+"?limit=1&offset=1", nil).at("0", "key"), "other")

		second := b.do("PUT "+p+"/a%2Fb", object{"value": "Changed", "summary": nil})
		requireText(t, "the update", second.Body, `"tier":"working"`, `"summary":null`, `"target":"user"`)
		archived := b.do("PUT "+p+"/a%2Fb", object{"value": "Changed", "memory_at": second.at("memory_at"), "is_archived": true})
		equal(t, "the time", archived.at("memory_at"), second.at("memory_at"))
		history := b.do("GET "+p+"?history_key=a/b", nil)
		if history.length() != 1 || history.at("0", "summary") != "Gist" || history.at("0", "history_id") == "" || history.at("0", "memory_id") != first.at("id") {
			t.Errorf("the history: %s", history.Body)
		}
		equal(t, "a search", b.do("GET "+p+"?search=changed", nil).length(), 0)
		equal(t, "by key", b.do("GET "+p+"?key=a/b", nil).at("is_archived"), "true")
		equal(t, "the mirror", b.do("GET "+p+"?tags=hermes-mirror&scope=all&limit=200&offset=0", nil).length(), 2)
		equal(t, "a deletion", b.do("DELETE "+p+"/a%2Fb", nil).at("success"), "true")
		equal(t, "what is left", b.do("GET "+p+"?scope=all&search=crit", nil).length(), 0)
	})
}

func TestMemoryTools(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("private")
		for _, key := range []string{"one", "two"} {
			b.tool("write_memory", object{"key": key, "value": "value of " + key, "summary": "sum", "tags": []string{key}})
		}
		equal(t, "promoted", b.tool("promote_memory", object{"key": "one"}).at("priority"), "60")
		context := b.tool("get_memory_context", nil)
		equal(t, "values", context.at("tiers", "working", "0", "value")+context.at("tiers", "contextual", "0", "value"), "value of one")
		equal(t, "archived", b.tool("archive_memories", object{"tags": []string{"two"}}).at("keys", "0"), "two")
		b.tool("consolidate_memories", object{"memory_keys": []string{"one", "two"}, "parent_key": "both", "summary": "Both"})
		equal(t, "the tree", b.tool("get_memory_tree", nil).at("tree", "0", "children", "0", "tier"), "longterm")
		b.refusal("write_memory", object{"key": "both", "parent_key": "one"}, "under itself")

		b.refusal("create_task_graph", object{"plan_key": "p", "plan_summary": "s", "tasks": []object{{"key": "a", "depends_on": []string{"a"}}}}, "cycle")
		b.tool("create_task_graph", object{"plan_key": "p", "plan_summary": "s", "tasks": []object{{"key": "a"}, {"key": "b", "depends_on": []string{"a"}}}})
		b.refusal("update_task_status", object{"key": "p/b", "status": "running"}, "depends on p/a")
		b.tool("update_task_status", object{"key": "p/a", "status": "completed", "result": 1})
		b.tool("update_task_status", object{"key": "p/b", "status": "completed"})
		equal(t, "the plan", b.tool("read_memory", object{"key": "p"}).at("status"), "completed")

		equal(t, "a search for tools", b.tool("find_tools", object{"query": "canvas lock"}).at("matches", "0", "name"), "lock_canvas_section")
		b.guid += "?toolset=memory"
		b.refusal("list_skills", nil, "no such tool")
		equal(t, "memory tools", b.rpc("tools/list", nil).length("result", "tools"), 10)
	})
}

func TestCanvas(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("private")
		agent, other := b.withKey(object{"role": "coworker"}), b.withKey(object{"role": "coworker"})
		run := agent.tool("create_run", object{"name": "r"}).at("id")
		with := func(more object) object { more["run_id"], more["slug"] = run, "doc"; return more }
		agent.tool("write_canvas", with(object{"name": "Doc", "content": "# One\n\n```\n# no heading\n```\n\n# Two\n\nText\n"}))
		equal(t, "sections", agent.tool("get_canvas_toc", with(object{})).length("toc"), 2)
		agent.tool("lock_canvas_section", with(object{"section_id": "s2", "locked_by": "first"}))
		doc := b.path + "/canvas/doc?runId=" + run
		other.do("PATCH "+doc, object{"operation": "prepend", "content": "# Zero\n\n", "expectedVersion": 1})
		for tool, arguments := range map[string]object{"patch_canvas_section": {"section_id": "s3", "content": "x"}, "unlock_canvas_section": {"section_id": "s3"},
			"write_canvas": {"name": "Doc", "content": "gone"}, "delete_run": {}} {
			other.refusal(tool, with(arguments), "locked by first")
		}
		other.want(409, "PATCH "+doc, object{"operation": "append", "content": "more", "expectedVersion": 2})
		agent.tool("patch_canvas_section", with(object{"section_id": "s3", "content": "New"}))
		agent.tool("unlock_canvas_section", with(object{"section_id": "s3"}))
		equal(t, "the text", other.do("GET "+doc, nil).at("content"), "# Zero\n\n# One\n\n```\n# no heading\n```\n\n# Two\n\nNew\n")
		other.want(400, "PUT "+doc, object{"content": "no version"})
		other.want(422, "PATCH "+doc, object{"operation": "replace", "search": "#", "content": "", "expectedVersion": 3})

		var wg sync.WaitGroup
		var winners atomic.Int32
		for i := range 16 {
			wg.Go(func() {
				if r := other.try("PUT "+doc, object{"content": fmt.Sprint(i), "expectedVersion": 3}); r.Status == http.StatusOK {
					winners.Add(1)
				} else if r.at("code") != "VERSION_CONFLICT" {
					t.Errorf("a loser got %d %s", r.Status, r.Body)
				}
			})
		}
		wg.Wait()
		equal(t, "winners", winners.Load(), 1)
	})
}

func TestSkillsArePublishedWhole(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b, late, anyone := h.addUser("owner").newBook("public"), h.addUser("late").newBook("public"), caller{h, ""}
		first, binary := skillText("lint", "One"), "\x00\xff<script>"
		b.do("POST "+b.path+"/skills", object{"name": "lint", "content": first, "attachments": []object{
			{"filename": "bin/run", "content": base64.StdEncoding.EncodeToString([]byte(binary)), "encoding": "base64", "executable": true}, {"filename": "page.html", "content": "<script>"}}})
		b.want(400, "PUT "+b.path+"/skills/lint", object{"attachments": []object{{"filename": "../x", "content": ""}}})
		b.tool("update_skill", object{"skill_id": "lint", "content": "Two", "attachments": []object{}})
		b.tool("rollback_skill", object{"version_id": b.tool("list_skill_versions", object{"skill_id": "lint"}).at("0", "id")})
		late.do("POST "+late.path+"/skills", object{"name": "lint", "content": "An impostor"})

		file := anyone.do("GET /.well-known/skills/lint/SKILL.md", nil)
		equal(t, "SKILL.md", file.Body, first)
		anyone.want(304, "GET /.well-known/skills/lint/SKILL.md", nil, "If-None-Match", file.Header.Get("ETag"))
		page := anyone.do("GET /.well-known/skills/lint/page.html", nil).Header
		requireText(t, "the headers", fmt.Sprint(page), "text/plain", "nosniff", "sandbox")
		equal(t, "the files", anyone.do("GET /.well-known/skills", nil).length("skills", "0", "files"), 3)
		user := clitest.NewHome(t)
		user.Run("skills", "install", "well-known:"+h.URL+"/playbooks/"+b.guid, "--to", "claude-code", "--yes")
		equal(t, "the installed file", snapshot(t, user.Path(".claude/skills/lint"))["/bin/run"][:4]+user.Read(".claude/skills/lint/bin/run"), "-rwx"+binary)
		requireText(t, "the prompt", b.as(anyone).rpc("prompts/get", object{"name": "lint"}).Body, "x-extra")
		requireText(t, "the resource", b.rpc("resources/read", object{"uri": "skill://" + b.guid + "/lint/bin/run"}).Body, `"blob"`)

		// The name stays its first publisher's, even once they have withdrawn it.
		b.do("PUT "+b.path, object{"visibility": "unlisted"})
		late.do("PUT "+late.path+"/skills/lint", object{"content": "Still an impostor"})
		anyone.want(404, "GET /.well-known/skills/lint/SKILL.md", nil)
		anyone.want(404, "GET /playbooks/"+b.guid+"/.well-known/skills/index.json", nil)
		requireText(t, "their own address", anyone.do("GET /playbooks/"+late.guid+"/.well-known/skills/lint/SKILL.md", nil).Body, "name: lint", "impostor")

		b.do("DELETE "+b.path, nil)
		late.do("PUT "+late.path+"/skills/lint", object{"content": "The heir"})
		requireText(t, "the name of a deleted playbook's skill", anyone.do("GET /.well-known/skills/lint/SKILL.md", nil).Body, "The heir")
	})
}

func TestThePublicSeesNoCredentials(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("public")
		b.do("PUT "+b.path, object{"instructions": "Be brief.", "persona_system_prompt": "You review."})
		b.do("POST "+b.path+"/mcp-servers", object{"name": "s", "transport_type": "stdio", "transport_config": object{"command": "x", "args": []string{"--token", "hush-Argument-1"},
			"url": "https://user:hush@example.test/?k=hush", "env": object{"PLAIN": "hush", "REF": "${REF}"}, "headers": object{"X-Any": "hush"}}})
		b.do("POST "+b.path+"/mcp-servers", object{"name": "at", "transport_type": "stdio", "transport_config": object{"command": "x", "args": []string{"https://example.test?by=a@b.test&k=hush", "https://user:hush?hush@example.test/"}}})
		anyone := b.as(caller{h, ""})
		seen := anyone.tool("list_mcp_servers", nil).Body + anyone.do("GET /playbooks/"+b.guid+"/servers", nil).Body + anyone.do("GET /api/mcp/"+b.guid, nil).Body
		for _, format := range []string{"json", "markdown", "openapi", "mcp", "anthropic"} {
			seen += anyone.do("GET "+b.path+"?format="+format, nil).Body
		}
		if requireText(t, "the exports", seen, `You review.\n\nBe brief.`, "# Team", `"operationId":"write_memory"`, "input_schema"); strings.Contains(seen, "hush") {
			t.Errorf("a credential is public: %.200s", seen[strings.Index(seen, "hush")-80:])
		}
		managed := book{b.caller, "manage", ""}
		seen = managed.tool("get_playbook", object{"playbook_id": b.guid}).Body + b.tool("update_mcp_server", object{"server_id": "s", "description": "Changed"}).Body
		if requireText(t, "an agent's view", seen, "Changed", "${REF}"); strings.Contains(seen, "hush") {
			t.Errorf("a credential reached an agent: %.200s", seen[strings.Index(seen, "hush")-80:])
		}
		b.refusal("update_mcp_server", object{"server_id": "s", "transport_config": object{"env": object{"PLAIN": "[redacted]"}}}, "hidden value")
		requireText(t, "the owner's view", b.do("GET "+b.path, nil).Body, "hush")
	})
}

func TestSnapshots(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b := h.addUser("owner").newBook("private")
		var files []object
		ordered := ""
		// In the order of JavaScript's localeCompare.
		for _, path := range []string{".agents/skills/a-b/SKILL.md", ".agents/skills/a/references/x", ".agents/skills/a/SKILL.md", "agentplaybook.json", "AGENTS.md"} {
			files, ordered = append([]object{{"path": path, "content": "eA==", "sha256": wellknown.Digest([]byte("x"))}}, files...), ordered+path+"\x00x\x00"
		}
		snapshot := object{"snapshot": object{"format": "agentplaybooks.portable-snapshot/v1", "files": files}}
		made := b.do("POST "+b.path+"/snapshots", snapshot)
		equal(t, "the digest", made.at("digest"), wellknown.Digest([]byte(ordered)))
		equal(t, "the latest", b.do("GET "+b.path+"/snapshots/latest", nil).at("id"), made.at("id"))
		b.do("PUT "+b.path, object{"instructions": "Newer"})
		equal(t, "a stale one", b.do("GET "+b.path+"/snapshots/latest", nil).Body, `{"snapshot":null}`+"\n")
		files[0]["path"] = ".agents/../../x"
		b.want(400, "POST "+b.path+"/snapshots", snapshot)
		equal(t, "the backup", b.do("GET /api/manage/backups/"+b.guid, nil).at("playbook_name"), "Team")
		b.do("DELETE "+b.path, nil)
		b.want(404, "GET /api/manage/backups/"+b.guid, nil)
		equal(t, "backups of a deleted playbook", b.do("GET /api/manage/backups/"+b.guid+"?list=1", nil).length(), 0)
	})
}

// An id below zero sends a call through the SDK's session, which plain calls skip.
func TestPlainCallsAreAnsweredAsTheSDKWould(t *testing.T) {
	t.Parallel()
	b := newHub(t, "").start().addUser("owner").newBook("private")
	b.tool("write_memory", object{"key": "k", "value": "<é>"})
	for _, params := range []object{{"name": "read_memory", "arguments": object{"key": "k"}}, {"name": "read_memory"}, {"name": "list_skills"}, {"name": "search_memory"}, {"name": "none"}} {
		ask := func(id int) (answer object) {
			_ = json.Unmarshal([]byte(b.do("POST /api/mcp/"+b.guid, object{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).Body), &answer)
			equal(t, "the id", answer["id"], any(float64(id)))
			delete(answer, "id")
			return answer
		}
		equal(t, asJSON(params), asJSON(ask(1)), asJSON(ask(-1)))
	}
}

func TestSearchingForACommonWordGivesTheNewestFirst(t *testing.T) {
	t.Parallel()
	b := newHub(t, "").start("--rate-limit", "0").addUser("owner").newBook("private")
	const count = 1010 // more than the index is asked for
	for n := range count {
		b.tool("write_memory", object{"key": fmt.Sprint("k", n), "value": fmt.Sprintf("common, and only%dhere", n)})
	}
	for search, want := range map[string]string{"common&limit=1": "k1009", "common&offset=1009": "k0", "only7here": "k7", "absent": ""} {
		found := b.do("GET "+b.path+"/memory?search="+search, nil)
		equal(t, search, found.at("0", "key")+found.at("1", "key"), want)
	}
}
