// Package layout makes an adapter out of data: where an agent keeps each kind of item, and in which dialect.
package layout

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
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
	// PrivateInProject lists the kinds that it keeps outside a project, for this user only.
	PrivateInProject []kit.Kind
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
		PrivateInProject: l.PrivateInProject,
		Telltales:        l.Telltales, Locate: l.locate, Installed: l.installed, Read: l.read, SkillRoots: l.skillRoots, Examine: l.examine,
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
