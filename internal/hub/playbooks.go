package hub

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
)

// Who may read a playbook without being a member. Its memory, canvas and credentials are never among what they read.
const (
	Private  = "private"
	Unlisted = "unlisted" // whoever has its address
	Public   = "public"   // and it is listed
)

const mostPlaybooks = 5000

// Playbook is a playbook's own row.
type Playbook struct {
	ID              string             `db:"id" json:"id"`
	GUID            string             `db:"guid" json:"guid"`
	UserID          string             `db:"user_id" json:"user_id"`
	Name            string             `db:"name" json:"name"`
	Description     string             `db:"description" json:"description"`
	Visibility      string             `db:"visibility" json:"visibility"`
	Tags            store.List[string] `db:"tags" json:"tags"`
	Config          store.JSON         `db:"config" json:"config"`
	Instructions    store.Nullable     `db:"instructions" json:"instructions"`
	PersonaName     string             `db:"persona_name" json:"persona_name"`
	PersonaPrompt   string             `db:"persona_system_prompt" json:"persona_system_prompt"`
	PersonaMetadata store.JSON         `db:"persona_metadata" json:"persona_metadata"`
	// Revision counts the changes to what a pull gets.
	Revision int64 `db:"revision" json:"revision"`
	Times
}

var playbooks = &store.Table[Playbook]{Name: "playbooks"}

// Listed is a playbook in a list.
type Listed struct {
	ID          string             `json:"id"`
	GUID        string             `json:"guid"`
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Visibility  string             `json:"visibility"`
	Tags        store.List[string] `json:"tags"`
	Owner       string             `json:"owner"`
	SkillCount  int                `json:"skill_count"`
	ServerCount int                `json:"mcp_server_count"`
	StarCount   int                `json:"star_count"`
	Starred     store.Flag         `json:"starred"`
	UpdatedAt   string             `json:"updated_at"`
}

// Detail is a playbook with all that a pull needs.
type Detail struct {
	Playbook
	StarCount int           `json:"star_count"`
	Persona   Persona       `json:"persona"`
	Personas  []Persona     `json:"personas"`
	Skills    []Skill       `json:"skills"`
	Servers   []ShownServer `json:"mcp_servers"`
}

type playbookFields struct {
	Description     Opt[string]             `json:"description" is:"max=2000"`
	Visibility      string                  `json:"visibility" is:"one=private|unlisted|public"`
	Tags            Opt[store.List[string]] `json:"tags" is:"max=50"`
	Config          Opt[store.JSON]         `json:"config" is:"object"`
	Instructions    Opt[store.Nullable]     `json:"instructions" doc:"What AGENTS.md holds"`
	PersonaName     Opt[string]             `json:"persona_name" is:"max=200"`
	PersonaPrompt   Opt[string]             `json:"persona_system_prompt"`
	PersonaMetadata Opt[store.JSON]         `json:"persona_metadata" is:"object"`
}

func (in playbookFields) into(book *Playbook) {
	orKeep(in.Visibility, &book.Visibility)
	in.Description.into(&book.Description)
	in.Tags.into(&book.Tags)
	in.Config.into(&book.Config)
	in.Instructions.into(&book.Instructions)
	in.PersonaName.into(&book.PersonaName)
	in.PersonaPrompt.into(&book.PersonaPrompt)
	in.PersonaMetadata.into(&book.PersonaMetadata)
}

func (c *call) playbook() *Playbook {
	return cmp.Or(playbooks.Find(c.q, "WHERE id = $1", c.book.ID), &Playbook{})
}

func (c *call) detail(files bool) Detail {
	book := c.playbook()
	detail := Detail{Playbook: *book, Persona: book.persona(), Personas: []Persona{book.persona()}, Skills: c.skills(files), Servers: c.servers(),
		StarCount: store.Value[int](c.q, "SELECT COUNT(*) FROM stars WHERE playbook_id = $1", book.ID)}
	if !c.insider {
		detail.Config = configForVisitors(detail.Config)
	}
	return detail
}

// list returns the playbooks that the rest of a query picks. In it, $1 is the caller.
func (c *call) list(rest string, args ...any) []Listed {
	var one Listed
	all := []Listed{}
	c.q.Each(`SELECT p.id, guid, p.name, description, visibility, tags, users.name, updated_at,
		(SELECT COUNT(*) FROM skills WHERE playbook_id = p.id), (SELECT COUNT(*) FROM servers WHERE playbook_id = p.id),
		(SELECT COUNT(*) FROM stars WHERE playbook_id = p.id) AS star_count, (SELECT COUNT(*) FROM stars WHERE playbook_id = p.id AND stars.user_id = $1) AS starred
		FROM playbooks p JOIN users ON users.id = p.user_id `+rest, append([]any{c.Caller.UserID}, args...),
		[]any{&one.ID, &one.GUID, &one.Name, &one.Description, &one.Visibility, &one.Tags, &one.Owner, &one.UpdatedAt, &one.SkillCount, &one.ServerCount, &one.StarCount, &one.Starred},
		func() { all = append(all, one) })
	return all
}

