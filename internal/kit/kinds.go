package kit

import "slices"

// Kind is a sort of item, as plans name it.
type Kind string

// The kinds of item.
const (
	KindInstructions Kind = "instructions"
	KindMemory       Kind = "memory"
	KindPersona      Kind = "persona"
	KindApproval     Kind = "approval"
	KindServer       Kind = "mcp-server"
	KindSkill        Kind = "skill"
	KindCommand      Kind = "command"
	KindSubagent     Kind = "subagent"
	KindHook         Kind = "hook"
	KindJob          Kind = "job"
	KindSetting      Kind = "setting"
)

// KindInfo is all that the pipeline knows about one kind.
type KindInfo struct {
	Kind Kind
	// Noun is what people call one item, and Aliases are other words that they type for the kind.
	Noun    string
	Aliases []string
	// Personal items are one user's own, wherever they were read.
	Personal bool
	// Policy items are about other actions: they are known by what they say, and not by their names.
	Policy bool
	// LimitedBy lists the kinds whose prohibitions can become part of an item of this one.
	LimitedBy []Kind

	// list returns where a kit keeps the kind's items. Several kinds may share a list.
	list func(*Kit) list
}

// kindTable lists every kind, in the order that plans show them. No plan may carry a kind that is missing here.
var kindTable = []KindInfo{
	{Kind: KindPersona, Noun: "persona", Aliases: []string{"soul"}, list: texts},
	{Kind: KindInstructions, Noun: "instruction", Aliases: []string{"instruction"}, list: texts},
	{Kind: KindMemory, Noun: "memory", Aliases: []string{"memories"}, Personal: true, list: texts},
	{Kind: KindApproval, Noun: "approval rule", Aliases: []string{"permission"}, Policy: true,
		list: func(k *Kit) list { return listOf(&k.Rules) }},
	{Kind: KindServer, Noun: "MCP server", Aliases: []string{"mcp", "server"}, LimitedBy: []Kind{KindApproval},
		list: func(k *Kit) list { return listOf(&k.Servers) }},
	{Kind: KindSkill, Noun: "skill",
		list: func(k *Kit) list { return listOf(&k.Skills) }},
	{Kind: KindCommand, Noun: "command",
		list: func(k *Kit) list { return listOf(&k.Commands) }},
	{Kind: KindSubagent, Noun: "subagent", Aliases: []string{"agent"},
		list: func(k *Kit) list { return listOf(&k.Subagents) }},
	{Kind: KindHook, Noun: "hook", Policy: true,
		list: func(k *Kit) list { return listOf(&k.Hooks) }},
	{Kind: KindJob, Noun: "job", Aliases: []string{"cron"},
		list: func(k *Kit) list { return listOf(&k.Jobs) }},
	{Kind: KindSetting, Noun: "setting",
		list: func(k *Kit) list { return listOf(&k.Settings) }},
}

// Kinds lists every kind, in the order that plans show them.
var Kinds = func() (kinds []Kind) {
	for _, info := range kindTable {
		kinds = append(kinds, info.Kind)
	}
	return kinds
}()

// Known reports whether the table of kinds has this one.
func (kind Kind) Known() bool { return slices.Contains(Kinds, kind) }

// Info returns the kind's row of the table.
func (kind Kind) Info() KindInfo {
	row := slices.Index(Kinds, kind)
	if row < 0 {
		return KindInfo{Kind: kind, Noun: string(kind)}
	}
	return kindTable[row]
}

// part is a pointer to anything that a kit holds. A type that does not say its stance cannot join the table.
type part interface {
	item() *Item
	stance() Stance
}

func (i *Item) item() *Item { return i }

// list visits the parts in one of a kit's slices, and takes out those for which drop returns true.
type list func(drop func(part) bool)

func listOf[T any, P interface {
	*T
	part
}](slice *[]T) list {
	return func(drop func(part) bool) {
		kept := 0
		for i := range *slice {
			if drop(P(&(*slice)[i])) {
				continue
			}
			if kept != i {
				(*slice)[kept] = (*slice)[i]
			}
			kept++
		}
		*slice = (*slice)[:kept]
	}
}

func texts(k *Kit) list { return listOf(&k.Texts) }

// sift visits everything in the kit but its leftovers, kind by kind, and takes out what drop returns true for.
func (k *Kit) sift(drop func(part) bool) {
	for _, info := range kindTable {
		info.list(k)(func(one part) bool { return one.item().Kind == info.Kind && drop(one) })
	}
}

// Items returns everything in the kit but its leftovers. Changing one changes the kit.
func (k *Kit) Items() (items []*Item) {
	k.sift(func(one part) bool {
		items = append(items, one.item())
		return false
	})
	return items
}

// Label gives each item its serial number and its stance, and marks those of personal kinds.
func (k *Kit) Label() {
	var serial int32
	k.sift(func(one part) bool {
		serial++
		item := one.item()
		item.Serial, item.Stance = serial, one.stance()
		if item.Kind.Info().Personal {
			item.Audience = Personal
		}
		return false
	})
}

// LeaveWhere turns the items that are picked into leftovers.
func (k *Kit) LeaveWhere(code Code, reason string, picks func(*Item) bool) {
	k.sift(func(one part) bool {
		picked := picks(one.item())
		if picked {
			k.Leave(*one.item(), code, reason)
		}
		return picked
	})
}
