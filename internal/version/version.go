// Package version tells which build of kitbag is running.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in packaged builds.
var release string

// String returns the release, else the module version that Go recorded, else "dev".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "dev"
}
