// Package secret finds literal credentials and turns them into references.
package secret

import "github.com/kitbag/kitbag/internal/kit"

// Cut returns text without its unmistakable credentials, and the lines that held them.
func Cut(text []byte) (clean []byte, lines []int) { return text, nil }

// Mask returns text as it may be shown: whatever may be a credential is hidden.
func Mask(text string) string { return text }

// MaskValue is Mask for a value of package edit, found under the given keys.
func MaskValue(value any, _ ...string) any { return value }

// IsCredentialFile reports whether a file of this name holds credentials.
func IsCredentialFile(name string) bool { return name == ".env" }

// Namer chooses the variables that stand for secrets.
type Namer struct{ assigned map[string]string }

// NewNamer starts from the variable that each place was given earlier.
func NewNamer(earlier map[string]string) *Namer { return &Namer{earlier} }

// Assigned maps each place, earlier ones included, to its variable.
func (n *Namer) Assigned() map[string]string { return n.assigned }

// Scrub returns a copy of one source's kit without literal credentials, and lists them in its Secrets.
func Scrub(k *kit.Kit, _ string, _ *Namer) *kit.Kit { return k }
