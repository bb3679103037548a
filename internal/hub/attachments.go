package hub

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/kit"
)

// Limits on the other files of one skill.
const (
	mostFiles    = 1000
	maxSkillSize = 16 << 20
)

// Attachment is one of a skill's other files. Its content is stored apart, and filled in for the replies that have it.
type Attachment struct {
	ID         string     `json:"id"`
	Filename   string     `json:"filename"`
	Executable bool       `json:"executable"`
	Size       int        `json:"size_bytes"`
	Digest     kit.Digest `json:"digest"`
	Content    *string    `json:"content,omitempty"`
	// Encoding is "base64" where the file is not text.
	Encoding string `json:"encoding,omitempty"`
}

type attachmentInput struct {
	Filename   string    `json:"filename" is:"required,max=1024"`
	Content    string    `json:"content" is:"required,large"`
	Encoding   string    `json:"encoding" is:"one=utf-8|base64"`
	Executable Opt[bool] `json:"executable"`
}

func blob(q *store.Q, skillID string, file Attachment) []byte {
	return store.Value[[]byte](q, "SELECT data FROM blobs WHERE skill_id = $1 AND digest = $2", skillID, string(file.Digest))
}

func withContent(q *store.Q, skillID string, file Attachment) Attachment {
	data := blob(q, skillID, file)
	if file.Content = new(string(data)); !isPlain(*file.Content) {
		file.Content, file.Encoding = new(base64.StdEncoding.EncodeToString(data)), "base64"
	}
	return file
}

func fill(q *store.Q, skill *Skill) {
	for i, file := range skill.Files {
		skill.Files[i] = withContent(q, skill.ID, file)
	}
}

// attach adds files to a skill, in place of those of the same names or, if whole, of all.
func (c *call) attach(skill *Skill, whole bool, inputs ...attachmentInput) error {
	earlier := skill.Files
	skill.Files = slices.DeleteFunc(slices.Clone(earlier), func(old Attachment) bool {
		return whole || slices.ContainsFunc(inputs, func(in attachmentInput) bool { return in.Filename == old.Filename })
	})
	for _, in := range inputs {
		data, file := []byte(in.Content), Attachment{ID: newID(), Filename: in.Filename}
		if in.Encoding == "base64" {
			var err error
			if data, err = base64.StdEncoding.DecodeString(in.Content); err != nil {
				return invalid("an attachment's content is not base64")
			}
		}
		if i := slices.IndexFunc(earlier, func(old Attachment) bool { return old.Filename == in.Filename }); i >= 0 {
			file = earlier[i]
		}
		in.Executable.into(&file.Executable)
		file.Size, file.Digest = len(data), kit.DigestOf(data)
		skill.Files = append(skill.Files, file)
		c.q.Exec("INSERT INTO blobs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", skill.ID, string(file.Digest), append([]byte{}, data...))
	}
	slices.SortFunc(skill.Files, func(a, b Attachment) int { return strings.Compare(a.Filename, b.Filename) })
	names, size := kit.Tree{{Name: kit.SkillFile}}, 0
	for _, file := range skill.Files {
		names, size = append(names, kit.File{Name: file.Filename}), size+file.Size
	}
	if len(names) > mostFiles || size > maxSkillSize {
		return Refuse(http.StatusRequestEntityTooLarge, "a skill has at most %d files, and %d MB", mostFiles, maxSkillSize>>20)
	}
	if names.Check() != nil {
		return invalid("each filename is a path of its own inside the skill, without .., a backslash or a colon")
	}
	return nil
}

func (c *call) dropUnusedBlobs(skill *Skill) {
	used := map[string]bool{}
	for _, files := range append(store.Values[store.List[Attachment]](c.q, "SELECT files FROM skill_versions WHERE skill_id = $1", skill.ID), skill.Files) {
		for _, file := range files {
			used[string(file.Digest)] = true
		}
	}
	for _, digest := range store.Values[string](c.q, "SELECT digest FROM blobs WHERE skill_id = $1", skill.ID) {
		if !used[digest] {
			c.q.Exec("DELETE FROM blobs WHERE skill_id = $1 AND digest = $2", skill.ID, digest)
		}
	}
}

