package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Style is how much of a plan is shown.
type Style struct {
	// Verbose unfolds long runs of alike rows, and Diff shows diffs whole.
	Verbose, Diff bool
	// Changes leaves out all that a run does not change, and gives one line to a source without changes.
	Changes bool
}

// Noun is what people call one item of a kind.
func Noun(kind kit.Kind) string { return kind.Info().Noun }

// Route names a source and its target.
func Route(route *plan.Route) string {
	if route.From == "" {
		return fmt.Sprintf("%s → %s (%s)", route.SourceTitle, route.TargetTitle, route.To)
	}
	return fmt.Sprintf("%s (%s) → %s (%s)", route.SourceTitle, route.From, route.TargetTitle, route.To)
}

type planPage struct {
	*Page
	Style
	report *plan.Report
}

// Plan shows the routes, then what needs attention, then what will be written, then what stays behind.
func Plan(c *console.Console, report *plan.Report, style Style) {
	p := planPage{NewPage(c), style, report}
	defer p.Print()
	for i, route := range report.Routes {
		if route.Source == route.Target && route.From == route.To {
			continue // a playbook's manifest follows its own store
		}
		if style.Changes && !slices.ContainsFunc(report.Rows, func(row plan.Row) bool { return row.Route == i && IsPending(row) }) {
			p.Line(console.Plain, "", Route(route)+": unchanged"+p.stillUnenforced(i))
		} else {
			p.Wrap(console.Bold, "", Route(route))
		}
	}
	p.attention()
	p.section("To write", func(row plan.Row) bool { return row.Action.Writes() })
	if !style.Changes || style.Verbose {
		p.section("Kept as you have it", func(row plan.Row) bool { return row.Action == plan.Keep && !row.Unenforced })
		p.section("Left behind", func(row plan.Row) bool {
			return (row.Action == plan.Skip || row.Action == plan.Unmapped) && !row.Unenforced
		})
		p.secrets()
	}
	if style.Verbose {
		p.section("Already in place", func(row plan.Row) bool { return row.Action == plan.Unchanged })
	}
	if len(report.Notes) > 0 {
		p.Heading("Good to know")
	}
	for _, note := range report.Notes {
		p.Wrap(console.Plain, "  • ", note)
	}
	if !style.Changes || slices.ContainsFunc(report.Rows, IsPending) {
		p.Gap()
		p.Wrap(console.Plain, "", Summary(report.Summary)+".")
	}
}

// IsPending reports whether a row is a change, or waits for the user.
func IsPending(row plan.Row) bool {
	return row.Action.Writes() || row.Action == plan.Conflict || row.Action == plan.Error
}

// Waiting names in one line the errors and conflicts of a plan. It is empty if there are none.
func Waiting(report *plan.Report) string {
	var names []string
	for _, row := range report.Rows {
		if row.Action == plan.Error || row.Action == plan.Conflict {
			names = append(names, Noun(row.Kind)+" "+row.Name)
		}
	}
	if names == nil {
		return ""
	}
	counts := map[plan.Action]int{plan.Error: report.Summary[plan.Error], plan.Conflict: report.Summary[plan.Conflict]}
	return console.SafeLine(Summary(counts) + ": " + List(kit.Unique(names), namesShown))
}

// Summary counts a plan's rows in words.
func Summary(counts map[plan.Action]int) string {
	var parts []string
	for _, action := range plan.Actions {
		switch n := counts[action]; {
		case n == 0:
		case action.Writes():
			parts = append(parts, fmt.Sprintf("%d to %s", n, action))
		case action == plan.Conflict || action == plan.Error:
			parts = append(parts, Count(n, string(action)))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.NewReplacer("keep", "kept", "skip", "skipped").Replace(string(action))))
		}
	}
	if parts == nil {
		return "Nothing found"
	}
	return strings.Join(parts, ", ")
}

// Steps shows what is left to the user.
func Steps(c *console.Console, steps []string) {
	p := NewPage(c)
	defer p.Print()
	for i, step := range steps {
		if i == 0 {
			p.Line(console.Plain, "", "")
			p.Wrap(console.Bold, "", "Left to you")
		}
		lines := strings.Split(step, "\n")
		p.Wrap(console.Plain, fmt.Sprintf("  %d. ", i+1), lines[0])
		for _, line := range lines[1:] {
			p.Line(console.Plain, "       ", line)
		}
	}
}

// isMissingProhibition reports whether the target could hold a prohibition, and has lost it. Every plan names those.
func isMissingProhibition(row plan.Row) bool { return row.Unenforced && row.Action == plan.Keep }

// listsUnenforced is false for a sync without changes, which only counts the lost prohibitions.
func (p planPage) listsUnenforced() bool { return !p.Changes || p.Verbose || p.report.Writes() > 0 }

func (p planPage) stillUnenforced(route int) string {
	count := 0
	for _, row := range p.report.Rows {
		if row.Route == route && row.Unenforced && !isMissingProhibition(row) {
			count++
		}
	}
	if count == 0 || p.listsUnenforced() {
		return ""
	}
	return "; " + Count(count, "prohibition") + " not enforced, which --verbose lists"
}

func (p planPage) attention() {
	groups := p.fold(func(row plan.Row) bool {
		return row.Action == plan.Conflict || row.Action == plan.Error || isMissingProhibition(row) || row.Unenforced && p.listsUnenforced()
	})
	if len(groups)+len(p.report.Warnings) > 0 {
		p.Heading("Needs your attention")
	}
	for _, warning := range p.report.Warnings {
		p.Wrap(console.Yellow, "  ! ", warning)
	}
	p.groups(groups)
}

