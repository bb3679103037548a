// Package wellknown finds and downloads the skills that a site publishes under /.well-known/, in both versions of the index.
package wellknown

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/playbook/remote"
)

// Name is what the command line calls this source.
const Name = "well-known"

// Schema marks version 0.2.0 of the index. Version 0.1.0 has none.
const Schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"

// Limits on an index, and on one skill, packed or unpacked.
const (
	maxIndexSize = 8 << 20
	maxSkillSize = 50 << 20
	maxFiles     = 1000
	maxTotalSize = 200 << 20
)

// Index lists a site's skills.
type Index struct {
	Schema string  `json:"$schema,omitempty"`
	Skills []Entry `json:"skills"`
	// Truncated is set if the site has more.
	Truncated bool `json:"truncated,omitempty"`
	// URL is where the index is.
	URL *url.URL `json:"-"`
}

// Entry is one skill. Version 0.1.0 lists its Files; version 0.2.0 gives one URL and its Digest.
type Entry struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Files       []string `json:"files,omitempty"`
	Type        string   `json:"type,omitempty"`
	URL         string   `json:"url,omitempty"`
	Digest      string   `json:"digest,omitempty"`
	// Identifier is what installs it.
	Identifier string `json:"identifier,omitempty"`
}

var folders = []string{"/.well-known/agent-skills", "/.well-known/skills"}

// candidates returns the places that an address's index may be in, and the skill that the address names, if any.
func candidates(text string) (indexes []*url.URL, skill string, err error) {
	address, err := url.Parse(strings.TrimPrefix(text, Name+":"))
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, "", errors.New("give an address that starts with https://")
	}
	at := func(path string) *url.URL {
		return &url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host, Path: path + "/index.json"}
	}
	for _, folder := range folders {
		if base, rest, found := strings.Cut(address.Path, folder); found {
			if skill, _, _ = strings.Cut(strings.TrimPrefix(rest, "/"), "/"); skill == "index.json" {
				skill = address.Fragment
			}
			return []*url.URL{at(base + folder)}, skill, nil
		}
	}
	// Both indexes under the path come before either at the root, which may be someone else's.
	for _, base := range slices.Compact([]string{strings.TrimRight(address.Path, "/"), ""}) {
		indexes = append(indexes, at(base+folders[0]), at(base+folders[1]))
	}
	return indexes, address.Fragment, nil
}

func get(ctx context.Context, address *url.URL, limit int64) (remote.Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return remote.Reply{}, err
	}
	reply, err := remote.Do(request, limit)
	if err == nil && reply.Status != http.StatusOK {
		err = fmt.Errorf("%s: the server answered %d %s", address.Redacted(), reply.Status, http.StatusText(reply.Status))
	}
	return reply, err
}

// Find returns the index at or under an address.
func Find(ctx context.Context, address string) (*Index, error) {
	indexes, _, err := candidates(address)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, at := range indexes {
		reply, err := get(ctx, at, maxIndexSize)
		if err != nil && (reply.Status == 0 || reply.Status == http.StatusOK) {
			return nil, err
		}
		index := &Index{URL: reply.URL}
		if text, _ := edit.DecodeText(reply.Body); err == nil && (json.Unmarshal([]byte(text), index) != nil || index.Skills == nil) {
			err = fmt.Errorf("%s: this is not an index of skills", at.Redacted())
		} else if err == nil && index.Schema != "" && index.Schema != Schema {
			err = fmt.Errorf("%s: this version of the index is not known", at.Redacted())
		}
		if err == nil {
			for i, entry := range index.Skills {
				public := *index.URL.JoinPath("..", entry.Name)
				public.User = nil
				index.Skills[i].Identifier = Name + ":" + public.String()
			}
			return index, nil
		}
		failures = append(failures, err)
	}
	return nil, fmt.Errorf("found no index of skills:\n%w", errors.Join(failures...))
}
