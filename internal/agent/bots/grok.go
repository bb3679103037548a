package bots

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/secret"
)

const grokFormat = "grok-bot-export"

const grokHint = `
Grok Bot keeps its setup on its servers, so ask each bot to write it out. Send it this, and save the reply as
~/Downloads/grok-bot-export.json:

  Write your own setup as one JSON document, word for word, without any password, token or key:
  {"format": "grok-bot-export", "version": 1, "bots": [{"name": "", "title": "", "instructions": "",
  "memories": [], "user_facts": [], "skills": [{"name": "", "description": "", "instructions": ""}],
  "routines": [{"name": "", "instruction": "", "trigger": "schedule", "schedule_cron": "", "schedule_text": "",
  "timezone": "", "paused": false, "skills": [], "trigger_details": ""}], "apps": [{"name": "", "mcp_url": ""}]}]}`

// Grok returns the adapter for Grok Bot, which is read from what a bot writes about itself.
func Grok() *agent.Agent {
	return &agent.Agent{
		Name: "grok-bot", Title: "Grok Bot", Aliases: []string{"grok"}, Hint: grokHint, Read: readGrok,
		Locate: func(d *disk.Reader, q agent.Query) (agent.Place, error) {
			return agent.Place{Agent: "grok-bot", Root: cmp.Or(q.Dir, filepath.Join(d.Home, "Downloads"))}, nil
		},
		Installed: func(d *disk.Reader, p agent.Place) bool { return len(exports(d, p.Root)) > 0 },
	}
}

// exports returns the files that a path stands for. In a folder of the user's choosing, they may have any name.
func exports(d *disk.Reader, path string) (files []string) {
	if path == "-" || d.Exists(path) && !d.IsDir(path) {
		return []string{path}
	}
	entries, _ := d.ReadDir(path)
	for _, entry := range entries {
		if entry.IsDir || !slices.Contains([]string{".json", ".md", ".txt"}, filepath.Ext(entry.Name)) {
			continue
		}
		if strings.HasPrefix(entry.Name, grokFormat) {
			files = append(files, entry.Path)
		} else if path != filepath.Join(d.Home, "Downloads") {
			if text, _ := d.ReadText(entry.Path); strings.Contains(text, grokFormat) {
				files = append(files, entry.Path)
			}
		}
	}
	return files
}

func readExport(d *disk.Reader, path string) (string, error) {
	if path != "-" {
		return d.ReadText(path)
	}
	data, err := io.ReadAll(io.LimitReader(os.Stdin, disk.MaxTextSize+1))
	if len(data) > disk.MaxTextSize {
		err = errors.New("the export is over 8 MB")
	}
	text, failure := edit.DecodeText(data)
	return text, cmp.Or(err, failure)
}

// parseExport returns the bots of a bare document, or of each fenced one. Chat programs curl quotes, so that is tried too.
func parseExport(text string) (bots []any, err error) {
	documents := []string{text}
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		documents = nil
		for i, piece := range strings.Split("\n"+text, "\n```") {
			if _, body, _ := strings.Cut(piece, "\n"); i%2 == 1 && strings.Contains(body, "bots") {
				documents = append(documents, body)
			}
		}
		if start, end := strings.Index(text, "{"), strings.LastIndex(text, "}"); documents == nil && start >= 0 && end > start {
			documents = []string{text[start : end+1]}
		}
	}
	for _, text := range documents {
		document, err := edit.Parse(edit.JSON5, []byte(text))
		if err != nil {
			if document, _ = edit.Parse(edit.JSON5, []byte(strings.NewReplacer("“", `"`, "”", `"`).Replace(text))); document == nil {
				return nil, err
			}
		}
		if edit.Text(document.Root(), "format") != grokFormat || edit.Number(document.Root(), "version") > 1 {
			return nil, errors.New(`is not an export of format "` + grokFormat + `", version 1`)
		}
		if key := secretKey(document.Root()); key != "" {
			return nil, fmt.Errorf("has the key %q, which names a credential; take that out of the export and try again", key)
		}
		bots = append(bots, edit.List(document.Root(), "bots")...)
	}
	if len(bots) == 0 {
		return nil, errors.New("holds no bots")
	}
	return bots, nil
}

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(api_?key|token|secret|password|passwd|credentials?|cookies?|authorization|private_?key)$`)
})

func secretKey(value any) string {
	for _, pair := range edit.Pairs(value) {
		if secretName().MatchString(pair.Key) {
			return pair.Key
		} else if key := secretKey(pair.Value); key != "" {
			return key
		}
	}
	for _, member := range edit.List(value) {
		if key := secretKey(member); key != "" {
			return key
		}
	}
	return ""
}

func readGrok(s *agent.Source) {
	var bots []*bot
	for _, path := range exports(s.Disk, s.Root) {
		text, err := readExport(s.Disk, path)
		var entries []any
		if err == nil {
			entries, err = parseExport(text)
		}
		if err != nil {
			s.LeaveUnread(kit.Item{Kind: kit.KindPersona, Name: filepath.Base(path), From: kit.Position{Path: path}}, s.Disk.Explain(path, err), kit.Kinds...)
		} else {
			s.Kit.ReadWhole(path)
		}
		for _, entry := range entries {
			name := cmp.Or(edit.Text(entry, "name"), "Bot")
			i := slices.IndexFunc(bots, func(b *bot) bool { return strings.EqualFold(b.name, name) })
			if i < 0 {
				i, bots = len(bots), append(bots, &bot{name: name, from: kit.Position{Path: path}, more: func() {}})
			}
			mergeGrok(s, bots[i], entry)
		}
	}
	add(s, "Grok Bot", bots)
}

// mergeGrok adds one export of a bot to what earlier ones said.
func mergeGrok(s *agent.Source, b *bot, entry any) {
	b.title, b.role = cmp.Or(edit.Text(entry, "title"), b.title), cmp.Or(strings.Join(edit.Texts(entry, "instructions"), "\n"), b.role)
	for key, list := range map[string]*[]string{"memories": &b.memories, "user_facts": &b.userFacts} {
		for _, member := range edit.List(entry, key) {
			if text := strings.TrimSpace(cmp.Or(edit.Text(member), edit.Text(member, "text"))); text != "" {
				*list = append(*list, text)
			}
		}
		*list = kit.Unique(*list)
	}
	for _, routine := range edit.List(entry, "routines") {
		job := grokRoutine(routine)
		b.routines = append(slices.DeleteFunc(b.routines, func(other kit.Job) bool { return other.Name == job.Name && other.Prompt == job.Prompt }), job)
	}
	earlier := b.more
	b.more = func() {
		earlier()
		for _, skill := range edit.List(entry, "skills") {
			addGrokSkill(s, b, skill)
		}
		for _, app := range edit.List(entry, "apps") {
			addGrokApp(s, b, app)
		}
		for _, key := range agent.Unknown(edit.Pairs(entry), "name", "title", "instructions", "memories", "user_facts", "routines", "skills", "apps") {
			s.Kit.Leave(kit.Item{Kind: kit.KindSetting, Name: b.name + " " + key, From: b.from}, kit.Skipped, "not part of the export format")
		}
	}
}

var everyFew = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^every (\d*) ?(m|mins?|minutes?|h|hours?|d|days?)$`) })

