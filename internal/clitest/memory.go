package clitest

import (
	"fmt"
	"os"
	"runtime/metrics"
	"strconv"
	"time"
)

// MemoryVariable holds the megabytes of memory past which the tests' kitbag fails.
//
// The system's own measures depend on the machine. Its limits count a stack for each thread, and a busy machine
// or one with many cores makes the runtime start more threads. The peak that it reports can be the parent's.
const MemoryVariable = "KITBAG_TEST_MEMORY"

// withinMemory runs a command, and ends the process if it takes more memory than MemoryVariable allows.
func withinMemory(command func() int) int {
	most, err := strconv.ParseUint(os.Getenv(MemoryVariable), 10, 32)
	if err != nil {
		return command()
	}
	// Looking meanwhile only stops a runaway early. The last look decides.
	go func() {
		for range time.Tick(5 * time.Millisecond) {
			exitIfOver(most)
		}
	}()
	status := command()
	exitIfOver(most)
	return status
}

func exitIfOver(megabytes uint64) {
	const status = 99
	// This counts what has been given back to the system too, so it is the peak.
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(mapped)
	taken := mapped[0].Value.Uint64() >> 20
	if taken > megabytes {
		fmt.Fprintf(os.Stderr, "kitbag took %d MB of memory, and the test allows %d\n", taken, megabytes)
		os.Exit(status)
	}
}
