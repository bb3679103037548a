package bots

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/database"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

const openBotFile = "openbot.db"

// OpenBot returns the adapter for OpenBot.
func OpenBot() *agent.Agent {
	return &agent.Agent{
		Name: "openbot", Title: "OpenBot", Telltales: []string{openBotFile}, Read: readOpenBot,
		Locate: func(d *disk.Reader, q agent.Query) (agent.Place, error) {
			if q.Dir != "" {
				return agent.Place{Agent: "openbot", Root: q.Dir}, nil
			}
			dirs := []string{d.Expand("~/.config/OpenBot", ""), d.Expand("~/Library/Application Support/OpenBot", ""), d.Expand("~/AppData/Roaming/OpenBot", "")}
			return agent.Place{Agent: "openbot", Root: dirs[max(slices.IndexFunc(dirs, d.IsDir), 0)]}, nil
		},
		Installed:   func(d *disk.Reader, p agent.Place) bool { return d.Exists(openBotPath(d, p)) },
		Credentials: func(d *disk.Reader, p agent.Place) []string { return []string{openBotPath(d, p)} },
	}
}

func openBotPath(d *disk.Reader, p agent.Place) string {
	if d.IsDir(p.Root) {
		return p.Path(openBotFile)
	}
	return p.Root
}

func readOpenBot(s *agent.Source) {
	from := kit.Position{Path: openBotPath(s.Disk, s.Place)}
	tables, err := database.Read(s.Disk, from.Path,
		database.Query{Table: "projection_agents", Columns: "agent_id, agent_json", Rest: "ORDER BY sort_order"},
		database.Query{Table: "projection_agent_memories", Columns: "agent_id, text", Rest: "ORDER BY created_at"},
		database.Query{Table: "projection_agent_routines", Columns: "agent_id, routine_id, name, instruction, active, timezone", Rest: "ORDER BY name"},
		database.Query{Table: "projection_routine_triggers", Columns: "routine_id, schedule_json"},
		database.Query{Table: "projection_mcp_servers", Rest: "ORDER BY position",
			Columns: "name, enabled, transport, url, command, args_json, working_directory, env_json, headers_json, env_passthrough_json"})
	if err != nil {
		s.Kit.Fail(kit.Item{Kind: kit.KindSetting, Name: openBotFile, From: from}, err, kit.Kinds...)
		return
	}
	s.NoteDatabase(from.Path, kit.Kinds...)
	memories, routines, schedules := byOwner(tables[1]), byOwner(tables[2]), byOwner(tables[3])
	var bots []*bot
	for _, row := range tables[0] {
		id, entry := row[0], edit.FromJSON(row[1])
		workspace := s.Disk.Expand(cmp.Or(edit.Text(entry, "workspacePath"), "~/OpenBot/Agents/"+id), s.Root)
		b := &bot{name: cmp.Or(edit.Text(entry, "name"), id), title: edit.Text(entry, "title"), role: edit.Text(entry, "description"), from: from,
			more: func() { readOpenBotSkills(s, workspace) }}
		for _, memory := range memories[id] {
			b.memories = append(b.memories, memory[1])
		}
		for _, routine := range routines[id] {
			job := kit.Job{Item: kit.Item{Name: routine[2]}, Prompt: routine[3], Paused: routine[4] == "0", Timezone: routine[5]}
			triggers := schedules[routine[1]]
			for _, trigger := range triggers {
				b.routines = append(b.routines, scheduled(job, edit.FromJSON(trigger[1])))
			}
			if job.Trigger = "not on a schedule"; len(triggers) == 0 {
				b.routines = append(b.routines, job)
			}
		}
		bots = append(bots, b)
	}
	add(s, "OpenBot", bots)
	for _, row := range tables[4] {
		s.Kit.Servers = append(s.Kit.Servers, openBotServer(row, from))
	}
}

// byOwner groups rows by their first column.
func byOwner(rows []database.Row) map[string][]database.Row {
	groups := map[string][]database.Row{}
	for _, row := range rows {
		groups[row[0]] = append(groups[row[0]], row)
	}
	return groups
}

func openBotServer(row database.Row, from kit.Position) kit.Server {
	fields := func(text string) (fields []kit.Field) {
		for _, pair := range edit.List(edit.FromJSON(text)) {
			fields = append(fields, kit.Field{Name: edit.Text(pair, "key"), Value: kit.Literal(edit.Text(pair, "value"))})
		}
		return fields
	}
	server := kit.Server{Item: kit.Item{Kind: kit.KindServer, Name: row[0], From: from}, Disabled: row[1] != "1"}
	if row[2] == "http" {
		server.Transport, server.URL, server.Headers = kit.HTTP, kit.Literal(row[3]), fields(row[8])
		return server
	}
	server.Transport, server.Command, server.Dir, server.Env = kit.Stdio, kit.Literal(row[4]), kit.Literal(row[6]), fields(row[7])
	for _, argument := range edit.Texts(edit.FromJSON(row[5])) {
		server.Args = append(server.Args, kit.Literal(argument))
	}
	for _, name := range edit.Texts(edit.FromJSON(row[9])) {
		server.Env = append(server.Env, kit.Field{Name: name, Value: kit.Reference(name)})
	}
	return server
}

