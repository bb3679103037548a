package edit

import "iter"

// how is what a batch does to one value.
type how uint8

const (
	kept      how = iota
	edited        // the same map or list, with other members
	rewritten     // another value in the same place
	added
	removed
)

// change is what becomes of one key or list member. It is all that the editors see of a batch.
type change struct {
	how     how
	key     string
	value   any      // as intended
	from    int      // its index in the parent as parsed, unless added
	members []change // if edited; those that stay are in their old order
}

// step pairs a change with its place in the source.
type step struct {
	change
	old  *node // nil if added
	next *node // for an added member, the next old one that stays, if any
}

// steps yields the members of c, the removed ones too, in the order of the source.
func (c change) steps(n *node) iter.Seq[step] {
	return func(yield func(step) bool) {
		passed, ahead := 0, 0
		removeUpTo := func(index int) bool {
			for ; passed < index; passed++ {
				if !yield(step{change: change{how: removed, from: passed}, old: &n.kids[passed]}) {
					return false
				}
			}
			return true
		}
		for i, member := range c.members {
			for ahead < len(c.members) && (ahead < i || c.members[ahead].how == added) {
				ahead++
			}
			s, stays := step{change: member}, len(n.kids)
			if ahead < len(c.members) {
				stays = c.members[ahead].from
				s.next = &n.kids[stays]
			}
			if !removeUpTo(stays) {
				return
			}
			if member.how != added {
				s.old, s.next = s.next, nil
				passed++
			}
			if !yield(s) {
				return
			}
		}
		removeUpTo(len(n.kids))
	}
}
