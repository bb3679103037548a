package main

import (
	"os"
	"testing"
)

func TestGeneratedPagesAreCurrent(t *testing.T) {
	for path, want := range generated() {
		if got, _ := os.ReadFile("../../" + path); string(got) != want {
			t.Errorf("%s is out of date; run 'make docs'", path)
		}
	}
}
