package transfer

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/version"
)

// A run that finds nothing to write keeps its report, with the size and time of every file that it looked at.
// While those stand, the same run has the same result. The file is three parts, each ended by a line feed but the last:
// the report without its quiet rows, the whole report, and the witness.

func (e *Engine) settledPath(run string) string {
	return filepath.Join(e.Store.Dir, "settled", string(kit.DigestOf([]byte(version.String()+"\x00"+e.Disk.Home+"\x00"+run))))
}

// Settled returns the report of the given run, if it had nothing to write and nothing has changed since.
func (e *Engine) Settled(run string, whole bool) (*plan.Report, bool) {
	data, _ := os.ReadFile(e.settledPath(run))
	parts := bytes.SplitN(data, []byte("\n"), 3)
	if len(parts) < 3 || e.Store.Interrupted() || !e.Disk.Unchanged(parts[2]) {
		return nil, false
	}
	if whole {
		parts[0] = parts[1]
	}
	var report plan.Report
	return &report, json.Unmarshal(parts[0], &report) == nil
}

// Settle keeps the report of a run that had nothing to write. A failure only costs the next run time.
func (e *Engine) Settle(run string, p *plan.Plan) {
	if program, err := os.Executable(); err == nil {
		_, _ = e.Disk.Stat(program) // another build may decide otherwise
	}
	witness, trusted := e.Disk.Witness()
	if !trusted || !p.Empty() || p.Summary[plan.Error] > 0 {
		return
	}
	brief := p.Report
	brief.Rows = slices.DeleteFunc(slices.Clone(p.Rows), func(row plan.Row) bool { return row.Action != plan.Conflict })
	short, _ := json.Marshal(brief)
	long, _ := json.Marshal(p.Report)
	path := e.settledPath(run)
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(path+".new", bytes.Join([][]byte{short, long, witness}, []byte("\n")), 0o600) == nil {
		_ = os.Rename(path+".new", path)
	}
}
