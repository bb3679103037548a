// Package doctor answers "will this work?" for an agent's setup or a project. Its checks work on the kit model.
package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/secret"
	"github.com/kitbag/kitbag/internal/transfer"
)

// Report has the shape of AgentPlaybooks' own, with more fields.
type Report struct {
	Version string `json:"version"`
	// Score is 100, less 25, 10, 4 or 1 for each finding by its severity.
	Score   int `json:"score"`
	Summary struct {
		Instructions int `json:"instructions"`
		Skills       int `json:"skills"`
		MCPConfigs   int `json:"mcpConfigs"`
		MCPServers   int `json:"mcpServers"`
		Findings     int `json:"findings"`
	} `json:"summary"`
	Platforms struct {
		Present []string `json:"present"`
		Missing []string `json:"missing"`
	} `json:"platforms"`
	Checked     []Checked    `json:"checked"`
	Findings    []Finding    `json:"findings"`
	Connections []Connection `json:"connections,omitempty"`
}

// Checked is one setup or project that was looked at.
type Checked struct {
	Title string `json:"title"`
	Home  string `json:"home"`
}

// Finding is one problem, with its place and its fix.
type Finding struct {
	Severity agent.Severity `json:"severity"`
	Code     string         `json:"code"`
	Message  string         `json:"message"`
	Source   string         `json:"source"`
	Lines    []int          `json:"lines,omitempty"`
	Related  []string       `json:"relatedSources,omitempty"`
	Fix      string         `json:"fix"`
}

// Info is the severity of what is true only of this machine, and so costs a shared project no points.
const Info agent.Severity = "info"

var (
	severities = []agent.Severity{agent.Critical, agent.High, agent.Medium, agent.Low, Info}
	penalties  = map[agent.Severity]int{agent.Critical: 25, agent.High: 10, agent.Medium: 4, agent.Low: 1}
)

// Serious reports whether there is a critical or high finding.
func (r *Report) Serious() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == agent.Critical || f.Severity == agent.High })
}

// Doctor collects findings.
type Doctor struct {
	Disk *disk.Reader
	// Connect starts each enabled server, and asks for its tools.
	Connect bool
	// Spec also holds skills to the Agent Skills format, which agents do not insist on.
	Spec bool

	report    Report
	base      string // findings name files from here
	platforms map[string]bool
	configs   map[string]bool
	// skills are those checked, and scanned tells of each file of servers whether its text holds a secret.
	skills, scanned map[string]bool
	found           map[string]int // where each finding is in the report
	variants        map[transfer.Selector][]variant
	probes          []probe
}

// New returns a doctor with no findings.
func New(d *disk.Reader) *Doctor {
	return &Doctor{Disk: d, platforms: map[string]bool{}, configs: map[string]bool{}, skills: map[string]bool{}, scanned: map[string]bool{},
		found: map[string]int{}, variants: map[transfer.Selector][]variant{},
		report: Report{Version: "1", Findings: []Finding{}}}
}

func (d *Doctor) show(path string) string {
	if name, inside := disk.Within(d.base, path); inside {
		return name
	}
	return d.Disk.Show(path)
}

// add records a finding, once. Alike findings in one file become one, with several lines.
func (d *Doctor) add(severity agent.Severity, code string, at kit.Position, message, fix string) {
	found := Finding{Severity: severity, Code: code, Message: secret.MaskProse(message), Source: d.show(at.Path), Fix: fix}
	key := code + "\x00" + found.Source + "\x00" + found.Message
	i, known := d.found[key]
	if !known {
		i = len(d.report.Findings)
		d.found[key], d.report.Findings = i, append(d.report.Findings, found)
	}
	if at.Line > 0 {
		d.report.Findings[i].Lines = append(d.report.Findings[i].Lines, at.Line)
	}
}

// Agent checks one agent's setup.
func (d *Doctor) Agent(end transfer.End) {
	end.Forbid(d.Disk)
	d.report.Checked = append(d.report.Checked, Checked{end.Agent.Title, d.Disk.Show(end.Place.Dir())})
	d.platforms[strings.TrimSuffix(end.Agent.Name, "-code")] = true
	source := end.Read(d.Disk, agent.Options{})
	d.check(source.Kit, environmentOf(d.Disk, end))
	d.examine(end, source)
	for _, skill := range Skills(d.Disk, end, source.Kit) {
		if skill.Clashes {
			d.add(agent.High, "skill.name.collision", kit.Position{Path: skill.Path}, "the skill "+skill.Name+" is "+skill.Hidden, "Rename or remove one of them.")
		}
	}
}

func (d *Doctor) examine(end transfer.End, source *agent.Source) {
	if end.Agent.Examine != nil {
		for _, found := range end.Agent.Examine(source) {
			d.add(found.Severity, found.Code, found.At, found.Message, found.Fix)
		}
	}
}

// Finish makes the checks that need all the setups, and returns the report.
func (d *Doctor) Finish(ctx context.Context) *Report {
	d.checkDrift()
	if d.Connect {
		d.connect(ctx)
	}
	r := &d.report
	r.Score, r.Summary.Findings, r.Summary.MCPConfigs = 100, len(r.Findings), len(d.configs)
	for i, found := range r.Findings {
		r.Score = max(r.Score-penalties[found.Severity], 0)
		slices.Sort(found.Lines)
		r.Findings[i].Lines = slices.Compact(found.Lines)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity), strings.Compare(a.Source, b.Source))
	})
	r.Platforms.Present = append([]string{}, slices.Sorted(maps.Keys(d.platforms))...)
	r.Platforms.Missing = slices.DeleteFunc([]string{"claude", "cursor"}, func(name string) bool { return d.platforms[name] })
	return r
}
