package coding

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark counts steps, but one step can take any amount of time and memory: a replace, a join, or printing a list
// that holds another many times over. So each function and operator is charged for its values before it runs.
// Costs are in bytes.
const (
	maxOperationCost = 1 << 20
	maxProgramCost   = 64 << 20
	valueCost        = 8
	maxValueDepth    = 200
)

var (
	errOperationCost = fmt.Errorf("one operation handles more than %d MB; write the values out", maxOperationCost>>20)
	errProgramCost   = fmt.Errorf("its operations handle more than %d MB in all; write the values out", maxProgramCost>>20)
	errValueDepth    = fmt.Errorf("a value nests more than %d levels, or holds itself", maxValueDepth)
	// Arithmetic on long numbers is slow, and so is a dictionary of them or of fractions, whose hashes collide.
	errNumber = errors.New("kitbag runs only whole numbers of 32 bits; write the value as a text")
)

// meter keeps the account of one program.
type meter struct{ spent int }

func (m *meter) charge(cost int) error {
	m.spent += cost
	switch {
	case cost > maxOperationCost:
		return errOperationCost
	case m.spent > maxProgramCost:
		return errProgramCost
	}
	return nil
}

// chargeFor charges for reading one value once, and another so many times.
func (m *meter) chargeFor(once, repeated starlark.Value, times int) error {
	first, err := sizeOf(once, 0)
	if err != nil {
		return err
	}
	second, err := sizeOf(repeated, 0)
	if err != nil {
		return err
	}
	if times > maxOperationCost/max(second, 1) {
		return errOperationCost
	}
	return m.charge(first + times*second)
}

// sizeOf is about how long a value is when it is written out. It gives up past what one operation may handle.
func sizeOf(value starlark.Value, depth int) (int, error) {
	switch value := value.(type) {
	case starlark.String:
		return valueCost + len(value), nil
	case starlark.Bytes:
		return valueCost + len(value), nil
	case starlark.Float:
		return 0, errNumber
	case starlark.Int:
		_, err := starlark.AsInt32(value)
		if err != nil {
			return 0, errNumber
		}
		return valueCost, nil
	case starlark.Iterable:
		return sizeOfMembers(value, depth)
	}
	return valueCost + len(value.String()), nil
}

func sizeOfMembers(collection starlark.Iterable, depth int) (int, error) {
	if depth > maxValueDepth {
		return 0, errValueDepth
	}
	size := valueCost
	for member := range starlark.Elements(collection) {
		if table, isTable := collection.(starlark.Mapping); isTable {
			entry, _, _ := table.Get(member) // it is one of the keys
			member = starlark.Tuple{member, entry}
		}
		memberSize, err := sizeOf(member, depth+1)
		if err != nil {
			return 0, err
		}
		size += memberSize
		if size > maxOperationCost {
			return 0, errOperationCost
		}
	}
	return size, nil
}

// metered returns a built-in function or method that is charged for each call. Any other value is returned as it is.
func (m *meter) metered(value starlark.Value) starlark.Value {
	builtin, isBuiltin := value.(*starlark.Builtin)
	if !isBuiltin || builtin.Name() == "len" {
		return value
	}
	call := func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		given := append(starlark.Tuple{}, args...)
		for _, pair := range named {
			given = append(given, pair)
		}
		err := m.chargeFor(readReceiver(builtin), given, timesRead(builtin, args))
		if err != nil {
			return nil, err
		}
		result, err := builtin.CallInternal(thread, args, named)
		if builtin.Name() == "getattr" {
			result = m.metered(result)
		}
		return result, err
	}
	return starlark.NewBuiltin(builtin.Name(), call)
}

// readReceiver returns the value that a method belongs to, or None if the method does not go through all of it.
func readReceiver(method *starlark.Builtin) starlark.Value {
	switch method.Name() {
	case "append", "extend", "get", "setdefault", "update":
		return starlark.None
	}
	if method.Receiver() == nil {
		return starlark.None
	}
	return method.Receiver()
}

// timesRead is the most times that a built-in goes through its arguments.
func timesRead(builtin *starlark.Builtin, args starlark.Tuple) int {
	text, _ := starlark.AsString(builtin.Receiver())
	var first string
	if len(args) > 0 {
		first, _ = starlark.AsString(args[0])
	}
	switch builtin.Name() {
	case "replace":
		return 1 + strings.Count(text, first)
	case "format":
		return 1 + strings.Count(text, "{")
	case "join", "strip", "lstrip", "rstrip":
		return 1 + len(text)
	case "int":
		return 1 + len(first)
	}
	return 1
}

// receiver stands in for the value before a dot or a %, so that what is done with it is charged.
type receiver struct {
	starlark.Value
	meter *meter
}

// Attr implements starlark.HasAttrs.
func (r receiver) Attr(name string) (starlark.Value, error) {
	owner, hasAttrs := r.Value.(starlark.HasAttrs)
	if !hasAttrs {
		return nil, nil
	}
	method, err := owner.Attr(name)
	return r.meter.metered(method), err
}

// AttrNames implements starlark.HasAttrs. They would only serve to suggest a spelling.
func (receiver) AttrNames() []string { return nil }

// Binary implements starlark.HasBinary.
func (r receiver) Binary(op syntax.Token, right starlark.Value, _ starlark.Side) (starlark.Value, error) {
	format, _ := starlark.AsString(r.Value)
	err := r.meter.chargeFor(r.Value, right, 1+strings.Count(format, "%"))
	if err != nil {
		return nil, err
	}
	return starlark.Binary(op, r.Value, right)
}

// functions returns all that a program may call, metered: Starlark's own, the given ones, and those that insertCharges calls.
func (m *meter) functions(given starlark.StringDict) starlark.StringDict {
	all := starlark.StringDict{}
	for _, functions := range []starlark.StringDict{starlark.Universe, given} {
		for name, value := range functions {
			all[name] = m.metered(value)
		}
	}
	define := func(name string, run func(args starlark.Tuple) (starlark.Value, error)) {
		all[name] = starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			return run(args)
		})
	}
	define(asReceiver, func(args starlark.Tuple) (starlark.Value, error) { return receiver{args[0], m}, nil })
	define(asOperand, func(args starlark.Tuple) (starlark.Value, error) {
		return args[0], m.chargeFor(starlark.None, args[0], 1)
	})
	define(asUpdate, func(args starlark.Tuple) (starlark.Value, error) {
		target, update := args[0], args[1]
		if _, growsInPlace := target.(*starlark.List); growsInPlace {
			target = starlark.None
		}
		return update, m.chargeFor(target, update, 1)
	})
	return all
}
