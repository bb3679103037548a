package kit

import "time"

// Event is a moment at which hooks run: a constant below, else as the source spells it.
type Event string

// The events that several agents have.
const (
	BeforeTool    Event = "before-tool"
	AfterTool     Event = "after-tool"
	PromptSubmit  Event = "prompt-submit"
	TurnEnd       Event = "turn-end"
	SessionStart  Event = "session-start"
	SessionEnd    Event = "session-end"
	BeforeCompact Event = "before-compact"
	SubagentEnd   Event = "subagent-end"
)

// Hook is a shell command that an agent runs at an event.
type Hook struct {
	Item
	Event Event
	// Payload names the format of the JSON that the command reads. A hook moves only between agents that share it.
	Payload string
	// Matcher limits the hook, in the terms of its payload.
	Matcher string
	Command string
	Timeout time.Duration
}
