package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"sync"
	"time"

	"github.com/kitbag/kitbag/internal/kit"
)

// digests remembers the content of skills' files by their stamps, so that an unchanged one is not read again.
type digests struct {
	mu    sync.Mutex
	known map[sighting]recalled
}

// sighting stands for one state of one file, read for one purpose.
type sighting [16]byte

type recalled struct {
	digest [16]byte
	used   bool
}

// purpose keeps a file that was only fingerprinted from passing for one that was inspected.
type purpose byte

const (
	toFingerprint purpose = iota
	toInspect
)

// sight identifies a file as it is now. It fails for one that was changed too recently for its stamp to be trusted.
func sight(path string, info fs.FileInfo, why purpose, began time.Time) (sighting, bool) {
	s := stampOf(info, false)
	sum := sha256.Sum256(s.appendTo(append(append(make([]byte, 0, 256), path...), 0, byte(why))))
	return sighting(sum[:]), s.settledBy(began)
}

func (d *digests) recall(seen sighting) (kit.Digest, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry, ok := d.known[seen]
	if !ok {
		return "", false
	}
	d.known[seen] = recalled{entry.digest, true}
	return kit.Digest(hex.EncodeToString(entry.digest[:])), true
}

func (d *digests) keep(seen sighting, digest kit.Digest) {
	entry := recalled{used: true}
	_, _ = hex.Decode(entry.digest[:], []byte(digest)) // a digest is always hex
	d.mu.Lock()
	defer d.mu.Unlock()
	d.known[seen] = entry
}

const digestEntrySize = len(sighting{}) + len(recalled{}.digest)

// Digests encodes what this run has learnt or confirmed of skills' files, for Recall in a later one.
func (r *Reader) Digests() []byte {
	r.digests.mu.Lock()
	defer r.digests.mu.Unlock()
	data := make([]byte, 0, len(r.digests.known)*digestEntrySize)
	for seen, entry := range r.digests.known {
		if entry.used {
			data = append(append(data, seen[:]...), entry.digest[:]...)
		}
	}
	return data
}

// Recall starts from an earlier run's Digests. Call it before reading.
func (r *Reader) Recall(data []byte) {
	if len(data) > 0 {
		// A run that repeats writes few files, so keeping content would be a waste.
		r.retained.Store(retainBudget)
	}
	r.digests.known = make(map[sighting]recalled, len(data)/digestEntrySize)
	for ; len(data) >= digestEntrySize; data = data[digestEntrySize:] {
		r.digests.known[sighting(data)] = recalled{digest: [16]byte(data[len(sighting{}):])}
	}
}
