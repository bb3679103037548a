package hub

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
)

// Caller is who asks. The zero value is nobody.
type Caller struct {
	// UserID is set for a user, and PlaybookID for a playbook's key.
	UserID, PlaybookID string
	// KeyID and Expires are empty in a browser's session.
	KeyID, Expires string
	Permissions    []string
	// OverMCP callers need a key for an unlisted playbook too.
	OverMCP bool
}

// IsAnonymous reports whether the caller is nobody.
func (c Caller) IsAnonymous() bool { return c.UserID == "" && c.PlaybookID == "" }

// Has reports whether the caller has a permission. Writing an area includes reading it.
func (c Caller) Has(scope string) bool {
	return scope == "" || slices.ContainsFunc(c.Permissions, func(held string) bool {
		return held == Full || held == scope || held == strings.Replace(scope, ":read", ":write", 1) && scope != "secrets:read"
	})
}

func scopeOf(area string, writes bool) string {
	if writes {
		return area + ":write"
	}
	return area + ":read"
}

// Full is every permission.
const Full = "full"

// Permissions lists what a key can be given.
var Permissions = []string{"playbooks:read", "playbooks:write", "personas:read", "personas:write", "skills:read", "skills:write", "memory:read", "memory:write",
	"canvas:read", "canvas:write", "secrets:read", "secrets:write", "secrets:use", "tools:call", "audit:read", Full}

var roles = map[string][]string{
	"viewer":   {"playbooks:read", "personas:read", "skills:read", "memory:read", "canvas:read"},
	"coworker": {"playbooks:read", "personas:read", "skills:read", "memory:read", "memory:write", "canvas:read", "canvas:write", "tools:call"},
	"admin":    {Full},
}

// Key is an API key. Only its hash is kept.
type Key struct {
	ID          string             `db:"id" json:"id"`
	UserID      string             `db:"user_id" json:"-"`
	Name        string             `db:"name" json:"name"`
	Prefix      string             `db:"key_prefix" json:"key_prefix"`
	Permissions store.List[string] `db:"permissions" json:"permissions"`
	ExpiresAt   store.Nullable     `db:"expires_at" json:"expires_at"`
	CreatedAt   string             `db:"created_at" json:"created_at"`
	// Secret is the key itself, in the one reply that makes it.
	Secret string `json:"key,omitempty"`
}

var keys = &store.Table[Key]{Name: "api_keys"}

const (
	keyPrefix = "apb_live_"
	mostKeys  = 1000
)

// mint makes a key. playbookID is nil for a user's own.
func mint(q *store.Q, key Key, playbookID any) Key {
	key.ID, key.Secret, key.CreatedAt = newID(), keyPrefix+randomHex(20), now()
	key.Prefix = key.Secret[:len(keyPrefix)+4]
	q.Exec("INSERT INTO api_keys VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
		key.ID, hashOf(key.Secret), key.UserID, playbookID, key.Name, key.Prefix, key.Permissions, string(key.ExpiresAt), key.CreatedAt)
	return key
}

// Authenticate returns the caller of a request. Every request asks the database, so a revoked key is dead on all replicas at once.
func (h *Hub) Authenticate(ctx context.Context, header http.Header) (caller Caller, err error) {
	secret := header.Get("X-API-Key")
	if words := strings.Fields(header.Get("Authorization")); secret == "" && len(words) > 0 {
		secret = words[len(words)-1]
	}
	if secret == "" {
		return caller, nil
	}
	q := h.DB.Read(ctx)
	q.Each("SELECT id, user_id, COALESCE(playbook_id, ''), permissions, expires_at FROM api_keys WHERE hash = $1", []any{hashOf(secret)},
		[]any{&caller.KeyID, &caller.UserID, &caller.PlaybookID, (*store.List[string])(&caller.Permissions), &caller.Expires}, func() {})
	if q.Err == nil && (caller.KeyID == "" || expired(caller.Expires)) {
		return Caller{}, Refuse(http.StatusUnauthorized, "the API key is unknown, revoked or expired")
	}
	if caller.PlaybookID != "" {
		caller.UserID = ""
	}
	return caller, q.Err
}

