package test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/kitbag/kitbag/internal/clitest"
)

// terminal is kitbag running on a pseudo-terminal of 80 columns.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	keys   *os.File
	mu     sync.Mutex
	screen string
	// ended is closed when the program has closed the terminal.
	ended chan struct{}
}

func onTerminal(t *testing.T, h *clitest.Home, args ...string) *terminal {
	term := &terminal{t: t, cmd: h.Command("kitbag", args...), ended: make(chan struct{})}
	term.cmd.Env = append(term.cmd.Env, "TERM=xterm", "NO_COLOR=1")
	var err error
	if term.keys, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 80}); err != nil {
		t.Skip("no pseudo-terminal: ", err)
	}
	t.Cleanup(func() {
		if _, _ = term.cmd.Process.Kill(), term.keys.Close(); t.Failed() {
			t.Log(term.text())
		}
	})
	go func() {
		defer close(term.ended)
		for buffer := make([]byte, 4096); ; {
			n, err := term.keys.Read(buffer)
			if err != nil {
				return
			}
			term.mu.Lock()
			term.screen += string(buffer[:n])
			term.mu.Unlock()
		}
	}()
	return term
}

var escapeSequence = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]`)

func (term *terminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return escapeSequence.ReplaceAllString(term.screen, "")
}

// on waits for a text, and then types.
func (term *terminal) on(text, keys string) {
	term.t.Helper()
	eventually(term.t, text, func() bool { return strings.Contains(term.text(), text) })
	_, _ = term.keys.WriteString(keys)
}

// wait waits until the program has ended, and all that it wrote has been read.
func (term *terminal) wait() {
	_ = term.cmd.Wait()
	<-term.ended
}

const down, enter, interrupt = "j", "\r", "\x03"

func TestSetupOnATerminal(t *testing.T) {
	t.Parallel()
	h := exampleHome(t)
	h.Write(".hermes/config.yaml", "mcp_servers:\n  reports:\n    command: mine\n")
	term := onTerminal(t, h, "setup")
	term.on("Cursor → Hermes", down+" "+enter)      // without Codex
	term.on("Untick anything", down+down+" "+enter) // without the first server
	term.on("Rewrite 1 command as skills?", enter)
	term.on("Rewrite 1 subagent as skills?", enter)
	term.on(`-command: "mine"`, "")
	term.on("Decide later", down+enter)
	term.on("Apply this plan?", enter)
	term.on("kitbag import --sync", "")
	term.wait()
	requireText(t, "the screen", term.text(), "mcp.variable.unset", "REPORTS_PASSWORD=")
	h.Run("import", "--sync")
	config := h.Read(".hermes/config.yaml")
	if !strings.Contains(config, "reports-mcp") || strings.Contains(config, "tracker") || strings.Contains(config, "browser") ||
		h.Read(".hermes/skills/claude-code-imports/git-review/SKILL.md") == "" || h.Read(".hermes/skills/claude-code-imports/reviewer/SKILL.md") != "" {
		t.Errorf("not as chosen:\n%s", config)
	}
}

func TestSetupOffersOpenClawsSecrets(t *testing.T) {
	t.Parallel()
	h, _ := openClawHome(t)
	term := onTerminal(t, h, "setup")
	term.on("Import your setup from OpenClaw?", enter)
	term.on("Untick anything", enter)
	term.on("channels.telegram.botToken", enter)
	term.on("Keep the model", down+enter)
	term.on("Apply this plan?", enter)
	term.on("kitbag import --sync", "")
	term.wait()
	requireText(t, ".env", h.Read(".hermes/.env"), clitest.Canary(1))
	if strings.Contains(term.text(), clitest.Canary(1)) || strings.Contains(h.Read(".hermes/config.yaml"), "custom:local") {
		t.Error("a secret was shown, or the model was kept")
	}
}

func TestDecliningWritesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ command, question, keys string }{
		{"setup", "Import your setup from Claude Code?", down + enter}, {"setup", "Import your setup from Claude Code?", interrupt},
		{"import", "Apply this plan?", "n" + enter}, {"import", "Apply this plan?", interrupt},
	} {
		h := clitest.NewHome(t)
		h.Write(".claude/CLAUDE.md", "A rule.")
		before := snapshot(t, h.Dir)
		term := onTerminal(t, h, c.command)
		term.on(c.question, c.keys)
		term.wait()
		if diff := before.Diff(snapshot(t, h.Dir)); diff != "" {
			t.Errorf("%s after %q:\n%s", c.command, c.keys, diff)
		}
	}
}
