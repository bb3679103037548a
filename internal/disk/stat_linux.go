package disk

import (
	"io/fs"
	"syscall"
)

// noBlock keeps a file that became a pipe from stalling the run.
const noBlock = syscall.O_NONBLOCK

// identity returns what shows an edit that kept a file's size and modification time.
func identity(info fs.FileInfo) (changed, inode int64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctim.Nano(), int64(stat.Ino)
}
