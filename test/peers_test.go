package test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

// peer returns the program or folder that a variable names. Without it the test is skipped, unless the run requires that peer.
func peer(t *testing.T, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" && strings.Contains(os.Getenv("KITBAG_TEST_REQUIRE"), variable) {
		t.Fatal(variable + " is not set")
	} else if path == "" {
		t.Skip("set " + variable + " to run this against the real program")
	}
	return path
}

const isolatedMark = "KITBAG_TEST_ISOLATED"

// offline runs a test again in a network namespace that has only loopback. It reports whether this is that run.
func offline(t *testing.T) bool {
	t.Helper()
	if os.Getenv(isolatedMark) != "" {
		return true
	}
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", program, "-test.run=^"+t.Name()+"$", "-test.timeout=6m")
	cmd.Env = append(os.Environ(), isolatedMark+"=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// runIn runs another program in a home, and returns all that it printed.
func runIn(h *clitest.Home, dir, program string, args ...string) string {
	cmd := h.Command("timeout", append([]string{"90", program}, args...)...)
	cmd.Dir = h.Path(dir)
	result := h.Exec(cmd)
	return result.Stdout + result.Stderr
}

// everything returns the command of the reference MCP server.
func everything(t *testing.T) string {
	return peer(t, "KITBAG_TEST_NPM") + "/node_modules/@modelcontextprotocol/server-everything/dist/index.js"
}
