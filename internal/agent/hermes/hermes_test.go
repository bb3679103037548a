package hermes

import (
	"path/filepath"
	"testing"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
)

func TestTheHomeIsFoundAsHermesFindsIt(t *testing.T) {
	home := t.TempDir()
	local := filepath.Join(home, "Local")
	for _, c := range []struct{ system, variable, want string }{
		{"linux", "LOCALAPPDATA", filepath.Join(home, ".hermes")},
		{"windows", "LOCALAPPDATA", filepath.Join(local, "hermes")},
		{"windows", "", filepath.Join(home, "AppData", "Local", "hermes")},
		{"windows", "HERMES_HOME", local},
	} {
		variables := map[string]string{c.variable: local}
		place, err := locate(disk.At(home, c.system, func(name string) string { return variables[name] }), agent.Query{})
		if err != nil || place.Root != c.want {
			t.Errorf("on %s with %q set: got %s (%v), want %s", c.system, c.variable, place.Root, err, c.want)
		}
	}
}
