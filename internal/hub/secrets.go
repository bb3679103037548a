package hub

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/outbound"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/secret"
)

const mostSecrets = 1000

// Secret is an entry of the vault. Its value is only ever here sealed.
type Secret struct {
	ID           string             `db:"id" json:"id"`
	PlaybookID   string             `db:"playbook_id" json:"playbook_id"`
	Name         string             `db:"name" json:"name"`
	Description  string             `db:"description" json:"description"`
	Category     string             `db:"category" json:"category"`
	AllowedHosts store.List[string] `db:"allowed_hosts" json:"allowed_hosts"`
	Revealable   store.Flag         `db:"allow_api_key_reveal" json:"allow_api_key_reveal"`
	ExpiresAt    store.Nullable     `db:"expires_at" json:"expires_at"`
	Sealed       []byte             `db:"sealed" json:"-"`
	Times
}

var secrets = &store.Table[Secret]{Name: "secrets"}

type secretName struct {
	Name string `json:"name" is:"required,max=128"`
}

type secretFields struct {
	Description Opt[string]     `json:"description" is:"max=1000"`
	Category    string          `json:"category" is:"one=api_key|password|token|certificate|connection_string|general"`
	ExpiresAt   Opt[string]     `json:"expires_at" is:"time"`
	Hosts       Opt[[]string]   `json:"allowed_hosts" is:"max=50" doc:"The only hosts that it is sent to, as api.example.com or *.example.com; the owner's to set"`
	Revealable  Opt[store.Flag] `json:"allow_api_key_reveal" doc:"Whether a key may read the value; the owner's to set"`
}

func isSecretName(name string) bool {
	return name != "" && len(name) <= 128 && name != "oauth-exchange" && !strings.ContainsFunc(strings.ToLower(name), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_-", r)
	})
}

// checkNewSecretName never quotes the name, which may be a value. Names are listed, and the audit log keeps them for good.
// Only a provider's spelling counts as a token, since an ordinary name can look random too.
func checkNewSecretName(name string) error {
	if !isSecretName(name) {
		return invalid("a secret's name is letters, digits, _ and -")
	}
	if len(secret.Find(name, secret.Unmistakable)) > 0 {
		return invalid("the name is spelled like a provider's token, and names are not kept secret; give the token as the value, under a name such as GITHUB_TOKEN")
	}
	return nil
}

// secret finds an entry. Only the name of one that exists goes into the audit log: a caller may have sent a value in its place.
func (c *call) secret(name string) (*Secret, error) {
	entry := secrets.Find(c.q, "WHERE playbook_id = $1 AND name = $2", c.book.ID, name)
	if entry == nil {
		return nil, missing("secret")
	}
	c.entry.SecretName = cmp.Or(c.entry.SecretName, store.Nullable(entry.Name))
	return entry, nil
}

func (c *call) open(entry *Secret) (string, error) {
	if expired(string(entry.ExpiresAt)) {
		return "", forbidden("the secret %s expired at %s", entry.Name, entry.ExpiresAt)
	}
	return c.vault.Open(c.book.ID, entry.Name, entry.Sealed)
}

// usable opens a secret that is about to be sent somewhere.
func (c *call) usable(name string) (*Secret, string, error) {
	entry, err := c.secret(name)
	if err != nil {
		return nil, "", err
	}
	if len(entry.AllowedHosts) == 0 {
		return nil, "", forbidden("the secret %s has no allowed_hosts, so it goes nowhere; its owner sets them on the playbook's Secrets page, or with 'kitbag secrets push %[1]s --host HOST'", entry.Name)
	}
	value, err := c.open(entry)
	return entry, value, err
}

func (c *call) changeSecret(entry *Secret, value string, in secretFields) error {
	var hosts store.List[string]
	for _, host := range in.Hosts.Value {
		if hosts = append(hosts, strings.ToLower(host)); outbound.CheckHost(host) != nil {
			return invalid("%v", outbound.CheckHost(host))
		}
	}
	expiry := store.Nullable(parseTime(in.ExpiresAt.Value))
	// Putting off an expiry would bring an old value back to life.
	revives := in.ExpiresAt.Set && value == "" && entry.ExpiresAt != "" && (expiry == "" || expiry > entry.ExpiresAt)
	if revives || in.Hosts.Set && strings.Join(hosts, ",") != strings.Join(entry.AllowedHosts, ",") || in.Revealable.Set && in.Revealable.Value != entry.Revealable {
		if err := c.asOwner("change where a secret may go, whether it may be read, or how long it lasts"); err != nil {
			return err
		}
	}
	Opt[store.List[string]]{hosts, in.Hosts.Set}.into(&entry.AllowedHosts)
	Opt[store.Nullable]{expiry, in.ExpiresAt.Set}.into(&entry.ExpiresAt)
	in.Description.into(&entry.Description)
	in.Revealable.into(&entry.Revealable)
	orKeep(in.Category, &entry.Category)
	entry.UpdatedAt = stampAfter(entry.UpdatedAt)
	if value != "" {
		entry.Sealed = c.vault.Seal(c.book.ID, entry.Name, value)
	}
	return nil
}

