//go:build !linux

package apply

import (
	"errors"
	"io/fs"
	"os"
)

// createFile syncs each file, since only Linux can flush a file system and wait for it.
func createFile(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

func syncStaged([]string) error { return nil }

func syncPublished(dirs []string) error { return syncDirs(dirs...) }
