package apply

import "sync/atomic"

// ErrCrash ends a commit as a kill would, without any cleaning up.
var ErrCrash = errCrash

// FailAt makes the nth step of the store's commits fail.
func (s *Store) FailAt(step int, fault error) {
	var steps atomic.Int64
	s.fault = func() error {
		if steps.Add(1) == int64(step) {
			return fault
		}
		return nil
	}
}
