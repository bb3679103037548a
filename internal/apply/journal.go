package apply

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

const (
	// journalVersion 1 lacks the place that each item was read from.
	journalVersion = 2
	// keptRuns is how many runs stay in the journal, besides each source's first import.
	keptRuns = 50
)

// Run is one entry of the history. It is the first line of its file in the journal.
type Run struct {
	Version int                 `json:"version"`
	ID      int                 `json:"id"`
	Time    time.Time           `json:"time"`
	Command string              `json:"command"`
	Routes  []*plan.Route       `json:"routes"`
	Summary map[plan.Action]int `json:"summary"`
	// First marks the first import of a source into a target.
	First  bool `json:"first,omitempty"`
	Undone bool `json:"undone,omitempty"`
	// Undoes is set while an undo is being committed.
	Undoes int `json:"undoes,omitempty"`
}

// entry is all that reversing a run takes. It is the second line of the run's file.
type entry struct {
	Run     `json:"-"`
	Sources []sourceEntry `json:"sources"`
	Ledgers []ledgerEntry `json:"ledgers"`
	Files   []fileEntry   `json:"files"`
	// Slots follow the rest, a line each, so that a huge run is never in memory twice.
	Slots     []slotEntry `json:"-"`
	SlotCount int         `json:"slots"`
	// Created lists the folders and lock files that the run made, outermost first.
	Created []string `json:"created,omitempty"`
	// Staging lists the folders that hold the run's temporary files.
	Staging []string `json:"staging,omitempty"`
}

// sourceEntry goes with the route of the same index.
type sourceEntry struct {
	ID      string `json:"id"`
	Root    string `json:"root"`
	Private bool   `json:"private,omitempty"`
	Ledger  string `json:"ledger,omitempty"`
	// Was is the source's earlier registration.
	Was json.RawMessage `json:"was,omitempty"`
}

type ledgerEntry struct {
	plan.Location
	// Foreign holds another importer's keys as they were, if the run changed them.
	Foreign map[string]json.RawMessage `json:"foreign,omitempty"`
}

// fileEntry restores a file's exact bytes for as long as nobody has saved it again.
type fileEntry struct {
	plan.File
	Existed bool       `json:"existed,omitempty"`
	Now     kit.Digest `json:"now,omitempty"`
	Back    []piece    `json:"back,omitempty"`
}

type slotEntry struct {
	plan.Address
	Route int      `json:"route,omitempty"`
	Kind  kit.Kind `json:"kind"`
	Name  string   `json:"name"`
	// From is the file or folder that the item was read from.
	From string `json:"from,omitempty"`
	// Detour is where links led the slot's folder.
	Detour string      `json:"detour,omitempty"`
	Action plan.Action `json:"action"`
	Secret bool        `json:"secret,omitempty"`
	// Old is the value of a key or member before the run, and Now the digest of any slot after it.
	Old json.RawMessage `json:"old,omitempty"`
	Now kit.Digest      `json:"now,omitempty"`
	// Next is the key that a removed key stood before.
	Next string `json:"next,omitempty"`
	// Made is how many enclosing maps and lists the run created.
	Made int `json:"made,omitempty"`
	// Aside is where an undo moves a folder that it removes whole. That is kept until the undo has committed, in place of Parts.
	Aside string `json:"aside,omitempty"`
	// Parts are the files that the run changed in a tree that was there before.
	Parts   []partEntry   `json:"parts,omitempty"`
	Records []recordEntry `json:"records,omitempty"`
}

type partEntry struct {
	Name string     `json:"name"`
	Now  kit.Digest `json:"now,omitempty"`
	// Was is nil for a file that the run added.
	Was *oldFile `json:"was,omitempty"`
}

// oldFile is a file whose bytes lie in the run's data file.
type oldFile struct {
	Offset     int64 `json:"offset"`
	Size       int64 `json:"size"`
	Executable bool  `json:"executable,omitempty"`
	Private    bool  `json:"private,omitempty"`
}

// recordEntry is a ledger record as it was, and what the run made of it.
type recordEntry struct {
	Was     *plan.Record `json:"was,omitempty"`
	Digest  kit.Digest   `json:"digest,omitempty"`
	Sources []string     `json:"sources,omitempty"`
}

func (j *Journal) journalDir() string { return filepath.Join(j.Dir, "journal") }

func (j *Journal) runPath(id int) string {
	return filepath.Join(j.journalDir(), fmt.Sprintf("%06d.json", id))
}

func (j *Journal) dataPath(id int) string { return strings.TrimSuffix(j.runPath(id), "json") + "data" }

// pendingPath holds the entry of the run that is being committed. Renaming it is the commit.
func (j *Journal) pendingPath() string { return filepath.Join(j.journalDir(), "pending") }

// Interrupted reports whether a run is under way or was cut short.
func (j *Journal) Interrupted() bool {
	_, err := os.Lstat(j.pendingPath())
	return err == nil
}

func (e *entry) save(path string) error {
	e.SlotCount = len(e.Slots)
	return writeStream(path, func(out *bufio.Writer) {
		encoder := json.NewEncoder(out)
		// Nothing in an entry can fail to encode.
		_, _ = encoder.Encode(e.Run), encoder.Encode(e)
		for i := range e.Slots {
			_ = encoder.Encode(&e.Slots[i])
		}
	})
}

// extent is how much of a run's file is read.
type extent int

const (
	onlyRun extent = iota
	withoutSlots
	whole
)

func (j *Journal) read(path string, wanted extent) (*entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, j.disk.Explain(path, err)
	}
	defer file.Close()
	var e entry
	decoder := json.NewDecoder(bufio.NewReader(file))
	if err = decoder.Decode(&e.Run); err == nil && e.Version > journalVersion {
		return nil, j.disk.Explain(path, errors.New("was written by a newer kitbag; upgrade to use it"))
	}
	if err == nil && wanted > onlyRun {
		err = decoder.Decode(&e)
	}
	for err == nil && wanted == whole && len(e.Slots) < e.SlotCount {
		var slot slotEntry
		err = decoder.Decode(&slot)
		e.Slots = append(e.Slots, slot)
	}
	if err != nil || wanted > onlyRun && len(e.Sources) != len(e.Routes) {
		return nil, j.disk.Explain(path, errors.New("is damaged; move it aside to go on without it"))
	}
	return &e, nil
}

func (j *Journal) ids() ([]int, error) {
	names, err := os.ReadDir(j.journalDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, j.disk.Explain(j.journalDir(), err)
	}
	var ids []int
	for _, name := range names {
		if id, err := strconv.Atoi(strings.TrimSuffix(name.Name(), ".json")); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// History returns the runs in the journal, newest first.
func (j *Journal) History() ([]Run, error) {
	ids, err := j.ids()
	runs := []Run{}
	for _, id := range slices.Backward(ids) {
		e, err := j.read(j.runPath(id), onlyRun)
		if err != nil {
			return nil, err
		}
		runs = append(runs, e.Run)
	}
	return runs, err
}

// Discard takes a run out of the journal, so that it can no longer be undone.
func (j *Journal) Discard(id int) {
	_, _ = os.Remove(j.runPath(id)), os.Remove(j.dataPath(id))
}

func (j *Journal) prune(ids []int) {
	for _, id := range ids[:max(len(ids)-keptRuns, 0)] {
		if e, err := j.read(j.runPath(id), onlyRun); err == nil && (!e.First || e.Undone) {
			j.Discard(id)
		}
	}
}
