package hub

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
)

// AuditEntry says that someone asked for something, and whether they got leave. It never holds a value.
type AuditEntry struct {
	PlaybookID string         `db:"playbook_id" json:"playbook_id"`
	Number     int            `db:"number" json:"number"`
	Operation  string         `db:"operation" json:"operation"`
	Status     string         `db:"status" json:"status"`
	Target     string         `db:"target" json:"target"`
	SecretName store.Nullable `db:"secret_name" json:"secret_name"`
	ActorType  string         `db:"actor_type" json:"actor_type"`
	ActorID    string         `db:"actor_id" json:"actor_id"`
	CreatedAt  string         `db:"created_at" json:"created_at"`
	Previous   string         `db:"previous_hash" json:"previous_hash"`
	Hash       string         `db:"hash" json:"hash"`
}

var audit = &store.Table[AuditEntry]{Name: "audit"}

// sum is the SHA-256 of the entry's other fields in their order, with NUL between them.
func (e *AuditEntry) sum() string {
	return hashOf(strings.Join([]string{e.PlaybookID, strconv.Itoa(e.Number), e.Operation, e.Status, e.Target, string(e.SecretName), e.ActorType, e.ActorID, e.CreatedAt, e.Previous}, "\x00"))
}

func (c *call) record(op *Operation, status string) {
	entry := c.entry
	c.q.Each("SELECT number, hash FROM audit WHERE playbook_id = $1 ORDER BY number DESC LIMIT 1", []any{c.book.ID}, []any{&entry.Number, &entry.Previous}, func() {})
	entry.PlaybookID, entry.Number, entry.Operation, entry.Status, entry.CreatedAt = c.book.ID, entry.Number+1, op.audit, status, now()
	switch entry.ActorID, entry.Target = c.holder(), fmt.Sprintf("%.255s", entry.Target); {
	case c.Caller.KeyID != "":
		entry.ActorType = "api_key"
	case c.Caller.UserID != "":
		entry.ActorType = "user"
	case op.Name == "":
		entry.ActorType = "hub"
	default:
		entry.ActorType = "anonymous"
	}
	entry.Hash = entry.sum()
	audit.Insert(c.q, &entry)
}

// recordOwn audits what the hub does for no one caller.
func (h *Hub) recordOwn(playbookID, operation string, entry AuditEntry) error {
	return h.DB.Write(context.Background(), func(q *store.Q) error {
		q.Lock(playbookID)
		(&call{Hub: h, q: q, book: Head{ID: playbookID}, entry: entry}).record(&Operation{audit: operation}, "success")
		return nil
	})
}

const auditPage = 10_000

func (c *call) auditAfter(number int) []AuditEntry {
	return audit.Select(c.q, "WHERE playbook_id = $1 AND number > $2 ORDER BY number LIMIT $3", c.book.ID, number, auditPage)
}

func auditOperations() []*Operation {
	read := func(name, summary, route string) Operation {
		return Operation{Name: name, Summary: summary, Access: Owner, Scope: "audit:read", Routes: []string{route}}
	}
	return []*Operation{
		define(read("list_audit", "List the audit log, newest first.", "GET P/audit"), func(c *call, in struct {
			Operation string `json:"operation"`
			Secret    string `json:"secret"`
			Limit     int    `json:"limit" doc:"100 unless given, and at most 1,000"`
		}) (any, error) {
			return map[string][]AuditEntry{"logs": audit.Select(c.q, "WHERE playbook_id = $1 AND ($2 = '' OR operation = $2) AND ($3 = '' OR secret_name = $3) ORDER BY number DESC LIMIT $4",
				c.book.ID, in.Operation, in.Secret, min(cmp.Or(in.Limit, 100), 1000))}, nil
		}),
		define(read("export_audit", "Export the audit log, oldest first and 10,000 entries at a time.", "GET P/audit/export"), func(c *call, in struct {
			After int `json:"after" doc:"The number of the last entry that you have"`
		}) (any, error) {
			return map[string][]AuditEntry{"logs": c.auditAfter(in.After)}, nil
		}),
		define(read("verify_audit", "Check that no entry has been changed or taken out. Keep the head, to check the end next time.", "GET P/audit/verify"),
			func(c *call, _ nothing) (any, error) {
				var last AuditEntry
				for page := c.auditAfter(0); len(page) > 0; page = c.auditAfter(last.Number) {
					for _, entry := range page {
						if entry.Number != last.Number+1 || entry.Previous != last.Hash || entry.Hash != entry.sum() {
							return nil, &Error{http.StatusConflict, fmt.Sprintf("the audit log is broken at entry %d", last.Number+1), "AUDIT_BROKEN"}
						}
						last = entry
					}
				}
				return map[string]any{"valid": true, "entries": last.Number, "head": last.Hash}, nil
			}),
	}
}