func readOpenBotSkills(s *agent.Source, workspace string) {
	for _, dir := range []string{".agents", ".claude", ".opencode", ".gemini", ".cursor", ".cline", ".clinerules"} {
		root, foreign := filepath.Join(workspace, dir, "skills"), map[string]string{}
		entries, _ := s.Disk.ReadDir(root)
		for _, entry := range entries {
			if s.Disk.Exists(filepath.Join(entry.Path, ".openbot-managed.json")) {
				foreign[entry.Name] = "it comes with OpenBot"
			} else if slices.ContainsFunc(s.Kit.Skills, func(skill kit.Skill) bool { return skill.Name == entry.Name }) {
				foreign[entry.Name] = "another skill of this name comes first"
			}
		}
		s.ReadSkills(root, foreign)
	}
}

// scheduled gives a routine one of OpenBot's schedules. One that has no equivalent is kept in words.
func scheduled(job kit.Job, schedule any) kit.Job {
	var hour, minute int
	_, err := fmt.Sscanf(cmp.Or(edit.Text(schedule, "time"), edit.Text(schedule, "time", "time")), "%d:%d", &hour, &minute)
	at := fmt.Sprintf("%d %d", minute, hour)
	if err != nil {
		at = "?"
	}
	list := func(keys ...string) string { return cmp.Or(strings.Join(edit.Texts(schedule, keys...), ","), "*") }
	cron := ""
	switch edit.Text(schedule, "kind") {
	case "hourly":
		cron = cmp.Or(edit.Text(schedule, "minute"), "0") + " * * * *"
	case "daily":
		cron = at + " * * *"
	case "weekdays":
		cron = at + " * * 1-5"
	case "weekly":
		cron = at + " * * " + edit.Text(schedule, "weekday")
	case "monthly":
		cron = at + " " + edit.Text(schedule, "day") + " * *"
	case "custom":
		cron = edit.Text(schedule, "expression")
	case "advanced":
		days := map[string]string{edit.Text(schedule, "days", "kind"): list("days", "days")}
		if amount := edit.Text(schedule, "time", "amount"); amount != "" {
			at = map[byte]string{'m': "*/" + amount + " *", 'h': "0 */" + amount}[(edit.Text(schedule, "time", "unit") + "?")[0]]
		}
		cron = at + " " + cmp.Or(days["days-of-month"], "*") + " " + list("months") + " " + cmp.Or(days["days-of-week"], "*")
	case "once":
		if zone, err := time.LoadLocation(cmp.Or(job.Timezone, "Local")); err == nil {
			job.At, _ = time.ParseInLocation("2006-01-02 15:04", edit.Text(schedule, "date")+" "+edit.Text(schedule, "time"), zone)
		}
	case "interval":
		cron, job = interval(job, schedule)
	}
	if isCron(cron) {
		job.Cron = strings.Join(strings.Fields(cron), " ")
	} else if job.At.IsZero() && job.Every == 0 {
		job.Trigger = string(edit.Canonical(schedule))
	}
	return job
}

// interval keeps the phase of an interval that divides the hour or the day, as a schedule in UTC.
func interval(job kit.Job, schedule any) (cron string, _ kit.Job) {
	minutes := int(min(edit.Number(schedule, "amount"), 100_000)) * map[byte]int{'m': 1, 'h': 60, 'd': 24 * 60, 'w': 7 * 24 * 60}[(edit.Text(schedule, "unit") + "?")[0]]
	anchor, err := time.Parse(time.RFC3339, edit.Text(schedule, "anchorAt"))
	anchor, job.Timezone = anchor.UTC(), "UTC"
	switch hours := minutes / 60; {
	case minutes <= 0:
	case err == nil && minutes < 60 && 60%minutes == 0:
		cron = fmt.Sprintf("%d-59/%d * * * *", anchor.Minute()%minutes, minutes)
	case err == nil && minutes%60 == 0 && 24%hours == 0:
		cron = fmt.Sprintf("%d %d-23/%d * * *", anchor.Minute(), anchor.Hour()%hours, hours)
	default:
		job.Every = time.Duration(minutes) * time.Minute
	}
	return cron, job
}
