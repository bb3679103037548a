package test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/hub"
)

// whoMay is the policy, written apart from the code: for each group of callers, the operations that just they may call.
// "readers" are all callers where the playbook's visibility opens it.
var whoMay = map[string]string{
	"all":                   `explore_playbooks`,
	"stranger editor owner": `list_playbooks create_playbook get_backup list_user_keys create_user_key revoke_user_key accept_invitation star_playbook`,
	"readers viewer coworker admin editor owner": `get_playbook list_personas list_skills get_skill list_attachments get_skill_reference list_mcp_servers
		list_connected_tools find_tools call_connected_tool read_connected_resource`,
	"viewer coworker admin editor owner": `list_skill_versions list_snapshots get_snapshot check_private_memory read_memory get_memory_history search_memory
		get_memory_context get_memory_tree list_runs list_canvas read_canvas get_canvas_toc`,
	"coworker admin editor owner": `write_memory delete_memory consolidate_memories promote_memory archive_memories create_task_graph update_task_status
		create_run update_run delete_run write_canvas patch_canvas_section lock_canvas_section unlock_canvas_section create_canvas replace_canvas edit_canvas delete_canvas`,
	"admin editor owner": `update_playbook create_persona update_persona delete_persona create_skill update_skill delete_skill rollback_skill
		create_attachment update_attachment delete_attachment create_mcp_server update_mcp_server delete_mcp_server create_snapshot
		publish_mcp_server withhold_mcp_server`,
	"admin owner": `list_secrets store_secret rotate_secret update_secret delete_secret reveal_secret use_secret use_secret_write proxy_secret get_consent exchange_consent`,
	"owner": `delete_playbook list_audit export_audit verify_audit list_playbook_keys create_playbook_key revoke_playbook_key
		list_collaborators invite_collaborator remove_collaborator`,
}

func mayCall(t *testing.T, operation string) []string {
	for callers, operations := range whoMay {
		if slices.Contains(strings.Fields(operations), operation) {
			return strings.Fields(callers)
		}
	}
	t.Fatalf("whoMay does not say who may call %s", operation)
	return nil
}

func TestEveryOperationForEveryCallerAndVisibility(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		owner, editor, stranger := h.addUser("owner"), h.addUser("editor"), h.addUser("stranger")
		foreign := stranger.newBook("private").withKey(object{"role": "admin"})
		for _, visibility := range []string{"private", "unlisted", "public"} {
			var b book
			var callers map[string]caller
			var skill string
			prepare := func() {
				b = owner.newBook(visibility)
				skill = b.do("POST "+b.path+"/skills", object{"name": "a", "content": "x"}).at("id")
				editor.do("POST /api/collaboration-invites/"+b.do("POST "+b.path+"/collaborators", nil).at("token"), nil)
				revoked := b.do("POST "+b.path+"/api-keys", object{"role": "admin"})
				b.do("DELETE "+b.path+"/api-keys/"+revoked.at("id"), nil)
				callers = map[string]caller{"nobody": {h, ""}, "stranger": stranger, "foreign": foreign.caller, "editor": editor, "owner": owner, "revoked": {h, revoked.at("key")},
					"expired": b.withKey(object{"role": "admin", "expires_at": "2020-01-01"}).caller}
				for _, role := range []string{"viewer", "coworker", "admin"} {
					callers[role] = b.withKey(object{"role": role}).caller
				}
			}
			prepare()
			for _, op := range hub.Operations() {
				allowed := mayCall(t, op.Name)
				for _, front := range frontsOf(op) {
					for _, name := range []string{"nobody", "revoked", "expired", "stranger", "foreign", "viewer", "coworker", "admin", "editor", "owner"} {
						open := visibility == "public" || visibility == "unlisted" && !strings.HasPrefix(front, "mcp")
						want := name != "revoked" && name != "expired" && (allowed[0] == "all" || slices.Contains(allowed, name) || allowed[0] == "readers" && open)
						if front == "mcp manage" {
							want = want && slices.Contains([]string{"stranger", "editor", "owner"}, name)
						}
						if got, answer := letIn(b.as(callers[name]), op, front, skill); got != want {
							t.Errorf("%s by %s on a %s playbook through %s: let in %t: %.200s", op.Name, name, visibility, front, got, answer)
						}
					}
					if op.Name == "delete_playbook" {
						prepare()
					}
				}
			}
		}
	})
}

func frontsOf(op *hub.Operation) []string {
	fronts := append([]string{"POST /api/control/" + op.Name}, op.Routes...)
	if op.In("full") {
		fronts = append(fronts, "mcp")
	}
	if op.In(hub.ManageTools) {
		fronts = append(fronts, "mcp manage")
	}
	return fronts
}

// letIn calls an operation with no real arguments, and reports whether it got as far as looking at them.
func letIn(b book, op *hub.Operation, front, skill string) (bool, string) {
	arguments := object{"playbook_id": b.guid}
	var r reply
	if strings.HasPrefix(front, "mcp") {
		if front == "mcp manage" {
			b.guid = "manage"
		}
		r = b.rpc("tools/call", object{"name": op.Name, "arguments": arguments})
	} else {
		route, query, _ := strings.Cut(strings.NewReplacer(" P", " "+b.path, "manage/skills/{skill_id}", "manage/skills/"+skill).Replace(front), "?")
		name, _, _ := strings.Cut(query, "=")
		r = b.try(regexp.MustCompile(`\{.*?\}`).ReplaceAllString(route, "none")+"?"+name+"=1", arguments)
	}
	refused := r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden || r.at("error", "code") == "-32001" || strings.Contains(r.Body, "playbook not found") && op.InPlaybook()
	return !refused && r.Status < http.StatusInternalServerError, fmt.Sprint(r.Status, " ", r.Body)
}

