// Package layout makes an adapter out of data: where an agent keeps each kind of item, and in which dialect.
package layout

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Layout describes one agent.
type Layout struct {
	Name, Title, Checked string
	Aliases              []string
	// Home finds the agent's own folder.
	Home func(*disk.Reader) string
	// Relocate, if set, adds the files that lie outside that folder.
	Relocate func(*disk.Reader, agent.Query, *agent.Place)
	// Credentials are never opened.
	Credentials []Path
	// Marks and ProjectMarks show that the agent is in use. The default for Marks is its folder.
	Marks, ProjectMarks []Path
	// Telltales are files of which one shows that a folder is this agent's.
	Telltales []string
	// User and Project are the parts of each scope. Servers come before the approvals that they feed.
	User, Project []Part
}

// Part is where and how an agent keeps some kinds of item.
type Part interface {
	// Takes lists the kinds that Write can carry.
	Takes() []kit.Kind
	Read(*Reading)
	// Write takes the items that it deals with out of the rest.
	Write(*Writing)
}

// HomeAt finds a home by an environment variable, else under the user's home.
func HomeAt(variable, name string) func(*disk.Reader) string {
	return func(d *disk.Reader) string {
		if variable != "" && d.Getenv(variable) != "" {
			return d.Expand(d.Getenv(variable), "")
		}
		return filepath.Join(d.Home, name)
	}
}

// Path is slash-separated, and starts from the project or, at user scope, the agent's home.
// "~/" starts from the user's home, "$home/" from the agent's at either scope, and "$NAME" is one of the place's files.
// Alternatives follow after "|": the first that exists is meant, else the last.
type Path string

// In returns the path at a place.
func (p Path) In(d *disk.Reader, place agent.Place) (path string) {
	for name := range strings.SplitSeq(string(p), "|") {
		switch first, rest, _ := strings.Cut(name, "/"); {
		case first == "~":
			path = filepath.Join(cmp.Or(place.Files["~"], d.Home), rest)
		case first == "$home":
			path = place.Path(rest)
		case strings.HasPrefix(first, "$"):
			path = filepath.Join(place.Files[first[1:]], rest)
		default:
			path = filepath.Join(place.Dir(), name)
		}
		if !strings.Contains(string(p), "|") || d.Exists(path) {
			break
		}
	}
	return path
}

// File is a configuration file.
type File struct {
	Path   Path
	Syntax edit.Syntax
	// Strict agents ignore a JSON file that has a comment or a trailing comma.
	Strict bool
	// Only, if set, picks the keys to read from a file that also holds account state. Its other keys get no rows.
	Only func(keys []string) bool
}

// JSON returns a JSON file that may have comments.
func JSON(path Path) File { return File{Path: path, Syntax: edit.JSON} }

// Agent returns the adapter.
func (l *Layout) Agent() *agent.Agent {
	return &agent.Agent{
		Name: l.Name, Title: l.Title, Aliases: l.Aliases, Checked: l.Checked, Takes: takes(l.User), TakesInProject: takes(l.Project),
		Telltales: l.Telltales, Locate: l.locate, Installed: l.installed, Read: l.read, SkillRoots: l.skillRoots, Examine: l.examine,
		NewWriter: func(t *agent.Target) agent.Writer { return NewWriter(t, l.Title, l.parts(t.Place)) },
		Credentials: func(d *disk.Reader, place agent.Place) (paths []string) {
			for _, path := range l.Credentials {
				paths = append(paths, path.In(d, place))
			}
			return paths
		},
	}
}

func takes(parts []Part) []kit.Kind {
	return slices.DeleteFunc(slices.Clone(kit.Kinds), func(kind kit.Kind) bool {
		return !slices.ContainsFunc(parts, func(part Part) bool { return slices.Contains(part.Takes(), kind) })
	})
}

func (l *Layout) parts(place agent.Place) []Part {
	if place.Project != "" {
		return l.Project
	}
	return l.User
}

