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
// feeds lists the kinds whose other items the file may limit or hide.
func (s *Source) ReadText(item kit.Item, feeds ...kit.Kind) (string, bool) {
	text, err := s.Disk.ReadText(item.From.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, disk.ErrDangling):
		s.leaveGap(item, kit.Unread, err, feeds)
	case err != nil:
		s.LeaveUnread(item, err, feeds...)
	case item.Kind.Info().Policy:
		s.noteConfig(item, feeds)
	case strings.TrimSpace(text) == "" && s.Disk.IsVacant(item.From.Path):
		s.Kit.AddGap(item)
	default:
		s.Kit.ReadWhole(item.From.Path)
	}
	return text, err == nil
}

// noteConfig accounts for a configuration file that parses. It returns the gap, if the file is empty or missing.
func (s *Source) noteConfig(item kit.Item, feeds []kit.Kind) *kit.Gap {
	if s.Disk.IsVacant(item.From.Path) {
		gap := s.Kit.AddGap(item, feeds...)
		gap.Vacant = true
		return gap
	}
	s.Kit.ReadWhole(item.From.Path)
	s.Kit.Reading.Configs = append(s.Kit.Reading.Configs, item.From.Path)
	return nil
}

// NoteDatabase accounts for a database that feeds the given kinds, and whose queries have succeeded.
func (s *Source) NoteDatabase(path string, feeds ...kit.Kind) {
	s.noteConfig(kit.Item{Kind: feeds[0], From: kit.Position{Path: path}}, feeds)
}

// LeaveUnread records something that could not be read, and the kinds that it may feed.
// A link that leads nowhere or to a credential file is skipped; all else is an error.
func (s *Source) LeaveUnread(item kit.Item, cause error, feeds ...kit.Kind) *kit.Gap {
	failure, located := errors.AsType[*disk.Error](cause)
	if located && failure.Line > 0 {
		item.From.Line = failure.Line
	}
	leadsNowhere := errors.Is(cause, disk.ErrDangling) || errors.Is(cause, disk.ErrLoop)
	switch {
	case errors.Is(cause, disk.ErrCredential):
		return s.leaveGap(item, kit.Unread, cause, nil)
	case leadsNowhere && len(feeds) == 0:
		return s.leaveGap(item, kit.Unread, cause, nil)
	}
	return s.leaveGap(item, kit.Broken, cause, feeds)
}

func (s *Source) leaveGap(item kit.Item, code kit.Code, cause error, feeds []kit.Kind) *kit.Gap {
	// An unread rule or hook may limit any other.
	if item.Kind.Info().Policy && len(feeds) == 0 {
		feeds = []kit.Kind{item.Kind}
	}
	gap := s.Kit.AddGap(item, feeds...)
	s.Kit.Leftovers = append(s.Kit.Leftovers, kit.Leftover{Item: item, Code: code, Reason: cause.Error(), Gap: gap})
	return gap
}

// Finish completes the kit of a reader that is done: its account of where it looked, and each item's labels.
func (s *Source) Finish() {
	s.Kit.Reading.Sought = s.Disk.Inputs()
	s.Kit.Label()
	s.markPersonal()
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
	} else if s.Disk.IsDir(dir) {
		s.Kit.ReadWhole(dir)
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
