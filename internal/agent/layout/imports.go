package layout

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
)

// maxMentions is how many different paths one text may import. Each costs a look at the disk, and maybe a row.
const maxMentions = 10_000

var errTooManyMentions = fmt.Errorf("it has more than %d @imports, and the rest were not followed; put those that are none in backticks", maxMentions)

// mention is one "@path" in a text.
type mention struct {
	start, end int
	path       string
}

// mentions yields each "@path" that starts a word outside code.
func mentions(text string) iter.Seq[mention] {
	return func(yield func(mention) bool) {
		offset, fence := 0, ""
		for line := range strings.Lines(text) {
			trimmed := strings.TrimSpace(line)
			switch {
			case fence != "" && strings.HasPrefix(trimmed, fence):
				fence = ""
			case fence != "":
			case strings.HasPrefix(trimmed, "~~~"), strings.HasPrefix(trimmed, "```") && !strings.Contains(strings.TrimLeft(trimmed, "`"), "`"):
				fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, trimmed[:1]))]
			case strings.Contains(line, "@"):
				for _, found := range mentionsInLine(line) {
					if !yield(mention{offset + found.start, offset + found.end, found.path}) {
						return
					}
				}
			}
			offset += len(line)
		}
	}
}

func mentionsInLine(line string) (found []mention) {
	inCode, lastTick := false, strings.LastIndexByte(line, '`')
	for i := 0; i < len(line); i++ {
		if line[i] == '`' {
			inCode = !inCode && i < lastTick
		}
		if line[i] != '@' || inCode || i > 0 && !strings.Contains(" \t*", line[i-1:i]) {
			continue
		}
		end := i + 1
		for end < len(line) && (line[end] > ' ' && line[end] != '*' || line[end] == ' ' && line[end-1] == '\\') {
			end++
		}
		if path, _, _ := strings.Cut(strings.ReplaceAll(line[i+1:end], `\ `, " "), "#"); strings.ContainsFunc(path, unicode.IsLetter) {
			found = append(found, mention{i, end, path})
		}
		i = end - 1
	}
	return found
}

// follow adds the files that a text imports, each as a text with the importer's conditions.
func (r *Reading) follow(importer kit.Text, hops int) {
	if hops == 0 {
		return
	}
	tried := map[string]bool{}
	for found := range mentions(importer.Body) {
		if tried[found.path] {
			continue
		}
		if len(tried) == maxMentions {
			r.Kit.Fail(importer.Item, errTooManyMentions, importer.Kind)
			return
		}
		tried[found.path] = true
		path := r.imported(importer.From.Path, found.path)
		item := r.textItem(importer.Kind, path)
		item.Parent = &importer.Item
		switch {
		case r.Disk.IsDir(path):
		case !r.Disk.Exists(path):
			if strings.EqualFold(filepath.Ext(path), ".md") && r.first(path) {
				r.ReadText(item) // that it is missing is evidence
				r.Kit.Leave(item, kit.Disabled, "imported by "+importer.Name+", but there is no such file")
			}
		case r.first(path):
			content, _ := r.ReadText(item)
			if text := importer; strings.TrimSpace(content) != "" {
				text.Item, text.Body = item, content
				r.Kit.Texts = append(r.Kit.Texts, text)
				r.follow(text, hops-1)
			}
		}
	}
}

// imported returns the file that an import means. A linked importer's neighbours are looked for at both ends of the link.
func (r *Reading) imported(importer, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return r.At(Path("~/" + strings.ReplaceAll(rest, "|", "")))
	}
	path := r.Disk.Expand(name, filepath.Dir(importer))
	if beside := r.Disk.Expand(name, filepath.Dir(disk.Resolve(importer))); !r.Disk.Exists(path) && r.Disk.Exists(beside) {
		return beside
	}
	return path
}

// onlyImports reports whether a text does nothing but import files among the given resolved paths.
func onlyImports(d *disk.Reader, text kit.Text, paths []string) bool {
	from := 0
	for found := range mentions(text.Body) {
		path := disk.Resolve(d.Expand(found.path, filepath.Dir(text.From.Path)))
		if strings.TrimSpace(text.Body[from:found.start]) != "" || !slices.Contains(paths, path) {
			return false
		}
		from = found.end
	}
	return from > 0 && strings.TrimSpace(text.Body[from:]) == ""
}

// quoteImports puts backticks round each "@path" that the target would load. What the source imported arrives as a text of its own.
func quoteImports(d *disk.Reader, text, dir string) string {
	var quoted strings.Builder
	from := 0
	for found := range mentions(text) {
		if d.Exists(d.Expand(found.path, dir)) || strings.EqualFold(filepath.Ext(found.path), ".md") {
			quoted.WriteString(text[from:found.start] + "`" + text[found.start:found.end] + "`")
			from = found.end
		}
	}
	return quoted.String() + text[from:]
}
