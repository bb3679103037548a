// Package kit is the neutral model of what a person has taught an agent.
// No agent's spelling lives here: readers parse into it and writers render from it.
package kit

// Kit is everything read from one source.
type Kit struct {
	Texts     []Text // persona, instructions and memories, in the order that the agent loads them
	Rules     []Rule
	Servers   []Server
	Skills    []Skill
	Commands  []Command
	Subagents []Subagent
	Hooks     []Hook
	Jobs      []Job
	Settings  []Setting

	// Leftovers are the items that were found and cannot be carried.
	Leftovers []Leftover
	// Secrets are the literal credentials that scrubbing took out.
	Secrets []Secret
	// Warnings concern the source as a whole, such as a gateway that is still running.
	Warnings []string
	Reading  Reading `json:"-"`
}

// Leftover is an item that is not carried, and why.
type Leftover struct {
	Item
	Code   Code
	Reason string
	// Unenforced marks a deny or ask rule that the target will not honour. Plans show these first.
	Unenforced bool
	// Gap is set if the leftover stands for a place that could not be read.
	Gap *Gap
}

// Feeds lists the kinds that are not known whole because of this leftover.
func (l Leftover) Feeds() []Kind {
	if l.Gap == nil {
		return nil
	}
	return l.Gap.Feeds
}

// Leave records an item that is not carried.
func (k *Kit) Leave(item Item, code Code, reason string) {
	k.Leftovers = append(k.Leftovers, Leftover{Item: item, Code: code, Reason: reason})
}

// Secret is the place of a literal credential. It never holds the value.
type Secret struct {
	Place string `json:"place"`
	// Variable now stands for the value. It is empty where the value was cut from text.
	Variable string `json:"variable"`
	// Kind and Name are those of the item that held it.
	Kind Kind   `json:"-"`
	Name string `json:"-"`
}
