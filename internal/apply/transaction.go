package apply

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/plan"
)

// transaction is a plan as operations on files. Making one changes nothing.
type transaction struct {
	*Journal
	prefix  string // of its temporary names
	links   disk.Resolver
	nearest map[string]string // folder → the nearest one at or above it that exists

	removals, writes        []operation
	locks, created, staging []string
	made, staged            map[string]bool
	// aside holds the temporary name of each folder that is removed whole.
	aside map[*plan.Decision]string
}

// operation writes or removes one file, or one whole folder.
type operation struct {
	path, temp string
	file       kit.File
	tree       kit.Tree
	// within is the tree whose emptied folders go with a removed file.
	within string
	// private closes new folders to other users, and secret an existing file too.
	private, secret bool
}

func tempPrefix(run int) string { return disk.TempPrefix + strconv.Itoa(run) + "-" }

func (j *Journal) newTransaction(p *plan.Plan, run int) *transaction {
	// The process number keeps a recovery's files apart from those of the run that it rolls back.
	t := &transaction{Journal: j, prefix: tempPrefix(run) + strconv.Itoa(os.Getpid()) + "-", links: disk.Resolver{}, nearest: map[string]string{},
		made: map[string]bool{}, staged: map[string]bool{}, aside: map[*plan.Decision]string{}}
	goesWhole := make([]bool, len(p.Trees))
	parallel.Each(len(p.Trees), func(i int) {
		old, _ := p.Trees[i].Old.(kit.Tree)
		goesWhole[i] = p.Trees[i].New == nil && holdsOnly(p.Trees[i].Path, old)
	})
	for i, decision := range p.Trees {
		t.addTree(decision, goesWhole[i])
	}
	for _, e := range p.Edits {
		op := operation{path: t.links.Resolve(e.Path), file: kit.File{Data: e.Now, Private: e.Private}, private: e.Private}
		op.secret = slices.ContainsFunc(e.Decisions, func(d *plan.Decision) bool { return d.Secret })
		if e.Now == nil {
			t.removals = append(t.removals, op)
		} else {
			t.addWrite(op)
		}
		if e.Lock != "" && !slices.Contains(t.locks, e.Lock) {
			t.locks = append(t.locks, e.Lock)
			if _, err := os.Lstat(e.Lock); err != nil {
				t.existing(t.links.Resolve(filepath.Dir(e.Lock)))
				t.created = append(t.created, e.Lock)
			}
		}
	}
	slices.Sort(t.locks)
	return t
}

// existing returns the nearest folder that exists, and notes those below it as to be created.
func (t *transaction) existing(dir string) string {
	found, known := t.nearest[dir]
	if !known {
		if info, err := os.Stat(dir); err == nil && info.IsDir() || filepath.Dir(dir) == dir {
			found = dir
		} else {
			found = t.existing(filepath.Dir(dir))
			t.created = append(t.created, dir)
		}
		t.nearest[dir] = found
	}
	return found
}

// tempFor returns a name on the same file system as path.
func (t *transaction) tempFor(path string) string {
	dir := t.existing(filepath.Dir(path))
	if !t.staged[dir] {
		t.staged[dir], t.staging = true, append(t.staging, dir)
	}
	return filepath.Join(dir, t.prefix+strconv.Itoa(len(t.writes)+len(t.removals)))
}

func (t *transaction) addWrite(op operation) {
	op.temp = t.tempFor(op.path)
	t.writes = append(t.writes, op)
}

// addTree moves a whole folder where it can. Otherwise it goes file by file, so that all else in the folder stays.
func (t *transaction) addTree(decision *plan.Decision, goesWhole bool) {
	root := t.links.Resolve(decision.Path)
	old, _ := decision.Old.(kit.Tree)
	now, _ := decision.New.(kit.Tree)
	if _, err := os.Lstat(root); old == nil && err != nil {
		t.addWrite(operation{path: root, tree: now})
		return
	}
	if goesWhole {
		t.aside[decision] = t.tempFor(root)
		t.removals = append(t.removals, operation{path: root, temp: t.aside[decision]})
		return
	}
	for _, name := range kit.Differing(old, now) {
		path := filepath.Join(root, filepath.FromSlash(name))
		if file, stays := now.Find(name); stays {
			t.addWrite(operation{path: t.links.Resolve(path), file: file})
		} else {
			t.removals = append(t.removals, operation{path: path, within: root})
		}
	}
}

func holdsOnly(root string, files kit.Tree) bool {
	count := 0
	return nil == filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return nil
		}
		if count++; err != nil || !entry.Type().IsRegular() || count > len(files) {
			return fs.ErrExist
		}
		return nil
	})
}

// do is one step of a commit.
func (t *transaction) do(path string, step func() error) error {
	err := t.fault()
	if err == nil {
		err = step()
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; make its folder writable and run the command again", t.disk.Explain(path, err))
	}
	return t.disk.Explain(path, err)
}

func (t *transaction) makeParent(path string, private bool) error {
	dir, mode := t.links.Resolve(filepath.Dir(path)), fs.FileMode(0o755)
	if t.made[dir] {
		return nil
	}
	if t.made[dir] = true; private {
		mode = 0o700
	}
	return os.MkdirAll(dir, mode)
}

func (t *transaction) publish() error {
	for _, op := range t.removals {
		if err := t.do(op.path, op.remove); err != nil {
			return err
		}
	}
	for _, op := range t.writes {
		err := t.do(op.path, func() error {
			if _, hidden := op.tree.Find(kit.SkillFile); hidden {
				if err := os.Rename(filepath.Join(op.temp, hiddenSkillFile), filepath.Join(op.temp, kit.SkillFile)); err != nil {
					return err
				}
			}
			if err := t.makeParent(op.path, op.private); err != nil {
				return err
			}
			return os.Rename(op.temp, op.path)
		})
		if err != nil {
			return err
		}
	}
	touched := slices.Clone(t.staging)
	for _, op := range slices.Concat(t.removals, t.writes) {
		touched = append(touched, filepath.Dir(op.path))
	}
	slices.Sort(touched)
	return t.do(t.Dir, func() error { return syncPublished(slices.Compact(touched)) })
}

func (op operation) remove() error {
	if op.temp != "" {
		return os.Rename(op.path, op.temp)
	}
	if err := os.Remove(op.path); err != nil {
		return err
	}
	for dir := filepath.Dir(op.path); op.within != "" && len(dir) >= len(op.within); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}
