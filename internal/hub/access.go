package hub

import (
	"context"
	"net/http"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
)

// Access is who may call an operation. A key also needs the operation's scope.
type Access int

// The kinds of access. From Readers on, an operation is about one playbook.
const (
	Anyone  Access = iota
	Users          // any user, signed in or by a user key
	Readers        // members, and all others unless the playbook is private
	Members        // the owner, editors, and the playbook's keys
	Keepers        // the owner, and the playbook's keys
	Owner          // the owner, signed in or by a user key
)

// Head is as much of a playbook as deciding on a caller takes.
type Head struct {
	ID, GUID, UserID, Name, Visibility string
	Revision                           int64
	// Role is "owner", "editor", "key" or "".
	Role string
}

// head finds a playbook, and what the caller is to it.
func head(q *store.Q, caller Caller, playbook string) (book Head) {
	var editors int
	if !isPlain(playbook) {
		return book
	}
	column := "guid"
	if strings.Contains(playbook, "-") {
		column = "id"
	}
	q.Each(`SELECT id, guid, user_id, name, visibility, revision, (SELECT COUNT(*) FROM editors WHERE playbook_id = id AND editors.user_id = $2) FROM playbooks WHERE `+column+" = $1",
		[]any{playbook, caller.UserID}, []any{&book.ID, &book.GUID, &book.UserID, &book.Name, &book.Visibility, &book.Revision, &editors}, func() {
			switch {
			case caller.PlaybookID == book.ID:
				book.Role = "key"
			case caller.UserID == book.UserID:
				book.Role = "owner"
			case editors > 0:
				book.Role = "editor"
			}
		})
	return book
}

// Head returns a playbook whatever its visibility, for a front that must choose how to refuse.
func (h *Hub) Head(ctx context.Context, caller Caller, playbook string) (Head, error) {
	q := h.DB.Read(ctx)
	book := head(q, caller, playbook)
	if q.Err == nil && book.ID == "" {
		return book, missing("playbook")
	}
	return book, q.Err
}

func (c *call) authorise(op *Operation) error {
	if op.InPlaybook() && !op.Writes && c.Request.Head.ID != "" && c.Request.Head.ID == c.Playbook {
		c.book = c.Request.Head
	} else if op.InPlaybook() {
		c.book = head(c.q, c.Caller, c.Playbook)
	}
	c.insider = c.book.Role != "" && c.Caller.Has(op.Scope)
	return Permits(op, c.Caller, c.book)
}

// ErrNoKey refuses a caller who has not said who they are.
var ErrNoKey = Refuse(http.StatusUnauthorized, "this needs an API key, in the Authorization or X-API-Key header")

// Permits is the hub's one permission check.
func Permits(op *Operation, caller Caller, book Head) error {
	open := book.Visibility == Public || book.Visibility == Unlisted && !caller.OverMCP
	switch {
	case op.Access == Anyone, op.Access == Readers && open:
		return nil
	case op.InPlaybook() && book.Role == "" && !open:
		return missing("playbook")
	case caller.IsAnonymous():
		return ErrNoKey
	case op.Access == Users && caller.UserID == "":
		return forbidden("this needs a user key, not a playbook's")
	case op.InPlaybook() && book.Role == "":
		return forbidden("only the playbook's members may do this")
	case op.Access == Keepers && book.Role == "editor", op.Access == Owner && book.Role != "owner":
		return forbidden("only the playbook's owner may do this")
	case !caller.Has(op.Scope):
		return forbidden("this key lacks the permission %s", op.Scope)
	}
	return nil
}

// asOwner refuses a part of an operation to all but the owner.
func (c *call) asOwner(what string) error {
	if c.book.Role != "owner" {
		return forbidden("only the playbook's owner may %s", what)
	}
	return nil
}
