package edit

import (
	"strings"
	"testing"
	"time"
)

func set(value any, path ...string) Op { return Op{Verb: Set, Path: path, Value: value} }

func push(value any, path ...string) Op { return Op{Verb: Append, Path: path, Value: value} }

func TestEditsTouchOnlyTheirValue(t *testing.T) {
	server := Map{{Key: "command", Value: "npx"}, {Key: "args", Value: []any{"-y"}}}
	for _, c := range []struct {
		name     string
		syntax   Syntax
		src      string
		op       Op
		expected string
	}{
		{"four spaces and comments", YAML, "# top\nmcp_servers:\n    a:   # mine\n        url: x\n    # b: off\nmodel: m\n", set(server, "mcp_servers", "n1"),
			"# top\nmcp_servers:\n    a:   # mine\n        url: x\n    n1:\n        command: \"npx\"\n        args:\n            - \"-y\"\n    # b: off\nmodel: m\n"},
		{"empty flow map", YAML, "s: {} # none\nz: 1\n", set("v", "s", "k"), "s: # none\n  k: \"v\"\nz: 1\n"},
		{"empty value", YAML, "s:\nz: 1", push("v", "s"), "s:\n  - \"v\"\nz: 1"},
		{"block scalar", YAML, "a: |\n  one\n  two\nb: 1\n", set("a: b #c", "a"), "a: \"a: b #c\"\nb: 1\n"},
		{"flow list", YAML, "l: [a, b] # c\n", push("c", "l"), "l: [a, b, \"c\"] # c\n"},
		{"unindented list, CRLF, BOM", YAML, utf8BOM + "l:\r\n- a\r\n", push("on", "l"), utf8BOM + "l:\r\n- a\r\n- \"on\"\r\n"},
		{"comments outlive a key", YAML, "s:\n  # why\n  a: 1\nz: 1\n", Op{Verb: Delete, Path: []string{"s", "a"}, Prune: 1}, "  # why\nz: 1\n"},
		{"merged key", YAML, "d: &d {a: 1}\ns:\n  <<: *d\n  b: 2\n", set(3, "s", "a"), "d: &d {a: 1}\ns:\n  <<: *d\n  b: 2\n  a: 3\n"},
		{"tabs and a comment", JSON, "{\n\t\"a\": 1 // one\n}\n", set([]any{"x"}, "b"), "{\n\t\"a\": 1, // one\n\t\"b\": [\n\t\t\"x\"\n\t]\n}\n"},
		{"trailing comma", JSON, "{\"l\": [\n  1,\n]}", push(2, "l"), "{\"l\": [\n  1,\n  2,\n]}"},
		{"last key", JSON, "{\n  \"a\": 1,\n  \"b\": 2\n}\n", Op{Verb: Delete, Path: []string{"b"}}, "{\n  \"a\": 1\n}\n"},
		{"ordered map", JSON, `{"z": "deny"}`, Op{Verb: Set, Path: []string{"a"}, Value: "allow", Before: "z"}, `{"a": "allow", "z": "deny"}`},
		{"beside its siblings", TOML, "[mcp_servers.mine]\ncommand = 'x' # c\n\n[features]\nf = true\n", set(server, "mcp_servers", "a.b"),
			"[mcp_servers.mine]\ncommand = 'x' # c\n\n[mcp_servers.\"a.b\"]\ncommand = \"npx\"\nargs = [\"-y\"]\n\n[features]\nf = true\n"},
		{"first top-level key", TOML, "# about\n\n# table\n[t]\n", set(1, "k"), "# about\n\nk = 1\n# table\n[t]\n"},
		{"dotted keys", TOML, "a.b = 1\n[t]\n", set(Map{{Key: "x", Value: 1}}, "a", "c"), "a.b = 1\na.c = { x = 1 }\n[t]\n"},
		{"comments stay", Dotenv, "# keys\nexport A=1 # one\n", set("p w$", "A"), "# keys\nexport A=\"p w$\" # one\n"},
		{"after its neighbour", Entries, "a\n§\nc", Op{Verb: Append, Value: "b\n\nb", After: "a"}, "a\n§\nb\n\nb\n§\nc"},
		{"new block", Blocks, "# Mine\n", set("text", "x"), "# Mine\n\n<!-- kitbag:begin x -->\ntext\n<!-- kitbag:end x -->\n"},
	} {
		t.Run(string(c.syntax)+" "+c.name, func(t *testing.T) {
			d, err := Parse(c.syntax, []byte(c.src))
			if err == nil {
				d, err = d.Apply(c.op)
			}
			if err != nil {
				t.Fatal(err)
			}
			if got := string(d.Bytes()); got != c.expected {
				t.Errorf("got\n%s\nwant\n%s", got, c.expected)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [xxxxxxxxxxxxxxxx]\n"
	for i := 'a'; i < 'z'; i++ {
		bomb += string(i+1) + "0: &" + string(i+1) + "0 [" + strings.Repeat("*"+string(i)+"0,", 9) + "]\n"
	}
	for _, c := range []struct {
		syntax     Syntax
		src, cause string
	}{
		{YAML, "a: 1\na: 2\n", `line 2: duplicate key "a"`},
		{JSON, "{\"a\": 1,\n\"a\": 2}", `line 2: duplicate key "a"`},
		{TOML, "a = 1\na = 2\n", `line 2: duplicate key "a"`},
		{JSON, "{\"a\": {\n", "the file ends early"},
		{YAML, "s: text\n", "s must be a map"},
		{YAML, "s: &s {a: 1}\nt: *s\n", "alias"},
		{YAML, bomb, "aliases expand"},
		{JSON, `{"a":` + strings.Repeat("[", 100000), "nested more than"},
		{YAML, "a: " + strings.Repeat("[", 100000), "nested more than"},
		{TOML, "a = " + strings.Repeat("[", 100000), "line 1"},
		{JSON, "{\"a\": \"\xff\"}", "not valid UTF-8"},
	} {
		d, err := Parse(c.syntax, []byte(c.src))
		if err == nil {
			_, err = d.Apply(set(1, "s", "k"))
		}
		if err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s %.30q: got %v, want %q", c.syntax, c.src, err, c.cause)
		}
	}
}

func TestYAMLIsReadAsVersion11(t *testing.T) {
	d, err := Parse(YAML, []byte("l: [on, No, 0755, 12:30, 1_000, 1.10, ~, 'yes', "+time.DateOnly+"]\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := d.Get("l"); !Equal(got, []any{true, false, 493, 750, 1000, 1.1, nil, "yes", time.DateOnly}) {
		t.Errorf("got %v", got)
	}
}

func TestFrontmatterIsReadLeniently(t *testing.T) {
	text := "---\ndescription: a : b\nglobs: *.ts,**/*.go\nargument-hint: [ticket-id]\n---\nBody\n"
	fields, body, line := SplitFrontmatter(text)
	want := Map{{Key: "description", Value: "a : b"}, {Key: "globs", Value: "*.ts,**/*.go"}, {Key: "argument-hint", Value: "[ticket-id]"}}
	if !Equal(fields, want) || body != "Body\n" || line != 6 {
		t.Errorf("got %v, %q, %d", fields, body, line)
	}
	if again, _, _ := SplitFrontmatter(JoinFrontmatter(fields, body)); !Equal(again, want) {
		t.Errorf("round trip gave %v", again)
	}
	changed, err := SetFrontmatter([]byte(text), "description", "123")
	if want := strings.Replace(text, "a : b", `"123"`, 1); err != nil || string(changed) != want {
		t.Errorf("got %q, %v", changed, err)
	}
}
