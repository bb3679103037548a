package plan

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Edit is all that a run does to one file.
type Edit struct {
	File
	// Was and Now are nil where there is no file.
	Was, Now []byte
	// Decisions is empty for a ledger.
	Decisions []*Decision
	Private   bool
	// Disposable files are removed once they hold nothing.
	Disposable bool
	limit      sizeLimit
}

// Op returns the edit that carries out a decision on a key or member.
func (d *Decision) Op() edit.Op {
	op := edit.Op{Path: d.Keys, Value: d.New, Old: d.Old, Before: d.Before, After: d.After, Prune: d.Prune}
	switch {
	case d.Form == FormKey && d.New == nil:
		op.Verb = edit.Delete
	case d.Form == FormKey:
		op.Verb = edit.Set
	case d.New == nil:
		op.Verb = edit.Remove
	case d.Old == nil:
		op.Verb = edit.Append
	default:
		op.Verb = edit.Replace
	}
	return op
}

func (s *State) edited(file File, decisions []*Decision) (*edit.Document, error) {
	document, err := s.Document(file)
	if err != nil {
		return nil, err
	}
	ops := make([]edit.Op, len(decisions))
	for i, decision := range decisions {
		ops[i] = decision.Op()
	}
	document, err = document.Apply(ops...)
	return document, s.disk.Explain(file.Path, err)
}

// render works out the file's new content from what the state holds.
func (e *Edit) render(s *State) error {
	l := s.load(e.File)
	if e.Was = l.data; l.err != nil {
		return l.err
	}
	if info, err := os.Stat(e.Path); err == nil && info.Mode().Perm()&0o200 == 0 {
		return s.disk.Explain(e.Path, errors.New("is read-only; make it writable and run the command again"))
	}
	if e.Syntax == "" {
		e.Now, _ = e.Decisions[0].New.([]byte)
		return nil
	}
	document, err := s.edited(e.File, e.Decisions)
	if err != nil {
		return err
	}
	e.Now = document.Bytes()
	switch rest := string(bytes.TrimSpace(e.Now)); {
	case e.Disposable && (rest == "" || rest == "{}" || rest == nothingSet):
		e.Now = nil
	case rest == "" && slices.Contains([]edit.Syntax{edit.TOML, edit.YAML, edit.Lines}, e.Syntax):
		e.Now = []byte(nothingSet + "\n")
	case len(e.Now) == 0:
		e.Now = []byte("\n")
	}
	return nil
}

// nothingSet stays in a configuration that has lost its last entry, as a line break does in a text.
// An empty file would pass for one that is being saved, and its removals would not travel on.
const nothingSet = "# Left empty by kitbag."

// After returns a file as the decisions so far will leave it.
func (p *Plan) After(file File) (*edit.Document, error) {
	var decisions []*Decision
	for _, decision := range p.Decisions {
		if decision.Action.Writes() && decision.Path == file.Path {
			decisions = append(decisions, decision)
		}
	}
	return p.State.edited(file, decisions)
}

// BytesAfter is After for a file's content. The file may also be one that a decision writes whole.
func (p *Plan) BytesAfter(file File) ([]byte, error) {
	for _, decision := range p.Decisions {
		if decision.Action.Writes() && decision.Path == file.Path && decision.Syntax == "" {
			data, _ := decision.New.([]byte)
			return data, nil
		}
	}
	document, err := p.After(file)
	if err != nil {
		return nil, err
	}
	return document.Bytes(), nil
}

