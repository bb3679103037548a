package hub

import (
	"cmp"

	"github.com/kitbag/kitbag/internal/hub/store"
)

// Persona is who the agent is. A playbook has one, under the playbook's own id.
type Persona struct {
	ID           string     `json:"id"`
	PlaybookID   string     `json:"playbook_id"`
	Name         string     `json:"name"`
	SystemPrompt string     `json:"system_prompt"`
	Metadata     store.JSON `json:"metadata"`
}

func (p *Playbook) persona() Persona {
	return Persona{p.ID, p.ID, cmp.Or(p.PersonaName, "Assistant"), p.PersonaPrompt, p.PersonaMetadata}
}

type personaInput struct {
	Name         Opt[string]     `json:"name" is:"max=200"`
	SystemPrompt Opt[string]     `json:"system_prompt"`
	Metadata     Opt[store.JSON] `json:"metadata" is:"object"`
}

func setPersona(c *call, in personaInput) (any, error) {
	book := c.playbook()
	playbookFields{PersonaName: in.Name, PersonaPrompt: in.SystemPrompt, PersonaMetadata: in.Metadata}.into(book)
	playbooks.Update(c.q, book)
	return book.persona(), nil
}

func personaOperations() []*Operation {
	change := func(name, summary, route string) Operation {
		return Operation{Name: name, Summary: summary, Access: Members, Scope: "personas:write", Toolset: ManageTools, revises: true, Routes: []string{route}}
	}
	return []*Operation{
		define(Operation{Name: "list_personas", Summary: "Get the playbook's persona, as a list of one.", Access: Readers, Scope: "personas:read", Routes: []string{"GET P/personas"}},
			func(c *call, _ nothing) (any, error) { return []Persona{c.playbook().persona()}, nil }),
		define(change("create_persona", "Set the playbook's persona.", "POST P/personas"), setPersona),
		define(change("update_persona", "Change the playbook's persona.", "PUT P/personas/{persona_id}"), setPersona),
		define(change("delete_persona", "Clear the playbook's persona.", "DELETE P/personas/{persona_id}"), func(c *call, _ nothing) (any, error) {
			_, err := setPersona(c, personaInput{Opt[string]{Set: true}, Opt[string]{Set: true}, Opt[store.JSON]{"{}", true}})
			return done{true}, err
		}),
	}
}
