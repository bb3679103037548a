package hub

import (
	"cmp"
	"slices"

	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub/store"
)

const (
	mostSkills   = 5000
	mostVersions = 50
)

// Skill is a whole skill. Content is its SKILL.md as the author wrote it.
type Skill struct {
	ID          string                 `db:"id" json:"id"`
	PlaybookID  string                 `db:"playbook_id" json:"playbook_id"`
	Name        string                 `db:"name" json:"name"`
	Description string                 `db:"description" json:"description"`
	Content     string                 `db:"content" json:"content"`
	Licence     store.Nullable         `db:"licence" json:"licence"`
	Priority    int                    `db:"priority" json:"priority"`
	Files       store.List[Attachment] `db:"files" json:"attachments"`
	Times
}

// SkillVersion is a skill as it was before a change.
type SkillVersion struct {
	ID          string                 `db:"id" json:"id"`
	SkillID     string                 `db:"skill_id" json:"skill_id"`
	Number      int                    `db:"number" json:"version"`
	Name        string                 `db:"name" json:"name"`
	Description string                 `db:"description" json:"description"`
	Content     string                 `db:"content" json:"content"`
	Files       store.List[Attachment] `db:"files" json:"attachments"`
	CreatedAt   string                 `db:"created_at" json:"created_at"`
}

var (
	skills        = &store.Table[Skill]{Name: "skills"}
	skillVersions = &store.Table[SkillVersion]{Name: "skill_versions"}
)

type skillID struct {
	SkillID string `json:"skill_id" is:"required" doc:"The skill's id or name"`
}

type skillFields struct {
	Description Opt[string]            `json:"description" is:"max=1024"`
	Licence     Opt[store.Nullable]    `json:"licence" is:"max=500"`
	Priority    Opt[int]               `json:"priority" is:"max=100"`
	Attachments Opt[[]attachmentInput] `json:"attachments" is:"large" doc:"All the skill's other files; those left out are removed"`
}

func (c *call) skills(files bool) []Skill {
	all := skills.Select(c.q, "WHERE playbook_id = $1 ORDER BY priority DESC, name", c.book.ID)
	for i := 0; i < len(all) && files; i++ {
		fill(c.q, &all[i])
	}
	return all
}

// withSkill runs work on one of the playbook's skills.
func (c *call) withSkill(id string, work func(*Skill) (any, error)) (any, error) {
	skill := skills.Find(c.q, "WHERE playbook_id = $1 AND (id = $2 OR name = $2)", c.book.ID, id)
	if skill == nil {
		return nil, missing("skill")
	}
	return work(skill)
}

func (c *call) checkSkillName(skill *Skill) error {
	if convert.SkillName(skill.Name) != skill.Name || slices.ContainsFunc([]byte(skill.Name), func(b byte) bool { return b > 'z' }) {
		return invalid("a skill's name is 1 to 64 small letters, digits and single hyphens")
	}
	if store.Value[int](c.q, "SELECT COUNT(*) FROM skills WHERE playbook_id = $1 AND name = $2 AND id <> $3", c.book.ID, skill.Name, skill.ID) > 0 {
		return taken("a skill of this name")
	}
	return nil
}

// revise changes a skill and keeps what it was as a version.
func (c *call) revise(id string, change func(*Skill) error) (any, error) {
	return c.withSkill(id, func(skill *Skill) (any, error) {
		was := SkillVersion{ID: newID(), SkillID: skill.ID, Name: skill.Name, Description: skill.Description, Content: skill.Content, Files: slices.Clone(skill.Files), CreatedAt: now()}
		if err := change(skill); err != nil {
			return nil, err
		}
		if err := c.checkSkillName(skill); err != nil {
			return nil, err
		}
		skill.UpdatedAt = now()
		skills.Update(c.q, skill)
		if was.Name != skill.Name || was.Description != skill.Description || was.Content != skill.Content || !slices.Equal(was.Files, skill.Files) {
			was.Number = 1 + store.Value[int](c.q, "SELECT COALESCE(MAX(number), 0) FROM skill_versions WHERE skill_id = $1", skill.ID)
			skillVersions.Insert(c.q, &was)
			if c.q.Exec("DELETE FROM skill_versions WHERE skill_id = $1 AND number <= $2", skill.ID, was.Number-mostVersions) > 0 {
				c.dropUnusedBlobs(skill)
			}
		}
		return skill, nil
	})
}

func (c *call) change(skill *Skill, content Opt[string], in skillFields) error {
	describedBy := func(content string) string {
		fields, _, _ := edit.SplitFrontmatter(content)
		description := []rune(edit.Text(fields, "description"))
		return string(description[:min(len(description), 1024)])
	}
	// A description that was the frontmatter's follows it.
	if content.Set && (skill.Description == "" || skill.Description == describedBy(skill.Content)) && isPlain(describedBy(content.Value)) {
		skill.Description = cmp.Or(describedBy(content.Value), skill.Description)
	}
	content.into(&skill.Content)
	in.Description.into(&skill.Description)
	in.Licence.into(&skill.Licence)
	in.Priority.into(&skill.Priority)
	if !in.Attachments.Set {
		return nil
	}
	return c.attach(skill, true, in.Attachments.Value...)
}

