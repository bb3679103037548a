package render

import (
	"fmt"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/doctor"
)

var severityStyles = map[agent.Severity]console.Style{agent.Critical: console.Red, agent.High: console.Red, agent.Medium: console.Yellow}

// Findings shows a doctor's report, worst first.
func Findings(c *console.Console, report *doctor.Report) {
	p := NewPage(c)
	defer p.Print()
	for _, checked := range report.Checked {
		p.Wrap(console.Bold, "", checked.Title+" ("+checked.Home+")")
	}
	p.Wrap(console.Plain, "", Count(report.Summary.Instructions, "instruction file")+", "+Count(report.Summary.Skills, "skill")+", "+Count(report.Summary.MCPServers, "MCP server"))
	for _, connection := range report.Connections {
		p.Wrap(console.Green, "  ✓ ", fmt.Sprintf("%s answered in %d ms, with %s", connection.Server, connection.Milliseconds, Count(connection.Tools, "tool")))
	}
	for _, found := range report.Findings {
		place := found.Source
		if len(found.Lines) > 0 {
			place += ":" + strings.ReplaceAll(strings.Trim(fmt.Sprint(found.Lines), "[]"), " ", ", ")
		}
		p.Gap()
		p.Wrap(severityStyles[found.Severity], "  ! ", fmt.Sprintf("%s: %s (%s)", found.Severity, place, found.Code))
		p.Wrap(console.Plain, detail, found.Message)
		if found.Related != nil {
			p.Wrap(console.Faint, detail, strings.Join(found.Related, ", "))
		}
		p.Wrap(console.Plain, detail, "Fix: "+found.Fix)
	}
	if p.Gap(); len(report.Findings) == 0 {
		p.Wrap(console.Green, "", "No problems found. Score 100/100.")
	} else {
		p.Wrap(console.Plain, "", fmt.Sprintf("%s. Score %d/100.", Count(len(report.Findings), "finding"), report.Score))
	}
}
