package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Config is a configuration file that is being read. It notes which keys were asked for, so that the rest get rows.
type Config struct {
	*edit.Document
	Path string
	// Unread is set if the file exists and could not be read.
	Unread bool
	source *Source
	depth  int
	taken  map[string]bool // joined key paths; false for a map that is only partly taken
}

// ReadConfig parses a file. One that cannot be read gets an error row, counts as empty, and blinds the kinds that it holds.
func (s *Source) ReadConfig(syntax edit.Syntax, path string, holds ...kit.Kind) *Config {
	document, err := s.Disk.ReadDocument(syntax, path)
	return s.NewConfig(path, document, err, holds...)
}

// NewConfig is ReadConfig for a file that the caller has parsed, or failed to.
func (s *Source) NewConfig(path string, document *edit.Document, err error, holds ...kit.Kind) *Config {
	unread := err != nil && !errors.Is(err, fs.ErrNotExist)
	if err != nil {
		if unread {
			s.LeaveUnread(kit.Item{Kind: holds[0], Name: filepath.Base(path), From: kit.Origin{Path: path}}, s.Disk.Explain(path, err), holds...)
		}
		document, _ = edit.Parse(edit.JSON, nil)
	}
	return &Config{Document: document, Path: path, Unread: unread, source: s, taken: map[string]bool{}}
}

// Take returns the value at keys, or nil, and counts it as dealt with.
func (c *Config) Take(keys ...string) any {
	for i := range keys {
		if joined := strings.Join(keys[:i+1], "\x00"); !c.taken[joined] {
			c.taken[joined] = i == len(keys)-1
		}
	}
	value, _ := c.Get(keys...)
	return value
}

// TakeMap is Take for a map of items of one kind. Anything else there gets an error row.
func (c *Config) TakeMap(kind kit.Kind, keys ...string) edit.Map {
	return takeAs[edit.Map](c, kind, "a map", keys)
}

// TakeList is TakeMap for a list.
func (c *Config) TakeList(kind kit.Kind, keys ...string) []any {
	return takeAs[[]any](c, kind, "a list", keys)
}

func takeAs[T any](c *Config, kind kit.Kind, shape string, keys []string) T {
	value := c.Take(keys...)
	typed, ok := value.(T)
	for end := len(keys) - 1; value == nil && end > 0; end-- {
		if outer, _ := c.Get(keys[:end]...); outer != nil && edit.Pairs(outer) == nil {
			value, keys, shape = outer, keys[:end], "a map"
		}
	}
	if value != nil && !ok {
		c.Fail(c.Item(kind, strings.Join(keys, "."), keys...), "must be "+shape, kind)
		c.Take(keys...)
	}
	return typed
}

// Item returns an item that was read at keys.
func (c *Config) Item(kind kit.Kind, name string, keys ...string) kit.Item {
	return kit.Item{Kind: kind, Name: name, From: kit.Origin{Path: c.Path, Line: c.Line(keys...)}}
}

// Fail gives an error row to an item that is not as its agent requires.
func (c *Config) Fail(item kit.Item, cause string, blinds ...kit.Kind) {
	c.source.Kit.Fail(item, fmt.Errorf("%s: line %d: %s %s", c.source.Disk.Show(c.Path), max(item.From.Line, 1), item.Name, cause), blinds...)
}

// Open has LeaveRest name the keys inside maps, down to a depth, where it would name only the map.
func (c *Config) Open(depth int) { c.depth = depth }

// LeaveRest gives a row, by name, to every key that was not taken.
func (c *Config) LeaveRest(reason string) { c.leaveRest(edit.Pairs(c.Root()), nil, reason) }

func (c *Config) leaveRest(pairs edit.Map, above []string, reason string) {
	for _, pair := range pairs {
		keys := append(slices.Clip(above), pair.Key)
		whole, touched := c.taken[strings.Join(keys, "\x00")]
		switch inner := edit.Pairs(pair.Value); {
		case whole || pair.Key == "$schema":
		case touched && inner != nil, len(inner) > 0 && len(keys) < c.depth:
			c.leaveRest(inner, keys, reason)
		default:
			c.source.Kit.Leave(c.Item(kit.KindSetting, strings.Join(keys, "."), keys...), kit.Skipped, reason)
		}
	}
}

// ReadText returns the text of an item's file. If that cannot be read it gives the item a row; a missing file gets none.
func (s *Source) ReadText(item kit.Item, blinds ...kit.Kind) (string, bool) {
	text, err := s.Disk.ReadText(item.From.Path)
	if errors.Is(err, disk.ErrDangling) {
		s.Kit.Leftovers = append(s.Kit.Leftovers, kit.Leftover{Item: item, Fate: kit.Skipped, Reason: err.Error(), Holds: true, Blinds: blinds})
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.LeaveUnread(item, err, blinds...)
	}
	return text, err == nil
}

// Files returns an item for each file under dir that has one of the suffixes, named by its path below dir.
// Other files get a row that says so.
func (s *Source) Files(kind kit.Kind, dir string, suffixes ...string) []kit.Item {
	var items []kit.Item
	rows := len(s.Kit.Leftovers)
	err := s.Disk.Walk(dir, func(name string, entry disk.Entry) bool {
		item := kit.Item{Kind: kind, Name: name, From: kit.Origin{Path: entry.Path}}
		switch {
		case disk.Clutter(entry.Name) || entry.Name == ".gitkeep":
			return false
		case entry.Err != nil:
			s.LeaveUnread(item, entry.Err)
		case entry.IsDir:
		case slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) }):
			items = append(items, item)
		default:
			s.Kit.Leave(item, kit.Skipped, "the agent loads only "+strings.Join(suffixes, " and ")+" files from this folder")
		}
		return true
	})
	if err != nil {
		// A folder past the limits is refused as a whole.
		items, s.Kit.Leftovers = nil, s.Kit.Leftovers[:rows]
		s.LeaveUnread(kit.Item{Kind: kind, Name: filepath.Base(dir), From: kit.Origin{Path: dir}}, err, kind)
	}
	return items
}

// NotCarried returns the note that names fields which were left behind, if there are any.
func NotCarried(fields ...string) []string {
	if len(fields) == 0 {
		return nil
	}
	return []string{"not carried: " + strings.Join(fields, ", ")}
}

// Unknown returns the keys of a map that are not among the known ones.
func Unknown(pairs edit.Map, known ...string) []string {
	var keys []string
	for _, pair := range pairs {
		if !slices.Contains(known, pair.Key) {
			keys = append(keys, pair.Key)
		}
	}
	return keys
}

// DisableSkills marks the skills of these names, among those read, as switched off.
func (s *Source) DisableSkills(names []string) {
	off := kit.Set(names)
	for i, skill := range s.Kit.Skills {
		s.Kit.Skills[i].Disabled = skill.Disabled || off[skill.Name] || off[skill.DeclaredName]
	}
}
