package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/edit"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	planBlock  = regexp.MustCompile("(?s)```console\n\\$ kitbag (.*?)\n(.*?)```")
	localLink  = regexp.MustCompile(`\]\(([^):#]+)[#)]`)
)

// TestTheDocsExamplesRun runs each page's kitbag commands in order, in a project in the example home.
func TestTheDocsExamplesRun(t *testing.T) {
	guides, _ := filepath.Glob("../docs/*.md")
	top, _ := filepath.Glob("../*.md")
	for _, path := range append(top, guides...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			page, _ := os.ReadFile(path)
			for _, link := range localLink.FindAllSubmatch(page, -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(path), string(link[1]))); err != nil {
					t.Error(err)
				}
			}
			h := exampleHome(t)
			for _, block := range planBlock.FindAllStringSubmatch(string(page), -1) {
				requireText(t, "the plan", h.Run(strings.Fields(block[1])...), strings.Split(block[2], "…\n")...)
			}
			h.Write("app/CLAUDE.md", "Team rules.\n")
			h.Write("app/token.txt", "an invented value\n")
			var owner caller
			if strings.Contains(string(page), "$HUB") {
				owner = newHub(t, "").start().addUser("owner")
				h.Write("app/key.txt", owner.key+"\n")
				h.Env = append(h.Env, "HUB="+owner.URL)
			}
			for _, block := range shellBlock.FindAllStringSubmatch(string(page), -1) {
				for line := range strings.Lines(block[1]) {
					// These two ask or serve until they are stopped, and have tests of their own.
					if !strings.HasPrefix(line, "kitbag ") || strings.HasPrefix(line, "kitbag setup") || strings.HasPrefix(line, "kitbag serve") {
						continue
					}
					if strings.Contains(line, "$GUID") {
						h.Env = append(h.Env, "GUID="+edit.Text(edit.FromJSON(h.Run("playbooks", "--json")), "playbooks", "0", "guid"))
					}
					cmd := h.Command("sh", "-c", line)
					cmd.Dir = h.Path("app")
					if result := h.Exec(cmd); !cmd.ProcessState.Success() {
						t.Fatalf("%s%s%s", line, result.Stdout, result.Stderr)
					}
				}
			}
		})
	}
}
