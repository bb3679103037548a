package edit

import (
	"container/list"
	"fmt"
	"strings"
)

// Verb is what an Op does.
type Verb int

// The verbs. Set and Append create the maps and lists on their way.
const (
	Set     Verb = iota // give the key at Path a Value
	Delete              // drop the key at Path
	Append              // add Value to the list at Path
	Remove              // drop Old from the list at Path
	Replace             // put Value where the list at Path has Old
)

// Op is one edit.
type Op struct {
	Verb       Verb
	Path       []string
	Value, Old any
	// Before and After place something new beside that key or member, if it is there.
	Before, After any
	// Prune is how many of the enclosing maps and lists a removal takes along, if it leaves them empty.
	Prune int
}

// draft is a map or list that is open for edits, each in constant time.
type draft struct {
	isList  bool
	members list.List // of *Pair; a member of a list has its canonical form as Key
	byName  map[string][]*list.Element
}

func openDraft(value any, isList bool) (*draft, bool) {
	if open, ok := value.(*draft); ok {
		return open, open.isList == isList
	}
	pairs, wasList, ok := members(widen(value))
	if value != nil && (!ok || wasList != isList) {
		return nil, false
	}
	d := &draft{isList: isList, byName: make(map[string][]*list.Element, len(pairs))}
	for _, pair := range pairs {
		d.add(pair, Op{})
	}
	return d, true
}

func (d *draft) name(keyOrMember any) string {
	if d.isList {
		return string(Canonical(keyOrMember))
	}
	key, _ := keyOrMember.(string)
	return key
}

func (d *draft) find(keyOrMember any) *list.Element {
	if keyOrMember == nil {
		return nil
	}
	if found := d.byName[d.name(keyOrMember)]; len(found) > 0 {
		return found[0]
	}
	return nil
}

func (d *draft) add(pair Pair, place Op) *Pair {
	if d.isList {
		pair.Key = d.name(pair.Value)
	}
	element := d.members.PushBack(&pair)
	if next := d.find(place.Before); next != nil {
		d.members.MoveBefore(element, next)
	} else if previous := d.find(place.After); previous != nil {
		d.members.MoveAfter(element, previous)
	}
	d.byName[pair.Key] = append(d.byName[pair.Key], element)
	return &pair
}

func (d *draft) drop(keyOrMember any) {
	name := d.name(keyOrMember)
	for _, element := range d.byName[name] {
		d.members.Remove(element)
	}
	delete(d.byName, name)
}

// carryOut returns root after ops, and leaves root itself as it is.
func carryOut(root any, ops []Op) (any, error) {
	_, isList := root.([]any)
	top, _ := openDraft(root, isList)
	for _, op := range ops {
		if err := top.carryOut(op); err != nil {
			return nil, err
		}
	}
	return top.close(), nil
}

func (d *draft) carryOut(op Op) error {
	path, onList := op.Path, op.Verb >= Append
	var key string
	if !onList && len(path) > 0 {
		path, key = path[:len(path)-1], path[len(path)-1]
	}
	trail := []*draft{d}
	for i, step := range path {
		var pair *Pair
		if element := d.find(step); element != nil {
			pair = element.Value.(*Pair)
		}
		if (pair == nil || pair.Value == nil) && (op.Verb == Delete || op.Verb == Remove) {
			return nil
		} else if pair == nil {
			pair = d.add(Pair{Key: step}, Op{})
		}
		wantsList := onList && i == len(path)-1
		below, ok := openDraft(pair.Value, wantsList)
		if !ok {
			return wrongShape(path[:i+1], wantsList, pair.Line)
		}
		d, pair.Value = below, below
		trail = append(trail, d)
	}
	if d.isList != onList {
		return wrongShape([]string{"the top level"}, onList, 1)
	}
	switch op.Verb {
	case Set:
		if element := d.find(key); element != nil {
			element.Value.(*Pair).Value = op.Value
		} else {
			d.add(Pair{Key: key, Value: op.Value}, op)
		}
	case Delete:
		d.drop(key)
	case Append:
		d.add(Pair{Value: op.Value}, op)
	case Remove:
		d.drop(op.Old)
	case Replace:
		if !Equal(op.Old, op.Value) {
			d.add(Pair{Value: op.Value}, Op{After: op.Old})
			d.drop(op.Old)
		}
	}
	for i := len(path); i > max(len(path)-op.Prune, 0) && trail[i].members.Len() == 0; i-- {
		trail[i-1].drop(path[i-1])
	}
	return nil
}

func wrongShape(path []string, wantsList bool, line int) error {
	shape := "a map of keys to values"
	if wantsList {
		shape = "a list"
	}
	return &SyntaxError{Line: max(line, 1), Cause: fmt.Sprintf("%s must be %s", strings.Join(path, "."), shape)}
}

func (d *draft) close() any {
	pairs := make(Map, 0, d.members.Len())
	for element := d.members.Front(); element != nil; element = element.Next() {
		pair := *element.Value.(*Pair)
		if open, ok := pair.Value.(*draft); ok {
			pair.Value = open.close()
		}
		pairs = append(pairs, pair)
	}
	if !d.isList {
		return pairs
	}
	values := make([]any, len(pairs))
	for i, pair := range pairs {
		values[i] = pair.Value
	}
	return values
}
