package plan

import (
	"bytes"
	"cmp"

	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
)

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
	ledger := NewLedger()
	ledger.Location, ledger.stored = at, data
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
	ledger.Paused, ledger.Read.Sources, ledger.Read.Foreign = body.Paused, body.Sources, maps.Clone(ledger.Foreign)
	maps.Copy(ledger.Sources, body.Sources)
	maps.Copy(ledger.Variables, body.Variables)
	if slices.Contains(body.Slots, nil) {
		return nil, errors.New("is damaged: one of its records is null")
	}
	for _, record := range body.Slots {
		if record.Path == "" || record.Digest == "" || len(record.Sources) == 0 || at.Portable && !filepath.IsLocal(record.Path) {
			return nil, fmt.Errorf("is damaged: its record of %s %q is incomplete or points outside the project", record.Kind, record.Name)
		}
		*record = record.withPaths(at.Absolute)
		ledger.Put(record)
	}
	return ledger, nil
}

func (r Record) withPaths(convert func(string) string) Record {
	r.Path, r.Lock, r.From, r.Importer = convert(r.Path), convert(r.Lock), convert(r.From), convert(r.Importer)
	r.Inputs = slices.Clone(r.Inputs)
	for i, path := range r.Inputs {
		r.Inputs[i] = convert(path)
	}
	return r
}

// Absolute returns the path that a ledger's name stands for.
func (at Location) Absolute(path string) string {
	if path == "" || filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	return filepath.Join(at.Base, path)
}

// Relative returns a path as the ledger names it.
func (at Location) Relative(path string) string {
	if name, ok := disk.Within(at.Base, path); ok {
		return name
	}
	if at.Portable {
		return ""
	}
	return path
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
		if err := encoder.Encode(record.withPaths(l.Relative)); err != nil {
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
