package hub

import (
	"net/http"
	"time"

	"github.com/kitbag/kitbag/internal/hub/store"
)

const mostEditors = 25

// Collaborator is an editor, or an invitation that is still open.
type Collaborator struct {
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	Status    string `json:"status"`
	ExpiresAt string `json:"expires_at,omitempty"`
	// InvitePath is in the one reply that makes the invitation.
	InvitePath string `json:"invite_path,omitempty"`
	Token      string `json:"token,omitempty"`
}

func addEditor(q *store.Q, playbookID, userID string) {
	q.Exec("INSERT INTO editors SELECT id, CAST($2 AS TEXT) FROM playbooks WHERE id = $1 AND user_id <> $2 ON CONFLICT DO NOTHING", playbookID, userID)
}

func (c *call) collaborators() []Collaborator {
	var one Collaborator
	all := []Collaborator{}
	c.q.Each(`SELECT id, name, 'active', '' FROM users JOIN editors ON user_id = id WHERE playbook_id = $1
		UNION ALL SELECT hash, '', 'pending', expires_at FROM tickets WHERE subject = $1 AND kind = $2 AND expires_at > $3 ORDER BY 3, 2, 4`,
		[]any{c.book.ID, string(Invitation), now()}, []any{&one.ID, &one.Name, &one.Status, &one.ExpiresAt}, func() { all = append(all, one) })
	return all
}

func sharingOperations() []*Operation {
	return []*Operation{
		define(Operation{Name: "list_collaborators", Summary: "List the editors and open invitations.", Access: Owner, Scope: "playbooks:read", Routes: []string{"GET P/collaborators"}},
			func(c *call, _ nothing) (any, error) { return c.collaborators(), nil }),
		define(Operation{Name: "invite_collaborator", Summary: "Make a link that makes one person an editor, within 72 hours.", Access: Owner, Scope: Full, audit: "editor.invite",
			Routes: []string{"POST P/collaborators"}}, func(c *call, _ nothing) (any, error) {
			if len(c.collaborators()) >= mostEditors {
				return nil, Refuse(http.StatusUnprocessableEntity, "a playbook has at most %d editors and invitations", mostEditors)
			}
			token := issue(c.q, Invitation, c.book.ID, linkLife)
			return Collaborator{ID: hashOf(token), Status: "pending", ExpiresAt: stamp(time.Now().Add(linkLife)), InvitePath: "/invite/" + token, Token: token}, nil
		}),
		define(Operation{Name: "remove_collaborator", Summary: "Remove an editor, or withdraw an invitation.", Access: Owner, Scope: Full, audit: "editor.remove",
			Routes: []string{"DELETE P/collaborators/{collaborator_id}"}}, func(c *call, in struct {
			ID string `json:"collaborator_id" is:"required"`
		}) (any, error) {
			return deleted(c.q.Exec("DELETE FROM editors WHERE playbook_id = $1 AND user_id = $2", c.book.ID, in.ID)+
				c.q.Exec("DELETE FROM tickets WHERE subject = $1 AND hash = $2", c.book.ID, in.ID), "collaborator")
		}),
		define(Operation{Name: "accept_invitation", Summary: "Become an editor of a playbook.", Access: Users, Scope: "playbooks:write", Writes: true,
			Routes: []string{"POST /api/collaboration-invites/{token}"}}, func(c *call, in struct {
			Token string `json:"token" is:"required"`
		}) (any, error) {
			kind, playbookID := ticket(c.q, in.Token)
			book := playbooks.Find(c.q, "WHERE id = $1", playbookID)
			if kind != Invitation || book == nil || !spend(c.q, in.Token) {
				return nil, errSpent
			}
			addEditor(c.q, book.ID, c.Caller.UserID)
			return map[string]any{"success": true, "playbook_id": book.ID, "guid": book.GUID, "name": book.Name}, nil
		}),
		define(Operation{Name: "star_playbook", Summary: "Star a public playbook, or take the star back.", Access: Users, Scope: "playbooks:write", Writes: true,
			Routes: []string{"POST /api/playbooks/{guid}/star"}}, func(c *call, in struct {
			GUID string `json:"guid" is:"required"`
		}) (any, error) {
			book := head(c.q, c.Caller, in.GUID)
			starred := c.q.Exec("DELETE FROM stars WHERE playbook_id = $1 AND user_id = $2", book.ID, c.Caller.UserID) == 0
			if starred && book.Visibility != Public {
				return nil, missing("playbook")
			} else if starred {
				c.q.Exec("INSERT INTO stars VALUES ($1, $2) ON CONFLICT DO NOTHING", book.ID, c.Caller.UserID)
			}
			return map[string]bool{"starred": starred}, nil
		}),
	}
}
