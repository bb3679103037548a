package secret

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kitbag/kitbag/internal/edit"
)

// markFindings returns a row of testdata/places.txt with «» around each finding.
func markFindings(place, text string) string {
	mark := func(text string, spans []Span) string {
		for _, span := range slices.Backward(spans) {
			text = text[:span.Start] + "«" + text[span.Start:span.End] + "»" + text[span.End:]
		}
		return text
	}
	switch place {
	case "field":
		name, value, _ := strings.Cut(text, " ")
		return name + " " + mark(value, InField(name, value))
	case "args":
		words := strings.Fields(text)
		for i, spans := range inArguments(words[0], words[1:]) {
			words[i+1] = mark(words[i+1], spans)
		}
		return strings.Join(words, " ")
	case "rule":
		return mark(text, findInCommand(text))
	case "prose":
		return mark(text, Find(text, Likely))
	}
	return mark(text, Find(text, Unmistakable))
}

// Each row is tried with many values. A random value now and then reads like words, so a few may be missed.
func TestPlaces(t *testing.T) {
	const tries, mostWrong = 100, 4
	r := rand.New(rand.NewPCG(3, 3))
	unmark := strings.NewReplacer("«", "", "»", "")
	for _, row := range table(t, "places.txt") {
		var wrong []string
		for range tries {
			place, want, _ := strings.Cut(invent(r, strings.ReplaceAll(row, `\n`, "\n")), " ")
			got := markFindings(place, unmark.Replace(want))
			if got != want {
				wrong = append(wrong, got)
			}
		}
		if len(wrong) > mostWrong {
			t.Errorf("%s\nis wrong %d times in %d, as in %s", row, len(wrong), tries, wrong[0])
		}
	}
}

// A text may end anywhere, even in the middle of what a step is reading.
func TestPiecesOfRowsAreSafeToRead(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	plain := strings.NewReplacer("«", "", "»", "", `\n`, "\n")
	for _, row := range table(t, "places.txt") {
		text := plain.Replace(invent(r, row))
		for i := range len(text) {
			for _, piece := range []string{text[:i], text[i:], text[:i] + text[i+1:]} {
				replace(piece, findInCommand(piece))
				replace(piece, InField("token", piece))
				inArguments("", strings.Split(piece, " "))
			}
		}
	}
}

func TestSettingsPackedInBase64(t *testing.T) {
	key := invent(rand.New(rand.NewPCG(4, 4)), "{a24}")
	for settings, want := range map[string]int{`{"apiKey":"` + key + `"}`: 1, `{"region":"eu-central-1","debug":true}`: 0} {
		address := "https://a.test/mcp?config=" + base64.StdEncoding.EncodeToString([]byte(settings))
		if got := len(InField("url", address)); got != want {
			t.Errorf("%d findings in %s, want %d", got, settings, want)
		}
	}
}

func TestAListIsMaskedAsItsCommandsArguments(t *testing.T) {
	server := edit.FromJSON(`{"command": "/usr/bin/redis-cli", "args": ["-a", "sunflower", "ping"]}`)
	masked, referring := edit.Texts(MaskValue(server, ""), "args"), edit.Texts(Refer(server, "sunflower", "$X"), "args")
	if !slices.Equal(masked, []string{"-a", Redacted, "ping"}) || !slices.Equal(referring, []string{"-a", "$X", "ping"}) {
		t.Errorf("got %q and %q", masked, referring)
	}
}

// Each takes well under a second. A step that rereads the text for each cue takes most of a minute.
func TestRepeatsTakeLinearTime(t *testing.T) {
	for _, piece := range []string{
		"token=", "password: ", "key", `password="`, "pw ", "mysql -p", "curl -u $(", "-u -p ", "://", "a://b:", "://a/b?c=", "@", "a:b@", "1",
		"| password ", "| pw |\n|-|\n", "-----BEGIN PRIVATE KEY", "eyJ", "login(", `login("`, "log in ", "identified by ",
		"密码", "密码是a", "парольa", "echo a \\\n",
	} {
		text := strings.Repeat(piece, 1<<19/len(piece))
		began := time.Now()
		Find(text, Likely)
		took := time.Since(began)
		t.Logf("%q: %v", piece, took)
		if took > 15*time.Second {
			t.Errorf("half a megabyte of %q took %v", piece, took)
		}
	}
}
