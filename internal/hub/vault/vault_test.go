package vault

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestAValueOpensOnlyWhereItWasSealed(t *testing.T) {
	v := New(NewKey())
	sealed := v.Seal("book", "NAME", "value")
	if value, err := v.Open("book", "NAME", sealed); value != "value" || err != nil {
		t.Fatal(value, err)
	}
	for _, place := range [][2]string{{"other", "NAME"}, {"book", "OTHER"}, {"bookN", "AME"}} {
		if _, err := v.Open(place[0], place[1], sealed); err == nil {
			t.Errorf("it opens at %v", place)
		}
	}
}

func TestNoEchoSurvives(t *testing.T) {
	quoted := func(text string) string {
		data, _ := json.Marshal(text)
		return strings.ReplaceAll(string(data), "/", `\/`)
	}
	encodings := []func(string) string{url.QueryEscape, url.PathEscape, html.EscapeString, quoted, func(text string) string { return quoted(quoted(text)) },
		func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[A-Z]{8}[/+&<>"é😀=]{0,4}[0-9]{8}`).Draw(t, "value")
		before, after := rapid.StringMatching(`[a-z%&\\ ]{0,5} `).Draw(t, "before"), rapid.StringMatching(`[a-z ]{0,5}`).Draw(t, "after")
		var r Redactor
		r.Add(value)
		for i, encode := range encodings {
			if clean := r.Text(encode(before + value + after)); !strings.Contains(clean, Redacted) || strings.Contains(clean, value[:8]) {
				t.Fatalf("encoding %d left %s", i, clean)
			}
		}
	})
}

func FuzzRedactor(f *testing.F) {
	f.Add("before %4", "s3cr3t/välue+", `\u00 &amp; after`)
	f.Fuzz(func(t *testing.T, before, value, after string) {
		// Each of the mark's own letters would still show.
		if len(value) < 6 || strings.ContainsAny(value, Redacted) || !utf8.ValidString(value) {
			value = "K3Y/ü" + strconv.Itoa(len(value)) + "&\"9"
		}
		var redactor Redactor
		redactor.Add(value)
		quoted, _ := json.Marshal(value)
		for _, form := range []string{value, url.QueryEscape(value), html.EscapeString(value), string(quoted[1 : len(quoted)-1])} {
			if got := redactor.Text(before + " " + form + " " + after); strings.Contains(got, value) || !strings.Contains(got, Redacted) {
				t.Errorf("%q as %q: got %q", value, form, got)
			}
		}
	})
}

func TestAValueIsClearedWithoutTheSpaceAroundIt(t *testing.T) {
	var redactor Redactor
	redactor.Add(" padded-value\n")
	if got := redactor.Text("<padded-value>"); got != "<"+Redacted+">" {
		t.Errorf("got %q", got)
	}
}

func TestAValueIsClearedWithoutTheInvisibleCharactersAroundIt(t *testing.T) {
	const visible = "padded-value"
	for _, padding := range []string{"\ufeff", "\u200b", "\u200d", "\u2060", "\u200e", "\u00ad", "\ufe0f", "\u3164", "\u2800", "\x00", "\xff\xfe", " \ufeff\r\n"} {
		for _, value := range []string{padding + visible, visible + padding, padding + visible + padding} {
			var redactor Redactor
			redactor.Add(value)
			for _, echo := range []string{visible, "?" + visible + "?", strconv.QuoteToASCII(readAsLatin1(value))} {
				if got := redactor.Text(echo); strings.Contains(got, visible) {
					t.Errorf("%q: got %q", value, got)
				}
			}
		}
	}
}

func TestAValueIsClearedWhenItsBytesAreReadAsLatin1(t *testing.T) {
	var redactor Redactor
	redactor.Add("split\u200bvalue")
	if got := redactor.Text(`<split\u00e2\u0080\u008bvalue>`); got != "<"+Redacted+">" {
		t.Errorf("got %q", got)
	}
}
