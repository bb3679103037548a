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
	"regexp"
	"slices"
	"strings"
	"time"
)

func main() {
	seed := flag.Uint64("seed", uint64(time.Now().Unix()), "the seed of the inputs")
	parts := flag.String("parts", "typical,large,huge,hub,postgres", "what to time")
	only := flag.String("only", "", "time only the commands whose names match this `pattern`")
	program := flag.String("kitbag", "bin/kitbag", "the program to time")
	baseline := flag.String("baseline", "", "another build of the `program`, whose commands are timed in the last two columns")
	bare := flag.String("bare", "", "only serve this `file` on loopback, as the floor for the hub")
	flag.Parse()
	if *bare != "" {
		serveBare(*bare)
	}
	work := must(os.MkdirTemp("", "kitbag-bench"))
	defer os.RemoveAll(work)
	fmt.Println("Seed", *seed)
	for part := range strings.SplitSeq(*parts, ",") {
		newBench := func(program, home string) bench {
			return bench{author: author{rand.New(rand.NewPCG(*seed, 0))}, kitbag: must(filepath.Abs(program)),
				home: filepath.Join(work, home), only: regexp.MustCompile(*only)}
		}
		b := newBench(*program, part)
		switch s, known := shapes[part]; {
		case known && *baseline != "":
			timeCommands(part, s, []bench{b, newBench(*baseline, part+"-baseline")})
		case known:
			timeCommands(part, s, []bench{b})
		case part == "hub":
			b.timeHub("SQLite")
		case part == "postgres":
			b.timePostgres()
		default:
			log.Panicf("there is no part %q; use typical, large, huge, hub or postgres", part)
		}
	}
}

// bench is one part of a run, with its own throwaway home.
type bench struct {
	author
	kitbag, home string
	only         *regexp.Regexp
	// variables go to every command.
	variables map[string]string
}

func (b bench) environment() []string {
	peers := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "KITBAG_TEST_") })
	for name, value := range b.variables {
		peers = append(peers, name+"="+value)
	}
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
