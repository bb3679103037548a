package test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kitbag/kitbag/internal/clitest"
)

func TestFilesAsPeopleSaveThemGiveTheSameResult(t *testing.T) {
	result := func(t *testing.T, save func(string) string) string {
		h := clitest.NewHome(t)
		h.Dir = h.Path("José's home")
		err := fs.WalkDir(os.DirFS("../examples/home"), ".", func(name string, entry fs.DirEntry, err error) error {
			if data, _ := os.ReadFile(filepath.Join("../examples/home", name)); err == nil && !entry.IsDir() {
				h.Write(name, save(string(data)))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		h.Run("import", "--yes", "--convert", "commands,subagents")
		return h.Read(".hermes/config.yaml") + h.Read(".hermes/memories/MEMORY.md") + h.Read(".hermes/skills/claude-code-imports/git-review/SKILL.md")
	}
	want := result(t, func(text string) string { return text })
	for name, save := range map[string]func(string) string{
		"BOM":              func(text string) string { return "\uFEFF" + text },
		"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"CR in Markdown": func(text string) string {
			if strings.Contains(text, "\n## ") {
				return strings.ReplaceAll(text, "\n", "\r")
			}
			return text
		},
		"comments and commas": func(text string) string {
			if strings.HasPrefix(text, "{") {
				return "// mine\n" + strings.Replace(text, "\n}", ",\n}", 1)
			}
			return text
		},
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := result(t, save); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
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
