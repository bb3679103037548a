package apply

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// record makes the journal's entry for a plan, and saves the files that it will replace inside trees.
// aside says where each tree is kept that needs no saving.
func (j *Journal) record(p *plan.Plan, run Run, aside map[*plan.Decision]string) (*entry, error) {
	run.Version, run.Time, run.Routes, run.Summary = journalVersion, time.Now().UTC().Truncate(time.Second), p.Routes, p.Summary
	e := &entry{Run: run}
	for _, route := range p.Routes {
		source := sourceEntry{ID: route.ID, Root: route.Root, Private: route.Private}
		if route.Ledger != nil {
			source.Ledger, source.Was = route.Ledger.Path, route.Ledger.Read.Sources[route.ID]
			e.First = e.First || source.Was == nil && route.Ledger.Sources[route.ID] != nil
		}
		e.Sources = append(e.Sources, source)
	}
	for _, ledger := range p.Ledgers {
		kept := ledgerEntry{Location: ledger.Location}
		if !maps.EqualFunc(ledger.Foreign, ledger.Read.Foreign, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			kept.Foreign = ledger.Read.Foreign
		}
		e.Ledgers = append(e.Ledgers, kept)
	}
	for _, file := range p.Edits {
		e.Files = append(e.Files, fileEntry{File: file.File, Existed: file.Was != nil, Now: digestOfFile(file.Now), Back: delta(file.Was, file.Now)})
	}
	data := dataFile{path: j.dataPath(run.ID)}
	changes := slices.DeleteFunc(slices.Clone(p.Decisions), func(decision *plan.Decision) bool { return !decision.Changes() })
	e.Slots = make([]slotEntry, 0, len(changes))
	for _, decision := range changes {
		slot := recordSlot(p, decision)
		slot.Aside = aside[decision]
		if old, isTree := decision.Old.(kit.Tree); isTree && decision.Action.Writes() && slot.Aside == "" {
			now, _ := decision.New.(kit.Tree)
			slot.Parts = j.recordParts(&data, old, now)
		}
		e.Slots = append(e.Slots, slot)
	}
	return e, j.disk.Explain(data.path, data.close())
}

func digestOfFile(data []byte) kit.Digest {
	if data == nil {
		return ""
	}
	return kit.DigestOf(data)
}

func recordSlot(p *plan.Plan, d *plan.Decision) slotEntry {
	slot := slotEntry{Address: d.Address, Route: slices.Index(p.Routes, d.Route), Kind: d.Item.Kind, Name: d.Item.Name, From: d.Item.From.Path, Action: d.Action, Secret: d.Secret}
	for _, revision := range d.Revisions {
		change := recordEntry{Was: revision.Was}
		if revision.Now != nil {
			change.Digest, change.Sources = revision.Now.Digest, revision.Now.Sources
		}
		slot.Records = append(slot.Records, change)
	}
	if !d.Action.Writes() {
		return slot
	}
	slot.Now, slot.Detour = plan.Digest(d.New), p.State.Detour(d.Address, d.Route.Root)
	if d.Syntax == "" {
		return slot
	}
	if d.Old != nil {
		slot.Old, _ = edit.Map{{Key: "value", Value: d.Old}}.MarshalJSON()
	}
	document, _ := p.State.Document(d.File)
	containers := d.Keys
	if d.Form == plan.FormKey {
		containers = d.Keys[:len(d.Keys)-1]
	}
	for ; slot.Made < len(containers); slot.Made++ {
		if _, existed := document.Get(containers[:len(containers)-slot.Made]...); existed {
			break
		}
	}
	if d.Form == plan.FormKey && d.New == nil {
		slot.Next = p.KeyAfter(d)
	}
	return slot
}

func (j *Journal) recordParts(data *dataFile, old, now kit.Tree) []partEntry {
	var parts []partEntry
	for _, name := range kit.Differing(old, now) {
		file, _ := now.Find(name)
		part := partEntry{Name: name, Now: file.Digest}
		if file, existed := old.Find(name); existed {
			content, err := j.disk.Content(file)
			part.Was = &oldFile{Offset: data.size, Size: int64(len(content)), Executable: file.Executable, Private: file.Private}
			data.write(content, err)
		}
		parts = append(parts, part)
	}
	return parts
}

// dataFile is created by its first write, and remembers its first failure.
type dataFile struct {
	path   string
	file   *os.File
	buffer *bufio.Writer
	size   int64
	err    error
}

func (d *dataFile) write(content []byte, readErr error) {
	if d.err == nil {
		d.err = readErr
	}
	if d.file == nil && d.err == nil {
		d.file, d.err = os.OpenFile(d.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		d.buffer = bufio.NewWriterSize(d.file, 256<<10)
	}
	if d.size += int64(len(content)); d.err == nil {
		_, d.err = d.buffer.Write(content)
	}
}

func (d *dataFile) close() error {
	if d.file == nil {
		return d.err
	}
	return errors.Join(d.err, d.buffer.Flush(), d.file.Sync(), d.file.Close())
}
