package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"github.com/aymanbagabas/go-udiff"

	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/wire"
)

type arguments = map[string]any

func (v *visit) call(operation, playbook string, in any) (any, error) {
	data, _ := json.Marshal(in)
	return v.Call(v.r.Context(), hub.Request{Caller: v.caller, Operation: operation, Playbook: playbook, Arguments: data})
}

// load keeps an operation's result for the page, under a name.
func (v *visit) load(name, operation string, in arguments) (err error) {
	v.Data[name], err = v.call(operation, v.Book.ID, in)
	return err
}

func home(v *visit) error {
	if v.User == "" {
		return explore(v)
	}
	if err := v.load("playbooks", "list_playbooks", nil); err != nil {
		return err
	}
	return v.render(http.StatusOK, "home", "My playbooks")
}

// Offset is where the page's list starts.
func (v *visit) Offset() int {
	offset, _ := strconv.Atoi(v.Query("offset"))
	return max(offset, 0)
}

func explore(v *visit) error {
	if err := v.load("playbooks", "explore_playbooks", arguments{"search": v.Query("search"), "offset": v.Offset()}); err != nil {
		return err
	}
	return v.render(http.StatusOK, "explore", "Explore")
}

func settings(v *visit) error {
	if err := v.load("keys", "list_user_keys", nil); err != nil {
		return err
	}
	return v.render(http.StatusOK, "settings", "Your keys")
}

// tab is one of a playbook's pages. It is offered to those who may call its operation.
type tab struct {
	Name, Title, operation string
	// more loads what else it shows.
	more func(*visit) error
}

var tabs = []tab{
	{"overview", "Overview", "list_personas", nil},
	{"skills", "Skills", "list_personas", loadSkill},
	{"servers", "Servers", "list_connected_tools", nil},
	{"memory", "Memory", "check_private_memory", loadMemory},
	{"canvas", "Canvas", "list_runs", loadCanvas},
	{"secrets", "Secrets", "list_secrets", nil},
	{"keys", "Keys", "list_playbook_keys", nil},
	{"sharing", "Sharing", "list_collaborators", nil},
	{"audit", "Audit", "list_audit", func(v *visit) error {
		if err := v.load("verified", "verify_audit", nil); err != nil {
			v.Problem = v.Explain(err).Message
		}
		return nil
	}},
	{"connect", "Connect", "list_personas", nil},
}

// Can reports whether the visitor may call an operation on the playbook.
func (v *visit) Can(operation string) bool {
	return hub.Permits(hub.Find(operation), v.caller, hub.Head{ID: v.Book.ID, Visibility: v.Book.Visibility, Role: v.Role}) == nil
}

// Tabs lists the pages that the visitor may see.
func (v *visit) Tabs() []tab {
	return slices.DeleteFunc(slices.Clone(tabs), func(t tab) bool { return !v.Can(t.operation) })
}

func playbookPage(v *visit) error {
	detail, err := v.call("get_playbook", v.r.PathValue("guid"), arguments{"brief": true})
	// Someone who is not signed in may well be the owner of what cannot be found.
	if err != nil && v.User == "" {
		return hub.ErrNoKey
	} else if err != nil {
		return err
	}
	v.Book, v.Tab = detail.(hub.Detail), cmp.Or(v.r.PathValue("tab"), "overview")
	book, err := v.Head(v.r.Context(), v.caller, v.Book.ID)
	i := slices.IndexFunc(tabs, func(t tab) bool { return t.Name == v.Tab })
	if v.Role = book.Role; err != nil || i < 0 {
		return cmp.Or(err, error(hub.Refuse(http.StatusNotFound, "there is no such page")))
	}
	if err = v.load("list", tabs[i].operation, nil); err == nil && tabs[i].more != nil {
		err = tabs[i].more(v)
	}
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, v.Tab, v.Book.Name+" · "+tabs[i].Title)
}

