package web

import (
	"strings"
	"testing"
)

func TestMarkdownIsRenderedWithoutHTMLOrScripts(t *testing.T) {
	for text, want := range map[string]string{
		"**a** `b` [c][d]\n\n[d]: https://example.test": `<strong>a</strong> <code>b</code> <a href="https://example.test">c</a>`,
		"| a |\n|---|\n| b |":                           "<td>b</td>",
		"<script>\nx\n</script>":                        "&lt;script&gt;",
		"Fill in <name>.":                               "&lt;name&gt;",
		"[a](javascript:x)":                             `href=""`,
		"[a](JaVa&#115;cript:x)":                        `href=""`,
		"<javascript:x>":                                `href=""`,
		"[a](/ \"&quot; onclick=&quot;x\")":             `title="&quot; onclick=&quot;x"`,
	} {
		got := string(rendered(text))
		if !strings.Contains(got, want) {
			t.Errorf("%q became %q, without %q", text, got, want)
		}
	}
}
