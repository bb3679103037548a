// Package apply carries plans out, all or nothing, and keeps the journal by which they are undone.
package apply

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/kitbag/kitbag/internal/disk"
)

// Journal keeps the runs, in kitbag's state folder. Nothing is created there until a run takes its lock.
type Journal struct {
	Dir  string
	disk *disk.Reader
	// fault lets tests fail a commit at each of its steps.
	fault func() error
}

// Open finds the state folder.
func Open(d *disk.Reader) *Journal {
	return &Journal{Dir: d.StateDir(), disk: d, fault: func() error { return nil }}
}

// Lock waits for other runs, then rolls back any that was cut short. It reports whether there was one.
func (j *Journal) Lock(ctx context.Context) (release func(), recovered bool, err error) {
	if err := os.MkdirAll(j.journalDir(), 0o700); err != nil {
		return nil, false, fmt.Errorf("%w; set KITBAG_HOME to a folder that you can write to", j.disk.Explain(j.Dir, err))
	}
	release, err = j.lockFile(ctx, filepath.Join(j.Dir, "run.lock"), 2*time.Minute)
	if err != nil || !j.Interrupted() {
		return release, false, err
	}
	if err := j.rollBack(ctx); err != nil {
		release()
		return nil, false, fmt.Errorf("an earlier run was cut short, and cannot be rolled back yet: %w", err)
	}
	return release, true, nil
}

func (j *Journal) lockFile(ctx context.Context, path string, patience time.Duration) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(path)
	if _, err = lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("is held by another program; try again when that has finished")
	}
	return func() { _ = lock.Close() }, j.disk.Explain(path, err)
}

// WriteFile replaces a file that only its owner may read, in one step.
func WriteFile(path string, data []byte) error {
	return writeStream(path, func(out *bufio.Writer) { _, _ = out.Write(data) })
}

// writeStream is WriteFile for content that comes in pieces. The writer keeps its first error for the end.
func writeStream(path string, write func(*bufio.Writer)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(path), disk.TempPrefix+filepath.Base(path))
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	write(out)
	if err = errors.Join(out.Flush(), file.Sync(), file.Close()); err != nil {
		_ = os.Remove(temp)
		return err
	}
	return os.Rename(temp, path)
}
