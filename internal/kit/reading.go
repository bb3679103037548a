package kit

// Reading is a reader's account of where it looked. Only what it read whole is evidence that an item is gone.
type Reading struct {
	// Whole lists the files that were read to their end and understood, and the folders that were listed.
	Whole []string
	// Configs lists the configuration files among those.
	Configs []string
	// Gaps are the places that could not be read whole.
	Gaps []*Gap
	// Sought lists every file and folder that the reader asked for, and the links that it met.
	Sought []string
}

// Gap is a file or folder whose content is not known.
type Gap struct {
	Path string
	// Kind is that of the items which it may hold.
	Kind Kind
	// Feeds lists the kinds whose other items it may switch off, limit or hide.
	Feeds []Kind
	// Vacant marks a configuration file that is empty or missing. That is a gap only if it had content before.
	Vacant bool
}

// Add takes in the account of another part of the same source.
func (r *Reading) Add(other Reading) {
	r.Whole, r.Configs = append(r.Whole, other.Whole...), append(r.Configs, other.Configs...)
	r.Gaps, r.Sought = append(r.Gaps, other.Gaps...), append(r.Sought, other.Sought...)
}

// ReadWhole records that files or folders were read whole.
func (k *Kit) ReadWhole(paths ...string) { k.Reading.Whole = append(k.Reading.Whole, paths...) }

// AddGap records that an item's file or folder could not be read whole.
func (k *Kit) AddGap(item Item, feeds ...Kind) *Gap {
	gap := &Gap{Path: item.From.Path, Kind: item.Kind, Feeds: feeds}
	k.Reading.Gaps = append(k.Reading.Gaps, gap)
	return gap
}

// Fail records a file that could not be read, and the kinds that it may feed.
func (k *Kit) Fail(item Item, cause error, feeds ...Kind) {
	k.Leftovers = append(k.Leftovers, Leftover{Item: item, Code: Broken, Reason: cause.Error(), Gap: k.AddGap(item, feeds...)})
}
