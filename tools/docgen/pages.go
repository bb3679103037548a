package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/kit"
)

const notice = "<!-- Written by 'make docs'. -->\n"

// generated returns each generated page by its path in the repository.
func generated() map[string]string {
	return map[string]string{
		"docs/commands.md": notice + "# Commands\n\nEvery command takes `--json`: one JSON document on standard output, and all else on standard error.\n" + reference(commands()),
		"docs/agents.md":   notice + supportTable(),
	}
}

func reference(parent *cobra.Command) (page string) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		usage := strings.TrimRight(cmd.UseLine()+"\n"+cmd.NonInheritedFlags().FlagUsages(), "\n")
		if cmd.Example != "" {
			usage += "\n\nExamples:\n" + cmd.Example
		}
		page += fmt.Sprintf("\n## %s\n\n%s\n\n```text\n%s\n```\n", cmd.CommandPath(), cmp.Or(cmd.Long, cmd.Short+"."), usage) + reference(cmd)
	}
	return page
}

func supportTable() string {
	kinds := []kit.Kind{"instructions", "approval", "mcp-server", "skill", "command", "subagent", "hook"}
	page := `# Agents

Every agent here can be read. The table shows what kitbag writes to each: in your own setup (user), in a
project, or both. What a target cannot hold gets a row in the plan that says why.

"Checked with" is the version of the real program that the tests ran. An agent marked "docs only" follows
its maker's documentation and has not been run.

| Agent | Checked with | Instructions | Approval rules | MCP servers | Skills | Commands | Subagents | Hooks |
|---|---|---|---|---|---|---|---|---|
`
	for _, known := range registry.Probed() {
		cells := []string{"`" + known.Name + "`", cmp.Or(known.Checked, "docs only")}
		for _, kind := range kinds {
			scopes := [2]bool{slices.Contains(known.Takes, kind), slices.Contains(known.TakesInProject, kind)}
			cells = append(cells, map[[2]bool]string{{true, true}: "both", {true, false}: "user", {false, true}: "project", {}: "–"}[scopes])
		}
		page += "| " + strings.Join(cells, " | ") + " |\n"
	}
	return page + "\nTo add an agent, see [the architecture](architecture.md#adding-an-agent).\n"
}
