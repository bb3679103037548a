package hub

import (
	"maps"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/federation"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/secret"
)

// checkSecretFields refuses an auth that names anything but entries of the vault. Many a token is spelled like a name,
// and one that was pasted there would be stored in the clear.
func (c *call) checkSecretFields(auth federation.Auth) error {
	maySpend := c.book.Role != "editor" && c.Caller.Has("secrets:use")
	fields := auth.SecretFields()
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		name := fields[field]
		// Some agents have an auth of their own, which the hub only stores.
		isAgentsVariable := strings.HasPrefix(name, "${") && !slices.Contains(auth.SecretNames(), name)
		awaitsConsent := field == "refresh_token_secret" && auth.AuthorizationURL != ""
		switch {
		case name == "" || isAgentsVariable:
		case !maySpend:
			// Otherwise whoever may edit servers could spend the owner's secrets.
			return forbidden("only the owner, or a key with secrets:use, may set up a server that uses the vault")
		case isSecretName(name) && c.hasSecret(name):
		case !awaitsConsent:
			return invalid("auth.%s names no secret of this playbook; store the value as a secret first, and give its name here", field)
		case !isPlainlyAName(name):
			return invalid("auth.%s names the secret that signing in will make; spell it in capitals, such as MAIL_REFRESH_TOKEN", field)
		}
	}
	return nil
}

// isPlainlyAName reports whether a text is spelled as a variable is, and as no known token is.
func isPlainlyAName(text string) bool {
	const mostDigits = 4
	digits := 0
	for _, letter := range text {
		if '0' <= letter && letter <= '9' {
			digits++
		}
	}
	inCapitals := isSecretName(text) && text == strings.ToUpper(text)
	return inCapitals && digits <= mostDigits && secret.MaskProse(text) == text
}

func (c *call) hasSecret(name string) bool {
	return store.Value[int](c.q, "SELECT COUNT(*) FROM secrets WHERE playbook_id = $1 AND name = $2", c.book.ID, name) > 0
}

// useOf is what the audit log says of reaching a server. It names only secrets that exist: the log cannot be
// edited, and a server that was saved by an older hub may hold a value in place of a name.
func (c *call) useOf(server *Server) AuditEntry {
	names := slices.DeleteFunc(server.config().Auth.SecretNames(), func(name string) bool { return !c.hasSecret(name) })
	return AuditEntry{Target: server.Name, SecretName: store.Nullable(strings.Join(names, ","))}
}
