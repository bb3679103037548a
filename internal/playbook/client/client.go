// Package client talks to a hub, kitbag's or AgentPlaybooks' own, and keeps the keys for it.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/playbook/remote"
	"github.com/kitbag/kitbag/internal/secret"
)

const maxReply = 256 << 20

// Client is one key at one hub.
type Client struct {
	URL, Key string
	// Revision, if not 0, makes a change depend on the playbook still being at that revision, and follows each change.
	Revision int64
}

// Error is a hub's refusal.
type Error struct {
	Status  int
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Is reports whether an error is a refusal with a status.
func Is(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == status
}

// Do sends in, unless it is nil, and decodes the reply into out, unless that is.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, &body)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	guarded := c.Revision != 0 && method != http.MethodGet
	if guarded {
		request.Header.Set("If-Match", strconv.FormatInt(c.Revision, 10))
	}
	reply, err := remote.Do(request, maxReply)
	if err != nil {
		return err
	}
	if reply.Status >= http.StatusMultipleChoices {
		refusal := &Error{Status: reply.Status}
		_ = json.Unmarshal(reply.Body, refusal)
		message := secret.MaskProse(strings.ReplaceAll(cmp.Or(refusal.Message, http.StatusText(reply.Status)), cmp.Or(c.Key, secret.Redacted), secret.Redacted))
		refusal.Message = fmt.Sprintf("%s answered %d: %.500s", c.URL, reply.Status, message)
		return refusal
	}
	if guarded {
		c.Revision++
	}
	if out != nil && json.Unmarshal(reply.Body, out) != nil {
		return fmt.Errorf("%s did not answer as a hub does; check the address", c.URL)
	}
	return nil
}

// Playbooks is where a user key manages playbooks.
const Playbooks = "/api/manage/playbooks"

// Listed is a playbook in a list.
type Listed struct {
	ID         string `json:"id"`
	GUID       string `json:"guid"`
	Name       string `json:"name"`
	Visibility string `json:"visibility"`
	SkillCount int    `json:"skill_count"`
}

// Playbook is a whole playbook.
type Playbook struct {
	Listed
	// Revision is 0 on a hub that is not kitbag's.
	Revision     int64           `json:"revision"`
	Instructions string          `json:"instructions"`
	Config       json.RawMessage `json:"config"`
	Persona      struct {
		Prompt string `json:"system_prompt"`
	} `json:"persona"`
	Skills  []Skill  `json:"skills"`
	Servers []Server `json:"mcp_servers"`
}

// Skill is a skill on the wire.
type Skill struct {
	ID          string       `json:"id,omitempty"`
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Content     string       `json:"content"`
	Attachments []Attachment `json:"attachments,omitzero"`
}

// Attachment is one of a skill's other files.
type Attachment struct {
	ID       string `json:"id,omitempty"`
	Filename string `json:"filename"`
	// Content is nil in a listing of kitbag's hub, which gives the Digest.
	Content  *string    `json:"content"`
	Digest   kit.Digest `json:"digest,omitempty"`
	Encoding string     `json:"encoding,omitempty"`
	// Executable is nil to leave the bit as the hub has it.
	Executable *bool `json:"executable,omitempty"`
}

// Server is a server on the wire.
type Server struct {
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name"`
	Transport string          `json:"transport_type"`
	Config    json.RawMessage `json:"transport_config"`
	// Withheld is set where a visitor is told only the name and the kind.
	Withheld bool `json:"withheld,omitempty"`
}

// IsWhole reports whether the hub sent all of the configuration. Older hubs mask values instead of withholding it.
func (s Server) IsWhole() bool {
	return !s.Withheld && !bytes.Contains(s.Config, []byte(secret.Redacted))
}

// List returns the user's playbooks.
func (c *Client) List(ctx context.Context) (list []Listed, err error) {
	err = c.Do(ctx, http.MethodGet, Playbooks, nil, &list)
	return list, err
}

// Skill returns one skill with the content of all its files.
func (c *Client) Skill(ctx context.Context, playbookID, id string) (skill Skill, err error) {
	// Thousands of skills can pass a hub's rate.
	for range 30 {
		if err = c.Do(ctx, http.MethodGet, "/api/playbooks/"+url.PathEscape(playbookID)+"/skills/"+url.PathEscape(id), nil, &skill); !Is(err, http.StatusTooManyRequests) {
			break
		}
		time.Sleep(time.Second)
	}
	return skill, err
}

// Get returns a playbook by its id, its guid or its name. One that is not the user's may still be public.
// If brief, a hub may leave out the content of skills' other files.
func (c *Client) Get(ctx context.Context, name string, brief bool) (book Playbook, err error) {
	list, err := c.List(ctx)
	if err != nil && !Is(err, http.StatusUnauthorized) && !Is(err, http.StatusForbidden) {
		return book, err
	}
	path, named := "/api/playbooks/"+url.PathEscape(name), 0
	for _, listed := range list {
		if listed.ID == name || listed.GUID == name || listed.Name == name {
			path, named = Playbooks+"/"+url.PathEscape(listed.ID), named+1
		}
	}
	if named > 1 {
		return book, fmt.Errorf("several playbooks are called %q; give the guid that 'kitbag playbooks' shows", name)
	}
	if brief {
		path += "?brief=true"
	}
	failure := c.Do(ctx, http.MethodGet, path, nil, &book)
	if failure != nil {
		return book, cmp.Or(err, failure)
	}
	if book.ID == "" || book.GUID == "" || strings.Trim(book.ID+book.GUID, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_") != "" {
		return book, fmt.Errorf("%s sent a playbook without a usable id", c.URL)
	}
	return book, nil
}
