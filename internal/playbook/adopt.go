package playbook

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/secret"
	"github.com/kitbag/kitbag/internal/transfer"
)

// Literal is a credential that is written out in a server's entry.
type Literal struct {
	Name  string `json:"name"`
	File  string `json:"file"`
	Place string `json:"place"`
	// Reference is what can stand for it in that file. It is empty where the agent expands none.
	Reference string `json:"reference"`
	Value     string `json:"-"`
	// path and server say where it is.
	path, server string
}

var dialects = map[string]reference.Dialect{"claude-code": reference.Claude, "cursor": reference.Cursor, "gemini": reference.Gemini, "opencode": reference.OpenCode,
	"copilot": reference.Copilot, "windsurf": reference.Windsurf, "hermes": reference.Hermes, store.Name: reference.Playbook}

// Literals finds the credentials in the servers of the project's agents or, for the global playbook, of the user's.
func (p Project) Literals(prefix string) (found []Literal) {
	namer, seen := secret.NewNamer(nil).Ignoring(p.Disk.IgnoreList()), map[string]bool{}
	for _, known := range registry.All() {
		query := agent.Query{Project: p.Place.Project}
		if p.Place.Part == store.Global {
			query.Project = ""
		}
		place, err := known.Locate(p.Disk, query)
		end := transfer.End{Agent: known, Place: place}
		if err != nil || known.NewWriter == nil || !end.Installed(p.Disk) || known.Name == store.Name && query.Project == "" {
			continue
		}
		end.Forbid(p.Disk)
		for _, server := range end.Read(p.Disk, agent.Options{}).Kit.Servers {
			for _, one := range secret.Scrub(&kit.Kit{Servers: []kit.Server{server}}, server.From.Path, namer).Secrets {
				dialect := dialects[known.Name]
				if filepath.Base(filepath.Dir(server.From.Path)) == ".vscode" {
					dialect = reference.VSCode
				}
				spelled, _ := dialect.Spell(kit.Reference(prefix + one.Variable))
				if key := server.From.Path + one.Place + one.Variable; !seen[key] && namer.Value(one.Variable) != "" {
					seen[key] = true
					found = append(found, Literal{prefix + one.Variable, p.Disk.Show(server.From.Path), one.Place, spelled, namer.Value(one.Variable), server.From.Path, server.Name})
				}
			}
		}
	}
	return found
}

// Rewrite plans to put references in the place of credentials, and to change no other byte.
func (p Project) Rewrite(engine *transfer.Engine, literals []Literal) error {
	byFile := map[string][]Literal{}
	for _, literal := range literals {
		if literal.Reference != "" {
			byFile[literal.path] = append(byFile[literal.path], literal)
		}
	}
	var out plan.Output
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		content, err := p.rewritten(path, byFile[path])
		if err != nil {
			return err
		}
		slot := plan.WholeFile(kit.Generated(kit.KindSetting, p.Disk.Show(path), ""), path, content)
		slot.Replaces, slot.Secret = true, true
		out.Add(slot)
	}
	out.Step(kit.KindSetting, "Let keys read these secrets on the playbook's Secrets page, then start your agent with 'kitbag secrets run -- AGENT'.")
	route := &plan.Route{Source: hubID, SourceTitle: "Literal secrets", Target: "files", TargetTitle: "references",
		To: p.Disk.Show(p.Place.Project), ID: "adopt", Root: p.Place.Project}
	return engine.Put(transfer.Handover{Route: route, Output: out})
}

func (p Project) rewritten(path string, literals []Literal) ([]byte, error) {
	syntax := edit.JSON
	if filepath.Ext(path) == ".yaml" {
		syntax = edit.YAML
	}
	document, err := p.Disk.ReadDocument(syntax, path)
	if err != nil {
		return nil, err
	}
	byServer := map[string][]Literal{}
	for _, literal := range literals {
		byServer[literal.server] = append(byServer[literal.server], literal)
	}
	if document, err = document.Become(withReferences(edit.Pairs(document.Root()), byServer)); err != nil {
		return nil, p.Disk.Explain(path, err)
	}
	return document.Bytes(), nil
}

// withReferences looks for the servers at any depth, since each agent keeps them under keys of its own.
func withReferences(pairs edit.Map, byServer map[string][]Literal) edit.Map {
	pairs = slices.Clone(pairs)
	for i, pair := range pairs {
		if inner := edit.Pairs(pair.Value); inner != nil {
			pairs[i].Value = withReferences(inner, byServer)
			for _, literal := range byServer[pair.Key] {
				pairs[i].Value = secret.Refer(pairs[i].Value, literal.Value, literal.Reference)
			}
		}
	}
	return pairs
}
