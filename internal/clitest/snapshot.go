package clitest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot maps each path under a folder to its mode and content.
type Snapshot map[string]string

// Take reads everything under root. Hermes's lock files, which stay by its convention, are left out.
func Take(root string) (Snapshot, error) {
	taken := Snapshot{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if path == root && errors.Is(err, fs.ErrNotExist) || strings.HasSuffix(path, ".lock") {
			return nil
		}
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		switch {
		case info.Mode().IsRegular():
			content, err = os.ReadFile(path)
		case info.Mode()&fs.ModeSymlink != 0:
			var link string
			link, err = os.Readlink(path)
			content = []byte(link)
		}
		taken[filepath.ToSlash(strings.TrimPrefix(path, root))] = info.Mode().String() + "\n" + string(content)
		return err
	})
	return taken, err
}

// Diff describes how now differs from s, or returns "".
func (s Snapshot) Diff(now Snapshot) string {
	all := maps.Clone(s)
	maps.Copy(all, now)
	var report strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if s[name] != now[name] {
			fmt.Fprintf(&report, "%s\n  was %.600q\n  now %.600q\n", name, s[name], now[name])
		}
	}
	return report.String()
}
