// Command kitbag moves what a person has taught an AI agent between agents.
package main

import (
	"os"

	"github.com/kitbag/kitbag/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
