package kit

import "strings"

// Template is a string that may refer to variables. References are respelled, never expanded.
type Template []Part

// Part is literal text or one reference; exactly one of Text, Variable and Builtin is set.
type Part struct {
	Text     string
	Variable string
	// Default is used when Variable is unset, if HasDefault.
	Default    string
	HasDefault bool
	Builtin    Builtin
}

// Builtin is a value that an agent supplies itself.
type Builtin string

// The values that agents supply.
const (
	UserHome      Builtin = "userHome"
	Workspace     Builtin = "workspaceFolder"
	WorkspaceName Builtin = "workspaceFolderBasename"
	PathSeparator Builtin = "pathSeparator"
)

// Literal returns a template without references.
func Literal(text string) Template {
	if text == "" {
		return nil
	}
	return Template{{Text: text}}
}

// Reference returns a template that is one variable.
func Reference(variable string) Template {
	return Template{{Variable: variable}}
}

// Plain returns the text of a template that has no references.
func (t Template) Plain() (string, bool) {
	for _, part := range t {
		if part.Variable != "" || part.Builtin != "" {
			return "", false
		}
	}
	return t.String(), true
}

// Variables lists the variables that the template refers to.
func (t Template) Variables() []string {
	var names []string
	for _, part := range t {
		if part.Variable != "" {
			names = append(names, part.Variable)
		}
	}
	return names
}

// String spells the template for people, as a shell would.
func (t Template) String() string {
	var text strings.Builder
	for _, part := range t {
		switch {
		case part.HasDefault:
			text.WriteString("${" + part.Variable + ":-" + part.Default + "}")
		case part.Variable != "" || part.Builtin != "":
			text.WriteString("${" + part.Variable + string(part.Builtin) + "}")
		default:
			text.WriteString(part.Text)
		}
	}
	return text.String()
}
