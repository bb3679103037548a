// Package hub holds the rules of a playbook hub. Each operation is written once, with who may call it;
// REST, MCP and the web pages only translate.
package hub

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/kitbag/kitbag/internal/hub/federation"
	"github.com/kitbag/kitbag/internal/hub/outbound"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/hub/vault"
)

// Hub is one replica. All that replicas must agree on is in the database.
type Hub struct {
	DB  *store.DB
	Log *slog.Logger

	vault     *vault.Vault
	client    *http.Client
	upstreams *federation.Pool
	published publishedCache
}

// New returns a hub whose vault is still shut, which is enough to manage users.
func New(db *store.DB, log *slog.Logger, guard outbound.Guard) *Hub {
	client := guard.Client()
	return &Hub{DB: db, Log: log, client: client, upstreams: &federation.Pool{Client: client}}
}

// Close ends the connections to upstreams and to the database.
func (h *Hub) Close() error {
	h.upstreams.Close()
	return h.DB.Close()
}

const dataKeySetting = "data_key"

func setting(q *store.Q, name string) string {
	return store.Value[string](q, "SELECT value FROM settings WHERE name = $1", name)
}

func setSetting(q *store.Q, name, value string) {
	q.Exec("INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", name, value)
}

// HasVault reports whether the database has been sealed with a master key.
func (h *Hub) HasVault(ctx context.Context) (bool, error) {
	q := h.DB.Read(ctx)
	sealed := setting(q, dataKeySetting) != ""
	return sealed, q.Err
}

// Unlock opens the vault, making its data key on the first start.
func (h *Hub) Unlock(ctx context.Context, master vault.Key) error {
	return h.DB.Write(ctx, func(q *store.Q) error {
		if q.Lock(dataKeySetting); setting(q, dataKeySetting) == "" {
			setSetting(q, dataKeySetting, master.Wrap(vault.NewKey()))
		}
		data, err := master.Unwrap(setting(q, dataKeySetting))
		h.vault = vault.New(data)
		return err
	})
}

// RotateKey wraps the data key in another master key. Running replicas go on; they need the new one at their next start.
func (h *Hub) RotateKey(ctx context.Context, old, next vault.Key) error {
	return h.DB.Write(ctx, func(q *store.Q) error {
		q.Lock(dataKeySetting)
		data, err := old.Unwrap(setting(q, dataKeySetting))
		setSetting(q, dataKeySetting, next.Wrap(data))
		return err
	})
}

// ResetVault deletes every secret, for a hub whose master key is lost.
func (h *Hub) ResetVault(ctx context.Context) error {
	return h.DB.Write(ctx, func(q *store.Q) error {
		q.Exec("DELETE FROM secrets")
		q.Exec("DELETE FROM settings WHERE name = $1", dataKeySetting)
		return nil
	})
}

// Error is a refusal that the caller may see. It never quotes a value that was sent.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	Code    string `json:"code,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Refuse returns a refusal with an HTTP status.
func Refuse(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return Refuse(http.StatusBadRequest, format, args...) }
func forbidden(format string, args ...any) error {
	return Refuse(http.StatusForbidden, format, args...)
}
func taken(what string) error   { return Refuse(http.StatusConflict, "%s exists already", what) }
func missing(what string) error { return Refuse(http.StatusNotFound, "%s not found", what) }

// Explain returns an error as a caller may see it. The cause of any other failure goes only to the log.
func (h *Hub) Explain(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	if !errors.Is(err, context.Canceled) {
		h.Log.Error("failed", "error", err)
	}
	return Refuse(http.StatusInternalServerError, "the hub failed; its log has the cause")
}

// done is the result of an operation that has nothing to return.
type done struct {
	Success bool `json:"success"`
}

// deleted is the result of deleting so many rows of something.
func deleted(rows int64, what string) (any, error) {
	if rows == 0 {
		return nil, missing(what)
	}
	return done{true}, nil
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
func now() string              { return stamp(time.Now()) }
func newID() string            { return uuid.NewString() }

// stampAfter returns the time now, or just after an earlier stamp if the clock has not passed that, so that the two differ.
func stampAfter(earlier string) string {
	at, _ := time.Parse(time.RFC3339, earlier)
	return max(now(), stamp(at.Add(time.Millisecond)))
}

func expired(at string) bool { return at != "" && at <= now() }

func randomHex(bytes int) string {
	data := make([]byte, bytes)
	_, _ = rand.Read(data) // it never fails
	return hex.EncodeToString(data)
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Times are what most rows have.
type Times struct {
	CreatedAt string `db:"created_at" json:"created_at"`
	UpdatedAt string `db:"updated_at" json:"updated_at"`
}

func newTimes() Times { return Times{now(), now()} }
