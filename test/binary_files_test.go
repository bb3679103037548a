package test

import (
	"slices"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/plan"
)

// noise is what compressed data spells now and then.
const noise = "\x9c pw=" + "k7Rv2mXw9Tb4\n\xe2\x01"

func TestBinaryFilesAreNeverEdited(t *testing.T) {
	t.Parallel()
	const source, target = ".claude/skills/report/", ".hermes/skills/claude-code-imports/report/"
	whole := map[string]string{"a.zip": "PK\x03\x04\x00" + noise, "no-nul.bin": noise, "a.pdf": "%PDF-1.4\n pw=" + "k7Rv2mXw9Tb4\n"}
	h := clitest.NewHome(t)
	h.Write(".hermes/config.yaml", "")
	h.Write(source+"SKILL.md", skillText("report", "Writes reports."))
	h.Write(source+"cache.db", "\x00\x01"+clitest.Canary(1)+"\x00")
	h.Write(source+"latin1.txt", "caf\xe9 "+clitest.Canary(1))
	for name, content := range whole {
		h.Write(source+name, content)
	}

	skipped := rowsWith(report(t, h, "import", "claude-code", "--yes"), plan.Skip)
	for name, content := range whole {
		equal(t, name, h.Read(target+name), content)
	}
	equal(t, "text in an old encoding", h.Read(target+"latin1.txt"), "caf\xe9 [redacted]")
	equal(t, "the file with a token", h.Read(target+"cache.db"), "")
	if !slices.ContainsFunc(skipped, func(row plan.Row) bool { return row.Name == "report/cache.db" }) {
		t.Errorf("no row for the file that was left out: %v", skipped)
	}
	requireSettled(t, report(t, h, "import", "--sync"))
	requireSettled(t, report(t, h, "import", "--sync"))
}
