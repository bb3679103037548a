package kit

import "time"

// Job is a prompt that runs on a schedule. Exactly one of Cron, Every and At is set.
type Job struct {
	Item
	Prompt string
	Skills []string

	Cron     string // five fields
	Timezone string // of Cron; empty for the machine's
	Every    time.Duration
	At       time.Time

	// Paused is the job's state in the source.
	Paused bool
}
