package openclaw

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

func (r *reader) readJobs() {
	seen := map[string]int{}
	add := func(entry any, from string) {
		owner, id := cmp.Or(edit.Text(entry, "agentId"), r.ids[0]), edit.Text(entry, "id")
		if seen["id "+id]++; id != "" && seen["id "+id] > 1 {
			return // the database has taken over from the file
		}
		job := kit.Job{Item: kit.Item{Kind: kit.KindJob, Name: cmp.Or(edit.Text(entry, "name"), id, "job"), From: kit.Position{Path: from}}, Owner: r.id}
		if seen[job.Name]++; seen[job.Name] > 1 {
			job.Name += fmt.Sprintf(" (%d)", seen[job.Name])
		}
		switch {
		case owner == r.id || r.isDefault() && !slices.Contains(r.ids, owner):
			r.Kit.Jobs = append(r.Kit.Jobs, parseJob(job, entry))
		case r.isDefault():
			r.Kit.Leave(job.Item, kit.Skipped, "it belongs to the agent "+owner)
		}
	}
	for _, row := range r.state.jobs {
		entry := slices.Clone(edit.Pairs(edit.FromJSON(row[0])))
		entry.Set("name", row[1])
		entry.Set("enabled", row[2] != "0")
		entry.Set("agentId", cmp.Or(row[3], edit.Text(entry, "agentId")))
		add(entry, r.Path(stateFile))
	}
	file := r.ReadConfig(edit.JSON5, r.Path("cron", "jobs.json"), kit.KindJob)
	if store := r.take("cron.store").text(); store != "" && r.Disk.Exists(r.path(store)) {
		file = r.ReadConfig(edit.JSON5, r.path(store), kit.KindJob)
	}
	for _, entry := range file.TakeList(kit.KindJob, "jobs") {
		add(entry, file.Path)
	}
}

func parseJob(job kit.Job, entry any) kit.Job {
	schedule, payload := edit.Pairs(entry, "schedule"), edit.Pairs(entry, "payload")
	job.Paused, job.Prompt = edit.Text(entry, "enabled") == "false", cmp.Or(edit.Text(payload, "message"), edit.Text(payload, "text"))
	fields := strings.Fields(edit.Text(schedule, "expr"))
	// A sixth field, the first, is seconds.
	if len(fields) == 6 && strings.Trim(fields[0], "0123456789") == "" {
		fields = fields[1:]
	}
	at, err := time.Parse(time.RFC3339, edit.Text(schedule, "at"))
	if milliseconds := edit.Number(schedule, "atMs"); milliseconds > 0 {
		at, err = time.UnixMilli(int64(milliseconds)).UTC(), nil
	}
	switch every := time.Duration(edit.Number(schedule, "everyMs")) * time.Millisecond; {
	case job.Prompt == "":
		job.Prompt, job.Trigger = "It runs: "+string(edit.Canonical(payload)), string(edit.Canonical(schedule))
	case len(fields) == 5:
		job.Cron, job.Timezone = strings.Join(fields, " "), edit.Text(schedule, "tz")
	case every > 0:
		if job.Every = every; every%time.Minute != 0 {
			job.Item = job.Noted("its interval is rounded up to whole minutes")
		}
	case err == nil:
		job.At = at
	default:
		job.Trigger = string(edit.Canonical(schedule))
	}
	lost := agent.Unknown(payload, "kind", "message", "text")
	if mode := edit.Text(entry, "delivery", "mode"); mode != "" && mode != "none" {
		lost = append(lost, "where its result is sent")
	}
	if job.Trigger == "" {
		job.Item = job.Noted(agent.NotCarried(lost...)...)
	}
	return job
}