func exportAudit(v *visit) error {
	page, err := v.call("export_audit", v.r.PathValue("guid"), arguments{"after": v.Offset()})
	if err == nil {
		wire.JSON(v.w, http.StatusOK, page)
	}
	return err
}

// change is a version of a skill, and how the next differs from it.
type change struct {
	hub.SkillVersion
	Diff string
}

func loadSkill(v *visit) error {
	i := slices.IndexFunc(v.Book.Skills, func(skill hub.Skill) bool { return skill.Name == v.Query("name") })
	if i < 0 {
		return nil
	}
	skill := v.Book.Skills[i]
	if v.Data["skill"] = skill; !v.Can("list_skill_versions") {
		return nil
	}
	versions, err := v.call("list_skill_versions", v.Book.ID, arguments{"skill_id": skill.ID, "limit": 20})
	if err != nil {
		return err
	}
	spell := func(content string, files []hub.Attachment) string {
		content += "\n"
		for _, file := range files {
			content += "file " + file.Filename + " (" + strconv.Itoa(file.Size) + " bytes, " + string(file.Digest[:8]) + ")\n"
		}
		return content
	}
	var changes []change
	newer := spell(skill.Content, skill.Files)
	for _, version := range versions.([]hub.SkillVersion) {
		older := spell(version.Content, version.Files)
		changes, newer = append(changes, change{version, udiff.Unified("before", "after", older, newer)}), older
	}
	v.Data["changes"] = changes
	return nil
}

const memoriesShown = 50

func loadMemory(v *visit) error {
	if key := v.Query("key"); key != "" {
		return cmp.Or(v.load("entry", "read_memory", arguments{"key": key}), v.load("history", "get_memory_history", arguments{"key": key}))
	}
	return v.load("entries", "search_memory", arguments{"search": v.Query("search"), "scope": v.Query("scope"), "limit": memoriesShown, "offset": v.Offset()})
}

func loadCanvas(v *visit) error {
	if v.Query("slug") != "" {
		return v.load("document", "read_canvas", arguments{"run_id": v.Query("run"), "slug": v.Query("slug")})
	}
	return v.load("documents", "list_canvas", nil)
}

// act carries out a form. Its fields are the operation's arguments.
func act(v *visit) error {
	op, form := hub.Find(v.r.PathValue("operation")), v.r.PostForm
	if v.User == "" {
		return v.goTo("/login")
	}
	if op == nil || !op.Writes || op.Name == "reveal_secret" {
		return hub.Refuse(http.StatusNotFound, "there is no such form")
	}
	in := map[string]json.RawMessage{}
	for _, field := range op.Fields {
		if values := form[field.Name]; len(values) > 0 {
			// A checkbox follows a hidden field that stands for "off".
			in[field.Name] = field.FromText(values[len(values)-1])
		}
	}
	// Text stays text, even where it looks like a number.
	if form.Get("value_is") == "text" {
		in["value"], _ = json.Marshal(form.Get("value"))
	}
	data, _ := json.Marshal(in)
	revision, _ := strconv.ParseInt(form.Get("revision"), 10, 64)
	result, err := v.Call(v.r.Context(), hub.Request{Caller: v.caller, Operation: op.Name, Playbook: form.Get("playbook"), Arguments: data, IfRevision: revision})
	if v.Data["next"] = local(form.Get("next")); err != nil {
		// The browser does not keep this form, so what was typed is shown again.
		v.Data["typed"] = cmp.Or(form.Get("content"), form.Get("instructions"), form.Get("transport_config"))
		return err
	}
	switch result := result.(type) {
	case hub.Key:
		v.Data["key"] = result.Secret
		return v.render(http.StatusOK, "once", "Your new key")
	case hub.Collaborator:
		v.Data["link"] = v.URL() + result.InvitePath
		return v.render(http.StatusOK, "once", "Your invitation")
	case *hub.Playbook:
		if op.Name == "create_playbook" {
			return v.goTo("/playbooks/" + result.GUID)
		}
	}
	return v.goTo(form.Get("next"))
}
