package layout

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

var textKinds = []kit.Kind{kit.KindPersona, kit.KindInstructions, kit.KindMemory}

// Instructions is the file that an agent always loads. Texts go into marked blocks of it.
type Instructions struct {
	File Path
	// Also lists further files that the agent loads.
	Also []Path
	// Hops is how deep the agent follows @imports.
	Hops int
	// Limit is the size in bytes at which the agent cuts the file off.
	Limit int
	// Hides is a file that the agent loads only while File does not exist.
	Hides Path
	// Bridge keeps the hidden file loaded, once File has a block.
	Bridge func(w *Writing, blocks *agent.Blocks, item kit.Item, hidden string)
}

// Takes implements Part.
func (Instructions) Takes() []kit.Kind { return textKinds }

// Read implements Part.
func (p Instructions) Read(r *Reading) {
	found := false
	for _, path := range append([]Path{p.File}, p.Also...) {
		found = r.Instructions(kit.KindInstructions, r.anyCase(r.At(path)), p.Hops) || found
	}
	if p.Hides != "" && !found && r.Project != "" {
		r.Instructions(kit.KindInstructions, r.At(p.Hides), p.Hops)
	}
	for name := range strings.SplitSeq(string(p.File), "|") {
		if path := r.At(Path(name)); r.Disk.Exists(path) && !r.texts[disk.Resolve(path)] {
			r.Kit.Leave(r.textItem(kit.KindInstructions, path), kit.Disabled, r.Title+" loads "+filepath.Base(r.At(p.File))+" in its place")
		}
	}
}

// anyCase finds AGENTS.MD for AGENTS.md, as macOS and Windows do.
func (r *Reading) anyCase(path string) string {
	name := filepath.Base(path)
	for _, spelling := range []string{name, strings.ToUpper(name), strings.ToLower(name)} {
		if other := filepath.Join(filepath.Dir(path), spelling); r.Disk.Exists(other) {
			return other
		}
	}
	return path
}

func (r *Reading) textItem(kind kit.Kind, path string) kit.Item {
	name, inside := disk.Within(r.Dir(), path)
	if !inside {
		name = r.Disk.Show(path)
	}
	return kit.Item{Kind: kind, Name: name, From: kit.Position{Path: path}}
}

// first reports whether a file has not been read yet, under any name.
func (r *Reading) first(path string) bool {
	path = disk.Resolve(path)
	seen := r.texts[path]
	r.texts[path] = true
	return !seen
}

// Instructions reads one file and what it imports. It reports whether there is such a file.
func (r *Reading) Instructions(kind kit.Kind, path string, hops int) bool {
	if !r.first(path) {
		return true
	}
	start := len(r.Kit.Texts)
	found := r.ReadInstructions(r.textItem(kind, path))
	for _, text := range slices.Clone(r.Kit.Texts[start:]) {
		r.follow(text, hops)
	}
	return found
}

// Write implements Part.
func (p Instructions) Write(w *Writing) {
	path := w.At(p.File)
	if w.blocks[path] == nil {
		w.blocks[path] = agent.NewBlocks(w.Target, path)
		w.blocks[path].Limit = p.Limit
	}
	blocks, first := w.blocks[path], len(w.Out.Slots)
	loaded := []string{disk.Resolve(path)}
	for _, other := range p.Also {
		loaded = append(loaded, disk.Resolve(w.At(other)))
	}
	if document, err := w.State.Document(blocks.File); err == nil && p.Hops > 0 {
		for found := range mentions(document.Outside()) {
			loaded = append(loaded, disk.Resolve(w.Disk.Expand(found.path, filepath.Dir(path))))
		}
	}
	hidden := p.hidden(w, blocks)
	if hidden != "" {
		loaded = append(loaded, disk.Resolve(hidden))
	}
	for _, text := range Take(&w.Rest.Texts, nil) {
		body := convert.Scoped(text)
		switch {
		case slices.Contains(loaded, disk.Resolve(text.From.Path)), onlyImports(w.Disk, text, loaded):
			w.Out.Leave(text.Item, kit.Present, w.title+" reads this file itself")
		case text.Kind == kit.KindPersona && w.In.Live != nil:
			w.Out.Leave(text.Item, kit.Unmapped, w.title+" has no persona")
		case text.Journal:
			w.Out.Leave(text.Item, kit.Skipped, "daily notes would be sent with every request")
		case p.Hops > 0 && !blocks.Has(body):
			blocks.Put(w.Out, w.In, text.Item, quoteImports(w.Disk, body, filepath.Dir(path)))
		default:
			blocks.Put(w.Out, w.In, text.Item, body)
		}
	}
	if len(w.Out.Slots) > first && hidden != "" {
		p.Bridge(w, blocks, w.Out.Slots[first].Item.Noted(w.Disk.Show(hidden)+" stays loaded"), hidden)
	}
}

// hidden returns the file that the agent loads for as long as the user has no text of their own in File.
func (p Instructions) hidden(w *Writing, blocks *agent.Blocks) string {
	// A playbook's own file may be written in this very run.
	if p.Hides == "" || !w.Disk.Exists(w.At(p.Hides)) && !slices.ContainsFunc(w.In.Kit.Texts, func(text kit.Text) bool { return text.From.Path == w.At(p.Hides) }) {
		return ""
	}
	document, err := w.State.Document(blocks.File)
	if err != nil || strings.TrimSpace(document.Outside()) != "" && edit.Text(document.Root(), BridgeBlock) == "" {
		return ""
	}
	return w.At(p.Hides)
}

// BridgeBlock is the id of the block that keeps a hidden file loaded.
const BridgeBlock = "bridge"

// Memories returns a part that reads a folder of notes which the agent has written.
func Memories(dir Path) Part {
	return Custom{Reader: func(r *Reading) { r.Memories(r.At(dir)) }}
}

// Memories reads the notes in a folder.
func (r *Reading) Memories(dir string) {
	for _, item := range r.Files(kit.KindMemory, dir, ".md") {
		item.Name = filepath.Base(dir) + "/" + item.Name
		content, _ := r.ReadText(item)
		if _, body, line := edit.SplitFrontmatter(content); strings.TrimSpace(body) != "" {
			item.From.Line = line
			r.Kit.Texts = append(r.Kit.Texts, kit.Text{Item: item, Body: body})
		}
	}
}
