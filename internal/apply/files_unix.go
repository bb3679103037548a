//go:build unix

package apply

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func syncDirs(dirs ...string) error {
	for _, path := range dirs {
		dir, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = errors.Join(dir.Sync(), dir.Close())
		}
		if err != nil && !errors.Is(err, syscall.EINVAL) {
			return err
		}
	}
	return nil
}

// keepOwner matters when root edits a user's file. Anyone else may fail at it, and loses nothing.
func keepOwner(path string, like fs.FileInfo) {
	stat := like.Sys().(*syscall.Stat_t)
	_ = os.Chown(path, int(stat.Uid), int(stat.Gid))
}
