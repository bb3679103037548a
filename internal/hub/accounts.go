package hub

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/hub/store"
)

// User is an account.
type User struct {
	ID           string `db:"id" json:"id"`
	Name         string `db:"name" json:"name"`
	PasswordHash string `db:"password_hash" json:"-"`
	CreatedAt    string `db:"created_at" json:"created_at"`
}

var users = &store.Table[User]{Name: "users"}

// Ticket is a kind of token that stands for something for a while.
type Ticket string

// The tickets. All but a session work once.
const (
	Session    Ticket = "session"  // of a user
	FirstUser  Ticket = "first"    // makes the first account
	Password   Ticket = "password" // sets a user's password
	Invitation Ticket = "invite"   // to edit a playbook; it can also make an account
)

// SessionLife is how long a sign-in lasts.
const SessionLife = 14 * 24 * time.Hour

const linkLife = 72 * time.Hour

func issue(q *store.Q, kind Ticket, subject string, life time.Duration) string {
	token := randomHex(24)
	q.Exec("DELETE FROM tickets WHERE expires_at <= $1", now())
	q.Exec("INSERT INTO tickets VALUES ($1, $2, $3, $4)", hashOf(token), string(kind), subject, stamp(time.Now().Add(life)))
	return token
}

func ticket(q *store.Q, token string) (kind Ticket, subject string) {
	q.Each("SELECT kind, subject FROM tickets WHERE hash = $1 AND expires_at > $2", []any{hashOf(token), now()}, []any{&kind, &subject}, func() {})
	return kind, subject
}

// spend uses a ticket up, and reports whether it was still there.
func spend(q *store.Q, token string) bool {
	return q.Exec("DELETE FROM tickets WHERE hash = $1", hashOf(token)) == 1
}

var errSpent = Refuse(http.StatusNotFound, "this link has been used, or has expired")

// Link says what a one-time link is for: its kind, and the name of its user or playbook.
func (h *Hub) Link(ctx context.Context, token string) (kind Ticket, name string, err error) {
	q := h.DB.Read(ctx)
	kind, subject := ticket(q, token)
	name = store.Value[string](q, "SELECT name FROM users WHERE id = $1 UNION SELECT name FROM playbooks WHERE id = $1", subject)
	if q.Err == nil && (kind == "" || kind == Session || name == "" && kind != FirstUser) {
		return "", "", errSpent
	}
	return kind, name, q.Err
}

// FirstLink returns the token that makes the first account, or "" once there is one.
func (h *Hub) FirstLink(ctx context.Context) (token string, err error) {
	err = h.DB.Write(ctx, func(q *store.Q) error {
		if store.Value[int](q, "SELECT COUNT(*) FROM users") == 0 {
			token = issue(q, FirstUser, "", linkLife)
		}
		return nil
	})
	return token, err
}

func addUser(q *store.Q, name string) (*User, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" || len(name) > 64 || strings.ContainsFunc(name, func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789._-@+", r) }) {
		return nil, invalid("a user's name is 1 to 64 letters, digits and . _ - @ +")
	}
	if q.Lock("users"); users.Find(q, "WHERE name = $1", name) != nil {
		return nil, taken("a user of this name")
	}
	user := &User{ID: newID(), Name: name, CreatedAt: now()}
	users.Insert(q, user)
	q.Exec("DELETE FROM tickets WHERE kind = $1", string(FirstUser))
	return user, nil
}

// Enrolled is what the operator hands to a user.
type Enrolled struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	APIKey string `json:"api_key,omitempty"`
	// PasswordPath is the link at which they set a password for the web pages.
	PasswordPath string `json:"password_path"`
}

// AddUser makes an account with one key.
func (h *Hub) AddUser(ctx context.Context, name string) (enrolled Enrolled, err error) {
	err = h.DB.Write(ctx, func(q *store.Q) error {
		user, err := addUser(q, name)
		if err == nil {
			key := mint(q, Key{UserID: user.ID, Name: "first key", Permissions: []string{Full}}, nil)
			enrolled = Enrolled{user.ID, user.Name, key.Secret, "/join/" + issue(q, Password, user.ID, linkLife)}
		}
		return err
	})
	return enrolled, err
}

