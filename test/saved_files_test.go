package test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/kit"
)

var waysToSave = map[string]func(name, text string) string{
	"BOM":              func(_, text string) string { return "\uFEFF" + text },
	"CRLF":             func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"no final newline": func(_, text string) string { return strings.TrimSuffix(text, "\n") },
	"UTF-16": func(_, text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	},
}

// savedCopy returns a home, with an accent and a space in its path, that holds a folder's files saved in another way.
func savedCopy(t *testing.T, dir string, save func(name, text string) string) *clitest.Home {
	h := clitest.NewHome(t)
	h.Dir = h.Path("José's home")
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(filepath.Join(dir, name)); err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".local/") {
			h.Write(name, save(name, string(data)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func asItIs(_, text string) string { return text }

func TestFilesAsPeopleSaveThemGiveTheSameResult(t *testing.T) {
	t.Parallel()
	result := func(t *testing.T, save func(name, text string) string) string {
		h := savedCopy(t, "../examples/home", save)
		h.Run("import", "--yes", "--convert", "commands,subagents")
		return h.Read(".hermes/config.yaml") + h.Read(".hermes/memories/MEMORY.md") + h.Read(".hermes/skills/claude-code-imports/git-review/SKILL.md")
	}
	want, ways := result(t, asItIs), maps.Clone(waysToSave)
	ways["CR in Markdown"] = func(_, text string) string {
		if strings.Contains(text, "\n## ") {
			return strings.ReplaceAll(text, "\n", "\r")
		}
		return text
	}
	ways["comments and commas"] = func(name, text string) string {
		if strings.HasSuffix(name, ".json") {
			return "// mine\n" + strings.Replace(text, "\n}", ",\n}", 1)
		}
		return text
	}
	for name, save := range ways {
		t.Run(name, func(t *testing.T) { equal(t, "the result", result(t, save), want) })
	}
}

// meaning spells what an agent holds, without where it lies or how its text ends.
func meaning(k *kit.Kit) string {
	for i := range k.Skills {
		k.Skills[i].Files = nil
	}
	return regexp.MustCompile(`"From":\{[^}]*\}|,\{"Kind":0,"Text":"\\n"[^}]*\}|\\n`).ReplaceAllString(asJSON(k), "")
}

func TestEveryAgentIsReadAndEditedAsPeopleSaveItsFiles(t *testing.T) {
	more := clitest.NewHome(t)
	more.Write("rules/more.md", "## More\n\nA new café rule.\n")
	more.Write(".claude.json", `{"mcpServers": {"more": {"command": "more"}}}`)
	more.Write("settings.json", `{"permissions": {"deny": ["Bash(more:*)"]}}`)
	for _, known := range registry.Probed() {
		if known.NewWriter == nil {
			continue
		}
		t.Run(known.Name, func(t *testing.T) {
			t.Parallel()
			rich := richHome(t, known.Name, false)
			result := func(save func(name, text string) string) (read, edited string) {
				h := savedCopy(t, rich.Dir, save)
				read = meaning(readKit(t, h, known.Name, false))
				h.Run("import", "claude-code", "--source", more.Dir, "--to", known.Name, "--yes")
				return read, meaning(readKit(t, h, known.Name, false))
			}
			wantRead, wantEdited := result(asItIs)
			requireText(t, "the edited setup", wantEdited, "A new café rule.", `"Name":"more"`)
			for name, save := range waysToSave {
				read, edited := result(save)
				equal(t, name+", as read", read, wantRead)
				equal(t, name+", as edited", edited, wantEdited)
			}
		})
	}
}

func TestNamesCannotDriveTheTerminal(t *testing.T) {
	h := clitest.NewHome(t)
	h.Write(".claude.json", `{"mcpServers": {"a\u001b[2J\u009b\u202e": {"command": "x\u001b]0;title\u0007"}}}`)
	h.Write(".claude/skills/b\x1b[31m/SKILL.md", "---\ndescription: \"\\e[5m\"\n---\n\x1b[1m")
	for _, args := range [][]string{{"import", "--yes", "--diff", "--verbose"}, {"doctor", "--agent", "hermes"}, {"skills", "list"}, {"history"}, {"undo", "--diff"}} {
		if out := h.Run(args...); strings.ContainsAny(out, "\x1b\u009b\u202e\a") {
			t.Errorf("kitbag %v printed %q", args, out)
		}
	}
}