type keyInput struct {
	Name        string   `json:"name" is:"max=100"`
	Role        string   `json:"role" is:"one=viewer|coworker|admin" doc:"A preset of permissions"`
	Permissions []string `json:"permissions" doc:"Given besides those of the role"`
	ExpiresAt   string   `json:"expires_at" is:"time"`
}

type keyID struct {
	ID string `json:"key_id" is:"required"`
}

func keyOperations() []*Operation {
	return []*Operation{
		define(Operation{Name: "list_user_keys", Summary: "List your keys.", Access: Users, Scope: Full, Routes: []string{"GET /api/user/api-keys"}},
			func(c *call, _ nothing) (any, error) {
				return keys.Select(c.q, "WHERE user_id = $1 AND playbook_id IS NULL ORDER BY created_at", c.Caller.UserID), nil
			}),
		define(Operation{Name: "create_user_key", Summary: "Make a key for all your playbooks. It is shown once.", Access: Users, Scope: Full, Writes: true,
			Routes: []string{"POST /api/user/api-keys"}}, func(c *call, in keyInput) (any, error) { return c.createKey(in, "admin", nil) }),
		define(Operation{Name: "revoke_user_key", Summary: "Revoke one of your keys.", Access: Users, Scope: Full, Writes: true, Routes: []string{"DELETE /api/user/api-keys/{key_id}"}},
			func(c *call, in keyID) (any, error) {
				return deleted(c.q.Exec("DELETE FROM api_keys WHERE id = $1 AND user_id = $2", in.ID, c.Caller.UserID), "key")
			}),
		define(Operation{Name: "list_playbook_keys", Summary: "List the playbook's keys.", Access: Owner, Scope: Full, Routes: []string{"GET P/api-keys"}},
			func(c *call, _ nothing) (any, error) {
				return keys.Select(c.q, "WHERE user_id = $1 AND playbook_id = $2 ORDER BY created_at", c.book.UserID, c.book.ID), nil
			}),
		define(Operation{Name: "create_playbook_key", Summary: "Make a key for this playbook. It is shown once.", Access: Owner, Scope: Full, audit: "key.create",
			Routes: []string{"POST P/api-keys"}}, func(c *call, in keyInput) (any, error) { return c.createKey(in, "viewer", c.book.ID) }),
		define(Operation{Name: "revoke_playbook_key", Summary: "Revoke one of the playbook's keys.", Access: Owner, Scope: Full, audit: "key.revoke",
			Routes: []string{"DELETE P/api-keys/{key_id}"}}, func(c *call, in keyID) (any, error) {
			return deleted(c.q.Exec("DELETE FROM api_keys WHERE id = $1 AND playbook_id = $2", in.ID, c.book.ID), "key")
		}),
	}
}

func (c *call) createKey(in keyInput, usualRole string, playbookID any) (any, error) {
	if in.Role == "" && len(in.Permissions) == 0 {
		in.Role = usualRole
	}
	key := Key{UserID: c.Caller.UserID, Name: in.Name, Permissions: slices.Concat(roles[in.Role], in.Permissions), ExpiresAt: store.Nullable(parseTime(in.ExpiresAt))}
	switch {
	case slices.ContainsFunc(key.Permissions, func(name string) bool { return !slices.Contains(Permissions, name) }):
		return nil, invalid("permissions are among %s", strings.Join(Permissions, ", "))
	case store.Value[int](c.q, "SELECT COUNT(*) FROM api_keys WHERE user_id = $1", key.UserID) >= mostKeys:
		return nil, Refuse(http.StatusUnprocessableEntity, "a user has at most %d keys", mostKeys)
	// A key cannot outlive itself by making another.
	case c.Caller.Expires != "" && (key.ExpiresAt == "" || string(key.ExpiresAt) > c.Caller.Expires):
		key.ExpiresAt = store.Nullable(c.Caller.Expires)
	}
	key = mint(c.q, key, playbookID)
	c.entry.Target = key.ID
	return key, nil
}
