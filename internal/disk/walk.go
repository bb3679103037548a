package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on walking, so that a link to a whole disk is refused and not copied.
const (
	MaxDepth   = 32
	MaxEntries = 200_000
)

// Entry is one name in a folder, with links followed.
type Entry struct {
	Name, Path string
	IsDir      bool
	Linked     bool
	// Err is why a link cannot be followed or, in a walk, why a folder cannot be entered.
	Err error
	// info is set where the listing has already described a file that is no link.
	info fs.FileInfo
}

// followable reports whether the entry is a link that a read or a write would follow.
func (e Entry) followable() bool { return e.Linked && !errors.Is(e.Err, ErrLoop) }

// ReadDir lists a folder by name. A missing folder is empty.
func (r *Reader) ReadDir(dir string) ([]Entry, error) { return r.readDir(dir, nil, false) }

// readDir is ReadDir for a folder whose info may be known. If asked to, it describes each entry, which is
// quicker from the open folder than by path.
func (r *Reader) readDir(dir string, info fs.FileInfo, describes bool) (_ []Entry, err error) {
	if info == nil {
		info, _, err = r.stat(dir)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, r.Explain(dir, err)
	case !info.IsDir():
		return nil, r.Explain(dir, errors.New("is a file, where a folder belongs"))
	}
	r.witness.file(dir, info, true)
	list := os.ReadDir
	if describes {
		list = listDescribed
	}
	listing, err := list(dir)
	if err != nil {
		return nil, r.Explain(dir, err)
	}
	entries := make([]Entry, 0, len(listing))
	for _, listed := range listing {
		entry := Entry{Name: listed.Name(), Path: dir + string(filepath.Separator) + listed.Name(), IsDir: listed.IsDir()}
		if content, ok := r.masked[entry.Path]; ok && content == nil {
			continue
		}
		if listed.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			target, _, err := r.stat(entry.Path)
			entry.Linked, entry.IsDir, entry.Err = true, err == nil && target.IsDir(), r.Explain(entry.Path, err)
		} else if describes {
			entry.info, _ = listed.Info() // it is at hand, and cannot fail
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func listDescribed(dir string) ([]fs.DirEntry, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|noBlock, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	infos, err := folder.Readdir(-1)
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	listing := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		listing[i] = fs.FileInfoToDirEntry(info)
	}
	return listing, err
}

// Walk visits everything under root in order, following links, and enters a folder when visit
// returns true. A folder that cannot be entered is visited again with Err set.
// name is slash-separated and relative to root. A missing root is empty.
func (r *Reader) Walk(root string, visit func(name string, entry Entry) (enter bool)) error {
	return (&walk{Reader: r, visit: visit}).from(root)
}

func (w *walk) from(root string) error {
	w.inputs.Store(root, nil)
	if err := w.enter("", []string{root}, nil); err != nil {
		return err
	}
	if w.visited > MaxEntries {
		return w.Explain(root, fmt.Errorf("holds more than the limit of %d files and folders", MaxEntries))
	}
	return nil
}

type walk struct {
	*Reader
	visit   func(string, Entry) bool
	visited int
	// describes is set if the visit will want most entries' info.
	describes bool
}

func (w *walk) enter(prefix string, trail []string, info fs.FileInfo) error {
	dir := trail[len(trail)-1]
	if len(trail) > MaxDepth {
		return w.Explain(dir, fmt.Errorf("is nested deeper than the limit of %d folders", MaxDepth))
	}
	entries, err := w.readDir(dir, info, w.describes)
	for _, entry := range entries {
		if w.visited++; w.visited > MaxEntries {
			break
		}
		if entry.Linked && entry.IsDir && leadsBack(entry.Path, trail) {
			entry.IsDir, entry.Err = false, w.Explain(entry.Path, ErrLoop)
		}
		if entry.followable() {
			w.inputs.Store(entry.Path, nil)
		}
		name := prefix + entry.Name
		if !w.visit(name, entry) || !entry.IsDir {
			continue
		}
		if entry.Err = w.enter(name+"/", append(trail, entry.Path), entry.info); entry.Err != nil {
			w.visit(name, entry)
		}
	}
	return err
}

// leadsBack reports whether a link points at or above a folder that the walk is in.
func leadsBack(link string, trail []string) bool {
	known := Resolver{}
	target := known.Resolve(link)
	return slices.ContainsFunc(trail, func(dir string) bool {
		dir = known.Resolve(dir)
		_, below := Within(target, dir)
		return below || dir == target
	})
}
