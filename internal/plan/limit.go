package plan

import (
	"fmt"
	"path/filepath"

	"github.com/kitbag/kitbag/internal/kit"
)

// limit returns the size at which an agent cuts the file off, or 0.
func (e *Edit) limit() (least int) {
	for _, decision := range e.Decisions {
		if decision.Limit > 0 && (least == 0 || decision.Limit < least) {
			least = decision.Limit
		}
	}
	return least
}

// overflows reports whether the edit grows its file past the limit. One that is too large already may still shrink.
func (e *Edit) overflows() bool {
	limit := e.limit()
	return limit > 0 && len(e.Now) > max(limit, len(e.Was))
}

// growth is about how many bytes a decision on a text adds to its file.
func (d *Decision) growth() int {
	old, _ := d.Old.(string)
	wanted, _ := d.New.(string)
	return len(wanted) - len(old)
}

// fit takes out of the edit the texts that its file has no room for. What makes room goes first.
// A file that cannot be edited is left for render to report.
func (e *Edit) fit(s *State) {
	limit := e.limit()
	if limit == 0 {
		return
	}
	var shrinking, fitting []*Decision
	for _, decision := range e.Decisions {
		if decision.growth() <= 0 {
			shrinking = append(shrinking, decision)
		}
	}
	document, err := s.edited(e.File, shrinking)
	if err != nil {
		return
	}
	size := len(document.Bytes())
	// hasRoom adds a text to the document if it fits.
	hasRoom := func(decision *Decision) bool {
		if size+decision.growth() > limit {
			return false
		}
		op := decision.Op()
		op.Before = nil // its place does not change the size
		grown, err := document.Apply(op)
		if err != nil {
			return true
		}
		if len(grown.Bytes()) > limit {
			return false
		}
		document, size = grown, len(grown.Bytes())
		return true
	}
	for _, decision := range e.Decisions {
		if decision.growth() <= 0 || hasRoom(decision) {
			fitting = append(fitting, decision)
			continue
		}
		reason := fmt.Sprintf("%s cuts %s off at %d bytes, and this would not fit", decision.Route.TargetTitle, filepath.Base(e.Path), limit)
		if decision.Action == Add {
			decision.Overrule(Unmapped, kit.TooLarge, reason)
		} else {
			decision.Overrule(Conflict, kit.TooLarge, reason+"; the earlier version stays until you shorten it")
		}
	}
	e.Decisions = fitting
}
