//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

// job is a command to time. The shell runs before, untimed, ahead of each run. A $NAME is a peer's program.
type job struct{ name, before, command string }

const (
	fresh    = "rm -rf copy .hermes .codex .agents .local .config project/agentplaybook.json project/.agents/ledger; mkdir .hermes; "
	imported = "[ -d .hermes/skills/claude-code-imports ] || $KITBAG import claude-code --yes"
	// A file that has only just changed is read again, since its time cannot vouch for it.
	settled = "[ -f .hermes/settled ] || { sleep 3; touch .hermes/settled; $KITBAG import --sync; }"
)

var jobs = []job{
	{"start-up", "", "kitbag --version"},
	{"cp -r of the skills", fresh, "cp -r .claude/skills copy"},
	{"the same, then sync -f (the floor)", fresh, "sh -c cp\t-r\t.claude/skills\tcopy&&sync\t-f\tcopy"},
	{"hermes import-agent", fresh, "$KITBAG_TEST_HERMES import-agent claude-code --yes"},
	{"rulesync convert", fresh, "$KITBAG_TEST_NPM/node_modules/.bin/rulesync convert --from claudecode --to hermesagent --global --features *"},
	{"import --to codex", fresh, "kitbag import claude-code --to codex --yes"},
	{"import --dry-run", fresh, "kitbag import claude-code --dry-run"},
	{"import", fresh, "kitbag import claude-code --yes"},
	{"import --sync, nothing changed", settled, "kitbag import --sync"},
	{"status", "", "kitbag status"},
	{"import --sync, one skill changed", "date +%N >> .claude/skills/skill-1/SKILL.md", "kitbag import --sync"},
	{"doctor", "", "kitbag doctor --agent hermes"},
	{"skills list", "", "kitbag skills list --agent hermes"},
	{"undo", fresh + imported, "kitbag undo --yes"},
	{"apb sync, first", fresh, "$KITBAG_TEST_APB sync project --target=hermes --apply"},
	{"apb sync, nothing changed", "", "$KITBAG_TEST_APB sync project --target=hermes --apply"},
	{"sync, first", fresh, "kitbag sync project --target=hermes --apply"},
	{"sync, nothing changed", "", "kitbag sync project --target=hermes --apply"},
}

func (b bench) timeCommands(size string, s shape) {
	b.writeHome(b.home, s)
	defer os.RemoveAll(b.home)
	// A child's peak memory starts from its parent's.
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	fmt.Printf("\n| %s | median ms | peak MB |\n|---|--:|--:|\n", size)
	for _, j := range jobs {
		if variable, isPeer := strings.CutPrefix(strings.FieldsFunc(j.command, func(r rune) bool { return r == ' ' || r == '/' })[0], "$"); isPeer && (os.Getenv(variable) == "" || size == "huge") {
			continue
		}
		var times []time.Duration
		var peak int64
		for range s.runs {
			b.run("sh", "-c", j.before+"\nsync -f .")
			took, memory := b.run(strings.Split(os.ExpandEnv(j.command), " ")...)
			times, peak = append(times, took), max(peak, memory)
		}
		fmt.Printf("| %s | %.1f | %d |\n", j.name, percentile(times, 50), peak>>10)
	}
}

func (b bench) command(args ...string) *exec.Cmd {
	if args[0] == "kitbag" {
		args[0] = b.kitbag
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = b.home, b.environment()
	return cmd
}

// run returns how long a command took, and its peak memory in kB.
func (b bench) run(args ...string) (time.Duration, int64) {
	cmd, start := b.command(args...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		log.Panicf("%s: %v\n%.2000s", args, err, out)
	}
	return time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
}
