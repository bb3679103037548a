// Package convert rewrites what a target has no place for as what it has:
// commands and subagents as skills, and the conditions on a text as a sentence.
package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// The limits of the Agent Skills format, in characters.
const (
	maxName        = 64
	maxDescription = 1024
)

// Commands is for a target without commands. It returns a source's commands as skills
// if the user asked for that, and otherwise leaves each a row that says how to ask.
func Commands(out *plan.Output, in agent.Input) []kit.Skill {
	var skills []kit.Skill
	for _, command := range in.Kit.Commands {
		if wanted(out, in, command.Item, "commands") {
			skills = append(skills, Command(command))
		}
	}
	return skills
}

// Subagents is Commands for subagents.
func Subagents(out *plan.Output, in agent.Input) []kit.Skill {
	var skills []kit.Skill
	for _, subagent := range in.Kit.Subagents {
		if wanted(out, in, subagent.Item, "subagents") {
			skills = append(skills, Subagent(subagent))
		}
	}
	return skills
}

func wanted(out *plan.Output, in agent.Input, item kit.Item, plural string) bool {
	asked := slices.Contains(in.Options.Convert, item.Kind)
	if !asked {
		out.Leave(item, kit.NeedsConvert, fmt.Sprintf("the target has no %s; --convert %[1]s rewrites them as skills", plural))
	}
	return asked
}

// Command rewrites a command as a skill that runs when the user calls it.
func Command(command kit.Command) kit.Skill {
	body, notes := Prose(command.Body)
	description := cmp.Or(command.Description, firstLine(body), "The command "+command.Name)
	if command.ArgumentHint != "" {
		body = "The user gives these arguments with the request: " + command.ArgumentHint + "\n\n" + body
	}
	return skill(command.Noted(notes...), description, body, edit.Pair{Key: "disable-model-invocation", Value: true})
}

// Subagent rewrites a subagent as a skill. Its limits become requests, which the notes say.
func Subagent(subagent kit.Subagent) kit.Skill {
	var limits, notes []string
	if subagent.OnlyTools != nil {
		limits = append(limits, "Use only these tools: "+cmp.Or(toolList(subagent.OnlyTools), "none")+".")
	}
	if len(subagent.BlockedTools) > 0 {
		limits = append(limits, "Do not use these tools: "+toolList(subagent.BlockedTools)+".")
	}
	if subagent.ReadOnly {
		limits = append(limits, "Change no files.")
	}
	if len(limits) > 0 {
		notes = append(notes, "its tool restrictions become a request in the text, and are not enforced")
	}
	if subagent.Model != "" && subagent.Model != "inherit" {
		notes = append(notes, "not carried: model")
	}
	if subagent.MaxTurns > 0 {
		notes = append(notes, "not carried: its limit on turns")
	}
	opening := append([]string{"Hand this task to a helper with the instructions below if you can delegate; otherwise follow them yourself."}, limits...)
	description := cmp.Or(subagent.Description, firstLine(subagent.Prompt), "The subagent "+subagent.Name)
	return skill(subagent.Noted(notes...), description, strings.Join(opening, " ")+"\n\n"+strings.TrimLeft(subagent.Prompt, "\n"))
}

func toolList(tools []kit.Tool) string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = string(tool)
	}
	return strings.Join(names, ", ")
}

// Describe returns a description for a skill that has none: its first line.
func Describe(d *disk.Reader, skill kit.Skill) string {
	file, _ := skill.Files.Find(kit.SkillFile)
	data, _ := d.Content(file)
	text, _ := edit.DecodeText(data)
	_, body, _ := edit.SplitFrontmatter(text)
	return clip(cmp.Or(firstLine(body), skill.Name), maxDescription)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(strings.TrimLeft(line, "#"))
}

func skill(item kit.Item, description, body string, more ...edit.Pair) kit.Skill {
	name := SkillName(item.Name)
	// A shelf names the folder after the item, and the format wants both names alike.
	if agent.PortableName(item.Name) != name {
		item.Name = name
	}
	if short := clip(description, maxDescription); short != description {
		body, description = description+"\n\n"+body, short
	}
	return NewSkill(item.Noted("rewritten as a skill"), name, description, body, more...)
}

// NewSkill returns a skill that is one SKILL.md.
func NewSkill(item kit.Item, name, description, body string, more ...edit.Pair) kit.Skill {
	fields := append(edit.Map{{Key: "name", Value: name}, {Key: "description", Value: description}}, more...)
	text := edit.JoinFrontmatter(fields, "\n"+strings.Trim(body, "\n")+"\n")
	return agent.NewSkill(item, kit.Tree{kit.NewFile(kit.SkillFile, []byte(text))})
}

// SkillName returns a name as the Agent Skills format wants it: small letters and digits, joined by single hyphens.
func SkillName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return cmp.Or(strings.TrimRight(clip(strings.Join(words, "-"), maxName), "-"), "skill")
}

func clip(text string, characters int) string {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i]
		}
	}
	return text
}