// ResetPassword returns a link at which a user sets a new password.
func (h *Hub) ResetPassword(ctx context.Context, name string) (enrolled Enrolled, err error) {
	err = h.DB.Write(ctx, func(q *store.Q) error {
		user := users.Find(q, "WHERE name = $1", strings.ToLower(name))
		if user == nil {
			return missing("user")
		}
		enrolled = Enrolled{ID: user.ID, Name: user.Name, PasswordPath: "/join/" + issue(q, Password, user.ID, linkLife)}
		return nil
	})
	return enrolled, err
}

const (
	passwordRounds   = 600_000
	shortestPassword = 10
)

func hashPassword(password, salt string, rounds int) string {
	key, _ := pbkdf2.Key(sha256.New, password, []byte(salt), rounds, sha256.Size)
	return fmt.Sprintf("pbkdf2-sha256 %d %s %x", rounds, salt, key)
}

// Join spends a link on setting a password, making the account if the link is for that. It returns a session.
func (h *Hub) Join(ctx context.Context, token, name, password string) (session string, err error) {
	if len(password) < shortestPassword || len(password) > 1024 {
		return "", invalid("a password has at least %d characters", shortestPassword)
	}
	if _, _, err := h.Link(ctx, token); err != nil {
		return "", err
	}
	hash := hashPassword(password, randomHex(16), passwordRounds)
	err = h.DB.Write(ctx, func(q *store.Q) (err error) {
		kind, subject := ticket(q, token)
		if !spend(q, token) {
			return errSpent
		}
		user := users.Find(q, "WHERE id = $1", subject)
		if kind != Password {
			if user, err = addUser(q, name); err != nil {
				return err
			}
		}
		if kind == Invitation {
			addEditor(q, subject, user.ID)
		}
		q.Exec("UPDATE users SET password_hash = $2 WHERE id = $1", user.ID, hash)
		q.Exec("DELETE FROM tickets WHERE subject = $1", user.ID)
		session = issue(q, Session, user.ID, SessionLife)
		return nil
	})
	return session, err
}

// SignIn returns a session. It takes as long for a name that does not exist.
func (h *Hub) SignIn(ctx context.Context, name, password string) (session string, err error) {
	q, user := h.DB.Read(ctx), &User{}
	if isPlain(name) {
		if found := users.Find(q, "WHERE name = $1", strings.ToLower(strings.TrimSpace(name))); found != nil {
			user = found
		}
	}
	if q.Err != nil {
		return "", q.Err
	}
	rounds, salt := passwordRounds, "none"
	_, _ = fmt.Sscanf(user.PasswordHash, "pbkdf2-sha256 %d %s", &rounds, &salt)
	if subtle.ConstantTimeCompare([]byte(hashPassword(password, salt, rounds)), []byte(user.PasswordHash)) != 1 {
		return "", Refuse(http.StatusUnauthorized, "the name or the password is wrong")
	}
	err = h.DB.Write(ctx, func(q *store.Q) error {
		session = issue(q, Session, user.ID, SessionLife)
		return nil
	})
	return session, err
}

// SignOut ends a session.
func (h *Hub) SignOut(ctx context.Context, session string) error {
	return h.DB.Write(ctx, func(q *store.Q) error {
		spend(q, session)
		return nil
	})
}

// SignedIn returns the user of a session, or nobody.
func (h *Hub) SignedIn(ctx context.Context, session string) (caller Caller, name string, err error) {
	q := h.DB.Read(ctx)
	if kind, subject := ticket(q, session); kind == Session {
		caller, name = Caller{UserID: subject, Permissions: []string{Full}}, store.Value[string](q, "SELECT name FROM users WHERE id = $1", subject)
	}
	return caller, name, q.Err
}
