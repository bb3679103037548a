package agent

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// ReadText returns the text of an item's file. If that cannot be read it gives the item a row; a missing file gets none.
func (s *Source) ReadText(item kit.Item, blinds ...kit.Kind) (string, bool) {
	text, err := s.Disk.ReadText(item.From.Path)
	if errors.Is(err, disk.ErrDangling) {
		s.Kit.Leftovers = append(s.Kit.Leftovers, kit.Leftover{Item: item, Code: kit.Skipped, Reason: err.Error(), Holds: true, Blinds: blinds})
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
		item := kit.Item{Kind: kind, Name: name, From: kit.Position{Path: entry.Path}}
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
		s.LeaveUnread(kit.Item{Kind: kind, Name: filepath.Base(dir), From: kit.Position{Path: dir}}, err, kind)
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
