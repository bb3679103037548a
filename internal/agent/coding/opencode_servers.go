package coding

import (
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// openCodeServers extends the servers of one file to all the files that OpenCode merges.
func openCodeServers(servers layout.Servers) layout.Part {
	return layout.Custom{
		Kinds:  servers.Takes(),
		Reader: func(r *layout.Reading) { readOpenCodeServers(r, servers.Format) },
		Writer: func(w *layout.Writing) {
			first := len(w.Out.Slots)
			servers.Write(w)
			files := openCodeFiles(w.Disk, w.Place)
			for i := first; i < len(w.Out.Slots); i++ {
				w.Out.Slots[i].File = openCodeServerFile(w, files, w.Out.Slots[i].Address)
			}
		},
	}
}

// readOpenCodeServers reads each server once, in the first file that has it, with the fields that later files give it.
func readOpenCodeServers(r *layout.Reading, format *mcpconfig.Format) {
	configs := readOpenCodeConfigs(r, kit.KindServer)
	merged, fileCount := map[string]any{}, map[string]int{}
	for _, config := range configs {
		for _, server := range edit.Pairs(config.Root(), "mcp") {
			merged[server.Key] = mergeOpenCode(merged[server.Key], server.Value)
			fileCount[server.Key]++
		}
	}
	seen := map[string]bool{}
	for _, config := range configs {
		var ops []edit.Op
		for _, server := range edit.Pairs(config.Root(), "mcp") {
			keys := []string{"mcp", server.Key}
			if seen[server.Key] {
				ops = append(ops, edit.Op{Verb: edit.Delete, Path: keys})
			} else if fileCount[server.Key] > 1 {
				ops = append(ops, edit.Op{Verb: edit.Set, Path: keys, Value: merged[server.Key]})
			}
			seen[server.Key] = true
		}
		view := *config
		if ops != nil {
			document, err := config.Apply(ops...)
			if err != nil {
				r.Kit.Fail(config.Item(kit.KindServer, "mcp", "mcp"), r.Disk.Explain(config.Path, err), kit.KindServer)
				continue
			}
			view.Document = document
		}
		format.Read(r.Kit, &view, "mcp")
	}
}

// openCodeServerFile returns the file that has a server of this name already, if one has.
// In any other file OpenCode would blend the two servers, and the plan would show no conflict.
func openCodeServerFile(w *layout.Writing, files []openCodeFile, at plan.Address) plan.File {
	var holder plan.File
	for _, file := range files {
		if !file.inScope {
			continue
		}
		there := at
		there.Path = w.At(file.path)
		if _, tracked := w.Ledger.Get(there); tracked {
			return there.File
		}
		current, _ := w.State.Value(there)
		if current != nil && holder.Path == "" {
			holder = there.File
		}
	}
	if holder.Path == "" {
		return at.File
	}
	return holder
}
