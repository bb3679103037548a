package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/kitbag/kitbag/internal/kit"
)

// Limits on one skill.
const (
	MaxTreeFiles = 20_000
	MaxTreeSize  = 1 << 30
)

// retainBudget is how much tree content a run keeps in memory. The rest is read a second time.
const retainBudget = 8 << 20

var (
	generatedFolders = []string{".git", ".hg", ".svn", "node_modules", ".venv", "venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox"}
	desktopFiles     = []string{".DS_Store", "Thumbs.db", "desktop.ini"}
)

// TempPrefix starts the name of every file and folder that a run has not finished with.
const TempPrefix = ".kitbag-tmp-"

// Clutter reports whether a name is nobody's work: version control, dependencies, caches and the like.
func Clutter(name string) bool {
	return slices.Contains(generatedFolders, name) || slices.Contains(desktopFiles, name) || strings.HasPrefix(name, TempPrefix)
}

// Tree is a folder that has been read.
type Tree struct {
	Files kit.Tree
	// Omitted describes what was left out on purpose.
	Omitted []string
}

// ReadTree reads the files under root, following links. It leaves out clutter and credential
// files. inspect sees each file while its Data is at hand, and may replace it.
func (r *Reader) ReadTree(root string, inspect func(*kit.File)) (Tree, error) {
	return r.readTree(root, func(file *kit.File) {
		inspect(file)
		if file.Path != "" && r.retained.Add(file.Size) > retainBudget {
			file.Data = nil
		}
	})
}

// Fingerprint is ReadTree without the content. It reads a folder once per run.
func (r *Reader) Fingerprint(root string) (kit.Tree, error) {
	read, _ := r.trees.LoadOrStore(root, sync.OnceValues(func() (Tree, error) {
		return r.readTree(root, func(file *kit.File) { file.Data = nil })
	}))
	tree, err := read.(func() (Tree, error))()
	return tree.Files, err
}

func (r *Reader) readTree(root string, inspect func(*kit.File)) (Tree, error) {
	var (
		tree    Tree
		size    int64
		failure error
	)
	err := r.Walk(root, func(name string, entry Entry) bool {
		switch {
		case failure != nil:
			return false
		case Clutter(entry.Name):
			tree.Omitted = append(tree.Omitted, name)
			return false
		case entry.IsDir && entry.Err == nil:
			return true
		}
		file, err := r.readTreeFile(name, entry)
		if cause := omission(err); cause != nil {
			tree.Omitted = append(tree.Omitted, fmt.Sprintf("%s (%v)", name, cause))
			return false
		}
		if size += file.Size; err == nil && (size > MaxTreeSize || len(tree.Files) == MaxTreeFiles) {
			err = r.Explain(root, fmt.Errorf("is over the limit of %d files or %d MiB for one skill", MaxTreeFiles, MaxTreeSize>>20))
		}
		if failure = err; err == nil {
			inspect(&file)
			tree.Files = append(tree.Files, file)
		}
		return false
	})
	tree.Files.Sort()
	return tree, errors.Join(err, failure)
}

var errSpecial = errors.New("is a pipe, socket or device")

// omission returns the cause of an error that costs a tree only that one file.
func omission(err error) error {
	for _, cause := range []error{ErrCredential, ErrDangling, ErrLoop, errSpecial} {
		if errors.Is(err, cause) {
			return cause
		}
	}
	return nil
}

func (r *Reader) readTreeFile(name string, entry Entry) (kit.File, error) {
	if entry.Err != nil {
		return kit.File{}, entry.Err
	}
	info, linked, err := r.stat(entry.Path)
	if err != nil {
		return kit.File{}, r.Explain(entry.Path, err)
	}
	if err := r.admit(entry.Path, info, linked, refuseAccounts); err != nil {
		return kit.File{}, err
	}
	if !info.Mode().IsRegular() {
		return kit.File{}, errSpecial
	}
	data, err := readRegular(entry.Path, info, MaxFileSize)
	if err != nil {
		return kit.File{}, r.Explain(entry.Path, err)
	}
	file := kit.NewFile(name, data)
	file.Path, file.Executable, file.Private = entry.Path, executable(info), info.Mode().Perm()&0o044 == 0
	return file, nil
}

func executable(info fs.FileInfo) bool { return info.Mode().Perm()&0o100 != 0 }

// Content returns a file's bytes, reading them again if they were not kept.
func (r *Reader) Content(file kit.File) ([]byte, error) {
	if file.Data != nil {
		return file.Data, nil
	}
	again, err := r.readTreeFile(file.Name, Entry{Path: file.Path})
	if err == nil && again.Digest != file.Digest {
		err = errors.New("changed after the plan was made; run the command again")
	}
	return again.Data, r.Explain(file.Path, err)
}
