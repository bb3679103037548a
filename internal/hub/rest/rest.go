// Package rest serves the hub's operations under the routes of AgentPlaybooks.
package rest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/wire"
)

// playbookPaths are what P stands for in a route. A playbook is named by its id or its guid under both.
var playbookPaths = []string{"/api/playbooks/{playbook}", "/api/manage/playbooks/{playbook}"}

// route is an operation at one method and path.
type route struct {
	*hub.Operation
	method, path string
	// when, if set, is the query parameter that picks this route among those of its path. It gives the argument as.
	when, as string
}

func routes() (all []route) {
	for _, op := range hub.Operations() {
		for _, text := range op.Routes {
			r := route{Operation: op}
			r.method, r.path, _ = strings.Cut(text, " ")
			r.path, r.when, _ = strings.Cut(r.path, "?")
			r.when, r.as, _ = strings.Cut(r.when, "=")
			all = append(all, r)
		}
	}
	return all
}

func (r route) paths() []string {
	if rest, ok := strings.CutPrefix(r.path, "P"); ok {
		return []string{playbookPaths[0] + rest, playbookPaths[1] + rest}
	}
	return []string{r.path}
}

type api struct{ *wire.Front }

// Mount adds the routes to a mux.
func Mount(mux *http.ServeMux, f *wire.Front) {
	a, shared := api{f}, map[string][]route{}
	for _, r := range routes() {
		for _, path := range r.paths() {
			shared[r.method+" "+path] = append(shared[r.method+" "+path], r)
		}
	}
	for pattern, candidates := range shared {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			for _, candidate := range candidates {
				if candidate.when == "" || r.URL.Query().Has(candidate.when) {
					a.serve(w, r, candidate)
					return
				}
			}
		})
	}
	for _, pattern := range []string{"POST /api/control/{tool_name}", "POST " + playbookPaths[0] + "/operations/{tool_name}"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.serve(w, r, route{Operation: hub.Find(r.PathValue("tool_name"))})
		})
	}
	mux.HandleFunc("GET /api/openapi.json", func(w http.ResponseWriter, r *http.Request) { wire.JSON(w, http.StatusOK, Document(f.Base(r), "")) })
	mux.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		f.Fail(w, hub.Refuse(http.StatusNotFound, "there is no such route; /api/openapi.json lists them"))
	})
	mountPublished(mux, f)
}

func (a api) serve(w http.ResponseWriter, r *http.Request, at route) {
	result, err := a.call(w, r, at)
	if err != nil {
		a.Fail(w, err)
		return
	}
	switch result := result.(type) {
	case hub.Markdown:
		w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
		_, _ = io.WriteString(w, string(result))
	case hub.OpenAPIOf:
		wire.JSON(w, http.StatusOK, Document(a.Base(r), result.GUID))
	default:
		wire.JSON(w, at.status(), result)
	}
}

func (r route) status() int {
	if r.method == http.MethodPost && (strings.HasPrefix(r.Name, "create_") || r.Name == "store_secret" || r.Name == "invite_collaborator") {
		return http.StatusCreated
	}
	return http.StatusOK
}

func (a api) call(w http.ResponseWriter, r *http.Request, at route) (any, error) {
	caller, err := a.Caller(r)
	if err != nil {
		return nil, err
	}
	body, err := wire.Body(w, r, caller)
	if err != nil {
		return nil, err
	}
	given := map[string]json.RawMessage{}
	if len(bytes.TrimSpace(body)) > 0 && (json.Unmarshal(body, &given) != nil || given == nil) {
		return nil, hub.Refuse(http.StatusBadRequest, "the body is not a JSON object")
	}
	request := hub.Request{Caller: caller, Playbook: r.PathValue("playbook")}
	request.IfRevision, _ = strconv.ParseInt(strings.Trim(r.Header.Get("If-Match"), `"`), 10, 64)
	if request.Playbook == "" {
		_ = json.Unmarshal(given["playbook_id"], &request.Playbook)
	}
	if strings.HasPrefix(at.path, "/api/manage/skills/") {
		request.Playbook = a.PlaybookOfSkill(r.Context(), r.PathValue("skill_id"))
	}
	if at.Operation == nil {
		return a.Call(r.Context(), hub.ConnectedCall(request, r.PathValue("tool_name"), body))
	}
	request.Operation, request.Arguments = at.Name, arguments(r, at, given)
	return a.Call(r.Context(), request)
}

// otherSpellings are the names that some routes have for an argument.
var otherSpellings = map[string]string{"run_id": "runId", "expected_version": "expectedVersion"}

// arguments takes each field from the path, else the body, else the query.
func arguments(r *http.Request, at route, given map[string]json.RawMessage) json.RawMessage {
	query, object := r.URL.Query(), []byte("{")
	if at.as != "" {
		query[at.as] = query[at.when]
	}
	for _, field := range at.Fields {
		other := cmp.Or(otherSpellings[field.Name], field.Name)
		value := given[field.Name]
		if value == nil {
			value = given[other]
		}
		if text := r.PathValue(field.Name); text != "" && at.path != "" {
			value = field.FromText(text)
		} else if texts := append(query[field.Name], query[other]...); value == nil && len(texts) > 0 && texts[0] != "" {
			value = field.FromText(texts[0])
		}
		if value != nil {
			object = append(append(append(object, `"`+field.Name+`":`...), value...), ',')
		}
	}
	return append(bytes.TrimSuffix(object, []byte(",")), '}')
}
