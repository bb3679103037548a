package hermes

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// examine finds what Hermes would drop without a word: full memory, flagged text and refused servers.
func examine(s *agent.Source) (findings []agent.Finding) {
	blanked := func(at kit.Position, what, phrase string) {
		if phrase != "" {
			findings = append(findings, agent.Finding{Code: "text.blanked", Severity: agent.High, At: at,
				Message: "Hermes's scanner blanks " + what + " for " + phrase, Fix: "Reword that phrase."})
		}
	}
	for _, text := range s.Kit.Texts {
		if text.Kind != kit.KindMemory {
			blanked(text.From, "this whole file", flagged(text.Body, contextScope))
		}
	}
	if s.Project != "" {
		return findings
	}
	var settings any
	if document, err := s.Disk.ReadDocument(edit.YAML, configFile(s.Place).Path); err == nil {
		settings = document.Root()
	}
	for _, from := range []store{notes, profile} {
		path := from.file(s.Place).Path
		document, err := s.Disk.ReadDocument(edit.Entries, path)
		if err != nil {
			continue
		}
		for i, entry := range edit.Texts(document.Root()) {
			blanked(kit.Position{Path: path, Line: document.Line(strconv.Itoa(i))}, "this entry", flagged(entry, memoryScope))
		}
		if size, limit := memorySize(document), from.limit(settings); size > limit {
			findings = append(findings, agent.Finding{Code: "memory.full", Severity: agent.High, At: kit.Position{Path: path},
				Message: fmt.Sprintf("it holds %d characters and the limit is %d, so the agent cannot save a new memory", size, limit),
				Fix:     fmt.Sprintf("Run 'hermes config set memory.%s %d'.", from.limitKey, size+from.room)})
		}
	}
	for _, server := range s.Kit.Servers {
		if isRefusedScript(&server) {
			findings = append(findings, agent.Finding{Code: "mcp.command.refused", Severity: agent.High, At: server.From,
				Message: "Hermes refuses to start " + server.Name + ": its shell script uses the network or a start-up file", Fix: "Move the script into a file."})
		}
		for place, template := range server.Templates() {
			if text, plain := template.Plain(); plain && strings.Contains(text, "${") && strings.Contains(text, ":-") {
				findings = append(findings, agent.Finding{Code: "mcp.variable.default", Severity: agent.Medium, At: server.From,
					Message: "Hermes does not expand ${NAME:-default} in " + server.Name + "'s " + place, Fix: "Write ${NAME}, and set the variable in .env."})
			}
		}
	}
	return findings
}
