package apply

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// createFile leaves durability to syncStaged. It goes round package os, whose set-up doubles the calls per file.
func createFile(path string, data []byte, mode fs.FileMode) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return err
	}
	for len(data) > 0 && (err == nil || errors.Is(err, unix.EINTR)) {
		var n int
		n, err = unix.Write(fd, data)
		data = data[max(n, 0):]
	}
	return errors.Join(err, unix.Close(fd))
}

// syncStaged flushes each file system once, however many files were written to it.
func syncStaged(dirs []string) error {
	seen := map[uint64]bool{}
	for _, dir := range dirs {
		var stat unix.Stat_t
		if unix.Stat(dir, &stat) != nil || seen[stat.Dev] {
			continue
		}
		seen[stat.Dev] = true
		fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(unix.Syncfs(fd), unix.Close(fd)); err != nil {
			return err
		}
	}
	return nil
}

func syncPublished(dirs []string) error { return syncStaged(dirs) }
