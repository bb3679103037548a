package hermes

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// registrations returns what Hermes's own importer keeps in the ledger's file, by agent.
func registrations(t *agent.Target) edit.Map {
	document, err := edit.Parse(edit.JSON, t.Ledger.Foreign["agents"])
	if err != nil {
		return nil
	}
	return edit.Pairs(document.Root())
}

func predecessors(t *agent.Target) []agent.Predecessor {
	var found []agent.Predecessor
	for _, entry := range registrations(t) {
		earlier := agent.Predecessor{Agent: entry.Key, Dir: edit.Text(entry.Value, "source"), Keys: []string{"agents", entry.Key}}
		if edit.Text(entry.Value, "overwrite") == "true" {
			earlier.Warnings = []string{"Hermes's importer had --overwrite stored for " + entry.Key + ". kitbag does not honour it: your edits here are kept."}
		}
		if earlier.Dir != "" {
			found = append(found, earlier)
		}
	}
	return found
}

// succeeds reports whether Hermes's importer has been here with this source, and kitbag has not.
// Its early releases kept no manifest, so its traces count too.
func (w *writer) succeeds(in agent.Input) bool {
	if w.Ledger.Read.Sources[in.ID] != nil || !slices.Contains([]string{"claude-code", "codex", "cursor"}, in.ID) {
		return false
	}
	if _, registered := registrations(w.Target).Get(in.ID); registered {
		return true
	}
	if document, err := w.State.Document(notes.file(w.Place)); err != nil || len(edit.List(document.Root())) == 0 {
		return false
	}
	traces := 0
	for _, text := range in.Unscrubbed.Texts {
		for _, entry := range bulletEntries(text.Body) {
			held, _ := w.State.Value(notes.file(w.Place).Member(text.Item, entry).Address)
			// An entry that is not in the source word for word has the importer's heading prefix.
			if held == entry && !strings.Contains(text.Body, entry) {
				return true
			} else if held == entry {
				traces++
			}
		}
	}
	return traces > 2
}

// inherit works out what Hermes's importer wrote for this source. What is still exactly that becomes ours.
func (w *writer) inherit(out *plan.Output, in agent.Input) {
	if !w.succeeds(in) {
		return
	}
	for _, text := range in.Unscrubbed.Texts {
		item := text.Item
		item.Name += " (one entry per bullet)"
		for _, entry := range bulletEntries(text.Body) {
			out.Inherited = append(out.Inherited, notes.file(w.Place).Member(item, entry))
		}
	}
	for _, rule := range in.Kit.Rules {
		inner, isBash := strings.CutPrefix(strings.TrimSuffix(rule.Name, ")"), "Bash(")
		if prefix, ok := strings.CutSuffix(strings.TrimSpace(inner), ":*"); ok {
			inner = prefix + "*"
		}
		if keys := map[kit.Effect][]string{kit.Allow: allowKeys, kit.Deny: denyKeys}[rule.Effect]; isBash && keys != nil {
			out.Inherited = append(out.Inherited, w.config.Member(rule.Item, inner, keys...))
		}
	}
	for _, server := range in.Unscrubbed.Servers {
		out.Inherited = append(out.Inherited, w.config.Key(server.Item, shortServer(server, in.ID), serversKey, server.Name))
	}
	w.inheritSkills(out, in)
}

func (w *writer) inheritSkills(out *plan.Output, in agent.Input) {
	registration, _ := registrations(w.Target).Get(in.ID)
	digests := edit.Pairs(registration, "imported_skills")
	for _, name := range edit.Texts(registration, "imported_skills") {
		digests = append(digests, edit.Pair{Key: name})
	}
	for _, installed := range digests {
		dir := w.Path("skills", in.ID+"-imports", agent.PortableName(installed.Key))
		files, err := w.Disk.Fingerprint(dir)
		if err == nil && len(files) > 0 && (installed.Value == nil || installed.Value == manifestDigest(dir, files)) {
			item := kit.Item{Kind: kit.KindSkill, Name: installed.Key, From: kit.Position{Path: in.Place.Path("skills", installed.Key)}}
			out.Inherited = append(out.Inherited, plan.Tree(item, dir, files))
		}
	}
	for _, skill := range in.Unscrubbed.Skills {
		out.Inherited = append(out.Inherited, plan.Tree(skill.Item, w.Path("skills", in.ID+"-imports", agent.PortableName(skill.Name)), skill.Files))
	}
}

