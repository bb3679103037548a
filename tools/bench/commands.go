//go:build linux

package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

// job is a command to time. The shell runs before, untimed, ahead of each run. A $NAME is a peer's program.
type job struct{ name, before, command string }

const (
	emptied  = "rm -rf copy .hermes .codex .agents .agentsync .local .config; mkdir .hermes; "
	fresh    = emptied + "rm -rf project/agentplaybook.json project/.agents/ledger; "
	unlinked = "rm -rf project/.agentplaybooks project/.agents/ledger; "
	edited   = "date +%N >> project/.agents/skills/skill-1/SKILL.md"
	install  = "kitbag skills install well-known:$AGENTPLAYBOOKS_URL/playbooks/$GUID --yes"
	imported = "[ -d .hermes/skills/claude-code-imports ] || $KITBAG import claude-code --yes"
)

var peerVariable = regexp.MustCompile(`KITBAG_TEST_\w+`)

var jobs = []job{
	{"start-up", "", "kitbag --version"},
	{"cp -r of the skills", fresh, "cp -r .claude/skills copy"},
	{"the same, then sync -f (the floor)", fresh, "cp -r .claude/skills copy && sync -f copy"},
	{"hermes import-agent", fresh, "$KITBAG_TEST_HERMES import-agent claude-code --yes"},
	{"rulesync convert", fresh, "$KITBAG_TEST_NPM/node_modules/.bin/rulesync convert --from claudecode --to hermesagent --global --features *"},
	{"agentsync: import, then apply to Codex", fresh + "$KITBAG_TEST_AGENTSYNC init && $KITBAG_TEST_AGENTSYNC agent add codex", "$KITBAG_TEST_AGENTSYNC import claude && $KITBAG_TEST_AGENTSYNC apply"},
	{"import --to codex", fresh, "kitbag import claude-code --to codex --yes"},
	{"import --dry-run", fresh, "kitbag import claude-code --dry-run"},
	{"import", fresh, "kitbag import claude-code --yes"},
	{"import --sync, nothing changed", "$KITBAG import --sync", "kitbag import --sync"},
	{"status", "", "kitbag status"},
	{"import --sync, one skill changed", "date +%N >> .claude/skills/skill-1/SKILL.md", "kitbag import --sync"},
	{"doctor", "", "kitbag doctor --agent hermes"},
	{"skills list", "", "kitbag skills list --agent hermes"},
	{"undo", fresh + imported, "kitbag undo --yes"},
	{"history", "", "kitbag history"},
	{"claw migrate", fresh, "kitbag claw migrate --yes"},
	{"apb sync, first", fresh, "$KITBAG_TEST_APB sync project --target=hermes --apply"},
	{"apb sync, nothing changed", "", "$KITBAG_TEST_APB sync project --target=hermes --apply"},
	{"sync, first", fresh, "kitbag sync project --target=hermes --apply"},
	{"sync, nothing changed", "$KITBAG sync project --target=hermes --apply", "kitbag sync project --target=hermes --apply"},
	{"doctor, a project", "", "kitbag doctor project"},
	{"push, first", unlinked, "kitbag push project --apply"},
	{"push, one skill changed", edited, "kitbag push project --apply"},
	{"skills install, first after a push", emptied + edited + "; $KITBAG push project --apply", install},
	{"skills install, again", emptied, install},
	{"pull, first", fresh + "mkdir copy", "kitbag pull $GUID copy --apply"},
	{"pull, nothing changed", "", "kitbag pull $GUID copy --apply"},
	{"connect", fresh, "kitbag connect $GUID --target hermes --apply"},
	{"secrets push", "", "kitbag secrets push KEY --playbook $GUID --from-env GUID --allow-reveal"},
	{"secrets run", "", "kitbag secrets run --playbook $GUID -- true"},
}

func (b bench) timeCommands(size string, s shape) {
	b.writeHome(b.home, s)
	defer os.RemoveAll(b.home)
	hub := b.startHub()
	defer hub.stop()
	b.variables = map[string]string{"AGENTPLAYBOOKS_URL": hub.URL, "AGENTPLAYBOOKS_API_KEY": hub.key}
	b.run("kitbag", "push", "project", "--apply")
	b.variables["GUID"] = field(must(os.ReadFile(b.home+"/project/.agentplaybooks/remote.json")), "guid")
	hub.send("/api/playbooks/"+b.variables["GUID"]+"/operations/update_playbook", object{"visibility": "public"})
	// A child's peak memory starts from its parent's.
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	fmt.Printf("\n| %s | median ms | peak MB |\n|---|--:|--:|\n", size)
	for _, j := range jobs {
		if !b.only.MatchString(j.name) {
			continue
		}
		if peer := peerVariable.FindString(j.command); peer != "" && (os.Getenv(peer) == "" || size == "huge") {
			continue
		}
		args := strings.Fields(os.Expand(j.command, func(name string) string { return cmp.Or(b.variables[name], os.Getenv(name)) }))
		if strings.Contains(j.command, "&&") {
			args = []string{"sh", "-c", j.command}
		}
		var times []time.Duration
		var peak int64
		for range s.runs {
			b.run("sh", "-ec", j.before+"\nsync -f .")
			took, memory := b.run(args...)
			times, peak = append(times, took), max(peak, memory)
		}
		fmt.Printf("| %s | %.1f | %d |\n", j.name, percentile(times, 50), peak>>10)
	}
	hub.printMemory()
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
