package edit

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"
)

var awkward = []string{"", "on", "n", "0755", "12:30", "1_000", "1.10", "2027-01-02", "~", "*a", "@b", "%c", "=", "<<", "[${X}]",
	"a: b #c", " lead", "two\nlines", "é😀", "\u2028", "\x1b[0m", `"q'`, `back\slash`, "- x", "null", "a.b", "plain"}

func randomValue(r *rand.Rand, depth int) any {
	switch n := r.IntN(8); {
	case n == 0:
		return r.Int64N(1000)
	case n == 1:
		return r.IntN(2) == 0
	case n == 2 && depth < 3:
		list := []any{}
		for range r.IntN(4) {
			list = append(list, randomValue(r, depth+1))
		}
		return list
	case n < 5 && depth < 3:
		m := Map{}
		for range r.IntN(4) {
			m.Set(awkward[r.IntN(len(awkward))], randomValue(r, depth+1))
		}
		return m
	}
	return awkward[r.IntN(len(awkward))]
}

// randomOp returns an edit of something at or below path.
func randomOp(r *rand.Rand, value any, path []string) Op {
	if list, ok := value.([]any); ok {
		op := Op{Verb: Append, Path: path, Value: randomValue(r, 1)}
		if len(list) > 0 {
			op.Verb, op.Old = Append+Verb(r.IntN(3)), list[r.IntN(len(list))]
			op.Before = []any{nil, op.Old}[r.IntN(2)]
		}
		return op
	}
	m := value.(Map)
	if len(m) == 0 || r.IntN(4) == 0 {
		return set(randomValue(r, 0), append(path, awkward[r.IntN(len(awkward))])...)
	}
	pair := m[r.IntN(len(m))]
	if _, _, open := members(pair.Value); open && r.IntN(4) > 0 {
		return randomOp(r, pair.Value, append(path, pair.Key))
	}
	return Op{Verb: Verb(r.IntN(2)), Path: append(path, pair.Key), Value: randomValue(r, 1), Prune: r.IntN(2)}
}

var samples = map[Syntax][]string{
	YAML: {"", "# KEEP\n", "# KEEP\nmodel: m   # c\nmcp_servers:\n    a:\n        args: [x, 'y']\n        # KEEP\n        env: {A: b}\n    b: {}\nl:\n- k: 1\n  j: |\n    text\n- - 1\n  - 2\ne:\n# KEEP\nf: [\n  a, # c\n  b,\n]\n",
		"---\r\na:\r\n  - 1\r\n# KEEP\r\nb: >-\r\n  folded\r\n  text\r\n...\r\n", "{a: 1, b: [2]}"},
	JSON: {"", "{}", "// KEEP\n{\n\t\"a\": [1, 2, {\"b\": []}], // c\n\t\"m\": {\n\t\t\"x\": \"y\",\n\t},\n\t/* KEEP */\n\t\"z\": { }\n}\n", `{"a":{"b":[1,2]},"c":"d"}`,
		"{\r\n  \"a\": [\r\n    1\r\n    , 2\r\n  ]\r\n}"},
	TOML: {"", "# KEEP\n\n[t]\n", "k = 1\nd.a = 'x'\nd.b.c = [1,\n 2]\n# KEEP\n[s.a]\ncommand = \"x\" # c\nenv = { A = \"b\", c.d = 1 }\n\n[other]\n# KEEP\n[s.b.env]\nK = '''\nv'''\n[[r]]\nn = 1\n[r.sub]\nm = 2\n[[r]]\nn = 2",
		"a = [\r\n  'x', # c\r\n]\r\n[b]\r\nc = 1\r\n"},
}

func TestRandomEditsGiveTheIntendedValue(t *testing.T) {
	for syntax, sources := range samples {
		for seed := range uint64(1500) {
			r := rand.New(rand.NewPCG(seed, 1))
			src := sources[int(seed)%len(sources)]
			d, err := Parse(syntax, []byte(src))
			if err != nil {
				t.Fatal(err)
			}
			for range 5 {
				op := randomOp(r, d.Root(), nil)
				after, err := d.Apply(op)
				if err != nil {
					intended, _ := carryOut(d.root, []Op{op})
					t.Fatalf("%s seed %d: %+v: %v\n%s\n-- gave --\n%s", syntax, seed, op, err, d.src, d.render(compare(d.root, intended)))
				}
				if after.eol == d.eol && strings.Contains(strings.ReplaceAll(after.src, d.eol, ""), "\n") {
					t.Fatalf("%s seed %d mixed line ends: %q", syntax, seed, after.src)
				}
				d = after
			}
			text := string(d.Bytes())
			if strings.Count(text, "KEEP") != strings.Count(src, "KEEP") {
				t.Fatalf("%s seed %d lost a comment:\n%s", syntax, seed, text)
			}
			var other map[string]any
			switch syntax {
			case TOML:
				err = toml.Unmarshal(d.Bytes(), &other)
			case YAML:
				err = yaml.Unmarshal(d.Bytes(), &other)
			}
			if err != nil {
				t.Fatalf("%s seed %d: the library refuses the result: %v\n%s", syntax, seed, err, text)
			}
		}
	}
}

func TestAddingThenDeletingRestoresTheBytes(t *testing.T) {
	for syntax, sources := range samples {
		for seed := range uint64(200) {
			src := sources[2+int(seed)%2]
			d, _ := Parse(syntax, []byte(src))
			key := fmt.Sprint("new", seed)
			added, err := d.Apply(set(randomValue(rand.New(rand.NewPCG(seed, 2)), 0), key))
			if err == nil {
				d, err = added.Apply(Op{Verb: Delete, Path: []string{key}})
			}
			if err != nil || string(d.Bytes()) != src {
				t.Fatalf("%s seed %d: %v\n%s", syntax, seed, err, d.Bytes())
			}
		}
	}
}

// FuzzEdit holds every parser to an error or a value, and every editor to an error or the intended value.
func FuzzEdit(f *testing.F) {
	for _, sources := range samples {
		for _, src := range sources {
			f.Add(src, uint64(1))
		}
	}
	f.Add("{a: 0x1F, 'b': [.5, +Infinity,], /* c */ é: '\\x41\\\n'}", uint64(2))
	f.Add("A=1\nexport B='x\ny' # c\n§\n<!-- kitbag:begin a -->\nx\n<!-- kitbag:end a -->", uint64(3))
	f.Fuzz(func(t *testing.T, src string, seed uint64) {
		SplitFrontmatter(src)
		_, _ = SetFrontmatter([]byte(src), "name", "x")
		_, _ = ParseOnly(JSON5, []byte(src), func(path []string) bool { return len(path) < 2 })
		for _, syntax := range []Syntax{YAML, JSON, JSON5, TOML, Dotenv, Blocks, Entries, Lines} {
			d, err := Parse(syntax, []byte(src))
			if err != nil {
				continue
			}
			if string(d.Bytes()) != src {
				t.Fatalf("%s does not give back its bytes: %q", syntax, d.Bytes())
			}
			op := randomOp(rand.New(rand.NewPCG(seed, 3)), d.Root(), nil)
			if after, err := d.Apply(op); err == nil && op.Verb == Set {
				if got, _ := after.Get(op.Path...); !Equal(got, op.Value) {
					t.Fatalf("%s holds %v after %+v", syntax, got, op)
				}
			}
		}
	})
}
