package plan

import (
	"slices"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Action is what a run does with an item.
type Action string

// The actions.
const (
	Add       Action = "add"
	Update    Action = "update"
	Remove    Action = "remove"
	Unchanged Action = "unchanged"
	Keep      Action = "keep"
	Conflict  Action = "conflict"
	Skip      Action = "skip"
	Unmapped  Action = "unmapped"
	Error     Action = "error"
)

// Actions lists every action, in the order that summaries name them.
var Actions = []Action{Add, Update, Remove, Conflict, Error, Keep, Unchanged, Skip, Unmapped}

// Writes reports whether the action changes the target.
func (a Action) Writes() bool { return a == Add || a == Update || a == Remove }

// Route is one source on its way to one target.
type Route struct {
	Source      string `json:"source"`
	SourceTitle string `json:"source_title"`
	From        string `json:"from"`
	Target      string `json:"target"`
	TargetTitle string `json:"target_title"`
	To          string `json:"to"`
	// Command runs just this route again, and takes the user's choices. Whoever asks for the route spells it.
	Command string `json:"command,omitempty"`
	// ForgetCommand stops just this route. IgnoreCommand marks a finding as no secret, if the source is not in its usual place.
	ForgetCommand string `json:"forget_command,omitempty"`
	IgnoreCommand string `json:"ignore_command,omitempty"`

	// ID names the source in the target's ledger.
	ID string `json:"-"`
	// Ledger is nil for a route whose copies are not tracked.
	Ledger *Ledger `json:"-"`
	// Root is the target's folder.
	Root string `json:"-"`
	// Private targets get new configuration files that only their owner can read.
	Private bool `json:"-"`
	// Team is set if the files in Root are shared with other people.
	Team bool `json:"-"`

	// Area is what the source is made of. Nothing in it is ever written or removed.
	Area disk.Area `json:"-"`
	// Evidence is what the source is known not to have any more.
	Evidence Evidence `json:"-"`
	// Found lists the source's items, each of which must get a row.
	Found []*kit.Item `json:"-"`
}

// Decision is what becomes of one slot for one source. The slot's own Value is not used.
type Decision struct {
	*Slot
	Route  *Route
	Action Action
	Code   kit.Code
	Reason string
	// Old is what the target holds and New what it is to hold or, in a conflict, what the source wants. nil is no value.
	Old, New any
	// After is the member that a new one follows.
	After any
	// Prune is how many enclosing maps and lists go with a removal that empties them.
	Prune int
	// Settles is set for a conflict that the user's choice of a side would end.
	Settles bool
	// Record is what the ledger knew of the slot, if anything.
	Record *Record
	// Revisions are the changes to the route's ledger that go with the decision.
	Revisions []Revision
}

// Revision is a change to one record. Was or Now is nil where there is none.
type Revision struct{ Was, Now *Record }

// Matters reports whether a revision changes what is tracked, and not just how a record describes its item.
func (r Revision) Matters() bool {
	return r.Was == nil || r.Now == nil || r.Was.Digest != r.Now.Digest || !slices.Equal(r.Was.Sources, r.Now.Sources)
}

// Changes reports whether there is anything to undo about the decision.
func (d *Decision) Changes() bool {
	return d.Action.Writes() || slices.ContainsFunc(d.Revisions, Revision.Matters)
}

// Overrule turns a decision into one that changes neither the target nor the ledger.
func (d *Decision) Overrule(action Action, code kit.Code, reason string) {
	d.Action, d.Code, d.Reason, d.Revisions = action, code, reason, nil
}

// Row is one item of a plan.
type Row struct {
	Source string   `json:"source"`
	Target string   `json:"target"`
	Kind   kit.Kind `json:"kind"`
	Name   string   `json:"name"`
	Action Action   `json:"action"`
	From   string   `json:"from"`
	Line   int      `json:"line,omitempty"`
	To     string   `json:"to"`
	Code   kit.Code `json:"code"`
	Reason string   `json:"reason"`
	Notes  []string `json:"notes"`
	// Origin is set for an item that the source had as a copy.
	Origin   *kit.Origin `json:"origin,omitempty"`
	Personal bool        `json:"personal,omitempty"`
	// Unenforced marks a deny or ask rule that the target will not honour.
	Unenforced bool `json:"unenforced,omitempty"`
	// Settles is set for a conflict that the user's choice of a side would end.
	Settles bool   `json:"settles,omitempty"`
	Diff    string `json:"diff,omitempty"`
	// Route is an index into the report's routes.
	Route int `json:"route"`

	Decisions []*Decision `json:"-"`
}

// Report is the part of a plan that is shown. It holds no credential.
type Report struct {
	Version int  `json:"version"`
	Applied bool `json:"applied"`
	// Run is the number that the journal gave the run.
	Run      int            `json:"run,omitempty"`
	Routes   []*Route       `json:"routes"`
	Rows     []Row          `json:"items"`
	Secrets  []kit.Secret   `json:"secrets"`
	Summary  map[Action]int `json:"summary"`
	Warnings []string       `json:"warnings,omitempty"`
	Notes    []string       `json:"notes,omitempty"`
	// Steps are left to the user once the plan is applied.
	Steps []string `json:"steps,omitempty"`
}

// Writes counts the rows that change a target.
func (r *Report) Writes() int { return r.Summary[Add] + r.Summary[Update] + r.Summary[Remove] }

// Plan is a report together with all that carrying it out takes.
type Plan struct {
	Report
	Decisions []*Decision
	Ledgers   []*Ledger
	// Edits and Trees are filled in by Render.
	Edits []*Edit
	Trees []*Decision

	State *State
	disk  *disk.Reader
	// written holds the decisions that write, by resolved address, since two targets can share a file.
	written   map[string]*Decision
	keysAfter map[*Decision]string
	leftovers []leftover
	sealed    bool
}

type leftover struct {
	kit.Leftover
	route *Route
}

// New returns an empty plan.
func New(d *disk.Reader) *Plan {
	report := Report{Version: 1, Routes: []*Route{}, Rows: []Row{}, Secrets: []kit.Secret{}, Summary: map[Action]int{}}
	return &Plan{Report: report, State: NewState(d), disk: d, written: map[string]*Decision{}, keysAfter: map[*Decision]string{}}
}

// Leave gives rows to items that have no slot.
func (p *Plan) Leave(route *Route, leftovers ...kit.Leftover) {
	for _, one := range leftovers {
		p.leftovers = append(p.leftovers, leftover{one, route})
	}
}

// Add appends decisions.
func (p *Plan) Add(decisions ...*Decision) {
	p.Decisions = append(p.Decisions, decisions...)
	for _, d := range decisions {
		if d.Action.Writes() {
			p.written[p.Landing(d.Address)] = d
		}
	}
}

// Written returns the decision that writes a slot, by whatever path, or nil.
func (p *Plan) Written(at Address) *Decision {
	if len(p.written) == 0 {
		return nil
	}
	return p.written[p.Landing(at)]
}

// Track makes a ledger part of the plan, so that its changes are saved.
func (p *Plan) Track(ledger *Ledger) {
	if !slices.Contains(p.Ledgers, ledger) {
		p.Ledgers = append(p.Ledgers, ledger)
	}
}

// Forget stops tracking a route's source, in a way that can be undone.
func (p *Plan) Forget(route *Route) {
	p.Track(route.Ledger)
	records := route.Ledger.Records()
	route.Ledger.Forget(route.ID)
	for _, was := range records {
		if !slices.Contains(was.Sources, route.ID) {
			continue
		}
		revision := Revision{Was: was}
		if now, shared := route.Ledger.Get(was.Address); shared {
			revision.Now = &now
		}
		p.Add(&Decision{Slot: &Slot{Address: was.Address, Item: was.Item()}, Route: route, Action: Keep, Revisions: []Revision{revision}})
	}
}

// KeyAfter returns the first key after a removed one that the plan does not remove, or "".
func (p *Plan) KeyAfter(d *Decision) string {
	if next, known := p.keysAfter[d]; known {
		return next
	}
	document, _ := p.State.Document(d.File)
	last := len(d.Keys) - 1
	parent, _ := document.Get(d.Keys[:last]...)
	at, next := d.Address, ""
	at.Keys = slices.Clone(d.Keys)
	// One pass answers for all the removals in this map.
	for _, pair := range slices.Backward(edit.Pairs(parent)) {
		at.Keys[last] = pair.Key
		if other := p.Written(at); other != nil && other.Action == Remove {
			p.keysAfter[other] = next
		} else {
			next = pair.Key
		}
	}
	return p.keysAfter[d]
}

// Landing is equal for two addresses that lead to one slot.
func (p *Plan) Landing(at Address) string {
	at.Path = p.State.Resolve(at.Path)
	return at.MapKey()
}
