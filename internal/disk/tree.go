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
	// Links are the paths of the links in it.
	Links []string
	// Dangling are those that lead nowhere, or round in a loop.
	Dangling []string
}

// ReadTree reads the files under root, following links. It leaves out clutter and credential files.
// inspect sees a file while its Data is at hand, and may replace it. If it finds the file plain,
// a later run that has recalled this one's Digests neither reads nor inspects it for as long as it is unchanged.
func (r *Reader) ReadTree(root string, inspect func(*kit.File) (plain bool)) (Tree, error) {
	return r.readTree(root, toInspect, func(file *kit.File) bool {
		plain := inspect(file)
		if file.Path != "" && r.retained.Add(file.Size) > retainBudget {
			file.Data = nil
		}
		return plain
	})
}

// Fingerprint is ReadTree without the content. It reads a folder once per run.
func (r *Reader) Fingerprint(root string) (kit.Tree, error) {
	tree, err := r.fingerprint(root)
	return tree.Files, err
}

// LinksIn lists the links that Fingerprint meets in a folder.
func (r *Reader) LinksIn(root string) []string {
	tree, _ := r.fingerprint(root) // a folder that cannot be read is never written
	return tree.Links
}

func (r *Reader) fingerprint(root string) (Tree, error) {
	read, _ := r.trees.LoadOrStore(root, sync.OnceValues(func() (Tree, error) {
		return r.readTree(root, toFingerprint, func(file *kit.File) bool {
			file.Data = nil
			return true
		})
	}))
	return read.(func() (Tree, error))()
}

func (r *Reader) readTree(root string, why purpose, inspect func(*kit.File) bool) (Tree, error) {
	listed, tree, err := r.listTree(root)
	if err != nil {
		return Tree{}, err
	}
	tree.Files = make(kit.Tree, len(listed))
	for i, one := range listed {
		mode := one.Mode().Perm()
		tree.Files[i] = kit.File{Name: one.name, Path: one.path, Size: one.Size(), Executable: mode&0o100 != 0, Private: mode&0o044 == 0}
		if err := r.learn(&tree.Files[i], one.FileInfo, why, inspect); err != nil {
			return Tree{}, err
		}
	}
	tree.Files.Sort()
	return tree, nil
}

type listedFile struct {
	fs.FileInfo
	name, path string
}

// listTree opens no file, so that a tree past the limits is refused quickly.
func (r *Reader) listTree(root string) (files []listedFile, rest Tree, failure error) {
	var size int64
	visit := func(name string, entry Entry) bool {
		if entry.followable() {
			rest.Links = append(rest.Links, entry.Path)
		}
		switch {
		case failure != nil:
			return false
		case Clutter(entry.Name):
			rest.Omitted = append(rest.Omitted, name)
			return false
		case entry.IsDir && entry.Err == nil:
			return true
		}
		info, err := r.statTreeFile(entry)
		if errors.Is(err, ErrDangling) || errors.Is(err, ErrLoop) {
			rest.Dangling = append(rest.Dangling, entry.Path)
		}
		if cause := omission(err); cause != nil {
			rest.Omitted = append(rest.Omitted, fmt.Sprintf("%s (%v)", name, cause))
		} else if failure = err; failure == nil {
			files, size = append(files, listedFile{info, name, entry.Path}), size+info.Size()
		}
		if size > MaxTreeSize || len(files) > MaxTreeFiles {
			failure = r.Explain(root, fmt.Errorf("is over the limit of %d files or %d MiB for one skill", MaxTreeFiles, MaxTreeSize>>20))
		}
		return false
	}
	err := (&walk{Reader: r, visit: visit, describes: true}).from(root)
	return files, rest, errors.Join(err, failure)
}

// learn gives a file its digest: the remembered one if it is unchanged, else by reading and inspecting it.
func (r *Reader) learn(file *kit.File, info fs.FileInfo, why purpose, inspect func(*kit.File) bool) (err error) {
	seen, trusted := sight(file.Path, info, why, r.witness.began)
	if digest, known := r.digests.recall(seen); known {
		file.Digest = digest
		return nil
	}
	if file.Data, err = readRegular(file.Path, info, MaxFileSize); err != nil {
		return r.Explain(file.Path, err)
	}
	file.Digest = kit.DigestOf(file.Data)
	if inspect(file) && trusted {
		r.digests.keep(seen, file.Digest)
	}
	return nil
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

// statTreeFile describes one file of a tree, if it may be read.
func (r *Reader) statTreeFile(entry Entry) (fs.FileInfo, error) {
	if entry.Err != nil {
		return nil, entry.Err
	}
	info, linked := entry.info, false
	if info != nil {
		r.witness.file(entry.Path, info, false)
	} else {
		var err error
		if info, linked, err = r.stat(entry.Path); err != nil {
			return nil, r.Explain(entry.Path, err)
		}
	}
	if err := r.admit(entry.Path, info, linked, refuseAccounts); err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errSpecial
	}
	return info, nil
}

// Content returns a file's bytes, reading them again if they were not kept.
func (r *Reader) Content(file kit.File) ([]byte, error) { return r.ContentIn(nil, file) }

// ContentIn is Content that reads into spare, if the file fits.
func (r *Reader) ContentIn(spare []byte, file kit.File) (data []byte, err error) {
	if file.Data != nil {
		return file.Data, nil
	}
	if file.Load != nil {
		return file.Load()
	}
	info, err := r.statTreeFile(Entry{Path: file.Path})
	if err == nil {
		data, err = readRegularIn(spare, file.Path, info, MaxFileSize)
	}
	if err == nil && kit.DigestOf(data) != file.Digest {
		err = errors.New("changed after the plan was made; run the command again")
	}
	return data, r.Explain(file.Path, err)
}
