package transfer

import (
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// ledgerLocation returns where a target's ledger is.
// One in the state folder is named after the target's path, which stays the same when its folder moves behind a link.
func (e *Engine) ledgerLocation(target End) plan.Location {
	if target.Agent.Ledger != nil {
		if at, own := target.Agent.Ledger(target.Place); own {
			return at
		}
	}
	var paths []string
	for _, dir := range e.spellings(target) {
		name := target.Agent.Name + "-" + string(kit.DigestOf([]byte(dir))[:12]) + ".json"
		paths = append(paths, filepath.Join(e.Journal.Dir, "ledgers", name))
	}
	existing := max(slices.IndexFunc(paths, e.Disk.Exists), 0)
	return plan.Location{Path: paths[existing], Base: target.Place.Dir()}
}

// spellings lists the paths that an earlier run may have known a target's folder by, its present one first.
func (e *Engine) spellings(target End) []string {
	dirs := []string{target.Place.Dir()}
	listed, _ := e.listedTargets() // a damaged list is reported by whatever needs it whole
	for _, place := range listed {
		if place.Same(target.Place) {
			dirs = append(dirs, place.Dir())
		}
	}
	// Version 1 followed the links that there were at the time: all of today's, or only the upper ones.
	for dir := dirs[0]; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Join(disk.Resolve(dir), dirs[0][len(dir):]))
	}
	return kit.Unique(dirs)
}

func (e *Engine) ledger(at plan.Location) (*plan.Ledger, error) {
	if e.ledgers[at.Path] == nil {
		ledger, err := plan.ReadLedger(e.Disk, at)
		if err != nil {
			return nil, err
		}
		e.ledgers[at.Path] = ledger
	}
	return e.ledgers[at.Path], nil
}