func TestWhatOnlyTheOwnerMayChange(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, h *runningHub) {
		b, editor := h.addUser("owner").newBook("private"), h.addUser("editor")
		token := b.do("POST "+b.path+"/collaborators", nil).at("token")
		editor.do("POST /api/collaboration-invites/"+token, nil)
		h.addUser("late").want(404, "POST /api/collaboration-invites/"+token, nil)
		b.as(editor).refusal("update_playbook", object{"visibility": "public"}, "only the playbook's owner")
		b.do("POST "+b.path+"/secrets", object{"name": "KEY", "value": "a-value-to-keep", "allowed_hosts": []string{"a.example.test"}, "expires_at": "2020-01-01"})
		admin := b.withKey(object{"role": "admin"})
		for _, change := range []object{{"allowed_hosts": []string{}}, {"allowed_hosts": []string{"b.example.test"}}, {"allow_api_key_reveal": true}, {"expires_at": nil}} {
			admin.want(403, "PUT "+b.path+"/secrets/KEY", change)
		}
		editor.want(403, "POST "+b.path+"/mcp-servers", object{"name": "s", "transport_config": object{"url": "https://a.example.test", "auth": object{"type": "bearer", "token_secret": "KEY"}}})

		// A key cannot make one that lasts longer, and an id from one playbook opens nothing in another.
		brief := caller{h, b.do("POST /api/user/api-keys", object{"expires_at": "2099-01-01"}).at("key")}
		equal(t, "the expiry", brief.do("POST /api/user/api-keys", nil).at("expires_at"), "2099-01-01T00:00:00.000Z")
		skill := b.do("POST "+b.path+"/skills", object{"name": "a", "content": "one"}).at("id")
		b.do("PUT "+b.path+"/skills/a", object{"content": "two"})
		other := editor.newBook("private")
		other.do("POST "+other.path+"/skills", object{"name": skill, "content": "x"})
		other.refusal("rollback_skill", object{"version_id": b.do("GET "+b.path+"/skills/a/versions", nil).at("0", "id")}, "not found")
	})
}

func TestReplicasNeverServeWhatWasJustWithdrawn(t *testing.T) {
	t.Parallel()
	first := newHub(t, postgresDatabase(t)).start()
	second := new(*first).start()
	b := first.addUser("owner").newBook("public")
	b.do("POST "+b.path+"/skills", object{"name": "lint", "content": skillText("lint", "")})
	anyone := caller{second, ""}
	for range 10 {
		key := b.do("POST "+b.path+"/api-keys", nil)
		there := caller{second, key.at("key")}
		there.do("GET "+b.path+"/memory", nil)
		b.do("DELETE "+b.path+"/api-keys/"+key.at("id"), nil)
		there.want(401, "GET "+b.path+"/memory", nil)
		for _, step := range []struct {
			visibility string
			status     int
		}{{"public", 200}, {"private", 404}} {
			b.do("PUT "+b.path, object{"visibility": step.visibility})
			for _, path := range []string{b.path, "/.well-known/skills/lint/SKILL.md", "/playbooks/" + b.guid + "/.well-known/agent-skills/index.json"} {
				anyone.want(step.status, "GET "+path, nil)
			}
		}
	}
}

func TestBadRequestsAreRefusedWithoutEcho(t *testing.T) {
	t.Parallel()
	h := newHub(t, "").start("--rate-limit", "0")
	b := h.addUser("owner").newBook("private")
	const mark = "do-not-echo"
	for body, cause := range map[string]string{
		`{"value": "` + mark: "not a JSON object", `["` + mark + `"]`: "not a JSON object", `{"value": 1, "tier": "` + mark + `"}`: "tier must be one of",
		`{"value": 1, "priority": "` + mark + `"}`: "priority must be of type integer", `{"value": 1, "tags": [{"` + mark + `": 1}]}`: "each of tags",
		`{"value": 1, "summary": "\u0000` + mark + `"}`: "NUL", `{"value": ` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`: "nests",
		`{"value": "` + strings.Repeat(mark, 100_000) + `"}`: "over 1 MB", `{"value": "` + "\xff" + `"}`: "UTF-8", `{}`: "value is required",
	} {
		if r := b.try("PUT "+b.path+"/memory/k", body); r.Status/100 != 4 || !strings.Contains(r.at("error"), cause) || strings.Contains(r.Body, mark) {
			t.Errorf("%.40s: %d %.200s", body, r.Status, r.Body)
		}
	}
	anyone := caller{h, ""}
	anyone.want(413, "POST /api/mcp/"+b.guid, strings.Repeat(" ", 300_000))
	b.want(400, "POST /api/mcp/"+b.guid, `[{"`+mark+`": 1}]`)
	b.want(404, "GET /api/playbooks/%00%ff", nil)
	anyone.want(403, "GET /healthz", nil, "Host", "rebound.example.test")
	requireText(t, "the metrics", anyone.do("GET /metrics", nil).Body, `kitbag_requests_total{route="PUT /api/playbooks/{playbook}/memory/{key...}",status="400"}`)
}

func TestRequestsAreLimited(t *testing.T) {
	t.Parallel()
	// At one request in 100 seconds, even the slowest machine asks too often.
	h := newHub(t, "").start("--rate-limit", "0.01")
	for name, c := range map[string]caller{"a key": h.addUser("owner"), "no key": {h, ""}, "a wrong key": {h, "apb_live_wrong"}} {
		ask := func() bool { return c.try("GET /api/public/playbooks", nil).Header.Get("Retry-After") != "" }
		equal(t, "the first request with "+name+" is limited", ask(), false)
		limited := false
		for i := 0; i < 100 && !limited; i++ {
			limited = ask()
		}
		equal(t, name+" is limited", limited, true)
	}
}
