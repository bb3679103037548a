//go:build linux

// Command bench times kitbag beside the floor and beside its peers, on inputs that it generates.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func main() {
	seed := flag.Uint64("seed", uint64(time.Now().Unix()), "the seed of the inputs")
	parts := flag.String("parts", "typical,large,huge,hub", "what to time")
	program := flag.String("kitbag", "bin/kitbag", "the program to time")
	bare := flag.String("bare", "", "only serve this `file` on loopback, as the floor for the hub")
	flag.Parse()
	if *bare != "" {
		serveBare(*bare)
	}
	work := must(os.MkdirTemp("", "kitbag-bench"))
	defer os.RemoveAll(work)
	fmt.Println("Seed", *seed)
	for part := range strings.SplitSeq(*parts, ",") {
		b := bench{author{rand.New(rand.NewPCG(*seed, 0))}, must(filepath.Abs(*program)), filepath.Join(work, part)}
		if s, known := shapes[part]; known {
			b.timeCommands(part, s)
		} else if part == "hub" {
			b.timeHub()
		} else {
			log.Panicf("there is no part %q; use typical, large, huge or hub", part)
		}
	}
}

// bench is one part of a run, with its own throwaway home.
type bench struct {
	author
	kitbag, home string
}

func (b bench) environment() []string {
	peers := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "KITBAG_TEST_") })
	return append(peers, "HOME="+b.home, "PATH="+os.Getenv("PATH"), "KITBAG="+b.kitbag)
}

// percentile returns a time in milliseconds.
func percentile(times []time.Duration, p int) float64 {
	slices.Sort(times)
	return times[len(times)*p/100].Seconds() * 1000
}

// check ends the run: a figure for work that failed would mislead.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
