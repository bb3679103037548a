// Package plan is what a run does, as a value: slots, the ledger, decisions and rows. It decides nothing and writes nothing.
package plan

import (
	"path/filepath"
	"strings"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Form is the sort of thing that a slot is.
type Form string

// The forms. A marked Markdown block and a dotenv variable are keys of their
// syntaxes; a memory entry and a line are members.
const (
	FormFile   Form = "file"
	FormTree   Form = "tree"
	FormKey    Form = "key"
	FormMember Form = "member"
)

// File is a file that holds keys and members.
type File struct {
	Path   string      `json:"file"`
	Syntax edit.Syntax `json:"syntax,omitempty"`
	// Lock is the file that its agent locks while changing it, if any.
	Lock string `json:"lock,omitempty"`
}

// Address is where a slot is.
type Address struct {
	Form Form `json:"form"`
	File
	// Keys lead to the key, or to the list that holds the member.
	Keys []string `json:"keys,omitempty"`
	// ID tells a member from the others in its list.
	ID string `json:"id,omitempty"`
	// By is the field that is a member's ID. Without one, a member is known by its whole value.
	By string `json:"by,omitempty"`
}

// MapKey is equal for equal addresses.
func (a Address) MapKey() string {
	return a.Path + "\x00" + strings.Join(a.Keys, "\x00") + "\x01" + a.ID
}

// ListKey is equal for the members of one list.
func (a Address) ListKey() string {
	a.ID = a.By
	return a.MapKey()
}

// Container returns the file that holds a key or member, or the folder that holds a whole file or tree.
func (a Address) Container() string {
	if a.Syntax == "" {
		return filepath.Dir(a.Path)
	}
	return a.Path
}

// Holding returns the address that a value has: a member's depends on the value.
func (a Address) Holding(value any) Address {
	if a.Form == FormMember && value != nil {
		a.ID = a.identify(value)
	}
	return a
}

// Digest identifies a slot's value. It is empty for nil, which stands for no value.
func Digest(value any) kit.Digest {
	switch v := value.(type) {
	case nil:
		return ""
	case []byte:
		return kit.DigestOf(v)
	case kit.Tree:
		return v.Digest()
	}
	return kit.DigestOf(edit.Canonical(value))
}

// Slot is one thing that kitbag can own in a target, with the value that a source wants it to have.
type Slot struct {
	Address
	// Item is the row that the slot belongs to. One item may have several slots.
	Item kit.Item
	// Also lists further items that the value carries. Each gets a row with the slot's action.
	Also []kit.Item
	// Value is []byte for a file, kit.Tree for a tree, and a value of package edit otherwise.
	Value any

	// Lineage names a member across changes of its value, such as a memory entry's file and
	// headings. The old and new member are then one update, or one conflict.
	Lineage string
	// Before places a new key or member ahead of that key or member.
	// New memory entries need none: they follow their source's previous entry.
	Before any
	// Merge lets edits on both sides be merged by field.
	Merge bool
	// Unique texts are not added where another key of their file will hold the same.
	Unique bool
	// Limit, if set, is the size in bytes at which the agent cuts the slot's file off.
	Limit int
	// Replaces allows replacing a value that kitbag did not write, such as an untouched default.
	Replaces bool
	// Untracked slots stay out of the ledger: they can be undone, but no sync updates or removes them.
	Untracked bool
	// Secret values are never shown, and their file is closed to other users. They must be Untracked.
	Secret bool
	// Equivalent, if set, recognises another spelling of Value that the user wrote.
	Equivalent func(current any) bool
	// Advice is added to the reason for a conflict.
	Advice string
}

// Items returns the slot's own item, and then the others that its value carries.
func (s *Slot) Items() []kit.Item { return append([]kit.Item{s.Item}, s.Also...) }

// WholeFile returns a slot for all of a file.
func WholeFile(item kit.Item, path string, content []byte) Slot {
	return Slot{Address: Address{Form: FormFile, File: File{Path: path}}, Item: item, Value: content}
}

// Tree returns a slot for a folder and its files.
func Tree(item kit.Item, dir string, files kit.Tree) Slot {
	return Slot{Address: Address{Form: FormTree, File: File{Path: dir}}, Item: item, Value: files}
}

// Key returns a slot for the value at keys.
func (f File) Key(item kit.Item, value any, keys ...string) Slot {
	return Slot{Address: Address{Form: FormKey, File: f, Keys: keys}, Item: item, Value: value}
}

// Member returns a slot for one member of the list at keys.
func (f File) Member(item kit.Item, value any, keys ...string) Slot {
	return f.MemberBy(item, "", value, keys...)
}

// MemberBy is Member for a map that is known by one of its fields, such as a job by its id.
func (f File) MemberBy(item kit.Item, field string, value any, keys ...string) Slot {
	address := Address{Form: FormMember, File: f, Keys: keys, By: field}
	address.ID = address.identify(value)
	return Slot{Address: address, Item: item, Value: value}
}

const idLength = 20

// identify returns the ID that a value has in the list at a.
func (a Address) identify(member any) string {
	if a.By != "" {
		member, _ = edit.Lookup(member, a.By)
	}
	if text, ok := member.(string); ok && a.Syntax == edit.Entries {
		member = Fold(withoutTitle(text))
	}
	return string(kit.DigestOf(edit.Canonical(member)))[:idLength]
}

// Fold gives one spelling to texts that differ only in case and spacing.
func Fold(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(text)), " ")
}

// withoutTitle drops a file's title from its first section, so that
// two files that differ only in their titles share that section.
func withoutTitle(entry string) string {
	title, rest, _ := strings.Cut(entry, "\n")
	if strings.HasPrefix(title, "# ") && strings.HasPrefix(strings.TrimSpace(rest), "##") {
		return rest
	}
	return entry
}