func (c *call) updateSecret(name, value string, in secretFields) (any, error) {
	entry, err := c.secret(name)
	if err == nil {
		err = c.changeSecret(entry, value, in)
	}
	if err == nil {
		secrets.Update(c.q, entry)
	}
	return entry, err
}

// keepToken stores a refresh token that a provider has issued. hosts are those of a new entry.
func (h *Hub) keepToken(playbookID, name, value string, hosts []string) error {
	return h.DB.Write(context.Background(), func(q *store.Q) error {
		c := &call{Hub: h, q: q, book: Head{ID: playbookID}}
		q.Lock(playbookID)
		entry, err := c.secret(name)
		if err != nil {
			if err := checkNewSecretName(name); err != nil {
				return err
			}
			entry = &Secret{ID: newID(), PlaybookID: playbookID, Name: name, Category: "token", AllowedHosts: hosts, Sealed: []byte{}, Times: newTimes()}
			secrets.Insert(q, entry)
		}
		entry.Sealed, entry.UpdatedAt, c.entry.SecretName = h.vault.Seal(playbookID, name, value), now(), store.Nullable(name)
		secrets.Update(q, entry)
		c.record(&Operation{audit: "secret.refresh"}, "success")
		return nil
	})
}

func secretOperations() []*Operation {
	keep := func(name, summary, scope, audit string, set Toolset, routes ...string) Operation {
		return Operation{Name: name, Summary: summary, Access: Keepers, Scope: scope, audit: audit, Toolset: set, Routes: routes, Wrap: "secrets"}
	}
	return []*Operation{
		define(keep("list_secrets", "List the secrets by name. Values are never shown.", "secrets:read", "", RuntimeTools, "GET P/secrets"), func(c *call, in struct {
			Category string `json:"category"`
		}) (any, error) {
			return secrets.Select(c.q, "WHERE playbook_id = $1 AND ($2 = '' OR category = $2) ORDER BY name", c.book.ID, in.Category), nil
		}),
		define(keep("store_secret", "Put a secret into the vault.", "secrets:write", "secret.create", AdminTools, "POST P/secrets"), func(c *call, in struct {
			secretName
			Value string `json:"value" is:"required,max=65536"`
			secretFields
		}) (any, error) {
			if _, err := c.secret(in.Name); err == nil {
				return nil, taken("a secret of this name")
			}
			if err := checkNewSecretName(in.Name); err != nil {
				return nil, err
			}
			entry := &Secret{ID: newID(), PlaybookID: c.book.ID, Name: in.Name, Category: "general", Times: newTimes()}
			if err := cmp.Or(c.changeSecret(entry, in.Value, in.secretFields), c.room("secrets", mostSecrets)); err != nil {
				return nil, err
			}
			secrets.Insert(c.q, entry)
			c.entry.SecretName = store.Nullable(entry.Name)
			return entry, nil
		}),
		define(keep("rotate_secret", "Give a secret a new value.", "secrets:write", "secret.rotate", AdminTools), func(c *call, in struct {
			secretName
			Value string `json:"value" is:"required,max=65536"`
		}) (any, error) {
			return c.updateSecret(in.Name, in.Value, secretFields{})
		}),
		define(keep("update_secret", "Change a secret's value, hosts or other settings.", "secrets:write", "secret.update", "", "PUT P/secrets/{name}"), func(c *call, in struct {
			secretName
			Value    string `json:"value" is:"max=65536"`
			Expected string `json:"expected_updated_at" doc:"The updated_at that you read; the change is refused if there has been another since"`
			secretFields
		}) (any, error) {
			entry, err := c.secret(in.Name)
			if err != nil {
				return nil, err
			}
			if in.Expected != "" && in.Expected != entry.UpdatedAt {
				return nil, Refuse(http.StatusConflict, "the secret %s has changed since you read it; reload, and make your change again", entry.Name)
			}
			return c.updateSecret(in.Name, in.Value, in.secretFields)
		}),
		define(keep("delete_secret", "Delete a secret.", "secrets:write", "secret.delete", AdminTools, "DELETE P/secrets/{name}"), func(c *call, in secretName) (any, error) {
			entry, err := c.secret(in.Name)
			if err != nil {
				return nil, err
			}
			return deleted(c.q.Exec("DELETE FROM secrets WHERE id = $1", entry.ID), "secret")
		}),
		define(keep("reveal_secret", "Read a secret's value, if its owner has allowed that.", "secrets:read", "secret.reveal", "", "GET P/secrets/reveal/{name}"),
			func(c *call, in secretName) (any, error) {
				entry, err := c.secret(in.Name)
				if err != nil {
					return nil, err
				}
				if !entry.Revealable {
					return nil, forbidden("the secret %s may be used but not read; only its owner can change that", entry.Name)
				}
				value, err := c.open(entry)
				return map[string]string{"name": entry.Name, "value": value}, err
			}),
	}
}
