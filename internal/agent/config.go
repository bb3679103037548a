package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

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
	// gap is nil if the file was read whole.
	gap   *kit.Gap
	depth int
	taken map[string]bool // joined key paths; false for a map that is only partly taken
}

// ReadConfig parses a file that feeds the given kinds. One that cannot be read gets an error row, and counts as empty.
func (s *Source) ReadConfig(syntax edit.Syntax, path string, feeds ...kit.Kind) *Config {
	document, err := s.Disk.ReadDocument(syntax, path)
	return s.NewConfig(path, document, err, feeds...)
}

// NewConfig is ReadConfig for a file that the caller has parsed, or failed to.
func (s *Source) NewConfig(path string, document *edit.Document, err error, feeds ...kit.Kind) *Config {
	item := kit.Item{Kind: feeds[0], Name: filepath.Base(path), From: kit.Position{Path: path}}
	config := &Config{Document: document, Path: path, source: s, taken: map[string]bool{}}
	config.Unread = err != nil && !errors.Is(err, fs.ErrNotExist)
	if err != nil {
		config.Document, _ = edit.Parse(edit.JSON, nil)
	}
	if config.Unread {
		config.gap = s.LeaveUnread(item, s.Disk.Explain(path, err), feeds...)
	} else {
		config.gap = s.noteConfig(item, feeds)
	}
	return config
}

// AlsoFeeds adds to the kinds that the file feeds. Its error row, if it has one, is then about no single kind.
func (c *Config) AlsoFeeds(kinds ...kit.Kind) {
	if c.gap == nil {
		return
	}
	c.gap.Feeds = kit.Unique(slices.Concat(c.gap.Feeds, kinds))
	leftovers := c.source.Kit.Leftovers
	row := slices.IndexFunc(leftovers, func(left kit.Leftover) bool { return left.Gap == c.gap })
	if row >= 0 && len(c.gap.Feeds) > 1 {
		leftovers[row].Kind = kit.KindSetting
	}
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
	return kit.Item{Kind: kind, Name: name, From: kit.Position{Path: c.Path, Line: c.Line(keys...)}}
}

// Fail gives an error row to a part of the file that is not as its agent requires, and that may feed the given kinds.
func (c *Config) Fail(item kit.Item, cause string, feeds ...kit.Kind) {
	c.source.Kit.Fail(item, errors.New(c.explain(item, cause)), feeds...)
}

// Refuse is Fail for one item whose name is known, so that the rest of the file still counts as read.
func (c *Config) Refuse(item kit.Item, code kit.Code, cause string) {
	c.source.Kit.Leave(item, code, c.explain(item, cause))
}

func (c *Config) explain(item kit.Item, cause string) string {
	return fmt.Sprintf("%s: line %d: %s %s", c.source.Disk.Show(c.Path), max(item.From.Line, 1), item.Name, cause)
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
