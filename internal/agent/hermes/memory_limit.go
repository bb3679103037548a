package hermes

import (
	"fmt"

	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Finish raises the limit of each memory file that grows, so that the agent keeps the room it had.
func (w *writer) Finish(p *plan.Plan) plan.Output {
	var out plan.Output
	added := w.autoLoaded
	for _, s := range []store{notes, profile} {
		before, err := w.State.Document(s.file(w.Place))
		grown, failure := p.After(s.file(w.Place))
		if err != nil || failure != nil || w.Project != "" {
			continue
		}
		was, size, limit := memorySize(before), memorySize(grown), s.limit(w.settings)
		room := max(limit-was, s.room)
		// Otherwise every edit that a sync follows would ratchet the limit up.
		if w.unattended {
			room = s.room
		}
		if added += size - was; size > was && size+room > limit {
			item := kit.Generated(kit.KindSetting, "memory."+s.limitKey, w.config.Path)
			slot := w.config.Key(item.Noted(fmt.Sprintf("raised from %d to %d, so that the agent can still save memories", limit, size+room)), int64(size+room), "memory", s.limitKey)
			slot.Untracked, slot.Replaces = true, true
			out.Add(slot)
		}
	}
	if added > 0 {
		for _, kind := range []kit.Kind{kit.KindInstructions, kit.KindMemory} {
			out.Note(kind, fmt.Sprintf("This adds about %d tokens to each of Hermes's requests.", (added+3)/4))
		}
	}
	return out
}
