package playbook

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/playbook/client"
	"github.com/kitbag/kitbag/internal/secret"
)

// Send carries a push out, item by item. Whatever has arrived is noted in the ledger, even if a later item fails.
// The caller holds the journal's lock.
func (push *Push) Send(ctx context.Context, hub *client.Client, journal *apply.Journal) error {
	if push.book.ID == "" {
		if err := push.create(ctx, hub); err != nil {
			return err
		}
	}
	ledger, err := plan.ReadLedger(push.project.Disk, *push.project.hubLedger(push.book))
	if err != nil {
		return err
	}
	hub.Revision = push.book.Revision
	config := slices.Clone(edit.Pairs(edit.FromJSON(string(push.book.Config))))
	for _, step := range push.Decisions {
		if step.Action.Writes() {
			if err = push.send(ctx, hub, step, &config); err != nil {
				err = fmt.Errorf("the %s %s was not pushed, nor what follows it: %w", step.Item.Kind, step.Item.Name, err)
				break
			}
		}
		for _, revision := range step.Revisions {
			if revision.Now != nil {
				revision.Now.From = "" // to the next pull, it comes from the hub
			}
		}
		ledger.Revise(step.Revisions)
	}
	manifest, _ := push.project.Disk.ReadText(push.project.Path(store.ManifestFile))
	if value := edit.FromJSON(secret.MaskProse(manifest)); err == nil && push.Writes() > 0 && value != nil {
		config.Set("agentplaybook", value)
		err = hub.Do(ctx, http.MethodPut, push.path(), map[string]any{"config": config}, nil)
	}
	push.Applied = err == nil
	// The hub cannot be undone from here, so neither is the note of it.
	noting := plan.New(push.project.Disk)
	noting.Track(ledger)
	failure := noting.Seal()
	if failure == nil {
		failure = journal.Commit(context.WithoutCancel(ctx), noting, "push")
		journal.Discard(noting.Run)
	}
	return errors.Join(err, failure)
}

func (push *Push) path(more ...string) string {
	path := client.Playbooks + "/" + url.PathEscape(push.book.ID)
	for _, part := range more {
		if part != "" {
			path += "/" + url.PathEscape(part)
		}
	}
	return path
}

// create makes the playbook and links the project at once, so that a push that fails later does not make a second.
func (push *Push) create(ctx context.Context, hub *client.Client) error {
	name := filepath.Base(push.project.Place.Project)
	if manifest, err := push.project.Disk.ReadDocument(edit.JSON, push.project.Path(store.ManifestFile)); err == nil {
		name = cmp.Or(edit.Text(manifest.Root(), "metadata", "displayName"), name)
	}
	if err := hub.Do(ctx, http.MethodPost, client.Playbooks, map[string]string{"name": name}, &push.book); err != nil {
		return err
	}
	if !isFileName(push.book.GUID) {
		return errors.New(hub.URL + " made a playbook without a usable guid")
	}
	push.Routes[0].TargetTitle = push.book.Name
	push.Steps = append(push.Steps, fmt.Sprintf("The playbook is private. Those you share it with get it by running:\nkitbag pull %s --url %s --apply", push.book.GUID, hub.URL))
	link, _ := json.MarshalIndent(Link{hub.URL, push.book.ID, push.book.GUID, push.book.Name}, "", "  ")
	return apply.WriteFile(push.project.Path(LinkFile), append(link, '\n'))
}

