package apply

import (
	"bytes"
	"errors"
)

// piece is a run of a file's old bytes: a span of its new bytes, or else the text itself.
type piece struct {
	At   int    `json:"at,omitempty"`
	Size int    `json:"size,omitempty"`
	Text []byte `json:"text,omitempty"`
}

// chunkAt returns the text up to the next line end or comma. Files saved on one line still have commas.
func chunkAt(data []byte) []byte {
	if i := bytes.IndexAny(data, "\n,"); i >= 0 {
		return data[:i+1]
	}
	return data
}

// delta describes old in terms of now, so that the journal copies only what a run changed.
func delta(old, now []byte) []piece {
	head, tail := 0, 0
	for head < min(len(old), len(now)) && old[head] == now[head] {
		head++
	}
	for tail < min(len(old), len(now))-head && old[len(old)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	pieces := []piece{{Size: head}}
	old = old[head : len(old)-tail]
	places := map[string]int{}
	for at := head; at < len(now)-tail && len(old) > 0; {
		chunk := chunkAt(now[at:])
		if _, seen := places[string(chunk)]; !seen {
			places[string(chunk)] = at
		}
		at += len(chunk)
	}
	for len(old) > 0 {
		chunk, last := chunkAt(old), &pieces[len(pieces)-1]
		old = old[len(chunk):]
		switch at, found := places[string(chunk)]; {
		case last.Text == nil && bytes.HasPrefix(now[last.At+last.Size:], chunk):
			last.Size += len(chunk)
		case found:
			pieces = append(pieces, piece{At: at, Size: len(chunk)})
		case last.Text != nil:
			last.Text = last.Text[:len(last.Text)+len(chunk)] // a view of old, in which the chunk comes next
		default:
			pieces = append(pieces, piece{Text: chunk})
		}
	}
	return append(pieces, piece{At: len(now) - tail, Size: tail})
}

// before returns the file as it was before the run, given its bytes after it. nil is no file.
func (f fileEntry) before(now []byte) ([]byte, error) {
	if !f.Existed {
		return nil, nil
	}
	old := []byte{}
	for _, p := range f.Back {
		if p.At < 0 || p.Size < 0 || p.At+p.Size > len(now) {
			return nil, errors.New("the journal's entry for it is damaged")
		}
		old = append(append(old, now[p.At:p.At+p.Size]...), p.Text...)
	}
	return old, nil
}
