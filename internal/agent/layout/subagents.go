package layout

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// Subagents is a folder of helpers with prompts of their own. A key is empty where the agent lacks it.
type Subagents struct {
	Dir Path
	Document
	// Tools spells the common tools.
	Tools map[kit.Tool]string
	// Only and Blocked are the keys that list tools.
	Only, Blocked, MaxTurns string
	// Switches is the key of a map from tool to "deny", for an agent without such lists.
	Switches string
	// ReadOnly is the field that keeps a subagent from changing files.
	ReadOnly edit.Pair
	// Models lists the names of models that mean the same wherever this format is used.
	Models []string
	// Fixed fields are part of every subagent.
	Fixed edit.Map
}

// Takes implements Part.
func (Subagents) Takes() []kit.Kind { return []kit.Kind{kit.KindSubagent} }

var commonTools = []kit.Tool{kit.ToolShell, kit.ToolRead, kit.ToolEdit, kit.ToolWrite, kit.ToolGrep, kit.ToolGlob, kit.ToolFetch, kit.ToolSearch}

// Read implements Part.
func (p Subagents) Read(r *Reading) {
	p.read(r, kit.KindSubagent, p.Dir, func(item kit.Item, fields edit.Map, body string) {
		r.Kit.Subagents = append(r.Kit.Subagents, p.parse(item, fields, body))
	})
}

func (p Subagents) parse(item kit.Item, fields edit.Map, body string) kit.Subagent {
	item.Name = cmp.Or(edit.Text(fields, "name"), path.Base(item.Name))
	known := []string{"name", "description", "model", p.Only, p.Blocked, p.MaxTurns, p.Switches, p.ReadOnly.Key}
	for _, pair := range p.Fixed {
		known = append(known, pair.Key)
	}
	item.Notes = agent.NotCarried(agent.Unknown(fields, known...)...)
	subagent := kit.Subagent{Item: item, Description: edit.Text(fields, "description"), Prompt: body, Model: edit.Text(fields, "model"),
		MaxTurns: int(edit.Number(fields, p.MaxTurns)), OnlyTools: p.tools(edit.Texts(fields, p.Only)), BlockedTools: p.tools(edit.Texts(fields, p.Blocked))}
	subagent.ReadOnly = p.ReadOnly.Key != "" && edit.Text(fields, p.ReadOnly.Key) == edit.Text(p.ReadOnly.Value) || edit.Text(fields, "permissionMode") == "plan"
	for _, pair := range slices.Concat(edit.Pairs(fields, p.Switches), edit.Pairs(fields, "tools")) {
		if pair.Value != "allow" && pair.Value != true {
			subagent.BlockedTools = append(subagent.BlockedTools, p.tools([]string{pair.Key})...)
		}
	}
	return subagent
}

// tools reads names, which may be separated by commas. It returns nil for no list, and for one that means every tool.
func (p Subagents) tools(lists []string) (tools []kit.Tool) {
	if lists != nil {
		tools = []kit.Tool{}
	}
	for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		name = strings.TrimSpace(name)
		common := slices.DeleteFunc(slices.Clone(commonTools), func(tool kit.Tool) bool { return p.Tools[tool] != name })
		switch {
		case name == "*":
			return nil
		case name == "":
		case len(common) > 0:
			tools = append(tools, common...)
		default:
			tools = append(tools, kit.Tool(name))
		}
	}
	return tools
}

// spell returns a subagent's fields, what they lack, and whether its limits on tools hold.
func (p Subagents) spell(subagent kit.Subagent) (fields edit.Map, lost []string, kept bool) {
	fields = slices.Concat(edit.Map{{Key: "name", Value: convert.SkillName(subagent.Name)}, {Key: "description", Value: cmp.Or(subagent.Description, subagent.Name)}}, p.Fixed)
	if slices.Contains(p.Models, subagent.Model) {
		fields.Set("model", subagent.Model)
	} else if subagent.Model != "" && subagent.Model != "inherit" {
		lost = append(lost, "model")
	}
	if subagent.MaxTurns > 0 && p.MaxTurns == "" {
		lost = append(lost, "turn limit")
	} else if subagent.MaxTurns > 0 {
		fields.Set(p.MaxTurns, int64(subagent.MaxTurns))
	}
	dropped, kept := p.restrict(subagent, &fields)
	return fields, append(lost, dropped...), kept
}

// Write implements Part.
func (p Subagents) Write(w *Writing) {
	for _, subagent := range Take(&w.Rest.Subagents, nil) {
		fields, lost, kept := p.spell(subagent)
		body := cmp.Or(strings.TrimSpace(subagent.Prompt), subagent.Description)
		p.write(w, subagent.Noted(agent.NotCarried(lost...)...), p.Dir, []string{edit.Text(fields, "name")}, fields, body, func(theirs edit.Map, text string) bool {
			respelled, _, _ := p.spell(p.parse(subagent.Item, theirs, text))
			return edit.Equal(respelled, fields) && strings.TrimSpace(text) == body
		})
		if !kept {
			item := kit.Item{Kind: kit.KindSubagent, Name: subagent.Name + " (tool restriction)", From: subagent.From}
			w.Out.Leftovers = append(w.Out.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Unenforced: true,
				Reason: w.title + " cannot hold this subagent to the tools that the source does"})
		}
	}
}

// restrict writes a subagent's limits on tools. It returns the allowed tools that the agent lacks, and whether all limits hold.
func (p Subagents) restrict(subagent kit.Subagent, fields *edit.Map) (dropped []string, kept bool) {
	allowed := func(tool kit.Tool) bool {
		return (subagent.OnlyTools == nil || slices.Contains(subagent.OnlyTools, tool)) && !slices.Contains(subagent.BlockedTools, tool) &&
			(!subagent.ReadOnly || tool != kit.ToolEdit && tool != kit.ToolWrite && tool != kit.ToolShell)
	}
	// One name can stand for two tools, and is then on only if both are.
	var on, off []string
	for _, tool := range commonTools {
		if name := p.Tools[tool]; name != "" && !allowed(tool) && !slices.Contains(off, name) {
			off = append(off, name)
		}
	}
	for _, tool := range commonTools {
		if name := p.Tools[tool]; name != "" && !slices.Contains(off, name) && !slices.Contains(on, name) {
			on = append(on, name)
		}
	}
	for _, tool := range subagent.OnlyTools {
		if !slices.Contains(on, p.Tools[tool]) && p.Only != "" {
			dropped = append(dropped, "the tool "+string(tool))
		}
	}
	onlyCommon := !slices.ContainsFunc(subagent.BlockedTools, func(tool kit.Tool) bool { return p.Tools[tool] == "" })
	switch {
	case subagent.OnlyTools == nil && len(subagent.BlockedTools) == 0 && !subagent.ReadOnly:
		return nil, true
	case subagent.OnlyTools == nil && onlyCommon && p.Blocked != "":
		fields.Set(p.Blocked, edit.Strings(off))
		return nil, true
	case p.Only != "":
		fields.Set(p.Only, edit.Strings(on))
		return dropped, true
	case p.Switches != "":
		for _, name := range off {
			fields.Put("deny", p.Switches, name)
		}
		return nil, subagent.OnlyTools == nil && onlyCommon
	case p.ReadOnly.Key != "" && !allowed(kit.ToolEdit) && !allowed(kit.ToolWrite):
		fields.Set(p.ReadOnly.Key, p.ReadOnly.Value)
	}
	return nil, p.ReadOnly.Key != "" && subagent.OnlyTools == nil && len(subagent.BlockedTools) == 0
}
