package transfer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/version"
)

// A run that repeats keeps two caches, each opened by a line that names the build which wrote it.
//
// The digests of its skills' files spare the next run from reading those that have not changed.
//
// If it found nothing to write, it also keeps its report, with the size and time of every file that it looked at.
// While those stand, the same run has the same result. That file is three parts with line feeds between them:
// the report without its quiet rows, the whole report, and the stamps of those files.

func (e *Engine) cachePath(kind, run string) string {
	return filepath.Join(e.Journal.Dir, kind, string(kit.DigestOf([]byte(e.Disk.Home+"\x00"+run))))
}

// buildLine tells this program from any other, which may decide otherwise.
func buildLine() []byte {
	program, _ := os.Executable()
	if info, err := os.Stat(program); err == nil {
		return fmt.Appendln(nil, version.String(), info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Appendln(nil, version.String())
}

func (e *Engine) readCache(kind, run string) []byte {
	data, _ := os.ReadFile(e.cachePath(kind, run))
	if data, ours := bytes.CutPrefix(data, buildLine()); ours {
		return data
	}
	return nil
}

// writeCache may fail, which only costs the next run time.
func (e *Engine) writeCache(kind, run string, data []byte) {
	path := e.cachePath(kind, run)
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(path+".new", append(buildLine(), data...), 0o600) == nil {
		_ = os.Rename(path+".new", path)
	}
}

// CachedResult returns the report of the given run, if it had nothing to write and nothing has changed since.
func (e *Engine) CachedResult(run string, whole bool) (*plan.Report, bool) {
	parts := bytes.SplitN(e.readCache("results", run), []byte("\n"), 3)
	if len(parts) < 3 || e.Journal.Interrupted() || !e.Disk.Unchanged(parts[2]) {
		return nil, false
	}
	if whole {
		parts[0] = parts[1]
	}
	var report plan.Report
	return &report, json.Unmarshal(parts[0], &report) == nil
}

// UseCachedDigests lets the engine pass over the files that have not changed since the given run was last applied.
func (e *Engine) UseCachedDigests(run string) { e.Disk.Recall(e.readCache("digests", run)) }

// Cache keeps what an applied run has learnt.
func (e *Engine) Cache(run string) {
	p := e.Plan
	if digests := e.Disk.Digests(); len(digests) > 0 {
		e.writeCache("digests", run, digests)
	}
	if !p.Empty() || p.Summary[plan.Error] > 0 {
		return
	}
	witness, trusted := e.Disk.Witness()
	if !trusted {
		return
	}
	brief := p.Report
	brief.Rows = slices.DeleteFunc(slices.Clone(p.Rows), func(row plan.Row) bool { return row.Action != plan.Conflict && !row.Unenforced })
	short, _ := json.Marshal(brief)
	long, _ := json.Marshal(p.Report)
	e.writeCache("results", run, bytes.Join([][]byte{short, long, witness}, []byte("\n")))
}
