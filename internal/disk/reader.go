// Package disk is the only way that readers and writers look at the machine. It refuses
// credential files, bounds what it reads, and notes what it was asked, so that a later run
// can tell cheaply whether anything has changed.
package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/secret"
)

// The largest files that are read.
const (
	MaxFileSize = 128 << 20 // configuration, and the files of a skill
	MaxTextSize = 8 << 20   // instructions, memories and prompts
)

// Reader is a read-only view of the machine. It is safe for concurrent use.
type Reader struct {
	Home string
	// OS is a GOOS value. It decides where agents keep their files.
	OS string

	*shared
	// masked stands in for the content of files; a nil value hides a file or folder.
	masked map[string][]byte
	inputs *sync.Map // the paths whose content this view has asked for
}

// shared is what all views of one run have in common.
type shared struct {
	getenv      func(string) string
	witness     *recorder
	digests     *digests
	credentials []fs.FileInfo
	retained    atomic.Int64 // bytes of tree content kept in memory
	trees       sync.Map     // folder → func() (Tree, error), for Fingerprint

	readIgnoreList sync.Once
	ignoreList     *secret.IgnoreList
}

// New returns a view of this machine.
func New() (*Reader, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("cannot find your home folder: %w", err)
	}
	return At(home, runtime.GOOS, os.Getenv), nil
}

// At returns a view with the given home, system and environment.
func At(home, system string, getenv func(string) string) *Reader {
	common := &shared{getenv: getenv, witness: newRecorder(), digests: &digests{known: map[sighting]recalled{}}}
	return &Reader{Home: filepath.Clean(home), OS: system, shared: common, inputs: &sync.Map{}}
}

// Fresh returns a reader that looks at every file again.
func (r *Reader) Fresh() *Reader {
	fresh := At(r.Home, r.OS, r.getenv)
	fresh.digests = r.digests
	return fresh
}

// View returns a reader with its own list of inputs, in which the masked files have
// other content. A nil value hides a file or folder.
func (r *Reader) View(masked map[string][]byte) *Reader {
	return &Reader{Home: r.Home, OS: r.OS, shared: r.shared, masked: masked, inputs: &sync.Map{}}
}

// Inputs lists the files that this view has asked for, the folders that it has walked, and the links in those.
func (r *Reader) Inputs() []string {
	var paths []string
	for path := range r.inputs.Range {
		paths = append(paths, path.(string))
	}
	return paths
}

// Getenv returns an environment variable that says where files are. Never use it for a secret.
func (r *Reader) Getenv(name string) string {
	value := r.getenv(name)
	r.witness.variable(name, value)
	return value
}

// Expand makes a path absolute: "~" is the home, and a relative path starts from base,
// or from the working directory if base is empty.
func (r *Reader) Expand(path, base string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, "~"+string(filepath.Separator)) {
		return filepath.Join(r.Home, path[1:])
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Show spells a path for people, with "~" for the home.
func (r *Reader) Show(path string) string {
	if path == r.Home {
		return "~"
	}
	if rest, ok := Within(r.Home, path); ok {
		return "~/" + rest
	}
	return path
}

// Stat describes a file, following links.
func (r *Reader) Stat(path string) (fs.FileInfo, error) {
	info, _, err := r.stat(path)
	return info, r.Explain(path, err)
}

// IsDir reports whether path is a folder, or a link to one.
func (r *Reader) IsDir(path string) bool {
	info, _, err := r.stat(path)
	return err == nil && info.IsDir()
}

// IsVacant reports whether a file is missing, or empty as in the middle of a save or on a full disk.
// A configuration file is empty with nothing but a line break, too: no program means that as its content.
func (r *Reader) IsVacant(path string) bool {
	info, _, err := r.stat(path)
	switch {
	case err != nil:
		return r.masked[path] == nil
	case info.Size() == 0:
		return true
	case info.Size() > int64(len("\uFEFF\r\n")) || strings.EqualFold(filepath.Ext(path), ".md"):
		return false
	}
	text, _ := r.ReadText(path) // whoever parses the file reports a failure
	return strings.TrimSpace(text) == ""
}

// IsLink reports whether path itself is a link.
func (r *Reader) IsLink(path string) bool {
	_, linked, _ := r.stat(path)
	return linked
}

// Exists reports whether anything is at path, even something that cannot be read.
func (r *Reader) Exists(path string) bool {
	_, _, err := r.stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (r *Reader) stat(path string) (info fs.FileInfo, linked bool, err error) {
	if content, ok := r.masked[path]; ok && content == nil {
		return nil, false, fs.ErrNotExist
	}
	info, err = os.Lstat(path)
	if linked = err == nil && info.Mode()&fs.ModeSymlink != 0; linked {
		info, err = os.Stat(path)
	}
	r.witness.file(path, info, false)
	if linked && errors.Is(err, fs.ErrNotExist) {
		err = ErrDangling
	}
	return info, linked, err
}

// ReadFile returns the bytes of a configuration file. A missing file is fs.ErrNotExist.
func (r *Reader) ReadFile(path string) ([]byte, error) {
	return r.readInput(path, MaxFileSize, refuseCredentials)
}

// ReadCredentials is ReadFile for a credential file. Call it only where the user asked for that.
func (r *Reader) ReadCredentials(path string) ([]byte, error) {
	return r.readInput(path, MaxFileSize, refuseNothing)
}

// ReadText returns a file whose words will be carried, without BOM and with LF line ends.
func (r *Reader) ReadText(path string) (string, error) {
	data, err := r.readInput(path, MaxTextSize, refuseAccounts)
	if err != nil {
		return "", err
	}
	text, err := edit.DecodeText(data)
	return text, r.Explain(path, err)
}

// ReadDocument parses a configuration file. A missing file gives an empty document.
func (r *Reader) ReadDocument(syntax edit.Syntax, path string) (*edit.Document, error) {
	data, err := r.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	document, err := edit.Parse(syntax, data)
	return document, r.Explain(path, err)
}

func (r *Reader) readInput(path string, limit int64, guard refusal) ([]byte, error) {
	r.inputs.Store(path, nil)
	info, linked, err := r.stat(path)
	if err == nil {
		err = r.admit(path, info, linked, guard)
	}
	content := r.masked[path]
	if err != nil && (content == nil || !errors.Is(err, fs.ErrNotExist)) {
		return nil, r.Explain(path, err)
	}
	if content != nil {
		return content, nil
	}
	data, err := readRegular(path, info, limit)
	return data, r.Explain(path, err)
}

func readRegular(path string, info fs.FileInfo, limit int64) ([]byte, error) {
	return readRegularIn(nil, path, info, limit)
}

func readRegularIn(spare []byte, path string, info fs.FileInfo, limit int64) ([]byte, error) {
	switch {
	case info.IsDir():
		return nil, errors.New("is a folder, where a file belongs")
	case !info.Mode().IsRegular():
		return nil, errors.New("is a pipe, socket or device, where a file belongs")
	case info.Size() > limit:
		return nil, fmt.Errorf("is larger than the limit of %d MiB", limit>>20)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|noBlock, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// One byte more shows a file that has grown since it was measured.
	size := int(info.Size()) + 1
	if len(spare) < size {
		spare = make([]byte, size)
	}
	data := spare[:size]
	n, err := io.ReadAtLeast(file, data, max(len(data)-1, 1))
	if n == len(data) || n < len(data)-1 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		return nil, errors.New("changed while it was being read; try again")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data[:n], nil
}
