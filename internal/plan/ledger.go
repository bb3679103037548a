package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// LedgerVersion is the format that this release writes. Version 1 reads as version 2 with less said of each record.
const LedgerVersion = 2

// ledgerKey holds our data, since the file may be another importer's too.
const ledgerKey = "kitbag"

// Location is where a ledger is kept.
type Location struct {
	Path string `json:"path"`
	// Base is the folder that the ledger's paths are relative to, where they are inside it.
	Base string `json:"base"`
	// Seed is the JSON object that a new file starts as.
	Seed string `json:"seed,omitempty"`
	// Portable ledgers are shared through version control. They name nothing outside Base, and no times.
	Portable bool `json:"portable,omitempty"`
}

// Record is what the ledger knows of one slot. It holds digests, never values.
type Record struct {
	Address
	Kind kit.Kind `json:"kind"`
	Name string   `json:"name"`
	// From is the source file or folder that the value came from.
	From string `json:"from,omitempty"`
	// Inputs are the source's other files that fed the value, such as one for each ban on a server's tools.
	Inputs []string `json:"inputs,omitempty"`
	// Importer is the source's file that led to From, if another did.
	Importer string `json:"importer,omitempty"`
	// Detour is where links led the slot's folder when it was written.
	Detour string `json:"detour,omitempty"`
	// Origin is set if the source's item was itself a copy.
	Origin  *kit.Origin `json:"origin,omitempty"`
	Stance  kit.Stance  `json:"stance,omitempty"`
	Lineage string      `json:"lineage,omitempty"`
	Digest  kit.Digest  `json:"digest"`
	// Fields holds a digest per field of a value that is merged by field.
	Fields map[string]kit.Digest `json:"fields,omitempty"`
	// Sources want the slot. The first owns it.
	Sources []string `json:"sources"`
}

// IsOfVersion1 reports whether no run has described the record since the first release wrote it.
func (r *Record) IsOfVersion1() bool { return r.Stance == "" }

// Places returns all of the source's files and folders that fed the value.
func (r *Record) Places() []string { return append([]string{r.From}, r.Inputs...) }

// Item returns the item that the record was made for.
func (r *Record) Item() kit.Item {
	return kit.Item{Kind: r.Kind, Name: r.Name, From: kit.Position{Path: r.From}, Origin: r.Origin, Stance: r.Stance}
}

// Registration is what the ledger knows of one source. Package transfer gives the fields their meaning.
type Registration = json.RawMessage

// Ledger is what kitbag has written into one target, and from where.
type Ledger struct {
	Location
	Sources map[string]Registration
	// Paused lists the sources that an undo has stopped from syncing.
	Paused []string
	// Variables maps the place of each secret to the variable that stands for it.
	Variables map[string]string
	// Foreign holds the keys of the file that are not ours.
	Foreign map[string]json.RawMessage
	// Read is Sources and Foreign as they were before this run.
	Read struct{ Sources, Foreign map[string]json.RawMessage }

	records map[string]*Record
	trees   map[treeOwner]string
	// stored is the file as it was read; nil if there was none.
	stored []byte
	// foreignOnly is set if the file exists without our key.
	foreignOnly bool
}

type treeOwner struct {
	source string
	kind   kit.Kind
	name   string
	from   string
}

type ledgerBody struct {
	Version   int                     `json:"version"`
	Sources   map[string]Registration `json:"sources"`
	Paused    []string                `json:"paused,omitempty"`
	Variables map[string]string       `json:"variables,omitempty"`
	Slots     []*Record               `json:"slots"`
}

// NewLedger returns an empty ledger that is kept nowhere.
func NewLedger() *Ledger {
	return &Ledger{Sources: map[string]Registration{}, Variables: map[string]string{}, records: map[string]*Record{}, trees: map[treeOwner]string{}}
}

// Get returns the record of a slot.
func (l *Ledger) Get(address Address) (Record, bool) {
	if record := l.Find(address); record != nil {
		return *record, true
	}
	return Record{}, false
}

// Find is Get without a copy. It returns nil for a slot that is not tracked.
func (l *Ledger) Find(address Address) *Record { return l.records[address.MapKey()] }

// Put adds or replaces a record, which must not change afterwards.
func (l *Ledger) Put(record *Record) {
	l.records[record.MapKey()] = record
	if record.Form == FormTree {
		l.trees[treeOwner{record.Sources[0], record.Kind, record.Name, record.From}] = record.Path
	}
}

// Drop stops tracking a slot.
func (l *Ledger) Drop(address Address) { delete(l.records, address.MapKey()) }

// Revise carries out changes to records.
func (l *Ledger) Revise(revisions []Revision) {
	for _, revision := range revisions {
		if revision.Now != nil {
			l.Put(revision.Now)
		} else {
			l.Drop(revision.Was.Address)
		}
	}
}

// Records returns every record, in a fixed order. A record never changes: Put replaces it.
func (l *Ledger) Records() []*Record {
	records := make([]*Record, 0, len(l.records))
	for _, key := range slices.Sorted(maps.Keys(l.records)) {
		records = append(records, l.records[key])
	}
	return records
}

// TreeOf returns the folder that a source's item was written to.
func (l *Ledger) TreeOf(source string, item kit.Item) (string, bool) {
	dir, ok := l.trees[treeOwner{source, item.Kind, item.Name, l.Absolute(l.Relative(item.From.Path))}]
	return dir, ok
}

// RecordsOf returns the records of the slots that a source wants.
func (l *Ledger) RecordsOf(source string) []*Record {
	var records []*Record
	for _, record := range l.records {
		if slices.Contains(record.Sources, source) {
			records = append(records, record)
		}
	}
	return records
}

// Unregister drops what is remembered for repeating a source. Its records stay.
func (l *Ledger) Unregister(source string) {
	delete(l.Sources, source)
	l.Paused = Without(l.Paused, source)
}

// Forget stops tracking a source. What only it wanted becomes the user's own.
func (l *Ledger) Forget(source string) {
	l.Unregister(source)
	maps.DeleteFunc(l.Variables, func(place, _ string) bool { return strings.HasPrefix(place, source+" ") })
	for key, was := range l.records {
		record := *was
		if record.Sources = Without(record.Sources, source); len(record.Sources) == 0 {
			delete(l.records, key)
		} else {
			l.records[key] = &record
		}
	}
}

// Without returns a copy of a list of sources that lacks one.
func Without(sources []string, source string) []string {
	return slices.DeleteFunc(slices.Clone(sources), func(other string) bool { return other == source })
}
