package transfer

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Weigh works out what a reading shows about the places that some records came from.
// dir is the source's own folder, and configs are its configuration files that had content in earlier runs.
// The kit keeps only the gaps that count, and gets an error row for each configuration file that has lost its content.
func Weigh(d *disk.Reader, dir string, k *kit.Kit, records []*plan.Record, configs []string) plan.Evidence {
	view := sourceView{d, dir, kit.Set(k.Reading.Whole), kit.Set(k.Reading.Sought)}
	view.weighVacantFiles(k, kit.Set(slices.Concat(configs, placesOf(records))))

	evidence := plan.Evidence{Whole: kit.Set(k.Reading.Whole), Kinds: kit.Set(kit.Kinds), Gaps: map[string]bool{}}
	hasGap := map[kit.Kind]bool{}
	for _, gap := range k.Reading.Gaps {
		evidence.Gaps[gap.Path], hasGap[gap.Kind] = true, true
		for _, kind := range gap.Feeds {
			delete(evidence.Kinds, kind)
		}
	}
	for _, record := range records {
		for _, place := range record.Places() {
			if evidence.Whole[place] {
				continue
			}
			// A file that could not be read may be the one that led to this place.
			evidence.Whole[place] = view.isDeleted(place) || !hasGap[record.Kind] && view.isDropped(place, record)
		}
	}
	return evidence
}

func placesOf(records []*plan.Record) (places []string) {
	for _, record := range records {
		places = append(places, record.Places()...)
	}
	return places
}

// presence returns what says of an item without a slot whether its copy is to stay.
func (r *route) presence(leftovers []kit.Leftover) func(kit.Kind, string) plan.Presence {
	among := plan.PresenceAmong(leftovers)
	sourceIsMissing := slices.ContainsFunc(leftovers, func(left kit.Leftover) bool { return left.Code == kit.SourceMissing })
	return func(kind kit.Kind, name string) plan.Presence {
		if sourceIsMissing || !r.covers(kind, name) {
			return plan.Retained
		}
		return among(kind, name)
	}
}

// sourceView answers what has become of a place that a source once had an item in.
type sourceView struct {
	disk *disk.Reader
	// dir is the source's own folder.
	dir           string
	whole, sought map[string]bool
}

// weighVacantFiles keeps a vacant file as a gap only if it had content, and nobody is seen to have deleted it.
func (v sourceView) weighVacantFiles(k *kit.Kit, hadContent map[string]bool) {
	k.Reading.Gaps = slices.DeleteFunc(slices.Clone(k.Reading.Gaps), func(gap *kit.Gap) bool {
		return gap.Vacant && (!hadContent[gap.Path] || v.isDeleted(gap.Path))
	})
	for _, gap := range k.Reading.Gaps {
		if !gap.Vacant {
			continue
		}
		state := "empty"
		if !v.disk.Exists(gap.Path) {
			state = "missing"
		}
		reason := v.disk.Show(gap.Path) + " is " + state + ", so all that came from it stays; if you meant to clear it, have it hold {} or a comment"
		item := kit.Item{Kind: gap.Kind, Name: filepath.Base(gap.Path), From: kit.Position{Path: gap.Path}}
		if len(gap.Feeds) > 1 {
			item.Kind = kit.KindSetting
		}
		k.Leftovers = append(k.Leftovers, kit.Leftover{Item: item, Code: kit.Emptied, Reason: reason, Gap: gap})
	}
}

// isDeleted reports whether a place is missing from a folder that is there to show it: one that the reader listed, or
// one of the source's own in which it looked for just that. A whole tree that is missing may only be unmounted or moved.
func (v sourceView) isDeleted(place string) bool {
	if !filepath.IsAbs(place) || v.disk.Exists(place) {
		return false
	}
	missing := place
	for parent := filepath.Dir(missing); parent != missing && !v.disk.Exists(parent); parent = filepath.Dir(missing) {
		missing = parent
	}
	parent := filepath.Dir(missing)
	if !v.disk.IsDir(parent) {
		return false
	}
	_, isSourcesOwn := disk.Within(v.dir, missing)
	return disk.AtOrBelow(v.whole, parent) || isSourcesOwn && (missing == place || v.sought[missing])
}

// isDropped reports whether the source no longer leads its reader to a place, as after an import is taken out.
// Unless a file led there, the place must be within reach, since a reader also passes over what is missing.
func (v sourceView) isDropped(place string, record *plan.Record) bool {
	wasImported := place == record.From && record.Importer != ""
	return filepath.IsAbs(place) && !disk.AtOrBelow(v.sought, place) && (wasImported || v.disk.IsDir(filepath.Dir(place)))
}

// isReplaced reports whether a source's folder has lost every one of several files and folders that its items came from.
func (e *Engine) isReplaced(r *route) bool {
	dir, former := r.Sender.Place.Dir(), map[string]bool{}
	for _, place := range placesOf(r.records) {
		if name, inside := disk.Within(dir, place); inside {
			top, _, _ := strings.Cut(name, "/")
			former[top] = true
		}
	}
	for name := range former {
		if e.Disk.Exists(filepath.Join(dir, name)) {
			return false
		}
	}
	return len(former) > 1
}

// garbledFiles returns the files in which a reader met a prohibition that it could not understand.
func garbledFiles(k *kit.Kit) map[string]bool {
	files := map[string]bool{}
	for _, left := range k.Leftovers {
		if left.Unenforced {
			files[left.From.Path] = true
		}
	}
	return files
}
