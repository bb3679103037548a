package hermes

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/agent/mcpconfig"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

type writer struct {
	*agent.Target
	config plan.File
	// settings is config.yaml as it is now. If that does not parse, its slots become errors when they are decided.
	settings   any
	shelf      *agent.Shelf
	unattended bool
	// autoLoaded is how many characters this run adds to skills that every request carries.
	autoLoaded int
}

func newWriter(t *agent.Target) agent.Writer {
	w := &writer{Target: t, config: configFile(t.Place)}
	if document, err := t.State.Document(w.config); err == nil {
		w.settings = document.Root()
	}
	return w
}

func (w *writer) Render(in agent.Input) plan.Output {
	var out plan.Output
	w.unattended = in.Options.Unattended
	if w.Project != "" {
		w.projectContext(&out, in)
		return out
	}
	in.Kit = w.placeTexts(&out, in)
	w.persona(&out, in)
	if in.Live == nil {
		w.remember(&out, in)
	} else {
		w.checkContext(&out, in)
	}
	servers, rules := mcpconfig.Filter(in.Kit)
	w.approvals(&out, rules)
	w.servers(&out, servers)
	w.skills(&out, in, slices.Concat(in.Kit.Skills, convert.Commands(&out, in), convert.Subagents(&out, in)))
	for _, hook := range in.Kit.Hooks {
		out.Leave(hook.Item, kit.Unmapped, "Hermes's hooks get other events and another payload")
	}
	w.jobs(&out, in)
	w.applySettings(&out, in)
	w.inherit(&out, in)
	return out
}

// placeTexts writes the instructions that are to go into a workspace, and makes instructions of a role that must not become the persona.
func (w *writer) placeTexts(out *plan.Output, in agent.Input) *kit.Kit {
	rest := *in.Kit
	rest.Texts = nil
	var workspace *agent.Blocks
	for _, text := range in.Kit.Texts {
		if text.Role && !in.Options.Overwrite && w.hasOwnSoul(in) {
			text.Kind = kit.KindInstructions
		}
		if in.Options.WorkspaceTarget == "" || text.Kind != kit.KindInstructions {
			rest.Texts = append(rest.Texts, text)
			continue
		}
		if workspace == nil {
			workspace = agent.NewBlocks(w.Target, filepath.Join(in.Options.WorkspaceTarget, "AGENTS.md"))
		}
		workspace.Put(out, in, text.Noted(blankedNotes(text.Body)...), text.Body)
	}
	return &rest
}

// hasOwnSoul reports whether the persona is neither Hermes's default nor this source's.
func (w *writer) hasOwnSoul(in agent.Input) bool {
	record, _ := w.Ledger.Get(plan.WholeFile(kit.Item{}, w.Path("SOUL.md"), nil).Address)
	current, err := w.Disk.ReadText(w.Path("SOUL.md"))
	return err == nil && !isSeededSoul(current) && !slices.Contains(record.Sources, in.ID)
}

func (w *writer) persona(out *plan.Output, in agent.Input) {
	var items []kit.Item
	var parts []string
	for _, text := range in.Kit.Texts {
		if text.Kind == kit.KindPersona {
			items, parts = append(items, text.Noted(blankedNotes(text.Body)...)), append(parts, strings.Trim(text.Body, "\n"))
		}
	}
	if items == nil {
		return
	}
	soul := strings.Join(parts, "\n\n") + "\n"
	slot := plan.WholeFile(items[0], w.Path("SOUL.md"), []byte(soul))
	current, err := w.Disk.ReadText(slot.Path)
	slot.Also, slot.Replaces = items[1:], err == nil && isSeededSoul(current) && in.Live == nil
	slot.Equivalent = func(any) bool { return strings.TrimSpace(current) == strings.TrimSpace(soul) }
	if err == nil && isSeededSoul(current) {
		slot.Advice = "SOUL.md is still Hermes's default, so taking the source's loses nothing"
	}
	out.Add(slot)
	if size := characters(soul); size > contextFileCap && edit.Number(w.settings, "context_file_max_chars") < float64(size) {
		out.Note(kit.KindPersona, "SOUL.md is over 20,000 characters: a model with a small context gets it cut, unless context_file_max_chars is raised.")
	}
}

// contextFileCap is the least that Hermes loads of SOUL.md or a project's file.
const contextFileCap = 20_000

func blankedNotes(text string) []string {
	if phrase := flagged(text, contextScope); phrase != "" {
		return []string{"Hermes's scanner blanks the whole file for " + phrase + "; reword that"}
	}
	return nil
}

// projectContext writes into the one file that Hermes loads in a project. All else belongs to the profile.
func (w *writer) projectContext(out *plan.Output, in agent.Input) {
	path, _ := contextFile(w.Disk, w.Project)
	blocks := agent.NewBlocks(w.Target, path)
	for _, text := range in.Kit.Texts {
		switch phrase := flagged(text.Body, contextScope); {
		case text.From.Path == path:
			out.Leave(text.Noted(blankedNotes(text.Body)...), kit.Present, "Hermes reads this file itself")
		case phrase != "":
			out.Leave(text.Item, kit.Clashing, "Hermes's scanner would blank the whole file for "+phrase+"; reword that")
		default:
			blocks.Put(out, in, text.Item, convert.Scoped(text))
		}
	}
	rest := *in.Kit
	rest.Texts = nil
	out.LeaveKit(&rest, "Hermes keeps this per profile, not per project")
}

// checkContext reports on a playbook's instructions, which Hermes reads from the project itself.
func (w *writer) checkContext(out *plan.Output, in agent.Input) {
	loaded, _ := contextFile(w.Disk, in.Place.Dir())
	hiding, err := w.Disk.ReadText(loaded)
	for _, text := range in.Kit.Texts {
		switch {
		case text.Kind == kit.KindPersona:
		case err == nil && loaded != text.From.Path && !strings.Contains(plan.Fold(hiding), plan.Fold(text.Body)):
			out.Leave(text.Item, kit.Clashing, "Hermes loads only "+w.Disk.Show(loaded)+", which hides this file; merge the two, or delete that one")
		case flagged(text.Body, contextScope) != "":
			out.Leave(text.Item, kit.Clashing, blankedNotes(text.Body)[0])
		default:
			out.Leave(text.Item, kit.Present, "Hermes reads it when it runs in the project")
		}
	}
}
