package client

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/playbook/remote"
)

// The variables that come before what is stored.
const (
	URLVariable         = "AGENTPLAYBOOKS_URL"
	UserKeyVariable     = "AGENTPLAYBOOKS_API_KEY"
	PlaybookKeyVariable = "AGENTPLAYBOOKS_PLAYBOOK_KEY"
)

// Logins is the file of keys that AgentPlaybooks uses too, so that signing in to one signs in to both.
type Logins struct {
	Path     string
	document *edit.Document
}

// ReadLogins reads the user's keys.
func ReadLogins(d *disk.Reader) (*Logins, error) {
	l := &Logins{Path: filepath.Join(d.Home, ".agentplaybooks", "credentials.json")}
	data, err := d.ReadCredentials(l.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l.document, err = edit.Parse(edit.JSON, data)
	return l, d.Explain(l.Path, err)
}

// Change saves a value under a hub's address, or deletes it if it is nil.
func (l *Logins) Change(address string, value any, keys ...string) (err error) {
	op := edit.Op{Verb: edit.Set, Path: append([]string{"remotes", address}, keys...), Value: value}
	if value == nil {
		op.Verb = edit.Delete
	}
	if l.document, err = l.document.Apply(edit.Op{Path: []string{"version"}, Value: int64(1)}, op); err != nil {
		return err
	}
	return apply.WriteFile(disk.Resolve(l.Path), l.document.Bytes())
}

// Has reports whether there is any key for a hub.
func (l *Logins) Has(address string) bool {
	return edit.Pairs(l.document.Root(), "remotes", address) != nil
}

// Address picks the hub: the given one, else that of the environment, of the project's link, or of the only login.
func (l *Logins) Address(given, linked string) (string, error) {
	chosen := cmp.Or(given, os.Getenv(URLVariable))
	text := cmp.Or(chosen, linked)
	if remotes := edit.Pairs(l.document.Root(), "remotes"); text == "" && len(remotes) == 1 {
		text = remotes[0].Key
	}
	text = strings.TrimRight(text, "/")
	address, err := url.Parse(text)
	switch {
	case text == "":
		return "", errors.New("say which hub with --url or " + URLVariable + "; kitbag has no address built in")
	case err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https":
		return "", errors.New("a hub's address starts with https://, and has no user's name in it")
	// Anyone can commit a link, so a key that was not stored for its address does not follow it off this machine.
	case chosen == "" && !l.Has(text) && !remote.IsLocal(address.Hostname()) && os.Getenv(UserKeyVariable)+os.Getenv(PlaybookKeyVariable) != "":
		return "", fmt.Errorf("this project is linked to %s, where you have not logged in; add --url %[1]s to send it the key in your environment", text)
	}
	return text, nil
}

// User returns a client with the user's key, if there is one.
func (l *Logins) User(address string) *Client {
	return &Client{URL: address, Key: cmp.Or(os.Getenv(UserKeyVariable), edit.Text(l.document.Root(), "remotes", address, "apiKey"))}
}

// Playbook returns a client with a playbook's own key, else with the user's.
func (l *Logins) Playbook(address, guid string) *Client {
	return &Client{URL: address, Key: cmp.Or(os.Getenv(PlaybookKeyVariable), edit.Text(l.document.Root(), "remotes", address, "playbookKeys", guid), l.User(address).Key)}
}

// OnlyPlaybook returns the one playbook at a hub that a key is stored for, or "".
func (l *Logins) OnlyPlaybook(address string) string {
	if keys := edit.Pairs(l.document.Root(), "remotes", address, "playbookKeys"); len(keys) == 1 {
		return keys[0].Key
	}
	return ""
}
