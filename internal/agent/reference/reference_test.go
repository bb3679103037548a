package reference

import (
	"slices"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

func TestRespelling(t *testing.T) {
	tests := []struct {
		from     Dialect
		text     string
		to       Dialect
		want     string
		refusing string
	}{
		{Cursor, "Bearer ${env:DEMO_KEY}", Claude, "Bearer ${DEMO_KEY}", ""},
		{Claude, "Bearer ${DEMO_KEY}", Cursor, "Bearer ${env:DEMO_KEY}", ""},
		{Gemini, "$A/${B:-x}", Claude, "${A}/${B:-x}", ""},
		{Claude, "${A}", OpenCode, "{env:A}", ""},
		{Cursor, "${userHome}${/}x", Hermes, "${userHome}${pathSeparator}x", ""},
		{OpenClaw, "$${A} ${B}", OpenClaw, "$${A} ${B}", ""},
		{None, "${A}", OpenClaw, "$${A}", ""},
		{Claude, "$HOME ${env:A}", None, "$HOME ${env:A}", ""},
		{Claude, "${A:-x}", Hermes, "", "default"},
		{Claude, "${A}", None, "", "variable A"},
		{Claude, "${lower}", OpenClaw, "", "variable lower"},
		{Cursor, "${workspaceFolder}", Claude, "", "does not supply"},
		{Claude, "pa$word", Gemini, "", "would expand"},
		{None, "${A}", Claude, "", "would expand"},
		{Claude, "{file:~/.netrc}", OpenCode, "", "would expand"},
	}
	for _, test := range tests {
		got, err := test.to.Spell(test.from.Parse(test.text))
		if got != test.want || (err == nil) != (test.refusing == "") || err != nil && !strings.Contains(err.Error(), test.refusing) {
			t.Errorf("%q became %q, %v; want %q, %q", test.text, got, err, test.want, test.refusing)
		}
	}
}

func TestFit(t *testing.T) {
	fitted, notes := OpenCode.Fit(Playbook.Parse("${userHome}/${A:-x}"), map[kit.Builtin]kit.Template{kit.UserHome: kit.Reference("HOME")})
	if got, err := OpenCode.Spell(fitted); got != "{env:HOME}/{env:A}" || err != nil || len(notes) != 1 {
		t.Errorf("got %q, %v, notes %q", got, err, notes)
	}
}

func FuzzSpellKeepsMeaning(f *testing.F) {
	for _, seed := range []string{"a${B}c", "$${A}$B", "{env:A}", "${A:-${B}}", "${/}${env:A", "$$${A}"} {
		f.Add(seed)
	}
	dialects := []Dialect{None, Claude, Cursor, Gemini, Hermes, OpenClaw, OpenCode, VSCode, Windsurf, Playbook}
	f.Fuzz(func(t *testing.T, text string) {
		for _, from := range dialects {
			template := from.Parse(text)
			if plain, ok := template.Plain(); ok && !from.Escapes && plain != text {
				t.Fatalf("%q was read as %q", text, plain)
			}
			for _, to := range dialects {
				if spelled, err := to.Spell(template); err == nil && !slices.Equal(to.Parse(spelled), template) {
					t.Fatalf("%q became %q", text, spelled)
				}
			}
		}
	})
}
