package prompt

import (
	"slices"
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

var dialects = []Dialect{Plain, Claude, Codex, Gemini, OpenCode}

// actions lists what an agent would run or include, in words that are the same for every agent.
func actions(body []kit.Segment) (all []string) {
	for _, segment := range body {
		if segment.Kind == kit.FileContent {
			all = append(all, "include "+segment.Text)
		}
		if segment.Kind == kit.ShellOutput {
			script := "run "
			for _, part := range segment.Script {
				if part.Kind == kit.Prose {
					script += part.Text
				}
			}
			all = append(all, script)
		}
	}
	return all
}

func FuzzSpellRunsNothingNew(f *testing.F) {
	for _, text := range []string{"Fix $1 and $ARGUMENTS[0], not \\$2: !`git diff $ARGUMENTS`", "!{ls {{args}}} @{a.md} $$ $NAME", "```!\nmake\n```\n", "a!`b` !`c`"} {
		for from := range dialects {
			f.Add(text, uint8(from), uint8(from+1))
		}
	}
	f.Fuzz(func(t *testing.T, text string, from, to uint8) {
		source, target := dialects[int(from)%len(dialects)], dialects[int(to)%len(dialects)]
		body := source.Parse(text, []string{"name"})
		spelled, _, err := target.Spell(body)
		if err != nil {
			return
		}
		for _, action := range actions(target.Parse(spelled, nil)) {
			if !slices.Contains(actions(body), action) {
				t.Errorf("%q becomes %q, which would %q", text, spelled, action)
			}
		}
	})
}

func TestSpellKeepsWhatRuns(t *testing.T) {
	for _, c := range []struct {
		from, to   Dialect
		text, want string
	}{
		{Claude, OpenCode, "!`git show $0`", "!`git show $1`"},
		{Claude, OpenCode, "!`awk '{print \\$1}'`", "(the output of `awk '{print $1}'`)"},
		{Gemini, Claude, "!{awk '{print $1}'}", "!`awk '{print \\$1}'`"},
		{Gemini, Claude, "Branch:!{git branch}", "Branch: !`git branch`"},
		{Claude, Gemini, "!`echo {{args}}`", "(the output of `echo {{args}}`)"},
	} {
		if got, _, err := c.to.Spell(c.from.Parse(c.text, nil)); got != c.want {
			t.Errorf("%q becomes %q (%v), want %q", c.text, got, err, c.want)
		}
	}
}
