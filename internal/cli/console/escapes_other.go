//go:build !windows

package console

import "os"

// enableEscapes reports that the terminal acts on escape sequences. Only Windows has to be asked to.
func enableEscapes(*os.File) bool { return true }
