package hub

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kitbag/kitbag/internal/hub/store"
)

// Toolset is the group of MCP tools that an operation is in.
type Toolset string

// The groups. An operation without one is no MCP tool.
const (
	RuntimeTools Toolset = "runtime"
	MemoryTools  Toolset = "memory"
	AdminTools   Toolset = "admin"
	// ManageTools are offered only by the management server.
	ManageTools Toolset = "manage"
)

// Operation is one thing that a caller can ask for.
type Operation struct {
	Name, Summary string
	Access        Access
	Scope         string
	Toolset       Toolset
	// Routes are "METHOD path". A path may start with P for the playbook's, and end in ?name to apply only if that is in the query.
	Routes []string
	// Wrap is the key under which MCP returns a list.
	Wrap string
	// Writes operations run in a transaction. Those that revise also change what a pull gets.
	Writes, revises bool
	// audit, if set, is what the audit log calls the operation.
	audit string

	Fields []Field
	run    func(*call, []byte) (any, error)
}

// InPlaybook reports whether the operation is about one playbook.
func (op *Operation) InPlaybook() bool { return op.Access >= Readers }

// define completes an operation with the function that carries it out. The tags of In say what it takes.
func define[In any](op Operation, run func(*call, In) (any, error)) *Operation {
	op.Fields, op.Writes = fieldsOf(reflect.TypeFor[In]()), op.Writes || op.revises || op.audit != ""
	op.run = func(c *call, arguments []byte) (any, error) {
		var in In
		if err := decode(op.Fields, arguments, &in); err != nil {
			return nil, err
		}
		return run(c, in)
	}
	return &op
}

var (
	operations      []*Operation
	operationByName = map[string]*Operation{}
	defined         sync.Once
)

// Operations lists all that a hub can do.
func Operations() []*Operation {
	defined.Do(func() {
		operations = slices.Concat(playbookOperations(), personaOperations(), skillOperations(), attachmentOperations(), serverOperations(), connectedOperations(),
			snapshotOperations(), memoryOperations(), memoryToolOperations(), taskOperations(), runOperations(), canvasOperations(),
			visitorOperations(), secretOperations(), proxyOperations(), auditOperations(), keyOperations(), sharingOperations())
		for _, op := range operations {
			operationByName[op.Name] = op
		}
	})
	return operations
}

// Find returns the operation of a name, or nil.
func Find(name string) *Operation {
	Operations()
	return operationByName[name]
}

// Request is one call of an operation.
type Request struct {
	Caller    Caller
	Operation string
	// Playbook is its id or its guid.
	Playbook string
	// Arguments is a JSON object.
	Arguments json.RawMessage
	// IfRevision, if not 0, refuses a change unless the playbook is still at that revision.
	IfRevision int64
	// Head is the playbook, if a front has just read it for this caller. A write reads it again, under its lock.
	Head Head
}

// call is a request that has been let in.
type call struct {
	*Hub
	Request
	q    *store.Q
	book Head
	// insider is set for a member who has the operation's scope. Others see a playbook as a visitor does.
	insider bool
	// entry goes into the audit log, if the operation is audited.
	entry AuditEntry
}

// later is a result that needs the network. It is worked out after the transaction, so that no lock waits for an upstream.
type later func(context.Context) (any, error)

// Call authorises a request and carries it out.
func (h *Hub) Call(ctx context.Context, request Request) (result any, err error) {
	op, c := Find(request.Operation), &call{Hub: h, Request: request}
	switch {
	case op == nil:
		return nil, missing("operation")
	case op.Writes && (!request.Caller.IsAnonymous() || op.Access == Readers):
		result, err = c.write(ctx, op)
	default:
		c.q = h.DB.Read(ctx)
		if err = c.authorise(op); err == nil {
			result, err = op.run(c, request.Arguments)
		}
		if c.q.Err != nil {
			err = c.q.Err
		}
	}
	if work, ok := result.(later); ok && err == nil {
		return work(ctx)
	}
	return result, err
}

// write runs an operation and its audit entry in one transaction: if the entry cannot be kept, nothing is done.
func (c *call) write(ctx context.Context, op *Operation) (result any, err error) {
	err = c.DB.Write(ctx, func(q *store.Q) (err error) {
		c.q = q
		if err = c.lockAndAuthorise(op); err != nil {
			return err
		}
		if op.revises && c.IfRevision != 0 && c.IfRevision != c.book.Revision {
			return &Error{http.StatusConflict, "someone else has changed the playbook meanwhile; pull, then try again", "REVISION_CONFLICT"}
		}
		if op.revises {
			c.book.Revision++
			q.Exec("UPDATE playbooks SET revision = $2, updated_at = $3 WHERE id = $1", c.book.ID, c.book.Revision, now())
		}
		if result, err = op.run(c, c.Arguments); err == nil && op.revises {
			c.republish()
		}
		if err == nil && op.audit != "" {
			c.record(op, "success")
		}
		return err
	})
	if op.revises {
		c.published.generation.Add(1)
	}
	if refusal, refused := errors.AsType[*Error](err); refused && op.audit != "" && c.book.ID != "" && !c.Caller.IsAnonymous() {
		status := "error"
		if refusal.Status == http.StatusForbidden || c.book.Role == "" {
			status = "denied"
		}
		err = errors.Join(err, c.DB.Write(ctx, func(q *store.Q) error {
			c.q = q
			q.Lock(c.book.ID)
			c.record(op, status)
			return nil
		}))
	}
	return result, err
}

// lockAndAuthorise has a playbook's writers take turns, each deciding on what the one before has left.
func (c *call) lockAndAuthorise(op *Operation) error {
	if c.DB.Postgres && op.InPlaybook() {
		c.q.Exec("SELECT pg_advisory_xact_lock(hashtextextended(id, 0)) FROM playbooks WHERE id = $1 OR guid = $1", c.Playbook)
	}
	return c.authorise(op)
}

// room refuses another row in a table that has as many as a playbook may have.
func (c *call) room(table string, most int) error {
	if store.Value[int](c.q, "SELECT COUNT(*) FROM "+table+" WHERE playbook_id = $1", c.book.ID) >= most {
		return Refuse(http.StatusUnprocessableEntity, "a playbook has at most %d %s", most, strings.ReplaceAll(table, "_", " "))
	}
	return nil
}

// nothing is the input of an operation that takes none.
type nothing struct{}
