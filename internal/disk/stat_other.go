//go:build !linux && !darwin

package disk

import "io/fs"

const noBlock = 0

func identity(fs.FileInfo) (changed, inode int64) { return 0, 0 }
