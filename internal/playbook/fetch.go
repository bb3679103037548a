package playbook

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/playbook/client"
	"github.com/kitbag/kitbag/internal/playbook/remote"
)

// Fetched is a hub's playbook, with its skills as the store would hold them.
type Fetched struct {
	client.Playbook
	Address string
	skills  []fetchedSkill
}

type fetchedSkill struct {
	name, dir string
	files     kit.Tree
	// refusal is why the store cannot hold it.
	refusal error
}

// Fetch returns a hub's playbook. Of its skills, only those whose files the store does not have are downloaded.
func (p Project) Fetch(ctx context.Context, hub *client.Client, name string, spool *disk.Spool) (Fetched, error) {
	book, err := p.fetch(ctx, hub, name, spool, true)
	// A key may be allowed to read a playbook whole, but not skill by skill.
	if client.Is(err, http.StatusForbidden) {
		return p.fetch(ctx, hub, name, spool, false)
	}
	return book, err
}

func (p Project) fetch(ctx context.Context, hub *client.Client, name string, spool *disk.Spool, brief bool) (Fetched, error) {
	book, err := hub.Get(ctx, name, brief)
	if err != nil {
		return Fetched{}, err
	}
	dirs, skills := p.skillDirs(), make([]fetchedSkill, len(book.Skills))
	err = parallel.TryAmong(remote.AtOnce, len(skills), func(i int) (err error) {
		sent, skill := book.Skills[i], &skills[i]
		if skill.name = sent.Name; !isFileName(sent.Name) {
			skill.refusal = errors.New("its name could lead outside the store")
			return nil
		}
		skill.dir = append(slices.Clip(dirs[sent.Name]), filepath.Join(p.Path(store.SkillsDir), sent.Name))[0]
		local, _ := p.Disk.Fingerprint(skill.dir)
		if slices.ContainsFunc(sent.Attachments, func(file client.Attachment) bool { return file.Content == nil && !has(local, file) }) {
			if sent, err = hub.Skill(ctx, book.ID, sent.ID); err != nil {
				return err
			}
		}
		book.Skills[i].Content = ""
		skill.files, skill.refusal = skillFiles(sent, local, book.Revision != 0)
		return spool.Hold(skill.files)
	})
	return Fetched{book, hub.URL, skills}, err
}

func has(local kit.Tree, attached client.Attachment) bool {
	here, found := local.Find(attached.Filename)
	return found && here.Digest == attached.Digest
}

// skillFiles takes each file from what the hub sent or, where that is only a digest, from the store.
func skillFiles(skill client.Skill, local kit.Tree, hasModes bool) (kit.Tree, error) {
	files := kit.Tree{kit.NewFile(kit.SkillFile, []byte(skill.Content))}
	for _, attached := range skill.Attachments {
		file, _ := local.Find(attached.Filename)
		switch {
		case attached.Content == nil && !has(local, attached):
			return nil, errors.New("the hub did not send one of its files")
		case attached.Content == nil:
		case attached.Encoding == "base64":
			data, err := base64.StdEncoding.DecodeString(*attached.Content)
			if err != nil {
				return nil, errors.New("one of its files is not base64")
			}
			file = kit.NewFile(attached.Filename, data)
		default:
			file = kit.NewFile(attached.Filename, []byte(*attached.Content))
		}
		file.Executable = attached.Executable != nil && *attached.Executable
		files = append(files, file)
	}
	// What a hub cannot keep, it has not changed either.
	for i, file := range files {
		if here, found := local.Find(file.Name); found && (!hasModes || file.Name == kit.SkillFile) {
			files[i].Executable = here.Executable
		}
	}
	return files, files.Check()
}
