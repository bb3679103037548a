package transfer

import (
	"errors"
	"slices"
	"sync"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Import reads each source, and adds its route to the plan.
func (e *Engine) Import(imports ...Import) error {
	var routes []*route
	for _, one := range imports {
		if one.Source.Place.Same(one.Target.Place) {
			return errors.New(e.Disk.Show(one.Target.Place.Dir()) + " is both the source and the target; name another target")
		}
		one.Source.Forbid(e.Disk)
		r, err := e.begin(Delivery{Sender: one.Source.Sender(), Terms: one.Terms})
		if err != nil {
			return err
		}
		routes = append(routes, r)
	}
	// The targets' copies are looked at while the sources are read.
	var looking sync.WaitGroup
	defer looking.Wait()
	looking.Go(func() {
		for _, r := range routes {
			e.Plan.State.Prefetch(len(r.records), func(i int) plan.Address { return r.records[i].Address })
		}
	})
	for i, r := range routes {
		var err error
		if r.Kit, err = e.read(imports[i].Source, r); err != nil {
			return err
		}
	}
	e.carry(routes)
	return nil
}

// read returns a route's source, less the copies that came from its target.
func (e *Engine) read(source End, r *route) (*kit.Kit, error) {
	dir := source.Place.Dir()
	if source.Missing(e.Disk) || r.hadFilesIn(dir) && !e.Disk.IsDir(dir) {
		missing := &kit.Kit{}
		item := kit.Item{Kind: kit.KindSetting, Name: source.Agent.Title, From: kit.Position{Path: dir}}
		missing.Leftovers = []kit.Leftover{{Item: item, Code: kit.SourceMissing, Gap: missing.AddGap(item, kit.Kinds...),
			Reason: e.Disk.Show(dir) + " is missing, so nothing from it was changed"}}
		return missing, nil
	}
	copies, err := e.copiesIn(source, r.Terms.Target)
	if err != nil {
		return nil, err
	}
	k := source.read(e.Disk.View(copies.hidden), r.registration.Options).Kit
	copies.account(k)
	return k, nil
}

// hadFilesIn reports whether an earlier run read something of the route's source inside a folder.
func (r *route) hadFilesIn(dir string) bool {
	return slices.ContainsFunc(r.formerPlaces(), func(place string) bool {
		_, inside := disk.Within(dir, place)
		return inside
	})
}

// formerPlaces lists the source's files and folders that earlier runs found content in.
func (r *route) formerPlaces() []string {
	return kit.Unique(slices.Concat(r.configs, placesOf(r.records)))
}
