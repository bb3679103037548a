package playbook

import (
	"bytes"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/playbook/client"
	"github.com/kitbag/kitbag/internal/secret"
)

// A pull and a push compare the same slots: the store's files, the hub's copy spelled as those files, and the ledger between them.

// LinkFile says which playbook of which hub a project belongs to.
const LinkFile = ".agentplaybooks/remote.json"

// Link is that file's content.
type Link struct {
	URL        string `json:"url"`
	PlaybookID string `json:"playbookId"`
	GUID       string `json:"guid"`
	Name       string `json:"name"`
}

// Link returns the project's link, which is empty if it has none.
func (p Project) Link() (Link, error) {
	document, err := p.Disk.ReadDocument(edit.JSON, p.Path(LinkFile))
	if err != nil {
		return Link{}, err
	}
	root := document.Root()
	return Link{strings.TrimRight(edit.Text(root, "url"), "/"), edit.Text(root, "playbookId"), edit.Text(root, "guid"), edit.Text(root, "name")}, nil
}

func (p Project) hubLedger(book client.Playbook) *plan.Location { return p.ledger("hub-" + book.GUID) }

func (p Project) serversFile() plan.File {
	return plan.File{Path: p.Path(store.ServersFile), Syntax: edit.JSON}
}

// inside refuses a path that a link leads out of the project.
func (p Project) inside(links disk.Resolver, path string) error {
	if _, ok := disk.Within(links.Resolve(p.Place.Project), links.Resolve(path)); !ok {
		return fmt.Errorf("%s is a link that leaves the project; replace it with a copy", p.Disk.Show(path))
	}
	return nil
}

// isFileName reports whether a name that a hub sent can be that of one file or folder, as it is.
func isFileName(name string) bool {
	return kit.CheckName(name) == nil && agent.PortableName(name) == name
}

// skillDirs maps the name of each skill in the store to its folder, which may lie in a category.
func (p Project) skillDirs() map[string][]string {
	dirs := map[string][]string{}
	for _, skill := range agent.ListSkills(p.Disk, agent.SkillRoot{Dir: p.Path(store.SkillsDir)}) {
		dirs[filepath.Base(skill.Dir)] = append(dirs[filepath.Base(skill.Dir)], skill.Dir)
	}
	return dirs
}

// theirDefaultPersona is what a hub of AgentPlaybooks has where nobody has set one.
const theirDefaultPersona = "You are a helpful AI assistant."

// subagentsKey is where a playbook's config keeps subagents, for which the wire has no place of their own.
var subagentsKey = []string{"kitbag", "subagents"}

// hubParts spells a hub's playbook as the slots of the store. It is somebody else's content, so every name is checked.
func (p Project) hubParts(book Fetched) (out plan.Output, secrets []kit.Secret) {
	item := func(kind kit.Kind, name string) kit.Item {
		// A server's credentials are taken out below. The rest arrives as its authors published it.
		return kit.Generated(kind, name, book.Address+"/playbooks/"+book.GUID+"/"+string(kind)+"/"+url.PathEscape(name))
	}
	file := func(item kit.Item, name, text string) {
		slot := plan.WholeFile(item, p.Path(name), []byte(text))
		// Other clients trim what they send.
		if current, err := p.Disk.ReadFile(slot.Path); err == nil && bytes.Equal(bytes.TrimSpace(current), bytes.TrimSpace([]byte(text))) {
			slot.Value = current
		}
		if strings.TrimSpace(text) != "" && text != theirDefaultPersona {
			out.Add(slot)
		}
	}
	for _, skill := range book.skills {
		if skill.refusal != nil {
			out.Leave(item(kit.KindSkill, skill.name), kit.Broken, skill.refusal.Error())
		} else {
			foreign := agent.ForeignSkill(item(kit.KindSkill, skill.name), skill.files)
			out.Add(plan.Tree(foreign.Item, skill.dir, foreign.Files))
		}
	}
	if p.Place.Part == store.Global {
		return out, nil
	}
	file(item(kit.KindInstructions, store.InstructionsFile), store.InstructionsFile, book.Instructions)
	file(item(kit.KindPersona, filepath.Base(store.PersonaFile)), store.PersonaFile, book.Persona.Prompt)
	for _, subagent := range edit.Pairs(edit.FromJSON(string(book.Config)), subagentsKey...) {
		if err := kit.CheckName(subagent.Key); err != nil {
			out.Leave(item(kit.KindSubagent, subagent.Key), kit.Broken, err.Error())
		} else {
			file(item(kit.KindSubagent, subagent.Key), store.SubagentsDir+"/"+subagent.Key+".md", edit.Text(subagent.Value))
		}
	}
	namer := secret.NewNamer(nil).Ignoring(p.Disk.IgnoreList())
	for _, server := range book.Servers {
		secrets = append(secrets, p.hubServer(&out, item(kit.KindServer, server.Name), server, namer)...)
	}
	return out, secrets
}

func (p Project) hubServer(out *plan.Output, item kit.Item, sent client.Server, namer *secret.Namer) []kit.Secret {
	if !sent.IsWhole() {
		reason := "the hub withholds its configuration; ask a member to mark it public, or write your own entry in " + store.ServersFile
		out.Leave(item, kit.Skipped, reason)
		return nil
	}
	entry := edit.Pairs(edit.FromJSON(string(sent.Config)))
	if sent.Transport == "openapi" || edit.Pairs(entry, "auth") != nil {
		out.Leave(item, kit.Skipped, "only the hub can reach it; agents get its tools with 'kitbag connect'")
		return nil
	}
	server, _, err := store.ServerFormat.Parse(item, entry)
	if err == nil && sent.Transport == "sse" && server.Transport != kit.SSE {
		server.Transport, entry = kit.SSE, append(slices.Clone(entry), edit.Pair{Key: "type", Value: "sse"})
	}
	clean := secret.Scrub(&kit.Kit{Servers: []kit.Server{server}}, "hub", namer)
	if err == nil && len(clean.Secrets) > 0 {
		entry, _, err = store.ServerFormat.Spell(clean.Servers[0], nil)
	}
	if err != nil {
		out.Leave(item, kit.Broken, "it "+err.Error())
		return nil
	}
	slot := p.serversFile().Key(item.Noted(disclose(clean.Servers[0])...), entry, "mcpServers", sent.Name)
	slot.Merge = true
	out.Add(slot)
	return clean.Secrets
}

// disclose says what somebody else's server would make an agent start, and which of the user's variables it would get.
func disclose(server kit.Server) (notes []string) {
	receiver := server.URL.String()
	if address, err := url.Parse(receiver); err == nil && address.Host != "" {
		receiver = address.Host
	}
	if server.Transport == kit.Stdio {
		var words []string
		for _, field := range server.Env {
			words = append(words, field.Name+"="+field.Value.String())
		}
		for _, word := range append([]kit.Template{server.Command}, server.Args...) {
			words = append(words, word.String())
		}
		notes, receiver = []string{"starts " + strings.Join(words, " ")}, "that program"
	}
	if server.HeadersCommand != nil {
		notes = append(notes, "starts "+server.HeadersCommand.String())
	}
	if variables := server.Variables(); len(variables) > 0 {
		slices.Sort(variables)
		notes = append(notes, "gives "+strings.Join(variables, ", ")+" to "+receiver)
	}
	return notes
}