func grokRoutine(routine any) kit.Job {
	job := kit.Job{Item: kit.Item{Name: cmp.Or(edit.Text(routine, "name"), "routine")}, Prompt: edit.Text(routine, "instruction"), Paused: edit.Text(routine, "paused") == "true"}
	for _, name := range edit.Texts(routine, "skills") {
		job.Skills = append(job.Skills, convert.SkillName(name))
	}
	trigger, cron, words := strings.ToLower(edit.Text(routine, "trigger")), edit.Text(routine, "schedule_cron"), edit.Text(routine, "schedule_text")
	scheduled := slices.Contains([]string{"", "schedule", "scheduled", "time", "cron", "interval"}, trigger) && job.Prompt != ""
	switch every := everyFew().FindStringSubmatch(strings.ToLower(strings.TrimSpace(words))); {
	case scheduled && isCron(cron):
		job.Cron, job.Timezone = strings.Join(strings.Fields(cron), " "), edit.Text(routine, "timezone")
	case scheduled && every != nil:
		count, _ := strconv.Atoi(every[1])
		job.Every = time.Duration(min(max(count, 1), 100_000)) * map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}[every[2][0]]
	default:
		job.Trigger = cmp.Or(strings.Join(strings.Fields(trigger+" "+edit.Text(routine, "trigger_details")+" "+cron+" "+words), " "), "not stated")
	}
	return job
}

// addGrokSkill makes a skill of an export's text. A folder that the export names is never followed: a bot wrote that path.
func addGrokSkill(s *agent.Source, b *bot, entry any) {
	slug, body := convert.SkillName(edit.Text(entry, "name")), edit.Text(entry, "instructions")
	item := kit.Item{Kind: kit.KindSkill, Name: slug, From: b.from, Notes: agent.NotCarried(agent.Unknown(edit.Pairs(entry), "name", "description", "instructions")...)}
	if strings.TrimSpace(body) == "" {
		s.Kit.Leave(item, kit.Skipped, "the export has no instructions for it")
		return
	}
	for n := 2; ; n++ {
		skill := convert.NewSkill(item, item.Name, secret.MaskProse(cmp.Or(edit.Text(entry, "description"), edit.Text(entry, "name"))), secret.MaskProse(body))
		i := slices.IndexFunc(s.Kit.Skills, func(other kit.Skill) bool { return other.Name == item.Name })
		if i < 0 {
			s.Kit.Skills = append(s.Kit.Skills, skill)
		}
		if i < 0 || s.Kit.Skills[i].Files.Digest() == skill.Files.Digest() {
			return
		}
		item.Name = fmt.Sprintf("%.60s-%d", slug, n)
	}
}

func addGrokApp(s *agent.Source, b *bot, app any) {
	address := edit.Text(app, "mcp_url")
	item := kit.Item{Kind: kit.KindServer, Name: convert.SkillName(cmp.Or(edit.Text(app), edit.Text(app, "name"))), From: b.from}
	switch {
	case !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://"):
		s.Kit.Leave(item, kit.Unmapped, "the export gives no MCP address for this app; connect it in the target")
	case !slices.ContainsFunc(s.Kit.Servers, func(other kit.Server) bool { return other.Name == item.Name && other.URL.String() == address }):
		s.Kit.Servers = append(s.Kit.Servers, kit.Server{Item: item, Transport: kit.HTTP, URL: kit.Literal(address)})
	}
}
