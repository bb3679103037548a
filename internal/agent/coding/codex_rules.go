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

// How many rules one file may make, and how many bytes they may have together.
const (
	maxRules     = 100_000
	maxRulesSize = 16 << 20
)

// ruleRoom is what is left of those limits.
type ruleRoom struct{ rules, size int }

// take makes room for so many rules, each of at most a size.
func (r *ruleRoom) take(rules, size int) error {
	if rules > r.rules {
		return fmt.Errorf("the file makes more than %d rules", maxRules)
	}
	if rules > r.size/max(size, 1) {
		return fmt.Errorf("the file makes more than %d MB of rules", maxRulesSize>>20)
	}
	r.rules -= rules
	r.size -= rules * size
	return nil
}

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
	room := ruleRoom{maxRules, maxRulesSize}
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
		choices, err := patternChoices(pattern)
		if err != nil {
			return nil, err
		}
		count, size := measurePrefixes(choices)
		err = room.take(count, size+len(rule.Justification))
		if err != nil {
			return nil, err
		}
		for n := range count {
			words := nthPrefix(choices, n)
			rule.Words, rule.Name = words, decision+" "+strings.Join(words, " ")
			into.Rules = append(into.Rules, rule)
		}
		return starlark.None, nil
	}
	other := func(thread *starlark.Thread, b *starlark.Builtin, _ starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		item := kit.Item{Kind: kit.KindApproval, Name: fmt.Sprintf("%s on line %d", b.Name(), origin(thread).Line), From: origin(thread)}
		restricts := slices.ContainsFunc(named, func(pair starlark.Tuple) bool {
			return pair[0] == starlark.String("decision") && pair[1] != starlark.String("allow")
		})
		into.Leftovers = append(into.Leftovers, kit.Leftover{Item: item, Code: kit.Unmapped, Reason: "only Codex has such rules", Unenforced: restricts})
		return starlark.None, room.take(1, len(item.Name))
	}
	return runStarlark(program, starlark.StringDict{
		"prefix_rule":  starlark.NewBuiltin("prefix_rule", prefixRule),
		"network_rule": starlark.NewBuiltin("network_rule", other), "host_executable": starlark.NewBuiltin("host_executable", other),
	})
}

// patternChoices returns, for each place in a pattern, the words that may stand there.
func patternChoices(pattern *starlark.List) ([][]string, error) {
	if pattern.Len() == 0 {
		return nil, errors.New("a pattern cannot be empty")
	}
	var choices [][]string
	for token := range pattern.Elements() {
		values := []starlark.Value{token}
		if list, ok := token.(*starlark.List); ok {
			values = slices.Collect(list.Elements())
		}
		var words []string
		for _, value := range values {
			word, isText := starlark.AsString(value)
			if !isText {
				return nil, errors.New("a pattern holds texts and lists of texts")
			}
			words = append(words, approval.Quote(word))
		}
		choices = append(choices, words)
	}
	return choices, nil
}

// measurePrefixes returns how many prefixes the choices make, counted to just past maxRules, and the size of the longest.
func measurePrefixes(choices [][]string) (count, size int) {
	count = 1
	for _, words := range choices {
		count = min(count*len(words), maxRules+1)
		longest := 0
		for _, word := range words {
			longest = max(longest, len(word))
		}
		size += valueCost + longest
	}
	return count, size
}

// nthPrefix picks one word for each place, as an odometer would: the last place changes fastest.
func nthPrefix(choices [][]string, n int) []string {
	prefix := make([]string, len(choices))
	for place, words := range slices.Backward(choices) {
		prefix[place] = words[n%len(words)]
		n /= len(words)
	}
	return prefix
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
