package secret

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmnopqrstuvwxyz"

var (
	alphabets = map[byte]string{'a': letters, 'b': letters + "-_", 'u': letters[:36], 'd': "0123456789", 'h': "0123456789abcdef", 'l': letters[36:]}
	blank     = regexp.MustCompile(`\{[abudhl]\d+\}`)
)

// invent fills in a format, so that no file holds anything like a real credential.
func invent(r *rand.Rand, format string) string {
	for strings.Contains(format, "{p}") {
		passwords := []string{"Velvet{}Otter{d2}", "Harbor{d4}!", "{a5}#{a4}{d1}", "{a11}{d1}", "Maple-Tundra-{d2}", "c0pper_F1nch{d1}"}
		format = strings.Replace(format, "{p}", passwords[r.IntN(len(passwords))], 1)
	}
	return blank.ReplaceAllStringFunc(strings.ReplaceAll(format, "{}", ""), func(mark string) string {
		length, _ := strconv.Atoi(mark[2 : len(mark)-1])
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabets[mark[1]][r.IntN(len(alphabets[mark[1]]))]
		}
		return string(text)
	})
}

func table(t testing.TB, name string) (rows []string) {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if line[0] != '#' && line[0] != '\n' {
			rows = append(rows, strings.TrimSpace(line))
		}
	}
	return rows
}

func TestDetectionRates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	inSkill := func(text string) string { return replace(text, Find(text, Unmistakable)) }
	inArgument := func(text string) string { return MaskValue(text, "").(string) }
	places := []struct {
		text  string
		named bool
		clean func(string) string
	}{
		{"Use % for the staging account.", false, inSkill},
		{"curl https://api.example.test/v1/%/items", false, inSkill},
		{"export SERVICE_API_KEY=%", true, inSkill},
		{`{"accessToken": "%"}`, true, inSkill},
		{"- **API key:** `%`", true, MaskProse},
		{`curl -H "Authorization: Bearer %"`, true, MaskProse},
		{"https://mcp.example.test/sse?apiKey=%&v=2", true, inArgument},
		{"server --auth-token % --port 80", true, inArgument},
	}
	tried, missed := 0, 0
	for _, row := range table(t, "secrets.txt") {
		format, needsName := strings.CutPrefix(row, "named ")
		for _, place := range places {
			if needsName && !place.named {
				continue
			}
			value := invent(r, format)
			tried++
			if clean := place.clean(strings.Replace(place.text, "%", value, 1)); strings.Contains(clean, value[len(value)-10:]) {
				missed++
				t.Logf("missed %s in %s", format, place.text)
			}
		}
	}
	innocent, alarms := table(t, "innocent.txt"), 0
	for _, row := range innocent {
		kind, text, _ := strings.Cut(invent(r, row), " ")
		spans := append(Find(text, Likely), Find(text, Unmistakable)...)
		if kind == "field" {
			name, value, _ := strings.Cut(text, " ")
			spans = InField(name, value)
		}
		if len(spans) > 0 {
			alarms++
			t.Logf("false alarm: %s", row)
		}
	}
	t.Logf("found %d of %d; %d false alarms in %d", tried-missed, tried, alarms, len(innocent))
	if tried < 150 || len(innocent) < 150 || missed*100 > tried || alarms*100 >= len(innocent) {
		t.Error("below 99% found, or 1% false alarms")
	}
}

func TestPasswordsAndKeys(t *testing.T) {
	body := invent(rand.New(rand.NewPCG(2, 2)), "{a64}\n{a64}")
	for text, want := range map[string]string{
		"postgres://app:p@ss1word@db/app":                            "postgres://app:[redacted]@db/app",
		"The staging password: tiger2024!":                           "The staging password: [redacted]",
		"Server=db;User Id=sa;Password=Tr0ub4dor;":                   "Server=db;User Id=sa;Password=[redacted];",
		"-----BEGIN " + "PRIVATE KEY-----\n" + body + "\n-----END X": "-----BEGIN " + "PRIVATE KEY-----\n[redacted]\n-----END X",
	} {
		if got := MaskProse(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDifferentSecretsNeverShareAVariable(t *testing.T) {
	server := func(name string, value kit.Template) kit.Server {
		return kit.Server{Item: kit.Item{Name: name}, Env: []kit.Field{{Name: "API_KEY", Value: value}}}
	}
	variables := func(namer *Namer, servers ...kit.Server) (names []string) {
		for _, s := range Scrub(&kit.Kit{Servers: servers}, "source", namer).Servers {
			names = append(names, s.Env[0].Value.String())
		}
		return names
	}
	one, two := kit.Literal("first"), kit.Literal("second")
	namer := NewNamer(nil)
	for _, c := range []struct {
		got  []string
		want string
	}{
		{variables(namer, server("a", one), server("b", two), server("c", one)), "${API_KEY} ${B_API_KEY} ${API_KEY}"},
		{variables(NewNamer(namer.Assigned()), server("b", two)), "${B_API_KEY}"},
		{variables(NewNamer(namer.Assigned()), server("a", one), server("c", two)), "${API_KEY} ${C_API_KEY}"},
		{variables(NewNamer(nil), server("a", one), server("b", kit.Reference("API_KEY"))), "${A_API_KEY} ${API_KEY}"},
	} {
		if got := strings.Join(c.got, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`a://u:p@h --token "x1y2z3" key=\"v\" -----BEGIN PRIVATE KEY----- 1234567890:AA` + letters)
	for _, row := range table(f, "places.txt") {
		f.Add(strings.NewReplacer("«", "", "»", "", `\n`, "\n").Replace(invent(rand.New(rand.NewPCG(5, 5)), row)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		inArguments("", strings.Split(text, " "))
		for _, spans := range [][]Span{findInCommand(text), findInBinary(text), Find(text, Likely), Find(text, Unmistakable), InField("token", text)} {
			end := 0
			for _, span := range spans {
				if span.Start < end || span.End <= span.Start || span.End > len(text) {
					t.Fatalf("bad spans %v", spans)
				}
				end = span.End
			}
		}
	})
}
