package kit

import "time"

// Job is a prompt that runs on a schedule. Exactly one of Cron, Every, At and Trigger is set.
type Job struct {
	Item
	Prompt string
	Skills []string

	Cron     string // five fields
	Timezone string // of Cron; empty for the machine's
	Every    time.Duration
	At       time.Time
	// Trigger describes, in words, what starts a job that has no such schedule.
	Trigger string
	// Owner is the bot or agent that the job belongs to.
	Owner string

	// Paused is the job's state in the source.
	Paused bool
}