type attachmentID struct {
	skillID
	AttachmentID string `json:"attachment_id" is:"required" doc:"The file's id or name"`
}

func (in attachmentID) in(skill *Skill) (int, error) {
	if i := slices.IndexFunc(skill.Files, func(file Attachment) bool { return file.ID == in.AttachmentID || file.Filename == in.AttachmentID }); i >= 0 {
		return i, nil
	}
	return 0, missing("attachment")
}

// PlaybookOfSkill returns the id of a skill's playbook, for the routes that name only the skill.
func (h *Hub) PlaybookOfSkill(ctx context.Context, id string) string {
	return store.Value[string](h.DB.Read(ctx), "SELECT playbook_id FROM skills WHERE id = $1", id)
}

func attachmentOperations() []*Operation {
	const all, one = " /api/manage/skills/{skill_id}/attachments", " /api/manage/skills/{skill_id}/attachments/{attachment_id}"
	write := func(name, summary, route string) Operation {
		return Operation{Name: name, Summary: summary, Access: Members, Scope: "skills:write", revises: true, Routes: []string{route}}
	}
	put := func(c *call, skillID string, file func(*Skill) (attachmentInput, error)) (attached any, err error) {
		_, err = c.revise(skillID, func(skill *Skill) error {
			in, err := file(skill)
			if err == nil {
				err = c.attach(skill, false, in)
			}
			if i, failure := (attachmentID{AttachmentID: in.Filename}).in(skill); failure == nil {
				attached = skill.Files[i]
			}
			return err
		})
		return attached, err
	}
	return []*Operation{
		define(Operation{Name: "list_attachments", Summary: "List a skill's other files, with their content.", Access: Readers, Scope: "skills:read", Routes: []string{"GET" + all}},
			func(c *call, in skillID) (any, error) {
				return c.withSkill(in.SkillID, func(skill *Skill) (any, error) {
					fill(c.q, skill)
					return skill.Files, nil
				})
			}),
		define(Operation{Name: "get_skill_reference", Summary: "Read one of a skill's other files.", Access: Readers, Scope: "skills:read", Toolset: RuntimeTools, Routes: []string{"GET" + one}},
			func(c *call, in attachmentID) (any, error) {
				return c.withSkill(in.SkillID, func(skill *Skill) (any, error) {
					i, err := in.in(skill)
					if err != nil {
						return nil, err
					}
					return withContent(c.q, skill.ID, skill.Files[i]), nil
				})
			}),
		define(write("create_attachment", "Add a file to a skill.", "POST"+all), func(c *call, in struct {
			skillID
			attachmentInput
		}) (any, error) {
			return put(c, in.SkillID, func(*Skill) (attachmentInput, error) { return in.attachmentInput, nil })
		}),
		define(write("update_attachment", "Replace one of a skill's files.", "PUT"+one), func(c *call, in struct {
			attachmentID
			Filename   string    `json:"filename" is:"max=1024"`
			Content    string    `json:"content" is:"required,large"`
			Encoding   string    `json:"encoding" is:"one=utf-8|base64"`
			Executable Opt[bool] `json:"executable"`
		}) (any, error) {
			return put(c, in.SkillID, func(skill *Skill) (attachmentInput, error) {
				i, err := in.in(skill)
				if err != nil {
					return attachmentInput{}, err
				}
				skill.Files[i].Filename = cmp.Or(in.Filename, skill.Files[i].Filename)
				return attachmentInput{skill.Files[i].Filename, in.Content, in.Encoding, in.Executable}, nil
			})
		}),
		define(write("delete_attachment", "Remove one of a skill's files.", "DELETE"+one), func(c *call, in attachmentID) (any, error) {
			_, err := c.revise(in.SkillID, func(skill *Skill) error {
				i, err := in.in(skill)
				if err == nil {
					skill.Files = slices.Delete(skill.Files, i, i+1)
				}
				return err
			})
			return done{true}, err
		}),
	}
}
