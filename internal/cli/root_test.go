package cli

import (
	"io"
	"testing"

	"github.com/kitbag/kitbag/internal/cli/console"
)

func TestOnlyTheNamedCommandIsBuilt(t *testing.T) {
	c := console.New(nil, io.Discard, io.Discard)
	for name := range commands {
		built := rootFor(c, []string{name, "--help"}).Commands()
		if len(built) != 1 || built[0].Name() != name {
			t.Errorf("%s built %d commands, the first of which is %s", name, len(built), built[0].Name())
		}
	}
	for _, args := range [][]string{nil, {"help", "import"}, {"--json", "import"}, {"imprt"}, {"__complete", ""}} {
		built := rootFor(c, args).Commands()
		if len(built) != len(commands) {
			t.Errorf("%q built %d commands, want all", args, len(built))
		}
	}
}
