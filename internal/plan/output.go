package plan

import "github.com/kitbag/kitbag/internal/kit"

// Output is what a writer makes of one source's kit. Every item must end up in a slot or a leftover.
type Output struct {
	Slots     []Slot
	Leftovers []kit.Leftover
	// Inherited slots were written by another importer, with these values. Those that the target
	// still holds unchanged are treated as this source's own: updated if wanted, else removed.
	Inherited []Slot

	// Notes are said once in a plan, if a row of their kind is being written.
	Notes []Remark
	// Steps are left to the user after a row of their kind has been written.
	Steps []Remark
}

// Remark is a sentence about one kind of item.
type Remark struct {
	Kind kit.Kind
	Text string
}

// Add appends slots.
func (o *Output) Add(slots ...Slot) { o.Slots = append(o.Slots, slots...) }

// SlotPointers returns a pointer to each slot.
func (o *Output) SlotPointers() []*Slot {
	slots := make([]*Slot, len(o.Slots))
	for i := range o.Slots {
		slots[i] = &o.Slots[i]
	}
	return slots
}

// Leave records an item that gets no slot.
func (o *Output) Leave(item kit.Item, code kit.Code, reason string) {
	o.Leftovers = append(o.Leftovers, kit.Leftover{Item: item, Code: code, Reason: reason})
}

// LeaveRule records a rule that the target cannot express. A lost ask or deny is flagged as not enforced.
func (o *Output) LeaveRule(rule kit.Rule, reason string) {
	o.Leftovers = append(o.Leftovers, kit.Leftover{Item: rule.Item, Code: kit.Unmapped, Reason: reason, Unenforced: rule.Effect != kit.Allow})
}

// LeaveKit records that the target has no place for any item of a kit.
func (o *Output) LeaveKit(k *kit.Kit, reason string) {
	for _, item := range k.Items() {
		lostRule := item.Kind == kit.KindApproval && item.Stance.MayProhibit()
		o.Leftovers = append(o.Leftovers, kit.Leftover{Item: *item, Code: kit.Unmapped, Reason: reason, Unenforced: lostRule})
	}
}

// Fail records an item that cannot be written. What was written for it earlier stays as it is.
func (o *Output) Fail(item kit.Item, cause error) { o.Leave(item, kit.Broken, cause.Error()) }

// Note adds a note.
func (o *Output) Note(kind kit.Kind, text string) { o.Notes = append(o.Notes, Remark{kind, text}) }

// Step adds a step.
func (o *Output) Step(kind kit.Kind, text string) { o.Steps = append(o.Steps, Remark{kind, text}) }
