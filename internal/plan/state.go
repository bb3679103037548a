package plan

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/parallel"
)

// State is what the targets hold now. It reads each file once.
type State struct {
	disk  *disk.Reader
	links disk.Resolver
	files map[string]*loaded // by resolved path
}

type loaded struct {
	data     []byte // nil if there is no such file
	document *edit.Document
	lists    map[string]map[string]any // list → ID → member
	err      error
}

// NewState returns a state that has read nothing yet.
func NewState(d *disk.Reader) *State {
	return &State{disk: d, links: disk.Resolver{}, files: map[string]*loaded{}}
}

// Resolve returns where a write to path lands.
func (s *State) Resolve(path string) string { return s.links.Resolve(path) }

// IsLink reports whether a whole file or folder is a link, or has one inside it.
func (s *State) IsLink(at Address) bool {
	return at.Syntax == "" && (s.disk.IsLink(at.Path) || at.Form == FormTree && len(s.disk.LinksIn(at.Path)) > 0)
}

// IsAway reports whether a slot's container is missing or empty, as when it was wiped, is unmounted or is being saved.
func (s *State) IsAway(at Address) bool {
	if at.Syntax == "" {
		return !s.disk.IsDir(at.Container())
	}
	data, err := s.Bytes(at.File)
	return err == nil && len(data) == 0
}

// Detour returns where links below a target's folder lead the folder of a whole file or tree, as seen from the target's.
// It is empty where there are none.
func (s *State) Detour(at Address, root string) string {
	name, inside := disk.Within(root, at.Container())
	if at.Syntax != "" || !inside {
		return ""
	}
	detour, err := filepath.Rel(s.Resolve(root), s.Resolve(at.Container()))
	if err != nil {
		return s.Resolve(at.Container())
	}
	if filepath.ToSlash(detour) == name {
		return ""
	}
	return filepath.ToSlash(detour)
}

// Touches reports whether a change to a slot could reach into an area, by its own path or by a link inside it.
func (s *State) Touches(at Address, area disk.Area) bool {
	reaches := func(path string) bool { return area.Touches(s.Resolve(path)) }
	return reaches(at.Path) || at.Form == FormTree && slices.ContainsFunc(s.disk.LinksIn(at.Path), reaches)
}

func (s *State) read(file File) *loaded {
	path := s.Resolve(file.Path)
	l := s.files[path]
	if l == nil {
		l = &loaded{lists: map[string]map[string]any{}}
		read := s.disk.ReadFile
		if file.Syntax == edit.Dotenv {
			read = s.disk.ReadCredentials
		}
		// A link to a file that is not there yet is written through.
		if l.data, l.err = read(file.Path); errors.Is(l.err, fs.ErrNotExist) || errors.Is(l.err, disk.ErrDangling) {
			l.err = nil
		}
		s.files[path] = l
	}
	return l
}

func (s *State) load(file File) *loaded {
	l := s.read(file)
	if l.document == nil && l.err == nil && file.Syntax != "" {
		l.document, l.err = edit.Parse(file.Syntax, l.data)
		l.err = s.disk.Explain(file.Path, l.err)
	}
	return l
}

// Bytes returns a file's content, or nil if there is no such file.
func (s *State) Bytes(file File) ([]byte, error) {
	l := s.read(file)
	return l.data, l.err
}

// Document returns a file as parsed. A missing file is an empty document.
func (s *State) Document(file File) (*edit.Document, error) {
	l := s.load(file)
	return l.document, l.err
}

// Prefetch reads the trees among so many addresses in parallel, ahead of Value.
func (s *State) Prefetch(count int, address func(i int) Address) {
	parallel.Each(count, func(i int) {
		if at := address(i); at.Form == FormTree {
			_, _ = s.disk.Fingerprint(at.Path) // Value reports a failure
		}
	})
}

// Value returns what a slot holds, or nil if it is absent.
func (s *State) Value(at Address) (any, error) {
	if at.Form == FormTree {
		if files, err := s.disk.Fingerprint(at.Path); err != nil || len(files) > 0 {
			return files, err
		}
		return nil, nil
	}
	l := s.load(at.File)
	switch {
	case l.err != nil || l.data == nil:
		return nil, l.err
	case at.Form == FormFile:
		return l.data, nil
	case at.Form == FormKey:
		value, _ := l.document.Get(at.Keys...)
		return value, nil
	}
	index, ok := l.lists[at.ListKey()]
	if !ok {
		index = map[string]any{}
		for _, member := range s.members(at) {
			index[at.identify(member)] = member
		}
		l.lists[at.ListKey()] = index
	}
	return index[at.ID], nil
}

// Neighbours returns all that the map of a key holds, or the list of a member.
func (s *State) Neighbours(at Address) (held []Held) {
	if at.Form == FormMember {
		for _, member := range s.members(at) {
			held = append(held, Held{at.Holding(member), member})
		}
		return held
	}
	document, err := s.Document(at.File)
	if err != nil {
		return nil
	}
	above := at.Keys[:len(at.Keys)-1]
	for _, pair := range edit.Pairs(document.Root(), above...) {
		at.Keys = append(slices.Clip(above), pair.Key)
		held = append(held, Held{at, pair.Value})
	}
	return held
}

// Held is a value that a target has, and where.
type Held struct {
	Address
	Value any
}

// members returns the list that a member belongs in.
func (s *State) members(at Address) []any {
	l := s.load(at.File)
	if l.document == nil {
		return nil
	}
	value, _ := l.document.Get(at.Keys...)
	list, _ := value.([]any)
	return list
}
