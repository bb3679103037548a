package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/kitbag/kitbag/internal/edit"
)

// Causes that callers tell apart.
var (
	ErrCredential = errors.New("holds credentials, so it is never opened")
	ErrDangling   = errors.New("is a link to something that does not exist")
	ErrLoop       = errors.New("is part of a loop of links")
)

// Error is a failure at one file.
type Error struct {
	Path string // as shown to people
	Line int
	Err  error
}

func (e *Error) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Explain puts the name of a file before the cause of a failure. A nil error stays nil.
func (r *Reader) Explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	explained := &Error{Path: r.Show(path), Err: err}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		explained.Err = failure.Err
	}
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		explained.Err = failure.Err
	}
	if errors.Is(err, syscall.ELOOP) {
		explained.Err = ErrLoop
	}
	if syntax, ok := errors.AsType[*edit.SyntaxError](err); ok {
		explained.Line = syntax.Line
	}
	return explained
}
