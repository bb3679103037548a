package apply

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// oldValue returns what a slot held before the run updated or removed it.
func (r *reverser) oldValue(entry *slotEntry) (any, error) {
	switch entry.Form {
	case plan.FormTree:
		return r.oldTree(entry)
	case plan.FormFile:
		if _, old, ok := r.before(entry.File); ok {
			return old, nil
		}
		// Without the run's own bytes the old ones cannot be rebuilt. Any other value shows the conflict.
		return []byte("(as it was before that run)\n"), nil
	}
	document, err := edit.Parse(edit.JSON, entry.Old)
	if err != nil {
		return nil, err
	}
	value, _ := document.Get("value")
	return value, nil
}

// oldTree returns a folder as it is now, with each file put back that is as the run left it.
func (r *reverser) oldTree(entry *slotEntry) (kit.Tree, error) {
	current, err := r.view.Fingerprint(entry.Path)
	if err != nil {
		return nil, err
	}
	files := map[string]kit.File{}
	for _, file := range current {
		files[file.Name] = file
	}
	for _, part := range entry.Parts {
		if files[part.Name].Digest != part.Now {
			continue
		}
		delete(files, part.Name)
		if part.Was == nil {
			continue
		}
		if files[part.Name], err = r.savedFile(part); err != nil {
			return nil, err
		}
	}
	old := kit.Tree(slices.Collect(maps.Values(files)))
	old.Sort()
	return old, nil
}

func (r *reverser) savedFile(part partEntry) (kit.File, error) {
	path := r.dataPath(r.ID)
	if r.data == nil {
		r.data, _ = os.ReadFile(path) // a failure shows as too few bytes
	}
	if part.Was.Offset+part.Was.Size > int64(len(r.data)) {
		return kit.File{}, fmt.Errorf("%s is missing or damaged, so run %d cannot be reversed", r.disk.Show(path), r.ID)
	}
	file := kit.NewFile(part.Name, r.data[part.Was.Offset:][:part.Was.Size])
	file.Executable, file.Private = part.Was.Executable, part.Was.Private
	return file, nil
}