// Render works out every file's new content and the ledgers' records, and then makes the rows.
// The decisions on a file that cannot be edited become errors. prepare may fill an edit in by itself.
func (p *Plan) Render(prepare func(*Edit) (done bool)) {
	for _, e := range p.gatherEdits() {
		if prepare != nil && prepare(e) {
			p.Edits = append(p.Edits, e)
			continue
		}
		e.fit(p.State)
		if len(e.Decisions) == 0 {
			continue
		}
		err := e.render(p.State)
		if err == nil {
			p.Edits = append(p.Edits, e)
			continue
		}
		for _, decision := range e.Decisions {
			decision.Overrule(Error, kit.Broken, err.Error())
		}
	}
	p.overruleFollowers()
	for _, decision := range p.Decisions {
		decision.Route.Ledger.Revise(decision.Revisions)
	}
	p.Describe()
}

// overruleFollowers passes the fate of a write that will not happen on to the routes that counted on it.
func (p *Plan) overruleFollowers() {
	for _, decision := range p.Decisions {
		if decision.Action != Unchanged || decision.Code != kit.OtherSource {
			continue
		}
		if leader := p.Written(decision.Address); leader != nil && !leader.Action.Writes() {
			decision.Overrule(leader.Action, leader.Code, leader.Reason)
		}
	}
}

// gatherEdits sorts the decisions that write: one edit for each file, and the trees by themselves.
func (p *Plan) gatherEdits() (edits []*Edit) {
	byPath, limits := map[string]*Edit{}, p.limits()
	for _, decision := range p.Decisions {
		if !decision.Action.Writes() {
			continue
		}
		if decision.Form == FormTree {
			p.Trees = append(p.Trees, decision)
			continue
		}
		path := p.State.Resolve(decision.Path)
		if byPath[path] == nil {
			byPath[path] = &Edit{File: decision.File, Private: decision.Route.Private, limit: limits[path]}
			edits = append(edits, byPath[path])
		}
		byPath[path].Decisions = append(byPath[path].Decisions, decision)
	}
	return edits
}

// Seal verifies the plan and adds the ledgers' own files to its edits. Nothing in the plan may change afterwards.
func (p *Plan) Seal() error {
	if err := p.Verify(); err != nil {
		return err
	}
	for _, ledger := range p.Ledgers {
		now, err := ledger.encode()
		if err != nil {
			return p.disk.Explain(ledger.Path, err)
		}
		if !bytes.Equal(now, ledger.stored) {
			p.Edits = append(p.Edits, &Edit{File: File{Path: ledger.Path}, Was: ledger.stored, Now: now, Private: !ledger.Portable})
		}
	}
	p.sealed = true
	return nil
}

// Sealed reports whether the plan has passed Seal. No other is ever applied.
func (p *Plan) Sealed() bool { return p.sealed }

// Empty reports whether applying the plan would write nothing, not even a ledger.
func (p *Plan) Empty() bool { return len(p.Edits)+len(p.Trees) == 0 }

// Refresh brings the edits up to date with files that were saved since the plan was made.
// It fails if one of the plan's own slots is no longer as the plan showed it.
func (p *Plan) Refresh() error {
	now := NewState(p.disk.Fresh())
	stale := func(path string) error {
		return fmt.Errorf("%s changed after the plan was made, so nothing was written; run the command again", p.disk.Show(path))
	}
	check := func(decisions []*Decision) error {
		for _, decision := range decisions {
			value, err := now.Value(decision.Holding(decision.Old))
			if err != nil {
				return err
			}
			if Digest(value) != Digest(decision.Old) {
				return stale(decision.Path)
			}
		}
		return nil
	}
	for _, e := range p.Edits {
		data, err := now.Bytes(e.File)
		switch {
		case err == nil && bytes.Equal(data, e.Was) && (data == nil) == (e.Was == nil):
			continue
		case err == nil && len(e.Decisions) == 0:
			return stale(e.Path)
		case err == nil:
			err = check(e.Decisions)
		}
		if err == nil {
			err = e.render(now)
		}
		if err == nil && e.overflows() {
			err = stale(e.Path)
		}
		if err != nil {
			return err
		}
	}
	now.Prefetch(len(p.Trees), func(i int) Address { return p.Trees[i].Address })
	return check(p.Trees)
}
