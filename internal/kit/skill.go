package kit

// Skill is a folder with a SKILL.md. Name is the folder's name, and From.Path the folder.
type Skill struct {
	Item
	// DeclaredName and Description come from the frontmatter, and may be empty.
	DeclaredName string
	Description  string
	// NameIsNoText is set where YAML reads the declared name as a number or the like.
	NameIsNoText bool
	// ManualOnly skills run when the user calls them, never by the model's choice.
	ManualOnly bool
	Disabled   bool
	// Published skills are somebody else's, and arrive byte for byte.
	Published bool
	Files     Tree
}

// SkillFile is the file that makes a folder a skill.
const SkillFile = "SKILL.md"

// Command is a prompt that the user calls by name. A name in a namespace is "space:name".
type Command struct {
	Item
	Description  string
	ArgumentHint string
	Body         []Segment
}

// SegmentKind is what a piece of a command's body stands for.
type SegmentKind int

// The pieces that a command's body is made of.
const (
	Prose         SegmentKind = iota // Text as it is
	AllArguments                     // everything typed after the command
	NthArgument                      // the argument at Index, counted from 1
	NamedArgument                    // the argument called Text, at Index if it has a position
	ShellOutput                      // the output of the shell command in Script
	FileContent                      // the content of the file at Text
)

// Segment is a piece of a command's body.
type Segment struct {
	Kind  SegmentKind
	Text  string
	Index int
	// Script is a shell command, which may itself use arguments.
	Script []Segment
}

// Subagent is a helper with a prompt of its own.
type Subagent struct {
	Item
	Description string
	Prompt      string
	Model       string
	MaxTurns    int
	// OnlyTools, when not nil, is every tool that it may use.
	OnlyTools    []Tool
	BlockedTools []Tool
	ReadOnly     bool
}

// Tool names one of an agent's tools: by a constant below, else as the source spells it.
type Tool string

// The tools that most agents have.
const (
	ToolShell  Tool = "shell"
	ToolRead   Tool = "read"
	ToolEdit   Tool = "edit"
	ToolWrite  Tool = "write"
	ToolGrep   Tool = "grep"
	ToolGlob   Tool = "glob"
	ToolFetch  Tool = "fetch"
	ToolSearch Tool = "search"
)