func (push *Push) send(ctx context.Context, hub *client.Client, step *plan.Decision, config *edit.Map) error {
	name := step.Item.Name
	text, _ := step.New.([]byte)
	change := func(field string, value any) error {
		return hub.Do(ctx, http.MethodPut, push.path(), map[string]any{field: value}, nil)
	}
	method := map[plan.Action]string{plan.Add: http.MethodPost, plan.Update: http.MethodPut, plan.Remove: http.MethodDelete}[step.Action]
	switch step.Item.Kind {
	case kit.KindInstructions:
		return change("instructions", string(text))
	case kit.KindPersona:
		return change("persona_system_prompt", string(text))
	case kit.KindSubagent:
		subagents := slices.DeleteFunc(append(edit.Map{}, edit.Pairs(*config, subagentsKey...)...), func(pair edit.Pair) bool { return pair.Key == name })
		if text != nil {
			subagents.Set(name, string(text))
		}
		config.Put(subagents, subagentsKey...)
		return change("config", *config)
	case kit.KindServer:
		var known client.Server
		if i := slices.IndexFunc(push.book.Servers, func(server client.Server) bool { return server.Name == name }); i >= 0 {
			known = push.book.Servers[i]
		}
		if step.New == nil {
			return hub.Do(ctx, method, push.path("mcp-servers", known.ID), nil, nil)
		}
		server, _, _ := store.ServerFormat.Parse(step.Item, step.New)
		if server.Transport == kit.WebSocket {
			server.Transport = kit.HTTP // the entry's own type says the rest
		}
		entry, _ := edit.Pairs(step.New).MarshalJSON()
		return hub.Do(ctx, method, push.path("mcp-servers", known.ID), client.Server{Name: name, Transport: string(server.Transport), Config: entry}, nil)
	}
	var known client.Skill
	if i := slices.IndexFunc(push.book.Skills, func(skill client.Skill) bool { return skill.Name == name }); i >= 0 {
		known = push.book.Skills[i]
	}
	if files, ok := step.New.(kit.Tree); ok {
		return push.sendSkill(ctx, hub, method, known, step.Item, files)
	}
	return hub.Do(ctx, method, push.path("skills", known.ID), nil, nil)
}

func (push *Push) sendSkill(ctx context.Context, hub *client.Client, method string, known client.Skill, item kit.Item, files kit.Tree) error {
	skill := client.Skill{Name: item.Name, Attachments: []client.Attachment{}}
	for _, file := range files {
		data, err := push.project.Disk.Content(file)
		attached := client.Attachment{Filename: file.Name, Content: new(string(data))}
		if kit.HasModes {
			attached.Executable = &file.Executable
		}
		switch {
		case err != nil:
			return err
		case file.Name == kit.SkillFile:
			read := agent.NewSkill(item, kit.Tree{kit.NewFile(file.Name, data)})
			skill.Content, skill.Description = string(data), fmt.Sprintf("%.1024s", cmp.Or(read.Description, convert.Describe(push.project.Disk, read)))
			continue
		case !isText(data):
			attached.Content, attached.Encoding = new(base64.StdEncoding.EncodeToString(data)), "base64"
		}
		skill.Attachments = append(skill.Attachments, attached)
	}
	if push.book.Revision != 0 {
		return hub.Do(ctx, method, push.path("skills", known.ID), skill, nil)
	}
	// A hub of AgentPlaybooks takes a skill's files one by one.
	wanted, saved := skill.Attachments, client.Skill{ID: known.ID}
	skill.Attachments = nil
	err := hub.Do(ctx, method, push.path("skills", known.ID), skill, &saved)
	path := "/api/manage/skills/" + url.PathEscape(saved.ID) + "/attachments"
	for _, old := range known.Attachments {
		i := slices.IndexFunc(wanted, func(file client.Attachment) bool { return file.Filename == old.Filename })
		if err == nil && i < 0 {
			err = hub.Do(ctx, http.MethodDelete, path+"/"+url.PathEscape(old.ID), nil, nil)
		} else if err == nil && (old.Content == nil || *wanted[i].Content != *old.Content) {
			err = hub.Do(ctx, http.MethodPut, path+"/"+url.PathEscape(old.ID), wanted[i], nil)
		}
	}
	for _, file := range wanted {
		if file.Encoding != "" {
			return errors.New("this hub holds only text files, and " + file.Filename + " is none")
		}
		if err == nil && !slices.ContainsFunc(known.Attachments, func(old client.Attachment) bool { return old.Filename == file.Filename }) {
			err = hub.Do(ctx, http.MethodPost, path, file, nil)
		}
	}
	return err
}
