package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// LedgerVersion is the format that this release writes.
const LedgerVersion = 1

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
	From    string     `json:"from,omitempty"`
	Lineage string     `json:"lineage,omitempty"`
	Digest  kit.Digest `json:"digest"`
	// Fields holds a digest per field of a value that is merged by field.
	Fields map[string]kit.Digest `json:"fields,omitempty"`
	// Sources want the slot. The first owns it.
	Sources []string `json:"sources"`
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
	// adopted marks the records that this run has taken over from another importer.
	adopted map[string]bool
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
	Slots     []Record                `json:"slots"`
}

// ReadLedger loads a ledger. A missing file is an empty ledger; a damaged one is an error.
func ReadLedger(d *disk.Reader, at Location) (*Ledger, error) {
	data, err := d.ReadFile(at.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ledger, err := parseLedger(at, data)
	if err != nil {
		return nil, fmt.Errorf("%w\nIt records what kitbag wrote here, so nothing was changed. Restore it from a backup, or move it "+
			"aside and import again: what is already in place then counts as your own, and is never updated or removed", d.Explain(at.Path, err))
	}
	return ledger, nil
}

func parseLedger(at Location, data []byte) (*Ledger, error) {
	ledger := &Ledger{Location: at, stored: data, records: map[string]*Record{}, trees: map[treeOwner]string{}, adopted: map[string]bool{}}
	if data == nil {
		data = []byte(cmp.Or(at.Seed, "{}"))
	}
	text, err := edit.DecodeText(data)
	if err == nil {
		err = json.Unmarshal([]byte(text), &ledger.Foreign)
	}
	body := ledgerBody{Version: LedgerVersion}
	if ours, ok := ledger.Foreign[ledgerKey]; ok && err == nil {
		body.Version = 0
		err = json.Unmarshal(ours, &body)
	}
	switch {
	case body.Version > LedgerVersion:
		return nil, fmt.Errorf("was written by a newer kitbag (format %d); upgrade to use it", body.Version)
	case err != nil:
		return nil, fmt.Errorf("is damaged: %w", err)
	case ledger.Foreign == nil || body.Version < 1:
		return nil, errors.New("is damaged: it has no format version")
	}
	ledger.foreignOnly = ledger.stored != nil && ledger.Foreign[ledgerKey] == nil
	delete(ledger.Foreign, ledgerKey)
	ledger.Sources, ledger.Variables = map[string]Registration{}, map[string]string{}
	ledger.Paused, ledger.Read.Sources, ledger.Read.Foreign = body.Paused, body.Sources, maps.Clone(ledger.Foreign)
	maps.Copy(ledger.Sources, body.Sources)
	maps.Copy(ledger.Variables, body.Variables)
	for _, record := range body.Slots {
		if record.Path == "" || record.Digest == "" || len(record.Sources) == 0 || at.Portable && !filepath.IsLocal(record.Path) {
			return nil, fmt.Errorf("is damaged: its record of %s %q is incomplete or points outside the project", record.Kind, record.Name)
		}
		ledger.Put(record.withPaths(at.absolute))
	}
	return ledger, nil
}

func (r Record) withPaths(convert func(string) string) Record {
	r.Path, r.Lock, r.From = convert(r.Path), convert(r.Lock), convert(r.From)
	return r
}

func (at Location) absolute(path string) string {
	if path == "" || filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	return filepath.Join(at.Base, path)
}

func (at Location) relative(path string) string {
	if name, ok := disk.Within(at.Base, path); ok {
		return name
	}
	if at.Portable {
		return ""
	}
	return path
}

// Get returns the record of a slot.
func (l *Ledger) Get(address Address) (Record, bool) {
	if record := l.records[address.key()]; record != nil {
		return *record, true
	}
	return Record{}, false
}

// Put adds or replaces a record.
func (l *Ledger) Put(record Record) {
	l.records[record.key()] = &record
	if record.Form == FormTree {
		l.trees[treeOwner{record.Sources[0], record.Kind, record.Name, record.From}] = record.Path
	}
}

// Drop stops tracking a slot.
func (l *Ledger) Drop(address Address) { delete(l.records, address.key()) }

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
	dir, ok := l.trees[treeOwner{source, item.Kind, item.Name, l.absolute(l.relative(item.From.Path))}]
	return dir, ok
}

// Forget stops tracking a source. What only it wanted becomes the user's own.
func (l *Ledger) Forget(source string) {
	delete(l.Sources, source)
	l.Paused = without(l.Paused, source)
	maps.DeleteFunc(l.Variables, func(place, _ string) bool { return strings.HasPrefix(place, source+" ") })
	for key, was := range l.records {
		record := *was
		if record.Sources = without(record.Sources, source); len(record.Sources) == 0 {
			delete(l.records, key)
		} else {
			l.records[key] = &record
		}
	}
}

func without(sources []string, source string) []string {
	return slices.DeleteFunc(slices.Clone(sources), func(other string) bool { return other == source })
}

// encode returns the ledger's file, or nil if it has nothing to say.
// Each record has a line, so that changes read well in version control.
func (l *Ledger) encode() ([]byte, error) {
	if len(l.Sources)+len(l.records) == 0 {
		return l.encodeForeign()
	}
	head := maps.Clone(l.Foreign)
	const mark = `"slots": null`
	body, err := json.Marshal(ledgerBody{Version: LedgerVersion, Sources: l.Sources, Paused: l.Paused, Variables: l.Variables})
	if err != nil {
		return nil, err
	}
	head[ledgerKey] = body
	frame, err := json.MarshalIndent(head, "", "  ")
	if err != nil {
		return nil, err
	}
	ours := bytes.Index(frame, []byte("\n  \""+ledgerKey+"\": {"))
	at := ours + bytes.Index(frame[ours:], []byte("\n    "+mark)) + len("\n    ")

	file := bytes.NewBuffer(append(make([]byte, 0, len(l.stored)+len(l.stored)/32+at), frame[:at]...))
	file.WriteString(`"slots": [`)
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	for i, record := range l.Records() {
		if i > 0 {
			file.WriteByte(',')
		}
		file.WriteString("\n      ")
		if err := encoder.Encode(record.withPaths(l.relative)); err != nil {
			return nil, err
		}
		file.Truncate(file.Len() - len("\n"))
	}
	file.WriteString("\n    ]")
	file.Write(frame[at+len(mark):])
	file.WriteByte('\n')
	return file.Bytes(), nil
}

func (l *Ledger) encodeForeign() ([]byte, error) {
	seed, _ := parseLedger(l.Location, nil)
	ours, err := json.MarshalIndent(l.Foreign, "", "  ")
	if fresh, _ := json.MarshalIndent(seed.Foreign, "", "  "); err != nil || bytes.Equal(ours, fresh) && !l.foreignOnly {
		return nil, err
	}
	if was, _ := json.MarshalIndent(l.Read.Foreign, "", "  "); l.foreignOnly && bytes.Equal(ours, was) {
		return l.stored, nil
	}
	return append(ours, '\n'), nil
}