func skillOperations() []*Operation {
	read := func(name, summary string, routes ...string) Operation {
		return Operation{Name: name, Summary: summary, Access: Readers, Scope: "skills:read", Toolset: RuntimeTools, Wrap: "skills", Routes: routes}
	}
	write := func(name, summary, route string) Operation {
		return Operation{Name: name, Summary: summary, Access: Members, Scope: "skills:write", Toolset: AdminTools, revises: true, Routes: []string{route}}
	}
	return []*Operation{
		define(read("list_skills", "List the playbook's skills. Read one with get_skill before you follow it.", "GET P/skills"), func(c *call, _ nothing) (any, error) {
			if !c.Caller.OverMCP {
				return c.skills(false), nil
			}
			// An agent pays for every word of the list.
			var one SkillSummary
			all := []SkillSummary{}
			c.q.Each("SELECT id, name, description, priority FROM skills WHERE playbook_id = $1 ORDER BY priority DESC, name", []any{c.book.ID},
				[]any{&one.ID, &one.Name, &one.Description, &one.Priority}, func() { all = append(all, one) })
			return all, nil
		}),
		define(read("get_skill", "Get a skill's instructions and the list of its files.", "GET P/skills/{skill_id}"), func(c *call, in skillID) (any, error) {
			return c.withSkill(in.SkillID, func(skill *Skill) (any, error) {
				if !c.Caller.OverMCP {
					fill(c.q, skill)
				}
				return skill, nil
			})
		}),
		define(write("create_skill", "Add a skill.", "POST P/skills"), createSkill),
		define(write("update_skill", "Change a skill. What it was is kept as a version.", "PUT P/skills/{skill_id}"), func(c *call, in struct {
			skillID
			Name    string      `json:"name" is:"max=64"`
			Content Opt[string] `json:"content" doc:"The whole SKILL.md"`
			skillFields
		}) (any, error) {
			return c.revise(in.SkillID, func(skill *Skill) error {
				orKeep(in.Name, &skill.Name)
				return c.change(skill, in.Content, in.skillFields)
			})
		}),
		define(write("delete_skill", "Delete a skill and its versions.", "DELETE P/skills/{skill_id}"), func(c *call, in skillID) (any, error) {
			return deleted(c.q.Exec("DELETE FROM skills WHERE playbook_id = $1 AND (id = $2 OR name = $2)", c.book.ID, in.SkillID), "skill")
		}),
		define(Operation{Name: "list_skill_versions", Summary: "List a skill's earlier versions, newest first.", Access: Members, Scope: "skills:read", Toolset: AdminTools,
			Routes: []string{"GET P/skills/{skill_id}/versions"}}, func(c *call, in struct {
			skillID
			Limit int `json:"limit" is:"max=50"`
		}) (any, error) {
			return c.withSkill(in.SkillID, func(skill *Skill) (any, error) {
				return skillVersions.Select(c.q, "WHERE skill_id = $1 ORDER BY number DESC LIMIT $2", skill.ID, cmp.Or(in.Limit, 10)), nil
			})
		}),
		define(write("rollback_skill", "Put a skill back to an earlier version, files and all.", "POST P/skill-versions/{version_id}/rollback"), func(c *call, in struct {
			ID string `json:"version_id" is:"required"`
		}) (any, error) {
			old := cmp.Or(skillVersions.Find(c.q, "WHERE id = $1", in.ID), &SkillVersion{})
			return c.revise(old.SkillID, func(skill *Skill) error {
				// Another playbook's version must not get in by way of a skill that is named like its id.
				if skill.ID != old.SkillID {
					return missing("skill")
				}
				skill.Name, skill.Description, skill.Content, skill.Files = old.Name, old.Description, old.Content, old.Files
				return nil
			})
		}),
	}
}

// SkillSummary is a skill without its text.
type SkillSummary struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Priority    int    `json:"priority"`
}

func createSkill(c *call, in struct {
	Name    string      `json:"name" is:"required,max=64" doc:"Small letters, digits and hyphens"`
	Content Opt[string] `json:"content" is:"required" doc:"The whole SKILL.md"`
	skillFields
}) (any, error) {
	skill := &Skill{ID: newID(), PlaybookID: c.book.ID, Name: in.Name, Priority: 50, Times: newTimes()}
	if err := cmp.Or(c.checkSkillName(skill), c.room("skills", mostSkills)); err != nil {
		return nil, err
	}
	skills.Insert(c.q, skill)
	err := c.change(skill, in.Content, in.skillFields)
	skills.Update(c.q, skill)
	return skill, err
}
