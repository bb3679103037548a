package transfer

import (
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// areaOf returns what a route's source is made of.
func (e *Engine) areaOf(r *route) disk.Area {
	targets := map[string]bool{}
	for _, slot := range r.output.Slots {
		if _, seen := targets[slot.Path]; !seen && slot.Form != plan.FormTree {
			targets[slot.Path] = !e.Disk.Exists(slot.Path)
		}
	}
	for _, record := range r.records {
		targets[record.Path] = targets[record.Path] || r.Team && record.Form != plan.FormTree
	}
	return disk.NewArea(disk.Resolver{}, partsOfSource(r.Kit, targets)...)
}

// partsOfSource returns the paths that a kit's reader sought, less the target's files.
// Agents look for each other's files by name, such as a project's AGENTS.md. One that is not there yet, or that was
// made for the target, stays the target's, unless the user has imported it into the source.
func partsOfSource(k *kit.Kit, targets map[string]bool) []string {
	imported := map[string]bool{}
	for _, text := range k.Texts {
		imported[text.From.Path] = imported[text.From.Path] || text.Importer() != ""
	}
	return slices.DeleteFunc(slices.Clone(k.Reading.Sought), func(path string) bool { return targets[path] && !imported[path] })
}

// PlanUndo plans the reversal of a run, or of the latest if id is 0. It looks at each source again, to change no part of it.
func (e *Engine) PlanUndo(id int) (*apply.Undo, error) {
	return e.Journal.PlanUndo(id, func(route *plan.Route, files map[string]bool) []string {
		if route.Ledger == nil {
			return nil
		}
		known, err := e.registered(route.Ledger, route.ID)
		source, unknown := e.findAgent(known.Place.Agent)
		if err != nil || unknown != nil || known.Manual {
			return nil
		}
		end := End{source, known.Place}
		end.Forbid(e.Disk)
		return partsOfSource(end.Read(e.Disk, agent.Options{OnlySkillNames: true}).Kit, files)
	})
}

// holdWritesIntoGaps keeps a sync from writing where any of its sources is missing or empty, and from making
// a target's folder anew. The next run would find the place there again, and take its silence for evidence.
func (e *Engine) holdWritesIntoGaps() {
	gaps, syncs := map[string]bool{}, map[*plan.Route]bool{}
	for _, r := range e.routes {
		syncs[r.Route] = r.Resumes
		if dir := r.Terms.Target.Place.Dir(); len(r.records) > 0 && !e.Disk.IsDir(dir) {
			gaps[e.Plan.State.Resolve(dir)] = true
		}
		if len(r.scrubbed.Reading.Gaps) == 0 {
			continue
		}
		former := disk.NewArea(disk.Resolver{}, r.formerPlaces()...)
		for _, gap := range r.scrubbed.Reading.Gaps {
			if place := e.Plan.State.Resolve(gap.Path); former.Touches(place) {
				gaps[place] = true
			}
		}
	}
	for _, d := range e.Plan.Decisions {
		if syncs[d.Route] && d.Action == plan.Add && disk.AtOrBelow(gaps, e.Plan.State.Resolve(d.Path)) {
			d.Overrule(plan.Conflict, kit.TargetAway, "its file or folder in the target is missing or empty, and a sync does not start it anew")
		}
	}
}