// manifestDigest is a skill's digest as Hermes's importer takes it. It is empty if that would mean opening a credential file.
func manifestDigest(dir string, readable kit.Tree) string {
	listing := sha256.New()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, _ := filepath.Rel(dir, path)
		if _, ok := readable.Find(filepath.ToSlash(name)); !ok && !strings.Contains(name, "__pycache__") && entry.Name() != ".DS_Store" {
			return fs.ErrPermission
		}
		data, err := os.ReadFile(path)
		fmt.Fprintf(listing, "%s\x00%x\x00", name, sha256.Sum256(data))
		return err
	})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", listing.Sum(nil))
}

var importerPatterns = sync.OnceValue(func() (p struct{ heading, bullet, fileTitle, secretName *regexp.Regexp }) {
	p.heading = regexp.MustCompile(`^(#{1,6})\s+(.+)`)
	p.bullet = regexp.MustCompile(`^(?:[-*]|\d+\.)\s+(.+)`)
	p.fileTitle = regexp.MustCompile(`(?i)\b(agents|claude|identity|memory|soul|tools|user)\.md\b`)
	p.secretName = regexp.MustCompile(`(?i)key$|(^|_)((access|api|private)[_-]?key|auth|credentials?|passwd|password|secret|token)($|_)`)
	return p
})

// bulletEntries returns the entries that Hermes's importer makes of a text:
// one per bullet or paragraph, behind its headings, and none for code or tables.
func bulletEntries(text string) (entries []string) {
	p := importerPatterns()
	var headings, paragraph []string
	flush := func() {
		if len(paragraph) == 0 {
			return
		}
		prefix := strings.Join(slices.DeleteFunc(slices.Clone(headings), p.fileTitle.MatchString), " > ")
		if prefix != "" {
			prefix += ": "
		}
		entries, paragraph = append(entries, prefix+strings.Join(paragraph, " ")), nil
	}
	fenced := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		heading, bullet := p.heading.FindStringSubmatch(line), p.bullet.FindStringSubmatch(line)
		isFence := strings.HasPrefix(line, "```")
		if !fenced && !isFence && heading == nil && bullet == nil && line != "" && (line[0] != '|' || line[len(line)-1] != '|') {
			paragraph = append(paragraph, line)
			continue
		}
		flush()
		switch fenced = fenced != isFence; {
		case fenced:
		case heading != nil:
			headings = append(headings[:min(len(headings), len(heading[1])-1)], heading[2])
		case bullet != nil:
			paragraph = bullet[1:]
			flush()
		}
	}
	flush()
	return entries
}

// shortServer returns the few fields of a server that Hermes's importer keeps.
func shortServer(server kit.Server, source string) edit.Map {
	var entry edit.Map
	for place, template := range server.Templates() {
		section, name, _ := strings.Cut(place, ".")
		switch isSecret := importerPatterns().secretName.MatchString(name); {
		case section == "command" || section == "cwd" || section == "url":
			entry.Set(section, template.String())
		case section == "args":
			entry.Set(section, append(edit.List(entry, section), template.String()))
		case section == "env" && !isSecret && (source != "codex" || template.Variables() == nil),
			section == "headers" && !isSecret && source != "codex" && !strings.Contains(strings.ToLower(name), "authorization"):
			entry.Put(template.String(), section, name)
		}
	}
	return entry
}
