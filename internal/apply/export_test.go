package apply

import "sync/atomic"

// ErrCrash ends a commit as a kill would, without any cleaning up.
var ErrCrash = errCrash

// FailAt makes the nth step of the journal's commits fail.
func (j *Journal) FailAt(step int, fault error) {
	var steps atomic.Int64
	j.fault = func() error {
		if steps.Add(1) == int64(step) {
			return fault
		}
		return nil
	}
}
