package apply

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
)

func (t *transaction) stage(ctx context.Context) error {
	err := parallel.Try(len(t.writes), func(i int) error {
		op := t.writes[i]
		return t.do(op.path, func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if op.tree != nil {
				return t.stageTree(op)
			}
			return t.stageFile(op)
		})
	})
	if err != nil {
		return err
	}
	return t.do(t.Dir, func() error { return syncStaged(t.staging) })
}

func modeOf(file kit.File) fs.FileMode {
	mode := fs.FileMode(0o644)
	if file.Executable {
		mode |= 0o111
	}
	if file.Private {
		mode &= 0o700
	}
	return mode
}

// copyBuffer holds a file on its way. Reusing it spares the collector, which a huge setup keeps busy.
type copyBuffer [64 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func (t *transaction) write(path string, file kit.File) error {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	data, err := t.disk.ContentIn(buffer[:], file)
	if err != nil {
		return err
	}
	return createFile(path, data, modeOf(file))
}

// stageFile gives the new file the mode and owner of the one that it replaces.
func (t *transaction) stageFile(op operation) error {
	info, err := os.Stat(op.path)
	if err != nil || info.IsDir() {
		op.file.Private = op.file.Private || op.secret
		return t.write(op.temp, op.file)
	}
	mode := info.Mode().Perm()
	if inTree := op.file.Name != ""; inTree && op.file.Executable != (mode&0o100 != 0) {
		if mode &^= 0o111; op.file.Executable {
			mode |= mode & 0o444 >> 2
		}
	}
	if op.secret {
		mode &= 0o700
	}
	op.file.Private = true
	if err := t.write(op.temp, op.file); err != nil {
		return err
	}
	keepOwner(op.temp, info)
	return os.Chmod(op.temp, mode)
}

// hiddenSkillFile is the name of a staged SKILL.md, so that no agent loads half a skill.
const hiddenSkillFile = disk.TempPrefix + "skill"

func (t *transaction) stageTree(op operation) error {
	if err := os.Mkdir(op.temp, 0o755); err != nil {
		return err
	}
	made := op.temp
	for _, file := range op.tree {
		name := filepath.FromSlash(file.Name)
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the name %q leads out of its folder", file.Name)
		}
		if name == kit.SkillFile {
			name = hiddenSkillFile
		}
		path := filepath.Join(op.temp, name)
		if dir := filepath.Dir(path); dir != made && dir != op.temp {
			if os.Mkdir(dir, 0o755) != nil {
				// A failure shows when the file is written.
				_ = os.MkdirAll(dir, 0o755)
			}
			made = dir
		}
		if err := t.write(path, file); err != nil {
			return err
		}
	}
	return nil
}
