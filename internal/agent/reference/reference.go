// Package reference reads and spells references to variables in each agent's own way.
// A reference is only ever respelled: nothing here looks at the environment.
package reference

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/kit"
)

// Dialect is how one agent refers to variables. The zero value expands nothing.
type Dialect struct {
	// Openers start a reference, which "}" ends. The first is the one written.
	Openers []string
	// Defaults allows ${NAME:-default}.
	Defaults bool
	// Bare also reads $NAME.
	Bare bool
	// UpperCase dialects expand only names without small letters.
	UpperCase bool
	// Escapes reads $${NAME} as the text ${NAME}.
	Escapes bool
	// Builtins are the values that the agent supplies, as ${name}.
	Builtins []kit.Builtin
	// Private openers start references that only this agent can follow.
	Private []string
}

var editorBuiltins = []kit.Builtin{kit.UserHome, kit.Workspace, kit.WorkspaceName, kit.PathSeparator}

// The dialects.
var (
	None     = Dialect{}
	Claude   = Dialect{Openers: []string{"${"}, Defaults: true}
	Copilot  = Claude
	Cursor   = Dialect{Openers: []string{"${env:"}, Builtins: editorBuiltins}
	Gemini   = Dialect{Openers: []string{"${"}, Defaults: true, Bare: true}
	Hermes   = Dialect{Openers: []string{"${", "${env:"}, Builtins: editorBuiltins}
	OpenClaw = Dialect{Openers: []string{"${"}, UpperCase: true, Escapes: true}
	OpenCode = Dialect{Openers: []string{"{env:"}, Private: []string{"{file:"}}
	VSCode   = Dialect{Openers: []string{"${env:"}, Builtins: editorBuiltins, Private: []string{"${input:", "${command:", "${config:"}}
	Windsurf = Dialect{Openers: []string{"${env:"}, Private: []string{"${file:"}}
	// Playbook reads every spelling that a project's agents may have left in its store.
	Playbook = Dialect{Openers: []string{"${", "${env:"}, Defaults: true, Builtins: editorBuiltins}
)

// ErrExpands is the failure to write text that the target would take for a reference.
var ErrExpands = errors.New("holds text that the target would expand, and the source does not")

// Parse splits text into literal parts and the references that the dialect expands.
func (d Dialect) Parse(text string) kit.Template {
	var template kit.Template
	start := 0
	for at := 0; at < len(text); {
		part, size := d.referenceAt(text[at:])
		if size == 0 {
			at++
			continue
		}
		template = append(template, kit.Part{Text: text[start:at]}, part)
		at += size
		start = at
	}
	return joined(append(template, kit.Part{Text: text[start:]}))
}

// longest bounds the search for a reference's end, so that parsing stays linear.
const longest = 4096

// referenceAt reads the reference that text starts with. Its size is 0 if there is none.
func (d Dialect) referenceAt(text string) (part kit.Part, size int) {
	if text[0] != '$' && text[0] != '{' {
		return part, 0
	}
	if d.Escapes && strings.HasPrefix(text, "$${") {
		if _, size := d.referenceAt(text[1:]); size > 0 {
			return kit.Part{Text: text[1 : size+1]}, size + 1
		}
	}
	if name := leadingName(text[1:]); d.Bare && text[0] == '$' && name != "" {
		return kit.Part{Variable: name}, len(name) + 1
	}
	inside, _, closed := strings.Cut(text[:min(len(text), longest)], "}")
	if !closed {
		return part, 0
	}
	for _, builtin := range d.Builtins {
		if inside == "${"+string(builtin) || builtin == kit.PathSeparator && inside == "${/" {
			return kit.Part{Builtin: builtin}, len(inside) + 1
		}
	}
	for _, opener := range d.Openers {
		name, opens := strings.CutPrefix(inside, opener)
		if d.Defaults {
			name, part.Default, part.HasDefault = strings.Cut(name, ":-")
		}
		if part.Variable = name; opens && d.expands(name) {
			return part, len(inside) + 1
		}
	}
	return kit.Part{}, 0
}

func (d Dialect) expands(name string) bool {
	return len(d.Openers) > 0 && name != "" && leadingName(name) == name && (!d.UpperCase || name == strings.ToUpper(name))
}

func leadingName(text string) string {
	for i := range len(text) {
		c := text[i]
		if letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'; !letter && (i == 0 || c < '0' || c > '9') {
			return text[:i]
		}
	}
	return text
}

// joined merges neighbouring literal parts and drops empty ones.
func joined(template kit.Template) kit.Template {
	var result kit.Template
	var text strings.Builder
	for _, part := range template {
		if part.Variable == "" && part.Builtin == "" {
			text.WriteString(part.Text)
			continue
		}
		result = append(append(result, kit.Literal(text.String())...), part)
		text.Reset()
	}
	return append(result, kit.Literal(text.String())...)
}

// PrivateIn returns the opener of a reference in text that only this agent can follow, or "".
func (d Dialect) PrivateIn(text string) string {
	for _, opener := range d.Private {
		if strings.Contains(text, opener) {
			return opener
		}
	}
	return ""
}

// Spell writes a template so that the dialect reads it back with the same meaning, or says why it cannot.
// The error completes a sentence that starts with the template's place, and never quotes literal text.
func (d Dialect) Spell(template kit.Template) (string, error) {
	template = joined(template)
	var text strings.Builder
	for _, part := range template {
		switch {
		case part.Builtin != "" && !slices.Contains(d.Builtins, part.Builtin):
			return "", fmt.Errorf("uses ${%s}, which the target does not supply", part.Builtin)
		case part.Builtin != "":
			text.WriteString("${" + string(part.Builtin) + "}")
		case part.Variable == "":
			text.WriteString(d.escape(part.Text))
		case !d.expands(part.Variable):
			return "", fmt.Errorf("refers to the variable %s, which the target would not expand there", part.Variable)
		case part.HasDefault && !d.Defaults:
			return "", fmt.Errorf("gives %s a default, which the target cannot", part.Variable)
		case part.HasDefault:
			text.WriteString(d.Openers[0] + part.Variable + ":-" + part.Default + "}")
		default:
			text.WriteString(d.Openers[0] + part.Variable + "}")
		}
	}
	if !slices.Equal(d.Parse(text.String()), template) || d.PrivateIn(text.String()) != "" {
		return "", ErrExpands
	}
	return text.String(), nil
}

func (d Dialect) escape(text string) string {
	if !d.Escapes {
		return text
	}
	var escaped strings.Builder
	for at := range len(text) {
		if part, size := d.referenceAt(text[at:]); size > 0 && part.Variable != "" {
			escaped.WriteByte('$')
		}
		escaped.WriteByte(text[at])
	}
	return escaped.String()
}

// Fit returns the nearest template that the dialect may be able to spell, and a note for each change of meaning.
// A default that it lacks is dropped. A builtin that it lacks is replaced from values, if that has it.
func (d Dialect) Fit(template kit.Template, values map[kit.Builtin]kit.Template) (fitted kit.Template, notes []string) {
	for _, part := range template {
		if value, ok := values[part.Builtin]; ok && !slices.Contains(d.Builtins, part.Builtin) {
			fitted = append(fitted, value...)
			continue
		}
		if part.HasDefault && !d.Defaults {
			notes = append(notes, part.Variable+" must be set: the target has no defaults for variables")
			part = kit.Part{Variable: part.Variable}
		}
		fitted = append(fitted, part)
	}
	return joined(fitted), notes
}
