package disk

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/kitbag/kitbag/internal/secret"
)

// StateDir returns kitbag's state folder, which may not exist yet.
func (r *Reader) StateDir() string {
	dir := filepath.Join(r.Home, ".local", "state", "kitbag")
	if state := r.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		dir = filepath.Join(state, "kitbag")
	}
	if home := r.Getenv("KITBAG_HOME"); home != "" {
		dir = r.Expand(home, "")
	}
	return dir
}

// IgnoreListPath returns where the user's ignore list is kept.
func (r *Reader) IgnoreListPath() string { return filepath.Join(r.StateDir(), "ignored.json") }

// IgnoreList returns the values that the user has said are no credentials. The list is read once in a run,
// and like any other file, so that a change to it ends a cached result.
func (r *Reader) IgnoreList() *secret.IgnoreList {
	r.readIgnoreList.Do(func() {
		path := r.IgnoreListPath()
		// It is no input of the source that happens to ask first.
		data, err := r.View(nil).ReadFile(path)
		if err == nil {
			r.ignoreList, err = secret.ParseIgnoreList(data)
			err = r.Explain(path, err)
		}
		if errors.Is(err, fs.ErrNotExist) {
			r.ignoreList = &secret.IgnoreList{}
		} else if err != nil {
			r.ignoreList = &secret.IgnoreList{Err: err}
		}
	})
	return r.ignoreList
}
