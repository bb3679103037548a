package transfer

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/kitbag/kitbag/internal/disk"
)

const (
	// A sync starts once files have been quiet for a moment, and no later than the longest delay.
	quietPeriod, longestDelay = 200 * time.Millisecond, 3 * time.Second
	// recheck covers what notifications miss: network drives, and folders beyond the system's limit on watches.
	recheck = time.Minute
)

// Watch calls sync at once, and again whenever something that it looked at changes, until the context ends.
// It watches folders, since a watch on a file ends with that file's first atomic save.
func Watch(ctx context.Context, sync func() *disk.Reader) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch files: %w; sync on a timer instead", err)
	}
	defer watcher.Close()
	var matters map[string]bool
	for {
		grew := false
		if seen := sync(); seen != nil {
			watched := len(watcher.WatchList())
			matters = watch(watcher, seen.Consulted())
			grew = len(watcher.WatchList()) > watched
		}
		// What changed in a folder before it was watched would otherwise go unseen.
		delay := recheck
		if grew {
			delay = quietPeriod
		}
		if err := await(ctx, watcher, matters, delay); err != nil {
			return err
		}
	}
}

// watch adds the folders that hold the given paths. It returns the paths that matter, and for each whether all in it does.
func watch(watcher *fsnotify.Watcher, consulted map[string]bool) map[string]bool {
	matters, dirs, links := map[string]bool{}, map[string]bool{}, disk.Resolver{}
	for path, listed := range consulted {
		for _, name := range []string{path, links.Resolve(path)} {
			if matters[name] = matters[name] || listed; listed {
				dirs[name] = true
			}
			dirs[filepath.Dir(name)] = true
		}
	}
	for dir := range dirs {
		// A folder that is not there yet shows up in its parent.
		for _, err := os.Stat(dir); err != nil && filepath.Dir(dir) != dir; _, err = os.Stat(dir) {
			if _, named := matters[dir]; !named {
				matters[dir] = false
			}
			dir = filepath.Dir(dir)
		}
		_ = watcher.Add(dir)
	}
	return matters
}

func await(ctx context.Context, watcher *fsnotify.Watcher, matters map[string]bool, delay time.Duration) error {
	due := time.NewTimer(delay)
	var latest <-chan time.Time
	for {
		select {
		case event := <-watcher.Events:
			if _, named := matters[event.Name]; named || matters[filepath.Dir(event.Name)] {
				if due.Reset(quietPeriod); latest == nil {
					latest = time.After(longestDelay)
				}
			}
		case <-watcher.Errors: // events were lost
			return nil
		case <-due.C:
			return nil
		case <-latest:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
