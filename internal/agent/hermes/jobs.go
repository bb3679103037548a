package hermes

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/secret"
)

func jobsFile(p agent.Place) plan.File {
	return plan.File{Path: p.Path("cron", "jobs.json"), Syntax: edit.JSON, Lock: p.Path("cron", ".jobs.lock")}
}

func (w *writer) jobs(out *plan.Output, in agent.Input) {
	if len(in.Kit.Jobs) == 0 {
		return
	}
	file, ids := jobsFile(w.Place), map[string]string{}
	if document, err := w.State.Document(file); err == nil {
		for _, job := range edit.List(document.Root(), "jobs") {
			ids[edit.Text(job, "name")] = edit.Text(job, "id")
		}
	}
	zone := cmp.Or(edit.Text(w.settings, "timezone"), settingText(in.Kit, kit.Timezone))
	w.noteUnscheduled(out, in)
	for _, job := range in.Kit.Jobs {
		if job.Trigger != "" {
			continue
		}
		id := string(kit.DigestOf([]byte(in.ID + "\x00" + job.Name))[:12])
		if other, taken := ids[job.Name]; taken && other != id {
			out.Leave(job.Item, kit.Skipped, "Hermes already has a job of this name")
			continue
		}
		if job.Cron != "" && job.Timezone != "" && job.Timezone != zone {
			job.Item = job.Noted("its times are in " + job.Timezone + ", and Hermes runs every job in " + cmp.Or(zone, "this machine's zone"))
		}
		active := in.Options.ActivateRoutines && !job.Paused
		if !active {
			job.Item = job.Noted("arrives paused")
			out.Step(kit.KindJob, "Switch each job off in "+in.Title+", then start it in Hermes with 'hermes cron resume ID' ('hermes cron list --all' shows them).")
		}
		slot := file.MemberBy(job.Item, "id", jobEntry(job, id, active), "jobs")
		slot.Merge = true
		out.Add(slot)
	}
}

// noteUnscheduled writes down the jobs that Hermes cannot start by itself, in a file for each owner.
func (w *writer) noteUnscheduled(out *plan.Output, in agent.Input) {
	slots := map[string]int{}
	for _, job := range in.Kit.Jobs {
		if job.Trigger == "" {
			continue
		}
		item, path := job.Noted("written down only: Hermes cannot start a job this way"), w.Path(in.ID+"-import", convert.SkillName(job.Owner)+"-event-routines.md")
		text := "\n## " + job.Name + "\n\nTrigger: " + secret.MaskProse(job.Trigger) + "\n\n" + strings.TrimSpace(job.Prompt) + "\n"
		if i, started := slots[path]; started {
			content, _ := out.Slots[i].Value.([]byte)
			out.Slots[i].Value, out.Slots[i].Also = append(content, text...), append(out.Slots[i].Also, item)
		} else {
			slots[path] = len(out.Slots)
			out.Add(plan.WholeFile(item, path, []byte("# Routines of "+job.Owner+" to set up by hand\n"+text)))
		}
	}
}

func jobEntry(job kit.Job, id string, active bool) edit.Map {
	var times any
	schedule := edit.Map{{Key: "kind", Value: "cron"}, {Key: "expr", Value: job.Cron}, {Key: "display", Value: job.Cron}}
	switch minutes := int64(max((job.Every+time.Minute-1)/time.Minute, 1)); {
	case job.Every > 0:
		schedule = edit.Map{{Key: "kind", Value: "interval"}, {Key: "minutes", Value: minutes}, {Key: "display", Value: fmt.Sprintf("every %dm", minutes)}}
	case job.Cron == "":
		at := job.At.Format("2006-01-02T15:04:05-07:00")
		schedule, times = edit.Map{{Key: "kind", Value: "once"}, {Key: "run_at", Value: at}, {Key: "display", Value: "once at " + at}}, int64(1)
	}
	state := "paused"
	if active {
		state = "scheduled"
	}
	return edit.Map{
		{Key: "id", Value: id}, {Key: "name", Value: job.Name}, {Key: "prompt", Value: job.Prompt}, {Key: "skills", Value: edit.Strings(job.Skills)},
		{Key: "schedule", Value: schedule}, {Key: "schedule_display", Value: edit.Text(schedule, "display")},
		{Key: "repeat", Value: edit.Map{{Key: "times", Value: times}, {Key: "completed", Value: int64(0)}}},
		{Key: "enabled", Value: active}, {Key: "state", Value: state}, {Key: "deliver", Value: "local"},
	}
}

func readJobs(s *agent.Source) {
	config := s.ReadConfig(edit.JSON, jobsFile(s.Place).Path, kit.KindJob)
	for i, entry := range config.TakeList(kit.KindJob, "jobs") {
		job := kit.Job{
			Item:   config.Item(kit.KindJob, cmp.Or(edit.Text(entry, "name"), edit.Text(entry, "id")), "jobs", strconv.Itoa(i)),
			Prompt: edit.Text(entry, "prompt"), Skills: edit.Texts(entry, "skills"), Paused: edit.Text(entry, "enabled") == "false",
			Cron: edit.Text(entry, "schedule", "expr"), Every: time.Duration(edit.Number(entry, "schedule", "minutes")) * time.Minute,
		}
		job.At, _ = time.Parse(time.RFC3339, edit.Text(entry, "schedule", "run_at"))
		if edit.Text(entry, "script") != "" || job.Cron == "" && job.Every == 0 && job.At.IsZero() {
			s.Kit.Leave(job.Item, kit.Unmapped, "only a prompt on a schedule can be carried")
		} else {
			s.Kit.Jobs = append(s.Kit.Jobs, job)
		}
	}
}
