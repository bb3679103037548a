package kit

// Text is one Markdown file of persona, instructions or memories.
// A file that another imports is a Text of its own, following its importer.
type Text struct {
	Item
	// Body has LF line ends, and neither BOM nor frontmatter. It starts at From.Line.
	Body string
	// Globs limit the text to work on matching files.
	Globs []string
	// Description says when the text applies.
	Description string
	// OnDemand text is loaded only when the model or the user asks for it.
	OnDemand bool
	// AboutUser marks memories that describe the user rather than the work.
	AboutUser bool
	// Role marks a persona that can also stand as instructions, where the target has a persona of its own.
	Role bool
	// Journal marks one of a series of dated notes. Readers list them newest first.
	Journal bool
}
