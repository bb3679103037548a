package coding

import (
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

const openCodeShell = "bash"

var openCodeEffects = map[string]kit.Effect{"allow": kit.Allow, "ask": kit.Ask, "deny": kit.Deny}

// openCodeAgentKeys hold OpenCode's agents, in the order of merging. "mode" is the older name of "agent".
var openCodeAgentKeys = []string{"agent", "mode"}

// openCodeEntry is one rule as OpenCode's files spell it. Of the entries that match a call, the last one wins.
type openCodeEntry struct {
	tool, pattern, value string
	line                 int
}

// permissionMap spells out a permission that is one value for every tool. OpenCode does so before it merges files.
func permissionMap(permission any, line int) any {
	if value, isText := permission.(string); isText {
		return edit.Map{{Key: "*", Value: value, Line: line}}
	}
	return permission
}

// switchesAsPermission returns the permission that a map of tool switches stands for.
func switchesAsPermission(tools any) edit.Map {
	permission := edit.Map{}
	for _, tool := range edit.Pairs(tools) {
		tool.Value = map[bool]string{true: "allow", false: "deny"}[tool.Value != false]
		permission = append(permission, tool)
	}
	return permission
}

// openCodeEntries lists the entries of a permission, in order.
func openCodeEntries(permission any) []openCodeEntry {
	var entries []openCodeEntry
	for _, tool := range edit.Pairs(permission) {
		patterns, isMap := tool.Value.(edit.Map)
		if !isMap {
			patterns = edit.Map{{Key: "*", Value: tool.Value, Line: tool.Line}}
		}
		for _, pattern := range patterns {
			entries = append(entries, openCodeEntry{tool.Key, pattern.Key, edit.Text(pattern.Value), pattern.Line})
		}
	}
	return entries
}

// openCodeAgentEntries lists the entries that one agent adds after the shared ones.
func openCodeAgentEntries(agent any) []openCodeEntry {
	tools, _ := edit.Lookup(agent, "tools")
	permission, _ := edit.Lookup(agent, "permission")
	return openCodeEntries(mergeOpenCode(switchesAsPermission(tools), permissionMap(permission, 0)))
}

// toolSpellings lists keys that mean the same tool, the plain one first. A key cannot be moved
// once it is in a file, so a rule that has to come later goes under the next spelling.
func toolSpellings(tool string) []string {
	if tool != openCodeShell && !strings.HasSuffix(tool, "*") {
		// A bare star would take in other tools. No tool's name has a space, and "x *" also matches "x".
		return []string{tool, tool + " *"}
	}
	const mostStars = 5
	var spellings []string
	for stars := range mostStars + 1 {
		spellings = append(spellings, tool+strings.Repeat("*", stars))
	}
	return spellings
}

// plainTool undoes toolSpellings.
func plainTool(key string) string {
	key = strings.TrimSuffix(key, " *")
	stem := strings.TrimRight(key, "*")
	if stem == openCodeShell || stem == key {
		return stem
	}
	return stem + "*"
}

// openCodeGlobs returns globs that cover all that a pattern matches. A "?" is widened to any text.
func openCodeGlobs(pattern string) []approval.Glob {
	pattern = strings.ReplaceAll(pattern, `\`, "/")
	split := func(text string) approval.Glob { return strings.Split(strings.ReplaceAll(text, "?", "*"), "*") }
	globs := []approval.Glob{split(pattern)}
	if bare, hasArguments := strings.CutSuffix(pattern, " *"); hasArguments {
		globs = append(globs, split(bare))
	}
	return globs
}

// coversShell reports whether the entries under a tool's key apply to commands.
func coversShell(tool string) bool {
	return slices.ContainsFunc(openCodeGlobs(tool), func(glob approval.Glob) bool { return glob.Matches(openCodeShell) })
}
