package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/transfer"
)

type agentEntry struct {
	Name           string     `json:"name"`
	Title          string     `json:"title"`
	Installed      bool       `json:"installed"`
	Home           string     `json:"home"`
	Takes          []kit.Kind `json:"takes"`
	TakesInProject []kit.Kind `json:"takes_in_project"`
	// Checked is empty for an agent that is known only from its documentation.
	Checked string `json:"checked_against"`
}

func agentsCommand(c *console.Console) *cobra.Command {
	return &cobra.Command{
		Use:   "agents",
		Short: "Show which agents are installed, and what each can take",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			engine, err := newEngine()
			if err != nil {
				return err
			}
			var entries []agentEntry
			for _, known := range registry.Probed() {
				place, err := known.Locate(engine.Disk, agent.Query{})
				entries = append(entries, agentEntry{known.Name, known.Title, err == nil && transfer.End{Agent: known, Place: place}.Installed(engine.Disk),
					engine.Disk.Show(place.Root), append([]kit.Kind{}, known.Takes...), append([]kit.Kind{}, known.TakesInProject...), known.Checked})
			}
			if c.JSON {
				return c.WriteJSON(map[string]any{"version": 1, "agents": entries})
			}
			var rows [][]string
			for _, entry := range entries {
				row := []string{entry.Name, "no", entry.Checked, strings.ReplaceAll(strings.Trim(fmt.Sprint(entry.Takes), "[]"), " ", ", ")}
				if entry.Installed {
					row[1] = entry.Home
				}
				if entry.Checked == "" {
					row[2] = "docs only"
				}
				if len(entry.Takes) == 0 {
					row[3] = "(a source only)"
				}
				rows = append(rows, row)
			}
			page := render.NewPage(c)
			page.Table([]string{"AGENT", "INSTALLED", "CHECKED", "TAKES"}, rows)
			page.Print()
			return nil
		},
	}
}
