package plan

import (
	"fmt"
	"path/filepath"

	"github.com/kitbag/kitbag/internal/kit"
)

// sizeLimit is the size at which an agent cuts a file off. The zero value is no limit.
type sizeLimit struct {
	bytes int
	agent string
}

// limits returns the tightest limit of each file, by resolved path. It holds for every agent that writes the file.
func (p *Plan) limits() map[string]sizeLimit {
	limits := map[string]sizeLimit{}
	for _, decision := range p.Decisions {
		if decision.Limit == 0 {
			continue
		}
		path := p.State.Resolve(decision.Path)
		if known, limited := limits[path]; !limited || decision.Limit < known.bytes {
			limits[path] = sizeLimit{decision.Limit, decision.Route.TargetTitle}
		}
	}
	return limits
}

// overflows reports whether the edit grows its file past the limit. One that is too large already may still shrink.
func (e *Edit) overflows() bool {
	return e.limit.bytes > 0 && len(e.Now) > max(e.limit.bytes, len(e.Was))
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
	limit := e.limit.bytes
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
		reason := fmt.Sprintf("%s cuts %s off at %d bytes, and this would not fit", e.limit.agent, filepath.Base(e.Path), limit)
		if decision.Action == Add {
			decision.Overrule(Unmapped, kit.TooLarge, reason)
		} else {
			decision.Overrule(Conflict, kit.TooLarge, reason+"; the earlier version stays until you shorten it")
		}
	}
	e.Decisions = fitting
}
