package clitest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kitbag/kitbag/internal/plan"
)

// Scripts runs each .txtar script in dir, with its work folder as the home. Scripts also have:
//
//	status N COMMAND...   run a command and require that exit status
//	expand FILE...        replace <<NAME>> in files by the script's variable NAME
//	snapshot NAME DIR     remember every name, mode and byte under DIR
//	unchanged NAME DIR    require that DIR is as remembered
//	absent TEXT DIR...    require that no file under DIR holds TEXT
//
//	row ACTION KIND NAME [TEXT]   require that row, holding TEXT, in the JSON plan just printed
//	replace FILE OLD NEW  edit a file; \n in either text is a line break
//
// $CANARY is an invented GitHub token, and $CANARY2 another.
func Scripts(t *testing.T, dir string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, homeVariables(env.WorkDir)...)
			env.Setenv("CANARY", Canary(1))
			env.Setenv("CANARY2", Canary(2))
			env.Values[snapshotsKey{}] = map[string]Snapshot{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "expand": expand, "snapshot": snapshot, "unchanged": unchanged, "absent": absent,
			"row": row, "replace": replace,
		},
	})
}

// Canary returns the nth invented GitHub token. It is assembled here so that scanners stay quiet.
func Canary(n int) string {
	return "gh" + "p_" + "R7kq2Lm9XwB4tZc8Hn3VdY6sPj1FgA" + strconv.Itoa(538190+n)
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		pieces := strings.Split(ts.ReadFile(file), "<<")
		for i, piece := range pieces[1:] {
			name, rest, _ := strings.Cut(piece, ">>")
			pieces[i+1] = ts.Getenv(name) + rest
		}
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(strings.Join(pieces, "")), 0o644))
	}
}

type snapshotsKey struct{}

func snapshot(ts *testscript.TestScript, _ bool, args []string) {
	taken, err := Take(ts.MkAbs(args[1]))
	ts.Check(err)
	ts.Value(snapshotsKey{}).(map[string]Snapshot)[args[0]] = taken
}

func unchanged(ts *testscript.TestScript, negated bool, args []string) {
	before, ok := ts.Value(snapshotsKey{}).(map[string]Snapshot)[args[0]]
	if !ok {
		ts.Fatalf("no snapshot named %s", args[0])
	}
	now, err := Take(ts.MkAbs(args[1]))
	ts.Check(err)
	if difference := before.Diff(now); (difference == "") == negated {
		ts.Fatalf("against the snapshot:\n%s", difference)
	}
}

func absent(ts *testscript.TestScript, _ bool, args []string) {
	for _, dir := range args[1:] {
		files, err := Take(ts.MkAbs(dir))
		ts.Check(err)
		for name, content := range files {
			if strings.Contains(content, args[0]) {
				ts.Fatalf("%s holds %q", filepath.Join(dir, name), args[0])
			}
		}
	}
}

func row(ts *testscript.TestScript, negated bool, args []string) {
	var report plan.Report
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	found := slices.ContainsFunc(report.Rows, func(row plan.Row) bool {
		text := fmt.Sprintf("%s %s %s unenforced=%t", row.To, row.Reason, row.Notes, row.Unenforced)
		return string(row.Action) == args[0] && string(row.Kind) == args[1] && row.Name == args[2] && strings.Contains(text, strings.Join(args[3:], " "))
	})
	if found == negated {
		ts.Fatalf("row found: %t", found)
	}
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, old := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n")
	if !strings.Contains(text, old) {
		ts.Fatalf("%s lacks %q:\n%s", args[0], old, text)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, old, strings.ReplaceAll(args[2], `\n`, "\n"), 1)), 0o644))
}
