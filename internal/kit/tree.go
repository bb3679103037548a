package kit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

// Digest identifies content: the first 128 bits of its SHA-256, in hex.
type Digest string

// DigestOf returns the digest of data.
func DigestOf(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:16]))
}

// HasModes is false where files have no executable bit. Trees are compared without it there.
const HasModes = runtime.GOOS != "windows"

// File is one file of a tree.
type File struct {
	// Name is slash-separated and relative to the tree.
	Name       string
	Executable bool
	// Private files are closed to other users, and their copies are too.
	Private bool
	Size    int64
	// Data is the content. To bound memory it may be nil, and then comes from Load or is read again from Path.
	Data []byte
	Load func() ([]byte, error)
	// Path is where the file was read. It is empty once Data differs from what is there.
	Path string
	// Digest is empty until the file has been read.
	Digest Digest
}

// NewFile returns a file that exists only in memory.
func NewFile(name string, data []byte) File {
	if data == nil {
		data = []byte{}
	}
	return File{Name: name, Size: int64(len(data)), Data: data, Digest: DigestOf(data)}
}

// WithData returns the file with other content.
func (f File) WithData(data []byte) File {
	changed := NewFile(f.Name, data)
	changed.Executable, changed.Private = f.Executable, f.Private
	return changed
}

// Tree is the files of a folder, sorted by name.
type Tree []File

// Find returns the file with the given name.
func (t Tree) Find(name string) (File, bool) {
	if i, ok := t.search(name); ok {
		return t[i], true
	}
	return File{}, false
}

// With returns a copy of the tree with one file added or replaced.
func (t Tree) With(file File) Tree {
	i, ok := t.search(file.Name)
	if ok {
		return slices.Concat(t[:i], Tree{file}, t[i+1:])
	}
	return slices.Concat(t[:i], Tree{file}, t[i:])
}

// Sort puts the files in order.
func (t Tree) Sort() {
	slices.SortFunc(t, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
}

func (t Tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t, name, func(f File, name string) int { return strings.Compare(f.Name, name) })
}

// Digest covers the names, content and executable bits of a tree whose files have been read.
func (t Tree) Digest() Digest {
	var listing []byte
	for _, file := range t {
		listing = append(append(append(listing, file.Name...), 0), file.Digest...)
		if file.Executable && HasModes {
			listing = append(listing, 'x')
		}
		listing = append(listing, 0)
	}
	return DigestOf(listing)
}

// Differing returns the names of the files that two trees do not have alike, in order.
func Differing(a, b Tree) []string {
	var names []string
	for _, file := range slices.Concat(a, b) {
		one, _ := a.Find(file.Name)
		if other, _ := b.Find(file.Name); one.Digest != other.Digest || HasModes && one.Executable != other.Executable {
			names = append(names, file.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckName says why a file that comes from someone else may not have a name. It must stay inside its tree on every system.
func CheckName(name string) error {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || strings.Trim(part, ". ") == "" || strings.EqualFold(strings.TrimRight(part, ". "), ".git") ||
			strings.ContainsFunc(part, func(r rune) bool { return r < ' ' || r == '\\' || r == ':' || r == 0x7f }) || len(part) > 255 || len(name) > 1024 {
			return fmt.Errorf("the path %.200q could lead outside its folder", name)
		}
	}
	return nil
}

// Check is CheckName for every file, and also refuses two that one system would take for the same.
func (t Tree) Check() error {
	files := map[string]bool{}
	for _, file := range t {
		if err := CheckName(file.Name); err != nil {
			return err
		}
		if files[strings.ToLower(file.Name)] {
			return fmt.Errorf("the path %q is there twice", file.Name)
		}
		files[strings.ToLower(file.Name)] = true
	}
	for _, file := range t {
		for dir := path.Dir(file.Name); dir != "."; dir = path.Dir(dir) {
			if files[strings.ToLower(dir)] {
				return fmt.Errorf("the path %q is both a file and a folder", dir)
			}
		}
	}
	return nil
}
