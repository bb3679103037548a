package secret

import (
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

func TestLiteralsBesideReferences(t *testing.T) {
	t.Parallel()
	literal := "Zq4m" + "T8xLw2Rv" + "Bn7KdPy3"
	// R is a reference, and L the literal.
	for _, row := range []struct{ name, value, want string }{
		{"", "postgres://R:L@db/x", "postgres://R:[redacted]@db/x"},
		{"", "postgres://R:sunflower@db/x", "postgres://R:[redacted]@db/x"},
		{"", "postgres://app:R@db/x", "postgres://app:R@db/x"},
		{"API_TOKEN", "R:L", "R:[redacted]"},
		{"API_TOKEN", "L.R", "[redacted].R"},
		{"API_TOKEN", "sk-R", "sk-R"},
		{"API_TOKEN", "R/.config/tool/token.json", "R/.config/tool/token.json"},
		{"Authorization", "Token R:L", "Token R:[redacted]"},
		{"Authorization", "Bearer R", "Bearer R"},
		{"Authorization", "Basic admin:R", "Basic admin:R"},
		{"CACHE_DIR", "R/L", "R/" + literal},
	} {
		before, after, _ := strings.Cut(row.value, "R")
		spell := func(text string) kit.Template { return kit.Literal(strings.ReplaceAll(text, "L", literal)) }
		template := append(append(spell(before), kit.Reference("X")...), spell(after)...)
		got := ""
		for i, spans := range besideReferences(row.name, template) {
			got += replace(template[i].Text, spans) + strings.ReplaceAll(template[i].Variable, "X", "R")
		}
		if got != row.want {
			t.Errorf("%s=%s: got %s, want %s", row.name, row.value, got, row.want)
		}
	}
}
