package shell

import (
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	// Words are joined by "|", and one that is not literal is marked "?".
	for line, want := range map[string]string{
		`mysql -u root -p'a b'`:        `mysql|-u|root|-p'a b'`,
		"curl \\\n  -u \"a:b\" | jq .": `curl|-u|"a:b"`,
		`echo "$HOME/x" $(id -u) '$1'`: `echo|?"$HOME/x"|?$(id -u)|'$1'`,
		`ls -l # and more`:             `ls|-l`,
		`ls -l; rm x`:                  `ls|-l`,
		`ls -l "never closed`:          `ls|-l`,
		`écho ü x`:                     `écho|ü|x`,
		``:                             ``,
	} {
		var got []string
		for _, word := range Words(line) {
			text := line[word.Start:word.End]
			if !word.Literal {
				text = "?" + text
			}
			got = append(got, text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func FuzzWordsAreInOrder(f *testing.F) {
	f.Add("a \"b $c\" \\\n 'd' `e` ${f:-g} | h")
	f.Fuzz(func(t *testing.T, line string) {
		end := 0
		for _, word := range Words(line) {
			if word.Start < end || word.End <= word.Start || word.End > len(line) {
				t.Fatalf("%q has a word at %v", line, word)
			}
			end = word.End
		}
	})
}
