package layout

import (
	"cmp"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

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

// Config parses a file that feeds the given kinds, once.
func (r *Reading) Config(file File, feeds ...kit.Kind) *agent.Config {
	path := r.At(file.Path)
	if config := r.configs[path]; config != nil {
		config.AlsoFeeds(feeds...)
		return config
	}
	var config *agent.Config
	if file.Only == nil {
		config = r.ReadConfig(file.Syntax, path, feeds...)
		r.open = append(r.open, config)
	} else {
		data, err := r.Disk.ReadFile(path)
		document, failure := edit.ParseOnly(file.Syntax, data, file.Only)
		config = r.NewConfig(path, document, cmp.Or(err, failure), feeds...)
	}
	if line := config.Lenient(); file.Strict && line > 0 {
		r.findings = append(r.findings, agent.Finding{Code: "config.ignored", Severity: agent.High, At: kit.Position{Path: path, Line: line},
			Message: r.Title + " ignores this whole file, because it has a comment or a trailing comma", Fix: "Remove that."})
	}
	r.configs[path] = config
	return config
}
