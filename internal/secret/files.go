package secret

import (
	"path/filepath"
	"strings"
)

var (
	credentialFiles = set(".env .envrc .netrc _netrc .npmrc .pypirc .pgpass .git-credentials .htpasswd .dev.vars credentials " +
		".credentials.json credentials.json auth.json cli-config.json oauth_creds.json google_accounts.json gemini-credentials.json " +
		"mcp-oauth-tokens.json mcp-auth.json auth-profiles.json state.vscdb token.json token.pickle secrets.json secrets.yaml " +
		"id_rsa id_dsa id_ecdsa id_ed25519")
	keyExtensions = set(".env .pem .key .p12 .pfx .jks .keystore .ppk .kdbx")
	samples       = set(".example .sample .template .dist .defaults .md")
)

// IsCredentialFile reports whether a file of this name holds credentials.
func IsCredentialFile(name string) bool {
	name = strings.ToLower(name)
	extension := filepath.Ext(name)
	switch {
	case samples[extension] || samples["."+strings.TrimSuffix(name, extension)]:
		return false
	case extension == ".json" && (strings.HasPrefix(name, "client_secret") || strings.HasPrefix(name, "service-account")):
		return true
	}
	return credentialFiles[name] || keyExtensions[extension] || strings.HasPrefix(name, ".env.")
}