func (l *Layout) locate(d *disk.Reader, q agent.Query) (agent.Place, error) {
	place := agent.Place{Agent: l.Name, Root: l.Home(d), Project: q.Project, Files: map[string]string{}}
	if q.Dir != "" && q.Dir != place.Root {
		// A copy of a home must not be mixed with this machine's shared folders.
		place.Root, place.Files["~"] = q.Dir, filepath.Dir(q.Dir)
	}
	if l.Relocate != nil {
		l.Relocate(d, q, &place)
	}
	return place, nil
}

func (l *Layout) installed(d *disk.Reader, place agent.Place) bool {
	marks := l.Marks
	if place.Project != "" {
		marks = l.ProjectMarks
	} else if marks == nil {
		marks = []Path{"."}
	}
	return slices.ContainsFunc(marks, func(mark Path) bool { return d.Exists(mark.In(d, place)) })
}

func (l *Layout) skillRoots(d *disk.Reader, place agent.Place) (roots []agent.SkillRoot) {
	for _, part := range l.parts(place) {
		if skills, ok := part.(Skills); ok {
			roots = append(roots, skills.roots(d, place)...)
		}
	}
	return roots
}

func (l *Layout) read(s *agent.Source) { Read(s, l.Title, l.parts(s.Place)) }

// examine reads the place again for what the agent would ignore.
func (l *Layout) examine(s *agent.Source) []agent.Finding {
	again := *s
	again.Kit = &kit.Kit{}
	return Read(&again, l.Title, slices.DeleteFunc(slices.Clone(l.parts(s.Place)), func(part Part) bool { _, slow := part.(Skills); return slow }))
}

// Reading is one pass over the parts of a source.
type Reading struct {
	*agent.Source
	Title    string
	configs  map[string]*agent.Config
	open     []*agent.Config // those whose other keys get rows
	texts    map[string]bool // the resolved paths of the texts read so far
	findings []agent.Finding
}

// Read fills a source's kit from its parts, and returns what the agent itself would stumble over.
func Read(s *agent.Source, title string, parts []Part) []agent.Finding {
	r := &Reading{Source: s, Title: title, configs: map[string]*agent.Config{}, texts: map[string]bool{}}
	for _, part := range parts {
		part.Read(r)
	}
	for _, config := range r.open {
		config.LeaveRest("a setting of " + title + " itself")
	}
	return r.findings
}

// At returns a path in the source.
func (r *Reading) At(path Path) string { return path.In(r.Disk, r.Place) }

// Config parses a file, once. If it cannot be read, the given kinds are incomplete.
func (r *Reading) Config(file File, holds ...kit.Kind) *agent.Config {
	path := r.At(file.Path)
	if config := r.configs[path]; config != nil {
		for i, leftover := range r.Kit.Leftovers {
			if leftover.From.Path == path && leftover.Blinds != nil && config.Unread {
				r.Kit.Leftovers[i].Blinds = slices.Concat(leftover.Blinds, holds)
				if leftover.Kind != holds[0] {
					r.Kit.Leftovers[i].Kind = kit.KindSetting
				}
			}
		}
		return config
	}
	var config *agent.Config
	if file.Only == nil {
		config = r.ReadConfig(file.Syntax, path, holds...)
		r.open = append(r.open, config)
	} else {
		data, err := r.Disk.ReadFile(path)
		document, failure := edit.ParseOnly(file.Syntax, data, file.Only)
		config = r.NewConfig(path, document, cmp.Or(err, failure), holds...)
	}
	if line := config.Lenient(); file.Strict && line > 0 {
		r.findings = append(r.findings, agent.Finding{Code: "config.ignored", Severity: agent.High, At: kit.Origin{Path: path, Line: line},
			Message: r.Title + " ignores this whole file, because it has a comment or a trailing comma", Fix: "Remove that."})
	}
	r.configs[path] = config
	return config
}

type writer struct {
	*agent.Target
	title  string
	parts  []Part
	blocks map[string]*agent.Blocks
	shelf  *agent.Shelf
}

