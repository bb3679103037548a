package coding

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/kitbag/kitbag/internal/edit"
)

// Limits on a Starlark program, which a cloned project can bring along.
const (
	maxSteps  = 2_000_000
	maxMemory = 128 << 20
	maxRange  = 100_000
)

// runStarlark runs a program within limits. It can reach nothing but the given functions.
func runStarlark(source string, functions starlark.StringDict) error {
	functions["range"] = starlark.NewBuiltin("range", shortRange)
	functions = new(meter).functions(functions)
	program, err := compileMetered(source, functions)
	if err == nil {
		_, err = program.Init(boundedThread(), functions)
	}
	if failure, ok := errors.AsType[syntax.Error](err); ok {
		return &edit.SyntaxError{Line: int(failure.Pos.Line), Cause: failure.Msg}
	}
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok && len(failure.CallStack) > 0 {
		return &edit.SyntaxError{Line: int(failure.CallStack[0].Pos.Line), Cause: failure.Msg}
	}
	return err
}

func compileMetered(source string, functions starlark.StringDict) (*starlark.Program, error) {
	err := refuseLongNumbers(source)
	if err != nil {
		return nil, err
	}
	options := &syntax.FileOptions{TopLevelControl: true, GlobalReassign: true}
	file, err := options.Parse("", source, 0)
	if err != nil {
		return nil, err
	}
	err = refuseUnmeterable(file)
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, insertCharges)
	return starlark.FileProgram(file, functions.Has)
}

// boundedThread looks at the heap every few steps. The meter bounds what one step adds, and this what many keep.
func boundedThread() *starlark.Thread {
	const stride = 4
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	heap := func() uint64 {
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	ceiling := heap() + maxMemory
	thread := &starlark.Thread{Print: func(*starlark.Thread, string) {}, OnMaxSteps: func(thread *starlark.Thread) {
		if heap() > ceiling {
			runtime.GC()
		}
		switch {
		case heap() > ceiling:
			thread.Cancel(fmt.Sprintf("it takes more than %d MB of memory", maxMemory>>20))
		case thread.Steps > maxSteps:
			thread.Cancel("too many steps")
		}
		thread.SetMaxExecutionSteps(thread.Steps + stride)
	}}
	thread.SetMaxExecutionSteps(stride)
	return thread
}

// shortRange refuses a long range where it is written, which says more than a refusal of its use.
func shortRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	numbers, err := starlark.Call(thread, starlark.Universe["range"], args, named)
	if err == nil && starlark.Len(numbers) > maxRange {
		err = fmt.Errorf("a range has more than %d numbers", maxRange)
	}
	return numbers, err
}
