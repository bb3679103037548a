package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Hooks is the "hooks" key of a file, in the shape and with the payload that Claude Code and Codex share.
type Hooks struct {
	File File
	// Events lists those that the agent has.
	Events map[kit.Event]string
	// Step is left to the user once hooks are written.
	Step string
}

const sharedPayload = "claude"

// Takes implements Part.
func (Hooks) Takes() []kit.Kind { return []kit.Kind{kit.KindHook} }

// Read implements Part.
func (p Hooks) Read(r *Reading) {
	config := r.Config(p.File, kit.KindHook)
	for _, event := range config.TakeMap(kit.KindHook, "hooks") {
		count := 0
		for i, group := range edit.List(event.Value) {
			for _, entry := range edit.List(group, "hooks") {
				count++
				hook := kit.Hook{Item: config.Item(kit.KindHook, fmt.Sprintf("%s %d", event.Key, count), "hooks", event.Key, strconv.Itoa(i)),
					Event: kit.Event(event.Key), Payload: sharedPayload, Matcher: edit.Text(group, "matcher"), Command: edit.Text(entry, "command"),
					Timeout: time.Duration(edit.Number(entry, "timeout") * float64(time.Second))}
				for common, name := range p.Events {
					if name == event.Key {
						hook.Event = common
					}
				}
				if others := agent.Unknown(edit.Pairs(entry), "type", "command", "timeout", "statusMessage"); others != nil || hook.Command == "" {
					r.Kit.Leave(hook.Item, kit.Unmapped, "only a plain command can be carried, and this hook has "+cmp.Or(strings.Join(others, ", "), "none"))
				} else {
					r.Kit.Hooks = append(r.Kit.Hooks, hook)
				}
			}
		}
		if count == 0 {
			r.Kit.Leave(config.Item(kit.KindHook, event.Key, "hooks", event.Key), kit.Skipped, "it has no hooks that the agent would run")
		}
	}
}

// Write implements Part.
func (p Hooks) Write(w *Writing) {
	hooks := Take(&w.Rest.Hooks, nil)
	w.Into(p.File, func(at plan.File, current any) {
		present := hooksIn(current)
		for _, hook := range hooks {
			event := p.Events[hook.Event]
			entry := edit.Map{{Key: "type", Value: "command"}, {Key: "command", Value: hook.Command}}
			if hook.Timeout > 0 {
				entry.Set("timeout", int64((hook.Timeout+time.Second-1)/time.Second))
			}
			group := edit.Map{{Key: "hooks", Value: []any{entry}}}
			if hook.Matcher != "" {
				group = slices.Insert(group, 0, edit.Pair{Key: "matcher", Value: hook.Matcher})
			}
			slot := at.Member(hook.Item, group, "hooks", event)
			_, tracked := w.Ledger.Get(slot.Address)
			switch why := p.lacks(w, hook); {
			case why != "":
				w.Out.Leave(hook.Item, kit.Unmapped, why)
			case !tracked && present[[3]string{event, hook.Matcher, hook.Command}]:
				w.Out.Leave(hook.Item, kit.Redundant, w.title+" already runs this command")
			default:
				slot.Item = slot.Item.Noted("runs " + hook.Command)
				w.Out.Add(slot)
			}
		}
	})
	if p.Step != "" {
		w.Out.Step(kit.KindHook, p.Step)
	}
}

func (p Hooks) lacks(w *Writing, hook kit.Hook) string {
	switch {
	case hook.Payload != sharedPayload || p.Events[hook.Event] == "":
		return w.title + " has no such event"
	case w.In.Place.Agent == w.Agent:
	case (hook.Event == kit.BeforeTool || hook.Event == kit.AfterTool) && hook.Matcher != "Bash":
		return "only the shell tool has the same payload in both agents, and this hook is not limited to it"
	case strings.Contains(hook.Command, "CLAUDE_") || strings.Contains(hook.Command, "CODEX_"):
		return "its command uses a variable that only the source sets"
	}
	return ""
}

// hooksIn returns the event, matcher and command of each hook in a file.
func hooksIn(root any) map[[3]string]bool {
	present := map[[3]string]bool{}
	for _, event := range edit.Pairs(root, "hooks") {
		for _, group := range edit.List(event.Value) {
			for _, entry := range edit.List(group, "hooks") {
				present[[3]string{event.Key, edit.Text(group, "matcher"), edit.Text(entry, "command")}] = true
			}
		}
	}
	return present
}

// OwnHooks returns a part for hooks whose events and payload no other agent shares.
func OwnHooks(file File) Part {
	return Custom{Reader: func(r *Reading) {
		config := r.Config(file, kit.KindHook)
		config.Take("version")
		for _, event := range config.TakeMap(kit.KindHook, "hooks") {
			r.Kit.Leave(config.Item(kit.KindHook, event.Key, "hooks", event.Key), kit.Unmapped, "other agents' hooks get another payload")
		}
	}}
}