// NewWriter returns a writer for the given parts.
func NewWriter(t *agent.Target, title string, parts []Part) agent.Writer {
	return &writer{Target: t, title: title, parts: parts, blocks: map[string]*agent.Blocks{}}
}

// Writing is one source on its way through the parts of a target.
type Writing struct {
	*writer
	In  agent.Input
	Out *plan.Output
	// Rest is what no part has dealt with yet.
	Rest *kit.Kit
}

func (w *writer) Render(in agent.Input) plan.Output {
	var out plan.Output
	rest, kinds := *in.Kit, takes(w.parts)
	if !slices.Contains(kinds, kit.KindCommand) {
		rest.Skills, rest.Commands = slices.Concat(rest.Skills, convert.Commands(&out, in)), nil
	}
	if !slices.Contains(kinds, kit.KindSubagent) {
		rest.Skills, rest.Subagents = slices.Concat(rest.Skills, convert.Subagents(&out, in)), nil
	}
	for _, part := range w.parts {
		part.Write(&Writing{w, in, &out, &rest})
	}
	scope := "user"
	if w.Project != "" {
		scope = "project"
	}
	out.LeaveKit(&rest, w.title+" has no place for it at "+scope+" scope")
	return out
}

// At returns a path in the target.
func (w *Writing) At(path Path) string { return path.In(w.Disk, w.Place) }

// Open returns a file to put slots in and what it holds now, or why the agent would not load it.
func (w *Writing) Open(file File) (plan.File, any, error) {
	at := plan.File{Path: w.At(file.Path), Syntax: file.Syntax}
	document, err := w.State.Document(at)
	if err != nil {
		return at, nil, err
	}
	if line := document.Lenient(); file.Strict && line > 0 {
		return at, nil, &disk.Error{Path: w.Disk.Show(at.Path), Line: line,
			Err: errors.New("has a comment or a trailing comma, so " + w.title + " ignores the whole file; remove that and run the command again")}
	}
	return at, document.Root(), nil
}

// Into has write add slots to a file. If the agent would not load the file, their items get errors instead.
func (w *Writing) Into(file File, write func(at plan.File, current any)) {
	at, current, err := w.Open(file)
	first := len(w.Out.Slots)
	write(at, current)
	added := w.Out.Slots[first:]
	if err != nil {
		for i, slot := range added {
			if i == 0 || slot.Item.Name != added[i-1].Item.Name {
				w.Out.Fail(slot.Item, err)
			}
		}
		w.Out.Slots = w.Out.Slots[:first]
	}
}

// Take removes the items that a part deals with from a list of the rest, and returns them.
func Take[T any](rest *[]T, wanted func(T) bool) (taken []T) {
	var left []T
	for _, item := range *rest {
		if wanted == nil || wanted(item) {
			taken = append(taken, item)
		} else {
			left = append(left, item)
		}
	}
	*rest = left
	return taken
}

// Custom is a part made of functions, for what only one agent has.
type Custom struct {
	Kinds  []kit.Kind
	Reader func(*Reading)
	Writer func(*Writing)
}

// Takes implements Part.
func (c Custom) Takes() []kit.Kind { return c.Kinds }

// Read implements Part.
func (c Custom) Read(r *Reading) {
	if c.Reader != nil {
		c.Reader(r)
	}
}

// Write implements Part.
func (c Custom) Write(w *Writing) {
	if c.Writer != nil {
		c.Writer(w)
	}
}

// ReadOnly returns a part that is read and never written.
func ReadOnly(part Part) Part { return Custom{Reader: part.Read} }

// Mention returns a part that gives a row to a file or folder which is never carried.
func Mention(path Path, kind kit.Kind, reason string) Part {
	return Custom{Reader: func(r *Reading) {
		if at := r.At(path); r.Disk.Exists(at) {
			r.Kit.Leave(kit.Item{Kind: kind, Name: filepath.Base(at), From: kit.Origin{Path: at}}, kit.Skipped, reason)
		}
	}}
}
