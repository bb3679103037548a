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
	{"rm -r of that copy, then sync -f", fresh + "cp -r .claude/skills copy", "rm -r copy && sync -f ."},
	{"hermes import-agent", fresh, "$KITBAG_TEST_HERMES import-agent claude-code --yes"},
	{"rulesync convert", fresh, "$KITBAG_TEST_NPM/node_modules/.bin/rulesync convert --from claudecode --to hermesagent --global --features *"},
	{"agentsync: import, then apply to Codex", fresh + "$KITBAG_TEST_AGENTSYNC init && $KITBAG_TEST_AGENTSYNC agent add codex", "$KITBAG_TEST_AGENTSYNC import claude && $KITBAG_TEST_AGENTSYNC apply"},
	{"import --to codex", fresh, "kitbag import claude-code --to codex --yes"},
	{"import --dry-run", fresh, "kitbag import claude-code --dry-run"},
	{"import", fresh, "kitbag import claude-code --yes"},
	{"import --sync, nothing changed", "$KITBAG import --sync", "kitbag import --sync"},
	{"the same, without results/", "rm -rf .local/state/kitbag/results", "kitbag import --sync"},
	{"status", "$KITBAG import --sync", "kitbag status"},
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

// timeCommands times each job with each bench's program, in turns, so that the machine's drift hits all alike.
func timeCommands(size string, s shape, benches []bench) {
	var hubs []*server
	for i := range benches {
		defer os.RemoveAll(benches[i].home)
		hub := benches[i].setUp(s)
		defer hub.stop()
		hubs = append(hubs, hub)
	}
	// A child's peak memory starts from its parent's.
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	fmt.Printf("\n| %s |%s\n|---|%s\n", size, strings.Repeat(" median ms | peak MB |", len(benches)), strings.Repeat("--:|--:|", len(benches)))
	for _, j := range jobs {
		peer := peerVariable.FindString(j.command)
		lacksPeer := peer != "" && (os.Getenv(peer) == "" || size == "huge")
		switch {
		case lacksPeer || !benches[0].only.MatchString(j.name):
		case peer != "":
			j.time(s.runs, benches[:1])
		default:
			j.time(s.runs, benches)
		}
	}
	for _, hub := range hubs {
		hub.printMemory()
	}
}

// setUp writes the bench's home, and returns a hub that has its playbook.
func (b *bench) setUp(s shape) *server {
	b.writeHome(b.home, s)
	hub := b.startHub()
	b.variables = map[string]string{"AGENTPLAYBOOKS_URL": hub.URL, "AGENTPLAYBOOKS_API_KEY": hub.key}
	b.run("kitbag", "push", "project", "--apply")
	b.variables["GUID"] = field(must(os.ReadFile(b.home+"/project/.agentplaybooks/remote.json")), "guid")
	hub.send("/api/playbooks/"+b.variables["GUID"]+"/operations/update_playbook", object{"visibility": "public"})
	return hub
}

// time prints the job's row.
func (j job) time(runs int, benches []bench) {
	times, peaks := make([][]time.Duration, len(benches)), make([]int64, len(benches))
	for range runs {
		for i, b := range benches {
			b.run("sh", "-ec", j.before+"\nsync -f .")
			took, memory := b.run(b.arguments(j.command)...)
			times[i], peaks[i] = append(times[i], took), max(peaks[i], memory)
		}
	}
	fmt.Printf("| %s |", j.name)
	for i := range benches {
		fmt.Printf(" %.1f | %d |", percentile(times[i], 50), peaks[i]>>10)
	}
	fmt.Println()
}

func (b bench) arguments(command string) []string {
	if strings.Contains(command, "&&") {
		return []string{"sh", "-c", command}
	}
	return strings.Fields(os.Expand(command, func(name string) string { return cmp.Or(b.variables[name], os.Getenv(name)) }))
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
