package federation

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub/outbound"
)

type openAPIBackend struct {
	config Config
	// client sends the credentials, and plain does not.
	client, plain *http.Client
	operations    atomic.Pointer[map[string]operation]
}

type operation struct {
	method, address string
	// places maps each parameter to "path", "query" or "header".
	places map[string]string
}

func (*openAPIBackend) close() {}

// document returns the service's description, and the address that its relative ones start from.
func (b *openAPIBackend) document(ctx context.Context) (root any, base *url.URL, err error) {
	data, address := []byte(b.config.OpenAPI), cmp.Or(b.config.SpecURL, b.config.URL)
	if base, err = url.Parse(address); err != nil {
		return nil, nil, errors.New("its spec_url is not an address")
	}
	if text := edit.Text(edit.FromJSON(string(data))); text != "" {
		data = []byte(text)
	} else if len(data) == 0 {
		// Most descriptions are open to all. The credentials go along only if this one is not.
		for _, client := range []*http.Client{b.plain, b.client} {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, base.String(), nil)
			status, body, failure := outbound.Do(client, request)
			if data, err = body, failure; err == nil && status != http.StatusOK {
				err = fmt.Errorf("its description answered %d", status)
			}
			if status != http.StatusUnauthorized && status != http.StatusForbidden {
				break
			}
		}
	}
	syntax := edit.YAML
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		syntax = edit.JSON
	}
	document, failure := edit.Parse(syntax, data)
	if err = cmp.Or(err, failure); err != nil {
		return nil, nil, err
	}
	return document.Root(), base, nil
}

func (b *openAPIBackend) list(ctx context.Context) (Listing, error) {
	root, base, err := b.document(ctx)
	if err != nil {
		return Listing{}, err
	}
	if base, err = base.Parse(cmp.Or(b.config.BaseURL, edit.Text(root, "servers", "0", "url"), "/")); err != nil || base.Host == "" {
		return Listing{}, errors.New("its description names no server; set base_url")
	}
	listing, operations := Listing{Tools: []*mcp.Tool{}}, map[string]operation{}
	for _, path := range edit.Pairs(root, "paths") {
		item := follow(root, path.Value)
		for _, method := range edit.Pairs(item) {
			name := cmp.Or(edit.Text(method.Value, "operationId"), Slug(method.Key+" "+path.Key))
			if _, taken := operations[name]; taken || len(operations) == mostListed || !strings.HasPrefix(path.Key, "/") ||
				!slices.Contains([]string{"get", "put", "post", "delete", "patch", "head"}, method.Key) {
				continue
			}
			schema, places := (&resolver{root: root}).input(item, method.Value)
			operations[name] = operation{strings.ToUpper(method.Key), strings.TrimRight(base.String(), "/") + path.Key, places}
			listing.Tools = append(listing.Tools, &mcp.Tool{Name: name, InputSchema: schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: method.Key == "get"},
				Description: cmp.Or(edit.Text(method.Value, "summary"), edit.Text(method.Value, "description"), strings.ToUpper(method.Key)+" "+path.Key)})
		}
	}
	b.operations.Store(&operations)
	return listing, nil
}

// follow returns what a local $ref points at, or the value itself. Other files are never fetched.
func follow(root, value any) any {
	for range 10 {
		pointer, local := strings.CutPrefix(edit.Text(value, "$ref"), "#/")
		if !local {
			break
		}
		keys := strings.Split(pointer, "/")
		for i, key := range keys {
			key, _ = url.PathUnescape(key)
			keys[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
		}
		value, _ = edit.Lookup(root, keys...)
	}
	return value
}

// resolver writes one tool's schema out in full. What refers to itself, or passes the budget, becomes "anything".
type resolver struct {
	root   any
	inside []string
	values int
}

const schemaBudget = 2000

func (r *resolver) expand(value any) any {
	r.values++
	if pointer := edit.Text(value, "$ref"); pointer != "" {
		target := follow(r.root, value)
		if slices.Contains(r.inside, pointer) || r.values > schemaBudget || target == nil || edit.Text(target, "$ref") != "" {
			return edit.Map{}
		}
		r.inside = append(r.inside, pointer)
		defer func() { r.inside = r.inside[:len(r.inside)-1] }()
		value = target
	}
	switch value := value.(type) {
	case edit.Map:
		expanded := edit.Map{}
		for _, pair := range value {
			expanded = append(expanded, edit.Pair{Key: pair.Key, Value: r.expand(pair.Value)})
		}
		return expanded
	case []any:
		expanded := []any{}
		for _, member := range value {
			expanded = append(expanded, r.expand(member))
		}
		return expanded
	}
	return value
}

func (r *resolver) input(item, method any) (schema edit.Map, places map[string]string) {
	properties, required := edit.Map{}, []any{}
	places = map[string]string{}
	add := func(name string, holder any, keys ...string) {
		raw, _ := edit.Lookup(holder, keys...)
		property := append(edit.Map{}, edit.Pairs(r.expand(raw))...)
		if description := edit.Text(holder, "description"); description != "" {
			property.Set("description", description)
		}
		if properties.Set(name, property); edit.Text(holder, "required") == "true" && !slices.Contains(required, any(name)) {
			required = append(required, name)
		}
	}
	for _, parameter := range slices.Concat(edit.List(item, "parameters"), edit.List(method, "parameters")) {
		if parameter = follow(r.root, parameter); edit.Text(parameter, "in") != "cookie" && edit.Text(parameter, "name") != "" {
			places[edit.Text(parameter, "name")] = edit.Text(parameter, "in")
			add(edit.Text(parameter, "name"), parameter, "schema")
		}
	}
	if body, present := edit.Lookup(method, "requestBody"); present {
		add("body", follow(r.root, body), "content", "application/json", "schema")
	}
	return edit.Map{{Key: "type", Value: "object"}, {Key: "properties", Value: properties}, {Key: "required", Value: required}}, places
}

func (b *openAPIBackend) call(ctx context.Context, tool string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	op, values := (*b.operations.Load())[tool], edit.FromJSON(string(arguments))
	query, header := url.Values{}, http.Header{"Accept": {"application/json"}}
	for name, place := range op.places {
		switch texts := edit.Texts(values, name); {
		case place == "path" && (len(texts) != 1 || strings.Trim(texts[0], ".") == ""):
			return nil, errors.New("the argument " + name + " is required")
		case place == "path":
			op.address = strings.ReplaceAll(op.address, "{"+name+"}", url.PathEscape(texts[0]))
		case place == "query" && texts != nil:
			query[name] = texts
		case texts != nil && outbound.IsFreeHeader(name):
			header.Set(name, strings.Join(texts, ","))
		}
	}
	var given struct{ Body json.RawMessage }
	if _ = json.Unmarshal(arguments, &given); given.Body != nil {
		header.Set("Content-Type", "application/json")
	}
	request, err := http.NewRequestWithContext(ctx, op.method, op.address, bytes.NewReader(given.Body))
	if err != nil {
		return nil, errors.New("its description gives no usable address")
	}
	request.Header, request.URL.RawQuery = header, query.Encode()
	status, body, err := outbound.Do(b.client, request)
	text := strings.ToValidUTF8(string(body), "\uFFFD")
	if status >= http.StatusMultipleChoices || text == "" {
		text = fmt.Sprintf("%d %s\n%s", status, http.StatusText(status), text)
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: status >= http.StatusMultipleChoices}, err
}
