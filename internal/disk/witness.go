package disk

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
)

// stamp is what stat says of a path. It is zero for one that is missing.
type stamp struct {
	mode, size, modified, changed, inode int64
}

// stampOf leaves out the times of a folder that was only looked for: its content did not matter.
func stampOf(info fs.FileInfo, listed bool) stamp {
	if info == nil {
		return stamp{}
	}
	if info.IsDir() && !listed {
		return stamp{mode: int64(fs.ModeDir)}
	}
	changed, inode := identity(info)
	return stamp{int64(info.Mode()), info.Size(), info.ModTime().UnixNano(), changed, inode}
}

func (s stamp) appendTo(data []byte) []byte {
	for _, number := range [...]int64{s.mode, s.size, s.modified, s.changed, s.inode} {
		data = binary.AppendVarint(data, number)
	}
	return data
}

// seal is a stamp in few bytes, since a run keeps one for every file. Its lowest bit marks a folder that was listed.
type seal int64

func (s stamp) seal() seal {
	sum := fnv.New64a()
	_, _ = sum.Write(s.appendTo(make([]byte, 0, 64)))
	sealed := seal(sum.Sum64()) << 1
	if fs.FileMode(s.mode).IsDir() && s.modified != 0 {
		sealed |= 1
	}
	return sealed
}

func (s seal) listed() bool { return s&1 != 0 }

// settledBy reports whether an edit after the given time is sure to change the stamp.
// One within the same tick of the file system's clock would not.
func (s stamp) settledBy(when time.Time) bool {
	last, tick := max(s.modified, s.changed), 20*time.Millisecond
	if last%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Unix(0, last).Add(tick).Before(when)
}

// recorder notes what a run has looked at.
type recorder struct {
	began     time.Time
	mu        sync.Mutex
	files     map[string]seal
	variables map[string]kit.Digest
	// hasty is set once a file was changed too recently for its stamp to be trusted.
	hasty bool
}

func newRecorder() *recorder {
	return &recorder{began: time.Now(), files: map[string]seal{}, variables: map[string]kit.Digest{}}
}

func (r *recorder) file(path string, info fs.FileInfo, listed bool) {
	now := stampOf(info, listed)
	sealed, settled := now.seal(), now.settledBy(r.began)
	r.mu.Lock()
	defer r.mu.Unlock()
	// The first look counts, so that a change during the run shows in the next.
	if earlier, ok := r.files[path]; !ok || listed && !earlier.listed() {
		r.files[path], r.hasty = sealed, r.hasty || !settled
	}
}

func (r *recorder) variable(name, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.variables[name] = kit.DigestOf([]byte(value))
}

// Consulted lists every path that any view of this run has looked at or looked for.
// The value tells whether it is a folder that was listed.
func (r *Reader) Consulted() map[string]bool {
	r.witness.mu.Lock()
	defer r.witness.mu.Unlock()
	paths := make(map[string]bool, len(r.witness.files))
	for path, sealed := range r.witness.files {
		paths[path] = sealed.listed()
	}
	return paths
}

// Witness encodes the state of everything that this run has looked at.
// It fails if a file was changed too recently for its stamp to be trusted.
func (r *Reader) Witness() ([]byte, bool) {
	r.witness.mu.Lock()
	defer r.witness.mu.Unlock()
	data := binary.AppendVarint(nil, int64(len(r.witness.variables)))
	for name, digest := range r.witness.variables {
		data = appendText(appendText(data, name), string(digest))
	}
	for path, sealed := range r.witness.files {
		data = binary.AppendVarint(appendText(data, path), int64(sealed))
	}
	return data, !r.witness.hasty
}

// Unchanged reports whether everything in a witness is still as it was.
func (r *Reader) Unchanged(witness []byte) bool {
	in := decoder{data: witness}
	for n := in.number(); n > 0 && !in.broken; n-- {
		if name, digest := in.text(), in.text(); kit.DigestOf([]byte(r.getenv(name))) != kit.Digest(digest) {
			return false
		}
	}
	var (
		paths []string
		seals []seal
	)
	for len(in.data) > 0 && !in.broken {
		paths = append(paths, in.text())
		seals = append(seals, seal(in.number()))
	}
	return !in.broken && nil == parallel.Try(len(paths), func(i int) error {
		if info, _ := os.Stat(paths[i]); stampOf(info, seals[i].listed()).seal() != seals[i] {
			return errChanged
		}
		return nil
	})
}

var errChanged = errors.New("changed")

func appendText(data []byte, text string) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

type decoder struct {
	data   []byte
	broken bool
}

func (d *decoder) number() int64 {
	number, n := binary.Varint(d.data)
	d.broken = d.broken || n <= 0
	d.data = d.data[max(n, 0):]
	return number
}

func (d *decoder) text() string {
	n := d.number()
	if d.broken = d.broken || n < 0 || n > int64(len(d.data)); d.broken {
		return ""
	}
	text := string(d.data[:n])
	d.data = d.data[n:]
	return text
}
