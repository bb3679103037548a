package client

import (
	"context"
	"net/http"
	"net/url"
)

// Vault is one playbook's secrets.
type Vault struct {
	*Client
	GUID string
}

// Secret is an entry, without its value.
type Secret struct {
	Name       string   `json:"name"`
	Hosts      []string `json:"allowed_hosts"`
	Revealable bool     `json:"allow_api_key_reveal"`
	ExpiresAt  string   `json:"expires_at"`
}

func (v Vault) path(more string) string {
	return "/api/playbooks/" + url.PathEscape(v.GUID) + "/secrets" + more
}

// List returns the entries.
func (v Vault) List(ctx context.Context) (list []Secret, err error) {
	err = v.Do(ctx, http.MethodGet, v.path(""), nil, &list)
	return list, err
}

// Put makes an entry or, if it exists, changes it. fields has its value and its settings.
func (v Vault) Put(ctx context.Context, name string, exists bool, fields map[string]any) error {
	if exists {
		return v.Do(ctx, http.MethodPut, v.path("/"+url.PathEscape(name)), fields, nil)
	}
	fields["name"] = name
	return v.Do(ctx, http.MethodPost, v.path(""), fields, nil)
}

// Reveal returns a value.
func (v Vault) Reveal(ctx context.Context, name string) (string, error) {
	var reply struct{ Value string }
	err := v.Do(ctx, http.MethodGet, v.path("/reveal/"+url.PathEscape(name)), nil, &reply)
	return reply.Value, err
}
