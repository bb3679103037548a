package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/secret"
)

// refusal is which files a read will not open.
type refusal int

const (
	refuseNothing refusal = iota
	refuseCredentials
	// refuseAccounts also refuses files that mix settings with account state:
	// single keys may be taken from them, but they are never copied.
	refuseAccounts
)

var keyFolders = []string{".ssh", ".aws", ".gnupg", ".kube", ".docker", "mcp-oauth-config", "mcp-secrets", "mcp-tokens"}

// Forbid makes files unreadable under any name, hard links included. Call it before reading.
func (r *Reader) Forbid(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			r.credentials = append(r.credentials, info)
		}
	}
}

// admit decides, before a file is opened, whether it may be.
func (r *Reader) admit(path string, info fs.FileInfo, linked bool, guard refusal) error {
	if guard == refuseNothing {
		return nil
	}
	refused := guard.refuses(path) || linked && guard.refuses(Resolve(path)) ||
		slices.ContainsFunc(r.credentials, func(known fs.FileInfo) bool { return os.SameFile(known, info) })
	if refused {
		return ErrCredential
	}
	return nil
}

func (guard refusal) refuses(path string) bool {
	name := filepath.Base(path)
	return secret.IsCredentialFile(name) || slices.Contains(keyFolders, filepath.Base(filepath.Dir(path))) ||
		guard == refuseAccounts && strings.HasPrefix(name, ".claude.json")
}
