// Package hubcmd holds the commands that run and administer a hub.
package hubcmd

import (
	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/cli/console"
)

// Commands returns the top-level commands of this package.
func Commands(*console.Console) []*cobra.Command {
	return nil
}
