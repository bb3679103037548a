package kit

// Effect is what a rule does to what it matches. The stricter of two effects is the greater.
type Effect int

// The effects.
const (
	Allow Effect = iota
	Ask
	Deny
)

func (e Effect) String() string { return [...]string{"allow", "ask", "deny"}[e] }

// Subject is the sort of action that a rule is about.
type Subject int

// The subjects.
const (
	Shell     Subject = iota // a command line; see Match
	MCPTool                  // Tool of Server
	ReadFile                 // files matching Pattern
	EditFile                 // files matching Pattern
	Fetch                    // the host in Pattern
	OtherTool                // a tool that only the source has, named in Tool
)

// Match is how a shell rule is compared with one simple command.
type Match int

// The ways to match.
const (
	Prefix     Match = iota // Words, alone or followed by more words
	Exact                   // Words and nothing else
	Wildcard                // Pieces in order, with any text between them
	AnyCommand              // every command
)

// Rule is one approval rule. Where rules overlap, the strictest holds; a reader whose
// agent decides otherwise resolves that before it builds rules.
type Rule struct {
	Item
	Effect  Effect
	Subject Subject

	Match Match
	// Words are spelled as in a shell, with their quotes.
	Words []string
	// Pieces is the literal text around the wildcards: "git * main" is {"git ", " main"}, and "ls*" is {"ls", ""}.
	Pieces []string

	// Server and Tool may hold "*". An empty Tool is every tool of the server.
	Server, Tool string
	// Pattern is empty for every file or host. A path is absolute, starts with "~/", or is relative to the project.
	Pattern string

	// Justification is the user's reason, where the source keeps one.
	Justification string
}
