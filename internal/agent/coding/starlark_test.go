package coding

import (
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

func TestARulesFileMayCompute(t *testing.T) {
	const program = `
def forbid(command, *more, why="no", **rest):
    prefix_rule(pattern=command.split() + list(more), decision="forbidden", justification=why)

tools = {"git": ["push"], "npm": []}
for name in tools.keys():
    tools[name] += ["publish"]
tools["git"].append("re-set".replace("-", ""))
for name, verbs in sorted(tools.items(), key=len):
    for verb in verbs[-2:]:
        if verb not in ("none",) and len(verb) % 2 >= 0:
            forbid("%s {}".format(verb) % name, *["-f"], **{"why": ", ".join(verbs)})
word = "l"
word += getattr("S", "lower")()
prefix_rule([[word, "cat"], [str(n) for n in range(2)]])
`
	var found kit.Kit
	err := runCodexRules("a.rules", program, &found)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, rule := range found.Rules {
		got = append(got, rule.Name)
	}
	want := []string{"forbidden git publish -f", "forbidden git reset -f", "forbidden npm publish -f", "allow ls 0", "allow ls 1", "allow cat 0", "allow cat 1"}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q\nwant %q", got, want)
	}
	first, last := found.Rules[0], found.Rules[len(want)-1]
	if first.Justification != "push, publish, reset" || first.From.Line != 3 || last.From.Line != 15 {
		t.Errorf("the first rule is %+v, and the last %+v", first, last)
	}
}

func TestARulesFileCannotCostMoreThanItsLimits(t *testing.T) {
	const (
		// text has 128 kB. shared is tiny, and has 2^60 members when it is written out.
		text   = "text = 'a'\nfor n in range(17):\n  text += text\n"
		shared = "shared = (1,)\nfor n in range(60):\n  shared = (shared, shared)\n"
		often  = "for n in range(100000):\n  "

		operation, program = "more than 1 MB", "64 MB in all"
	)
	hundred := `["` + strings.Repeat(`a", "`, 99) + `a"], `
	for name, c := range map[string]struct{ source, refusal string }{
		"replace":                  {text + "text.replace('a', text)", operation},
		"replace of nothing":       {text + "text.replace('', text)", operation},
		"join":                     {text + "text.join(text[:50000].elems())", operation},
		"join of a shared text":    {text + "''.join([text for n in range(100000)])", operation},
		"format":                   {text + "'" + strings.Repeat("{0}", 50_000) + "'.format(text)", operation},
		"percent":                  {text + "'" + strings.Repeat("%(a)s", 50_000) + "' % {'a': text}", operation},
		"percent in place":         {text + "text %= text", "operator %="},
		"strip":                    {text + "text.strip(text)", operation},
		"a method by its name":     {text + "getattr(text, 'replace')('a', text)", operation},
		"a method as a key":        {text + "sorted([text[:50000].elems()], key=text.join)", operation},
		"zip":                      {"zip(*[range(100000) for n in range(10000)])", operation},
		"extend":                   {"a = [1]\nfor n in range(99):\n  a.extend(a)", operation},
		"a doubled list":           {"a = [1]\nfor n in range(99):\n  a += a", operation},
		"a doubled entry":          {"a = {1: 'a'}\nfor n in range(99):\n  a[1] += a[1]", operation},
		"an entry by a call":       {"a = {'1': 'a'}\na[str(1)] += 'b'", "into a variable"},
		"str":                      {shared + "str(shared)", operation},
		"print":                    {shared + "print(shared)", operation},
		"fail":                     {shared + "fail(shared)", operation},
		"a shared value's percent": {shared + "'%s' % (shared,)", operation},
		"a comparison":             {shared + "shared == shared", operation},
		"a key":                    {shared + "{shared: 1}", operation},
		"a lookup":                 {shared + "{}[shared]", operation},
		"a list that holds itself": {"a = []\na.append(a)\nstr(a)", "holds itself"},
		"searches":                 {text + often + "text.count('b')", program},
		"slices":                   {text + often + "text[::-1]", program},
		"appended letters":         {text + often + "text += 'a'", program},
		"spread arguments":         {"def f(*a):\n  pass\nall = list(range(100000))\n" + often + "f(*all)", program},
		"a growing number":         {"a = 1\n" + often + "a = a << 500", "32 bits"},
		"a long number":            {"a = " + strings.Repeat("9", 1<<20), "1000 digits"},
		"a long number's text":     {text + "int(text, 16)", operation},
		"a long sum":               {"a = 1" + strings.Repeat("+1", 100_000), "1000 levels"},
		"long rules":               {text + "prefix_rule([" + hundred + hundred + "text])", "16 MB of rules"},
		"long justifications":      {text + "prefix_rule([" + hundred + hundred + "], justification=text)", "16 MB of rules"},
		"other kinds of rule":      {often + "network_rule(); network_rule()", "100000 rules"},
	} {
		t.Run(name, func(t *testing.T) {
			err := runCodexRules("a.rules", c.source, &kit.Kit{})
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want a refusal with %q", err, c.refusal)
			}
		})
	}
}
