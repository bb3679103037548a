package openclaw

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Running returns the process of the gateway that uses a state folder, or 0. Each gateway writes that into a lock file.
func Running(d *disk.Reader, root string) int {
	locks, _ := filepath.Glob(filepath.Join(root, "tmp", "openclaw*", "gateway*.lock"))
	for _, name := range earlierNames {
		// Older releases kept the lock in the system's temporary folder, under a digest of the configuration's path.
		older, _ := filepath.Glob(filepath.Join(os.TempDir(), name+"*", "gateway."+string(kit.DigestOf([]byte(filepath.Join(root, name+".json")))[:8])+".lock"))
		locks = append(locks, older...)
	}
	for _, lock := range append(locks, filepath.Join(root, "gateway.pid")) {
		text, _ := d.ReadText(lock)
		owner := edit.FromJSON(strings.TrimSpace(text))
		if pid := int(max(edit.Number(owner), edit.Number(owner, "pid"))); pid > 0 && isAlive(pid) {
			return pid
		}
	}
	return 0
}

func isAlive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	if runtime.GOOS == "windows" {
		return true
	}
	err = process.Signal(syscall.Signal(0))
	return err == nil || errors.Is(err, syscall.EPERM)
}

// Archive is a state folder and the name that it is to be put aside under.
type Archive struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// PlanCleanup returns how the given folder, or else each of OpenClaw's, would be archived. It refuses while a gateway uses one.
func PlanCleanup(d *disk.Reader, dir string) (archives []Archive, err error) {
	homes := Homes(d)
	if dir != "" {
		homes = []string{d.Expand(dir, "")}
		if !slices.ContainsFunc(append(Agent().Telltales, "workspace", stateFile), func(name string) bool { return d.Exists(filepath.Join(homes[0], name)) }) {
			return nil, fmt.Errorf("%s does not look like an OpenClaw folder", d.Show(homes[0]))
		}
	}
	for _, home := range homes {
		if !d.IsDir(home) {
			continue
		}
		if pid := Running(d, home); pid != 0 {
			return nil, fmt.Errorf("OpenClaw is running (process %d) and would recreate %s, empty; stop it with 'openclaw gateway stop' first", pid, d.Show(home))
		}
		to := home + ".pre-migration"
		for n, dated := 1, to+time.Now().Format("-20060102"); d.Exists(to); n++ {
			if to = dated; n > 1 {
				to += fmt.Sprintf("-%d", n)
			}
		}
		archives = append(archives, Archive{home, to})
	}
	return archives, nil
}
