package layout

import (
	"cmp"
	"slices"

	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// List is a list in a configuration file.
type List struct {
	File File
	Keys []string
}

// Servers is a map of MCP servers in a file.
type Servers struct {
	File   File
	Keys   []string
	Format *mcpconfig.Format
	// Off names the servers that are switched off, for an agent that keeps that apart.
	Off List
	// Denies is the file that takes deny rules for single tools. Without one, such rules become the servers' filters.
	Denies File
}

// Takes implements Part.
func (Servers) Takes() []kit.Kind { return []kit.Kind{kit.KindServer} }

// Read implements Part.
func (p Servers) Read(r *Reading) {
	p.Format.Read(r.Kit, r.Config(p.File, kit.KindServer), p.Keys...)
	if p.Off.Keys != nil {
		r.SwitchOff(p.Off.File, p.Off.Keys...)
	}
}

// SwitchOff disables the servers, among those read, that a file lists at keys.
func (r *Reading) SwitchOff(file File, keys ...string) {
	config := r.Config(file, kit.KindServer)
	off := kit.Set(edit.Texts(config.Take(keys...)))
	for i, server := range r.Kit.Servers {
		if off[server.Name] {
			r.DisableServer(&r.Kit.Servers[i], config.Path)
		}
	}
}

// DisableServer switches a server off, as the file at path says. A personal choice makes the server personal.
func (r *Reading) DisableServer(server *kit.Server, path string) {
	if !server.Disabled && r.IsPersonal(path) {
		server.Audience = kit.Personal
	}
	server.Disabled = true
}

// Write implements Part.
func (p Servers) Write(w *Writing) {
	var servers []mcpconfig.Filtered
	if p.Denies.Path == "" {
		servers, w.Rest.Rules = mcpconfig.Filter(w.Rest)
	} else {
		servers = mcpconfig.Unfiltered(w.Rest.Servers)
	}
	w.Rest.Servers, w.Rest.Rules = nil, slices.Clip(w.Rest.Rules)
	for _, server := range servers {
		// A restriction that lives in another file is split off, and its server waits until that file can take it.
		splitsDenies := len(server.BlockedTools) > 0 && server.OnlyTools == nil && p.Denies.Path != ""
		off := server.Disabled && p.Off.File.Path != ""
		if err := cmp.Or(w.checkIf(splitsDenies, p.Denies), w.checkIf(off, p.Off.File)); err != nil {
			for _, item := range append([]kit.Item{server.Item}, server.Rules...) {
				w.Out.Fail(item, err)
			}
			continue
		}
		var denies []kit.Rule
		if splitsDenies {
			for _, tool := range server.BlockedTools {
				denies = append(denies, kit.Rule{Item: server.Item, Effect: kit.Deny, Subject: kit.MCPTool, Server: server.Name, Tool: tool})
			}
			server.BlockedTools = nil
		}
		server.Disabled = server.Disabled && !off
		before := len(w.Out.Slots)
		w.Into(p.File, func(at plan.File, _ any) {
			p.Format.Write(w.Out, w.Target, []mcpconfig.Filtered{server}, at, p.Keys...)
		})
		if len(w.Out.Slots) == before {
			continue
		}
		w.Rest.Rules = append(w.Rest.Rules, denies...)
		if off && !w.isUsersOwn(w.Out.Slots[before]) {
			w.Into(p.Off.File, func(at plan.File, _ any) {
				w.Out.Add(at.Member(server.Noted("disabled, as in the source"), server.Name, p.Off.Keys...))
			})
		}
	}
}

// checkIf says why the agent would not load a file, if that is needed.
func (w *Writing) checkIf(needed bool, file File) (err error) {
	if needed {
		_, _, err = w.Open(file)
	}
	return err
}

// isUsersOwn reports whether the target has something in a slot that kitbag did not write.
func (w *Writing) isUsersOwn(slot plan.Slot) bool {
	_, tracked := w.Ledger.Get(slot.Address)
	current, _ := w.State.Value(slot.Address)
	return current != nil && !tracked
}