func (p planPage) groups(groups [][]plan.Row) {
	for i, group := range groups {
		if route := p.report.Routes[group[0].Route]; len(p.report.Routes) > 1 && (i == 0 || groups[i-1][0].Route != group[0].Route) {
			p.Wrap(console.Faint, " ", strings.Join(slices.Compact([]string{route.SourceTitle, route.TargetTitle}), " → "))
		}
		p.group(group)
	}
}

func (p planPage) section(title string, wanted func(plan.Row) bool) {
	if groups := p.fold(wanted); groups != nil {
		p.Heading(title)
		p.groups(groups)
	}
}

// fold gathers the rows that differ only in their names.
func (p planPage) fold(wanted func(plan.Row) bool) (groups [][]plan.Row) {
	at := map[string]int{}
	for n, row := range p.report.Rows {
		if !wanted(row) {
			continue
		}
		key := fmt.Sprint(row.Route, row.Action, row.Kind, row.Reason, row.Notes, container(row))
		if p.Verbose || row.Diff != "" || row.Settles {
			key = fmt.Sprint(n)
		}
		if _, known := at[key]; !known {
			at[key], groups = len(groups), append(groups, nil)
		}
		groups[at[key]] = append(groups[at[key]], row)
	}
	return groups
}

// container returns the file, list or folder that a row's item goes into.
func container(row plan.Row) string {
	file, keys, _ := strings.Cut(row.To, " ")
	switch {
	case len(row.Decisions) == 0 || row.Decisions[0].Form == plan.FormMember:
		return row.To
	case keys != "" && row.Decisions[0].Form == plan.FormKey:
		return file
	case path.Dir(row.To) == ".":
		return row.To
	}
	return path.Dir(row.To) + "/"
}

var marks = map[plan.Action]struct {
	lead, word string
	style      console.Style
}{
	plan.Add: {"+", "", console.Green}, plan.Update: {"~", "update ", console.Yellow}, plan.Remove: {"-", "remove ", console.Red},
	plan.Conflict: {"!", "conflict: ", console.Yellow}, plan.Error: {"!", "error: ", console.Red},
	plan.Keep: {"=", "", console.Plain}, plan.Unchanged: {"=", "", console.Plain}, plan.Skip: {"·", "", console.Plain}, plan.Unmapped: {"·", "", console.Plain},
}

const (
	detail = "      "
	// The names of a group, and the lines of a conflict, that are shown without --verbose or --diff.
	namesShown, prohibitionsShown, linesShown = 5, 40, 24
)

func (p planPage) group(rows []plan.Row) {
	row, route := rows[0], p.report.Routes[rows[0].Route]
	mark, shown := marks[row.Action], namesShown
	if row.Unenforced {
		mark, shown = marks[plan.Conflict], prohibitionsShown
		mark.word = "not enforced: "
	}
	what, to := Noun(row.Kind)+" "+row.Name, row.To
	if len(rows) > 1 {
		what, to = Count(len(rows), Noun(row.Kind)), container(row)
	}
	if to != "" {
		what += " → " + to
	}
	p.Wrap(mark.style, "  "+mark.lead+" ", mark.word+what)
	if len(rows) > 1 {
		var names []string
		for _, row := range rows {
			names = append(names, row.Name)
		}
		p.Wrap(console.Faint, detail, List(names, shown))
	}
	for _, line := range append([]string{row.Reason}, row.Notes...) {
		if line != "" {
			p.Wrap(console.Plain, detail, line)
		}
	}
	if row.Diff != "" && p.Style.Diff {
		p.Page.Diff(detail, row.Diff, 0)
	} else if row.Diff != "" {
		p.Page.Diff(detail, row.Diff, linesShown)
	}
	if advice := adviceFor(row.Code, route); advice != "" {
		p.Line(console.Plain, detail, advice)
	}
	if item := approval.Quote(string(row.Kind) + ":" + row.Name); row.Settles && route.Command != "" {
		p.Line(console.Plain, detail, "take the source's: "+route.Command+" --take "+item)
		p.Line(console.Plain, detail, "keep yours:        "+route.Command+" --keep "+item)
	}
}

// adviceFor returns the way out of what a row reports, where that takes a command.
func adviceFor(code kit.Code, route *plan.Route) string {
	switch code {
	case kit.SourceMissing:
		return "if it is gone for good: " + route.ForgetCommand
	case kit.MassRemoval:
		return "to remove them: " + route.Command
	case kit.Misspelt:
		return "to lift it all the same: " + route.Command
	case kit.TargetAway:
		return "to fill it again: " + route.Command
	}
	return ""
}

// List joins names, and counts those past the given number.
func List(names []string, shown int) string {
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func (p planPage) secrets() {
	if len(p.report.Secrets) == 0 {
		return
	}
	p.Heading("Secrets, which stay behind")
	for i, found := range p.report.Secrets {
		if i == prohibitionsShown && !p.Verbose {
			p.Wrap(console.Faint, "  ", fmt.Sprintf("and %d more", len(p.report.Secrets)-i))
			break
		}
		if found.Variable == "" {
			p.Wrap(console.Plain, "  · ", found.Place+" is cut")
		} else {
			p.Wrap(console.Plain, "  · ", found.Place+" becomes the variable "+found.Variable)
		}
	}
	// The same place in another setup may hold a real secret.
	var commands []string
	for _, route := range p.report.Routes {
		commands = append(commands, "'"+cmp.Or(route.IgnoreCommand, "kitbag secrets ignore PLACE")+"'")
	}
	p.Line(console.Faint, "  ", "If one is no secret, "+strings.Join(kit.Unique(commands), " or ")+" lets it through.")
}