func playbookOperations() []*Operation {
	return []*Operation{
		define(Operation{Name: "list_playbooks", Summary: "List the playbooks that you own or edit.", Access: Users, Scope: "playbooks:read", Toolset: ManageTools, Wrap: "playbooks",
			Routes: []string{"GET /api/manage/playbooks", "GET /api/playbooks"}}, func(c *call, _ nothing) (any, error) {
			return c.list("WHERE p.user_id = $1 OR p.id IN (SELECT playbook_id FROM editors WHERE user_id = $1) ORDER BY updated_at DESC"), nil
		}),
		define(Operation{Name: "explore_playbooks", Summary: "List public playbooks, those that you have starred first.", Routes: []string{"GET /api/public/playbooks"}},
			func(c *call, in struct {
				Search string `json:"search" is:"max=200"`
				Offset int    `json:"offset"`
			}) (any, error) {
				matches := strings.Replace(c.q.Contains("lower(p.name || ' ' || description || ' ' || tags)"), "?", "lower($2)", 1)
				// The page is picked first, so that only its playbooks' skills and servers are counted.
				return c.list(`WHERE p.id IN (SELECT id FROM playbooks p LEFT JOIN (
					SELECT playbook_id, COUNT(*) AS stars, MAX(CASE user_id WHEN $1 THEN 1 ELSE 0 END) AS own FROM stars GROUP BY playbook_id) counted ON playbook_id = id
					WHERE visibility = 'public' AND `+matches+` ORDER BY COALESCE(own, 0) DESC, COALESCE(stars, 0) DESC, name, guid LIMIT 100 OFFSET $3)
					ORDER BY starred DESC, star_count DESC, p.name, guid`, in.Search, in.Offset), nil
			}),
		define(Operation{Name: "create_playbook", Summary: "Make a playbook. It is private unless you say otherwise.", Access: Users, Scope: "playbooks:write", Toolset: ManageTools, Writes: true,
			Routes: []string{"POST /api/manage/playbooks", "POST /api/playbooks"}}, createPlaybook),
		define(Operation{Name: "get_playbook", Summary: "Get a playbook with its persona, skills and servers.", Access: Readers, Scope: "playbooks:read", Toolset: ManageTools,
			Routes: []string{"GET P"}}, func(c *call, in struct {
			Format string `json:"format" is:"one=json|markdown|openapi|mcp|anthropic"`
			Brief  bool   `json:"brief" doc:"Leave out the content of skills' other files"`
		}) (any, error) {
			return export(c.detail(!in.Brief && cmp.Or(in.Format, "json") == "json"), in.Format), nil
		}),
		define(Operation{Name: "update_playbook", Summary: "Change a playbook's name, instructions, persona or settings.", Access: Members, Scope: "playbooks:write", Toolset: AdminTools, revises: true,
			Routes: []string{"PUT P", "PATCH P"}}, updatePlaybook),
		define(Operation{Name: "delete_playbook", Summary: "Delete a playbook and all in it.", Access: Owner, Scope: "playbooks:write", Toolset: ManageTools, revises: true,
			Routes: []string{"DELETE P"}}, func(c *call, _ nothing) (any, error) {
			// These two tables have no foreign key to follow.
			c.q.Exec("DELETE FROM snapshots WHERE playbook_guid = $1", c.book.GUID)
			c.q.Exec("DELETE FROM site_names WHERE playbook_id = $1", c.book.ID)
			return deleted(c.q.Exec("DELETE FROM playbooks WHERE id = $1", c.book.ID), "playbook")
		}),
	}
}

func createPlaybook(c *call, in struct {
	Name string `json:"name" is:"required,max=200"`
	playbookFields
}) (any, error) {
	if store.Value[int](c.q, "SELECT COUNT(*) FROM playbooks WHERE user_id = $1", c.Caller.UserID) >= mostPlaybooks {
		return nil, Refuse(http.StatusUnprocessableEntity, "a user has at most %d playbooks", mostPlaybooks)
	}
	book := &Playbook{ID: newID(), GUID: randomHex(8), UserID: c.Caller.UserID, Name: in.Name, Visibility: Private, Config: "{}", PersonaMetadata: "{}", Revision: 1, Times: newTimes()}
	in.into(book)
	playbooks.Insert(c.q, book)
	return book, nil
}

func updatePlaybook(c *call, in struct {
	Name string `json:"name" is:"max=200"`
	playbookFields
}) (any, error) {
	book := c.playbook()
	if in.Visibility != "" && in.Visibility != book.Visibility {
		if err := c.asOwner("change its visibility"); err != nil {
			return nil, err
		}
	}
	orKeep(in.Name, &book.Name)
	in.into(book)
	playbooks.Update(c.q, book)
	c.book.Visibility = book.Visibility
	return book, nil
}
