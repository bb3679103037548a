package rest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/version"
)

type object = map[string]any

// Document returns the OpenAPI document of the hub or, given its guid, of one playbook. It is made from the list of operations.
func Document(base, guid string) any {
	paths, listed := edit.Map{}, map[string]bool{}
	add := func(r route) {
		path := strings.ReplaceAll(r.paths()[0], "...}", "}")
		if guid != "" {
			path = strings.Replace(path, "{playbook}", guid, 1)
		}
		_, occupied := edit.Lookup(paths, path, strings.ToLower(r.method))
		if !listed[r.Name] && !occupied && r.when == "" && (guid == "" || strings.HasPrefix(r.path, "P")) {
			listed[r.Name] = true
			paths.Put(describe(r, path), path, strings.ToLower(r.method))
		}
	}
	for _, r := range routes() {
		add(r)
	}
	for _, op := range hub.Operations() {
		folder := "/api/control/"
		if op.InPlaybook() {
			folder = "P/operations/"
		}
		add(route{Operation: op, method: http.MethodPost, path: folder + op.Name})
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "kitbag hub", "version": version.String()}, "servers": []object{{"url": base}}, "paths": paths,
		"security": []object{{"key": []string{}}, {}},
		"components": object{
			"securitySchemes": object{"key": object{"type": "http", "scheme": "bearer"}},
			"schemas":         object{"Error": object{"type": "object", "required": []string{"error"}, "properties": object{"error": object{"type": "string"}, "code": object{"type": "string"}}}},
		},
	}
}

func describe(r route, path string) any {
	parameters, inBody := []object{}, []hub.Field{}
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, field := range r.Fields {
		switch {
		case strings.Contains(path, "{"+field.Name+"}"):
		case slices.Contains([]string{http.MethodGet, http.MethodDelete}, r.method):
			parameters = append(parameters, object{"name": field.Name, "in": "query", "required": field.Required, "explode": false, "schema": field.Schema()})
		default:
			inBody = append(inBody, field)
		}
	}
	content := func(schema any) object { return object{"application/json": object{"schema": schema}} }
	operation := object{"operationId": r.Name, "summary": r.Summary, "description": "Permission: " + cmp.Or(r.Scope, "none") + ".", "parameters": parameters, "responses": object{
		strconv.Itoa(r.status()): object{"description": "Done.", "content": content(object{})},
		"default":                object{"description": "Refused.", "content": content(object{"$ref": "#/components/schemas/Error"})},
	}}
	if len(inBody) > 0 {
		operation["requestBody"] = object{"required": true, "content": content(hub.Schema(inBody))}
	}
	data, _ := json.Marshal(operation)
	return edit.FromJSON(string(data))
}
