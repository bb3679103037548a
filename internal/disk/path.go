package disk

import (
	"os"
	"path/filepath"
	"strings"
)

// Within returns the slash-separated name of path inside dir. Both are clean and absolute.
func Within(dir, path string) (string, bool) {
	if dir == "" {
		return "", false
	}
	rest, ok := strings.CutPrefix(path, dir)
	if !ok || rest == "" {
		return "", false
	}
	if !os.IsPathSeparator(dir[len(dir)-1]) {
		if !os.IsPathSeparator(rest[0]) {
			return "", false
		}
		rest = rest[1:]
	}
	return filepath.ToSlash(rest), true
}

// AtOrBelow reports whether a path, or a folder above it, is one of the given ones.
func AtOrBelow(paths map[string]bool, path string) bool {
	for !paths[path] {
		end := strings.LastIndexAny(path, "/"+string(filepath.Separator))
		if end < 0 {
			return false
		}
		path = path[:end]
	}
	return true
}

// Resolve returns where a write to path would land: every link is followed,
// even where the file or the folders above it do not exist yet.
func Resolve(path string) string {
	return Resolver{}.Resolve(path)
}

// Resolver is Resolve with a memory, for many paths in the same folders.
type Resolver map[string]string

// Resolve returns where a write to path would land.
func (known Resolver) Resolve(path string) string {
	if resolved, ok := known[path]; ok {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	resolved := filepath.Join(known.Resolve(parent), filepath.Base(path))
	// Remembering the link before following it ends a loop.
	known[path] = resolved
	if link, err := os.Readlink(resolved); err == nil {
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(resolved), link)
		}
		known[path] = known.Resolve(filepath.Clean(link))
	}
	return known[path]
}
