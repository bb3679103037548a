package plan

import (
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// situation is all that the decision on one wanted slot depends on.
type situation struct {
	written Record // zero if kitbag never wrote it
	current any
	wanted  *Slot
	digest  kit.Digest // of the wanted value
	choice  Choice
	// blind is set if the source could be read only in part.
	blind bool
}

type verdict struct {
	action Action
	reason string
	// follows is set if the ledger is to record the source's value.
	follows bool
	merged  any
}

// decide is the three-way table.
func (s situation) decide() verdict {
	tracked, now := s.written.Digest != "", Digest(s.current)
	write := verdict{action: Update, follows: true}
	if s.current == nil {
		write.action = Add
	}
	sameMember := s.wanted.Form == FormMember && s.wanted.By == ""
	switch {
	case now == s.digest:
		return verdict{action: Unchanged, follows: tracked}
	case !tracked && s.current == nil:
		return write
	case !tracked && (sameMember || s.wanted.Equivalent != nil && s.wanted.Equivalent(s.current)):
		return verdict{action: Unchanged}
	case tracked && s.blind && s.digest != s.written.Digest:
		return verdict{action: Keep, reason: "left as it is until all of the source can be read"}
	case s.choice == TakeSource, !tracked && s.wanted.Replaces, tracked && now == s.written.Digest:
		return write
	case s.digest == s.written.Digest && s.current != nil && s.wanted.Equivalent != nil && s.wanted.Equivalent(s.current):
		return verdict{action: Unchanged, follows: true}
	case s.digest == s.written.Digest:
		return verdict{action: Keep, reason: editedOrDeleted(s.current) + " here", follows: true}
	}
	reason := "the target has its own, which differs"
	if tracked {
		reason = "changed in the source, and " + editedOrDeleted(s.current) + " here"
	}
	if tracked && s.wanted.Merge && s.current != nil {
		merged, clashes := merge(s.written.Fields, s.wanted.Value, s.current)
		switch {
		case len(clashes) == 0 && Digest(merged) == now:
			return verdict{action: Keep, reason: "edited here", follows: true}
		case len(clashes) == 0:
			return verdict{action: Update, reason: "merged with the edits made here", follows: true, merged: merged}
		}
		reason = "both sides changed " + strings.Join(clashes, ", ")
	}
	if s.choice == KeepTarget {
		return verdict{action: Keep, reason: "kept, as you chose", follows: true}
	}
	if !tracked {
		reason = advised(reason, s.wanted.Advice)
	}
	return verdict{action: Conflict, reason: reason}
}

func editedOrDeleted(current any) string {
	if current == nil {
		return "deleted or reworded"
	}
	return "edited"
}

func advised(reason, advice string) string {
	if advice == "" {
		return reason
	}
	return reason + "; " + advice
}

// sameHeading reports whether two memory entries open with the same heading.
func sameHeading(a, b any) bool {
	first := func(value any) string {
		text, _ := value.(string)
		line, _, _ := strings.Cut(text, "\n")
		return line
	}
	return strings.HasPrefix(first(a), "#") && first(a) == first(b)
}
