package coding

import (
	"path/filepath"
	"slices"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// openCodeFile is one of the configuration files that OpenCode merges.
type openCodeFile struct {
	path layout.Path
	// inScope is false for the user's own files in a project's run: they apply there, but are neither read as items nor written.
	inScope bool
}

// locateOpenCodeFiles names "config", the file that takes new keys, and "global",
// the usual folder, which OpenCode still loads when OPENCODE_CONFIG_DIR names another.
func locateOpenCodeFiles(d *disk.Reader, q agent.Query, place *agent.Place) {
	place.Files["config"] = layout.Path("$home/opencode.jsonc|$home/opencode.json").In(d, *place)
	if q.Dir != "" {
		return
	}
	if file := d.Getenv("OPENCODE_CONFIG"); file != "" {
		place.Files["config"] = d.Expand(file, "")
	}
	if global := configHome(d, "opencode"); global != place.Root {
		place.Files["global"] = global
	}
}

// hasCustomConfig reports whether OPENCODE_CONFIG named a file besides those in the agent's home.
func hasCustomConfig(place agent.Place) bool {
	config := place.Files["config"]
	return config != "" && config != place.Path("opencode.json") && config != place.Path("opencode.jsonc")
}

// openCodeFiles lists the files that apply at a place, in the order that OpenCode merges them. They need not exist.
func openCodeFiles(d *disk.Reader, place agent.Place) []openCodeFile {
	var files []openCodeFile
	seen := map[string]int{}
	add := func(inScope bool, paths ...layout.Path) {
		for _, path := range paths {
			resolved := disk.Resolve(filepath.Clean(path.In(d, place)))
			i, repeated := seen[resolved]
			if repeated {
				files[i].inScope = files[i].inScope || inScope
				continue
			}
			seen[resolved] = len(files)
			files = append(files, openCodeFile{path, inScope})
		}
	}
	atUserScope, hasConfigDir := place.Project == "", place.Files["global"] != ""
	global := layout.Path("$home")
	if hasConfigDir {
		global = "$global"
	}
	add(atUserScope, global+"/config.json", global+"/opencode.json", global+"/opencode.jsonc")
	if hasCustomConfig(place) {
		add(atUserScope, "$config")
	}
	if !atUserScope {
		add(true, "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
	}
	add(atUserScope, "~/.opencode/opencode.json", "~/.opencode/opencode.jsonc")
	if hasConfigDir {
		add(atUserScope, "$home/opencode.json", "$home/opencode.jsonc")
	}
	return files
}

// readOpenCodeConfigs parses the files of the source's scope, in the order that OpenCode merges them.
func readOpenCodeConfigs(r *layout.Reading, holds kit.Kind) []*agent.Config {
	var configs []*agent.Config
	for _, file := range openCodeFiles(r.Disk, r.Place) {
		if file.inScope {
			configs = append(configs, r.Config(layout.JSON(file.path), holds))
		}
	}
	return configs
}

// mergeOpenCode lays a later value over an earlier one, as OpenCode does: maps are merged by key, and all else is replaced.
// A key that both have keeps its earlier position.
func mergeOpenCode(earlier, later any) any {
	under, earlierIsMap := earlier.(edit.Map)
	over, laterIsMap := later.(edit.Map)
	switch {
	case later == nil:
		return earlier
	case !earlierIsMap || !laterIsMap:
		return later
	}
	positions := make(map[string]int, len(under))
	for i, pair := range under {
		positions[pair.Key] = i
	}
	merged := slices.Clone(under)
	for _, pair := range over {
		i, known := positions[pair.Key]
		if !known {
			merged = append(merged, pair)
			continue
		}
		pair.Value = mergeOpenCode(under[i].Value, pair.Value)
		merged[i] = pair
	}
	return merged
}

// lastOpenCodeFileWith returns the file whose value for a key has the last word, or the usual file if none has the key.
// A file that OPENCODE_CONFIG names counts as having it, since the user chose that file.
func lastOpenCodeFileWith(w *layout.Writing, key string, usual layout.File) layout.File {
	for _, file := range slices.Backward(openCodeFiles(w.Disk, w.Place)) {
		if !file.inScope {
			continue
		}
		_, current, _ := w.Open(layout.JSON(file.path))
		_, hasKey := edit.Lookup(current, key)
		if hasKey || file.path == "$config" {
			return layout.JSON(file.path)
		}
	}
	return usual
}
