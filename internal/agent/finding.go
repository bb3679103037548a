package agent

import "github.com/kitbag/kitbag/internal/kit"

// Severity is how much a finding matters.
type Severity string

// The severities, from the worst.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Finding is something in a setup that will not work, or is not safe.
type Finding struct {
	Code     string
	Severity Severity
	At       kit.Position
	Message  string
	Fix      string
}
