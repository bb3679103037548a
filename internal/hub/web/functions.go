package web

import (
	"bytes"
	"encoding/json"
	"html/template"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
)

type diffLine struct{ Class, Text string }

func diffLines(diff string) (lines []diffLine) {
	for _, line := range strings.Split(strings.TrimRight(diff, "\n"), "\n")[min(2, strings.Count(diff, "\n")):] {
		lines = append(lines, diffLine{map[string]string{"+": "added", "-": "removed", "@": "faint"}[line[:min(len(line), 1)]], line})
	}
	return lines
}

func isText(value store.JSON) bool { return strings.HasPrefix(string(value), `"`) }

// readable returns a JSON text as its words, and any other value indented.
func readable(value store.JSON) string {
	var text string
	if isText(value) && json.Unmarshal([]byte(value), &text) == nil {
		return text
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(value), "", "  ")
	return indented.String()
}

var functions = template.FuncMap{
	"markdown": rendered, "diffLines": diffLines, "isText": isText, "readable": readable,
	"join": func(list store.List[string]) string { return strings.Join(list, ", ") },
	"list": func(members ...string) []string { return members },
	"add":  func(a, b int) int { return a + b },
	"when": func(stamp any) string {
		text, _ := json.Marshal(stamp)
		return strings.Replace(strings.Trim(string(text[:min(len(text), 17)]), `"`), "T", " ", 1)
	},
	"clip": func(text string) string {
		if letters := []rune(text); len(letters) > 240 {
			return string(letters[:240]) + "…"
		}
		return text
	},
}
