package apply

import (
	"bytes"
	"testing"
)

func FuzzDelta(f *testing.F) {
	f.Add([]byte("a,b\nc\nd,e"), []byte("a,x\nd,c\ne"))
	f.Fuzz(func(t *testing.T, old, now []byte) {
		if got, err := (fileEntry{Existed: true, Back: delta(old, now)}).before(now); err != nil || !bytes.Equal(got, old) {
			t.Errorf("from %q back to %q: got %q, %v", now, old, got, err)
		}
	})
}
