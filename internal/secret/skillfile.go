package secret

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Outcome is what scrubbing did with one of a skill's files.
type Outcome int

// The outcomes.
const (
	Clean   Outcome = iota // it holds no credential
	Ignored                // it holds only what the user ignores, which may change while the file does not
	Cut                    // it is text, and goes without its credentials
	LeftOut                // it is binary, so a cut would break it; the caller must drop it
)

// ScrubFile takes unmistakable credentials out of one of a skill's files, and lists their places in k.
func ScrubFile(k *kit.Kit, skill *kit.Skill, file *kit.File, ignored *IgnoreList) Outcome {
	text, spans, binary := findInFile(file.Name, file.Data)
	if len(spans) == 0 {
		return Clean
	}
	placeOf := placesInFile(skill.Name, file.Name)
	spans = ignored.Sift(text, spans, placeOf)
	if len(spans) == 0 {
		return Ignored
	}
	for _, line := range linesOf(text, spans) {
		k.Secrets = append(k.Secrets, kit.Secret{Place: placeOf(line), Kind: skill.Kind, Name: skill.Name})
	}
	if binary {
		from := kit.Position{Path: filepath.Join(skill.From.Path, filepath.FromSlash(file.Name))}
		item := kit.Item{Kind: skill.Kind, Name: skill.Name + "/" + file.Name, From: from}
		k.Leave(item, kit.Skipped, "a binary file that holds a credential; the skill goes without it")
		return LeftOut
	}
	*file = file.WithData([]byte(replace(text, spans)))
	skill.Item = skill.Noted("a credential was cut from " + file.Name)
	return Cut
}

// PlaceInFile returns the place of the first credential that ScrubFile would take out of a skill's file, or "".
func PlaceInFile(skill string, file kit.File, ignored *IgnoreList) string {
	text, spans, _ := findInFile(file.Name, file.Data)
	placeOf := placesInFile(skill, file.Name)
	lines := linesOf(text, ignored.Sift(text, spans, placeOf))
	if len(lines) == 0 {
		return ""
	}
	return placeOf(lines[0])
}

func placesInFile(skill, file string) func(line int) string {
	return func(line int) string { return fmt.Sprintf("skills/%s/%s:%d", skill, file, line) }
}

// findInFile returns a file's content as it was searched, and the credentials in that.
func findInFile(name string, data []byte) (text string, spans []Span, binary bool) {
	// The text is borrowed for the search only: a skill's files are too many to copy.
	text = unsafe.String(unsafe.SliceData(data), len(data))
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		decoded, err := edit.DecodeText(data)
		if err == nil {
			text = decoded
		}
	}
	// A skill cannot go without its SKILL.md, so that counts as text whatever it holds.
	if isBinary(text) && !strings.EqualFold(path.Base(name), kit.SkillFile) {
		return text, findInBinary(text), true
	}
	return text, Find(text, Unmistakable), false
}

// isBinary reports whether content has a structure that an edit would break. Text in an old encoding has none.
func isBinary(content string) bool {
	// A PDF may be all text, but it lists the offsets of its parts.
	if strings.HasPrefix(content, "%PDF-") || strings.Contains(content, "\x00") {
		return true
	}
	head := content[:min(len(content), 512)]
	isControl := func(r rune) bool { return r < '\t' || '\r' < r && r < ' ' && r != '\x1b' }
	return strings.ContainsFunc(head, isControl) && !utf8.ValidString(content)
}
