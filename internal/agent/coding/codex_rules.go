package coding

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/agent/layout"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// maxRules is how many one file may make.
const maxRules = 100_000

var codexDecisions = []string{kit.Allow: "allow", kit.Ask: "prompt", kit.Deny: "forbidden"}

func codexRules(dir layout.Path) layout.Part {
	return layout.Custom{
		Kinds: []kit.Kind{kit.KindApproval},
		Reader: func(r *layout.Reading) {
			for _, file := range r.Files(kit.KindApproval, r.At(dir), ".rules") {
				program, _ := r.ReadText(file, kit.KindApproval)
				var found kit.Kit
				if err := runCodexRules(file.From.Path, program, &found); err != nil {
					r.LeaveUnread(file, r.Disk.Explain(file.From.Path, err), kit.KindApproval)
					continue
				}
				r.Kit.Rules, r.Kit.Leftovers = append(r.Kit.Rules, found.Rules...), append(r.Kit.Leftovers, found.Leftovers...)
			}
		},
		Writer: func(w *layout.Writing) { writeCodexRules(w, w.At(dir)) },
	}
}

// runCodexRules runs a file as Codex does.
func runCodexRules(path, program string, into *kit.Kit) error {
	origin := func(thread *starlark.Thread) kit.Position {
		return kit.Position{Path: path, Line: int(thread.CallFrame(1).Pos.Line)}
	}
	prefixRule := func(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		var pattern *starlark.List
		var examples starlark.Value
		rule, decision := kit.Rule{Item: kit.Item{Kind: kit.KindApproval, From: origin(thread)}}, "allow"
		err := starlark.UnpackArgs(b.Name(), args, named, "pattern", &pattern, "decision??", &decision, "match?", &examples, "not_match?", &examples,
			"justification??", &rule.Justification)
		if rule.Effect = kit.Effect(slices.Index(codexDecisions, decision)); err == nil && rule.Effect < 0 {
			err = errors.New("a decision is allow, prompt or forbidden")
		}
		if err != nil {
			return nil, err
		}
		prefixes, err := expandPattern(pattern, maxRules-len(into.Rules))
		for _, words := range prefixes {
			rule.Words, rule.Name = words, decision+" "+strings.Join(words, " ")
			into.Rules = append(into.Rules, rule)
		}
		return starlark.None, err
	}
	other := func(thread *starlark.Thread, b *starlark.Builtin, _ starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		item := kit.Item{Kind: kit.KindApproval, Name: fmt.Sprintf("%s on line %d", b.Name(), origin(thread).Line), From: origin(thread)}
		restricts := slices.ContainsFunc(named, func(pair starlark.Tuple) bool {
			return pair[0] == starlark.String("decision") && pair[1] != starlark.String("allow")
		})
		into.Leftovers = append(into.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Reason: "only Codex has such rules", Unenforced: restricts})
		return starlark.None, nil
	}
	return runStarlark(program, starlark.StringDict{
		"prefix_rule":  starlark.NewBuiltin("prefix_rule", prefixRule),
		"network_rule": starlark.NewBuiltin("network_rule", other), "host_executable": starlark.NewBuiltin("host_executable", other),
	})
}

// expandPattern returns one prefix for each choice among a pattern's alternatives.
func expandPattern(pattern *starlark.List, room int) ([][]string, error) {
	prefixes := [][]string{nil}
	for token := range pattern.Elements() {
		choices := []starlark.Value{token}
		if list, ok := token.(*starlark.List); ok {
			choices = slices.Collect(list.Elements())
		}
		if len(choices)*len(prefixes) > room {
			return nil, fmt.Errorf("the file makes more than %d rules", maxRules)
		}
		var longer [][]string
		for _, prefix := range prefixes {
			for _, choice := range choices {
				word, isText := starlark.AsString(choice)
				if !isText {
					return nil, errors.New("a pattern holds texts and lists of texts")
				}
				longer = append(longer, append(slices.Clip(prefix), approval.Quote(word)))
			}
		}
		prefixes = longer
	}
	if pattern.Len() == 0 {
		return nil, errors.New("a pattern cannot be empty")
	}
	return prefixes, nil
}

func writeCodexRules(w *layout.Writing, dir string) {
	rules := layout.Take(&w.Rest.Rules, nil)
	if len(rules) == 0 {
		return
	}
	file := plan.File{Path: filepath.Join(dir, "kitbag.rules"), Syntax: edit.Lines}
	var own kit.Kit
	entries, _ := w.Disk.ReadDir(dir)
	for _, entry := range entries {
		if program, err := w.Disk.ReadText(entry.Path); err == nil && entry.Path != file.Path && strings.HasSuffix(entry.Name, ".rules") {
			_ = runCodexRules(entry.Path, program, &own) // it is never written, so a fault in it is not ours to report
		}
	}
	present := map[string]bool{}
	for _, rule := range own.Rules {
		present[codexRule(rule.Words, rule.Effect, "")] = true
	}
	lacks := func(rule kit.Rule) string {
		words, why := asPrefix(rule)
		if _, literal := approval.Arguments(words); why == "" && !literal {
			return "Codex matches only literal words, without variables, globs or operators"
		}
		return why
	}
	for _, rule := range approval.Screen(w.Out, rules, lacks) {
		switch {
		case present[codexRule(rule.Words, rule.Effect, "")]:
			w.Out.Leave(rule.Item, kit.Present, "Codex already has this rule")
		case rule.Effect == kit.Allow && !w.In.Options.AllowUnsandboxed:
			w.Out.Leave(rule.Item, kit.Skipped, "in Codex an allow also lifts the sandbox; --allow-unsandboxed carries it")
		case rule.Match == kit.Exact:
			w.Out.Add(file.Member(rule.Noted("it now also holds with further arguments"), codexRule(rule.Words, rule.Effect, rule.Justification)))
		default:
			w.Out.Add(file.Member(rule.Item, codexRule(rule.Words, rule.Effect, rule.Justification)))
		}
	}
	for _, rule := range rules {
		// "git push*" cannot be kept whole, but its plain reading can.
		words := approval.Split(strings.Join(rule.Pieces, ""))
		if _, literal := approval.Arguments(words); rule.Effect != kit.Allow && len(rule.Pieces) == 2 && rule.Pieces[1] == "" && literal && len(words) > 0 {
			rule.Name += " (as whole words)"
			w.Out.Add(file.Member(rule.Item, codexRule(words, rule.Effect, rule.Justification)))
		}
	}
	if slices.ContainsFunc(rules, func(rule kit.Rule) bool { return rule.Effect != kit.Allow }) {
		w.Out.Note(kit.KindApproval, "Codex checks each command of a plain chain, but not of one with redirections, variables or globs.")
	}
}

func codexRule(words []string, effect kit.Effect, justification string) string {
	arguments, _ := approval.Arguments(words)
	for i, argument := range arguments {
		arguments[i] = strconv.Quote(argument)
	}
	if justification != "" {
		justification = ", justification=" + strconv.Quote(justification)
	}
	return fmt.Sprintf("prefix_rule(pattern=[%s], decision=%q%s)", strings.Join(arguments, ", "), codexDecisions[effect], justification)
}
