package apply

import "io/fs"

// Windows cannot sync a folder.
func syncDirs(...string) error { return nil }

// A new file inherits its folder's access list.
func keepOwner(string, fs.FileInfo) {}
