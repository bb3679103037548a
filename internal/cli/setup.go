package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/doctor"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/reconcile"
	"github.com/kitbag/kitbag/internal/transfer"
)

func setupCommand(c *console.Console) *cobra.Command {
	i := &importer{runner: runner{Console: c, command: "setup"}}
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Find your agents and import them, step by step",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !c.Interactive() {
				return console.Usagef("setup asks questions, so it needs a terminal; 'kitbag import --yes' does the same without")
			}
			err := (&guide{importer: i, chosen: map[choice]reconcile.Choice{}}).run(cmd.Context())
			if errors.Is(err, console.ErrDeclined) {
				c.Printf("Nothing was written.\n")
				return nil
			}
			return err
		},
	}
	i.addTargetFlags(cmd)
	return cmd
}

// guide is one guided import. It writes nothing before its last question.
type guide struct {
	*importer
	routes []transfer.Import
	chosen map[choice]reconcile.Choice
}

type choice struct {
	source, target string
	item           transfer.Selector
}

func (g *guide) addRoutes(engine *transfer.Engine) error {
	engine.Choose = func(route *plan.Route, item kit.Item) reconcile.Choice {
		return g.chosen[choice{route.Source, route.Target, transfer.Selector{Kind: item.Kind, Name: item.Name}}]
	}
	return addImports(engine, g.routes)
}

// preview plans the import as it has been chosen so far.
func (g *guide) preview() (*plan.Plan, error) {
	defer g.Progress("Reading")()
	engine, err := newEngine()
	if err != nil {
		return nil, err
	}
	if err := g.addRoutes(engine); err != nil {
		return nil, err
	}
	return engine.Plan, engine.Finish()
}

func (g *guide) run(ctx context.Context) error {
	engine, err := newEngine()
	if err == nil {
		g.routes, err = g.imports(engine, "", transfer.Terms{Adjust: g.adjust})
	}
	for _, step := range []func(context.Context, *plan.Plan) error{g.pickSources, g.pickItems, g.offerExtras, g.settleConflicts} {
		var p *plan.Plan
		if err == nil {
			p, err = g.preview()
		}
		if err == nil {
			err = step(ctx, p)
		}
	}
	if err != nil {
		return err
	}
	report, err := g.carry(ctx, g.addRoutes)
	if err != nil {
		return err
	}
	if report.Applied {
		checker := doctor.New(engine.Disk.Fresh())
		for i, route := range g.routes {
			if i == 0 || g.routes[i-1].Target.Agent != route.Target.Agent {
				checker.Agent(route.Target)
			}
		}
		g.Printf("\n")
		render.Findings(g.Console, checker.Finish(ctx))
		g.Printf("\n")
		report.Steps = append(report.Steps, "Run 'kitbag import --sync' whenever you want later changes carried over.")
	}
	return g.conclude(report)
}

func (g *guide) adjust(options *agent.Options) {
	options.MigrateSecrets = g.options.MigrateSecrets
	if g.options.Convert != nil {
		options.Convert = g.options.Convert
	}
}

// found says what one route's source holds.
func found(p *plan.Plan, route int) string {
	var counts []string
	for _, kind := range kit.Kinds {
		if rows := rowsOf(p, func(row plan.Row) bool { return row.Route == route && row.Kind == kind }); len(rows) > 0 && kind != kit.KindSetting {
			counts = append(counts, render.Count(len(rows), render.Noun(kind)))
		}
	}
	if counts == nil {
		return "only settings"
	}
	return strings.Join(counts, ", ")
}

func rowsOf(p *plan.Plan, wanted func(plan.Row) bool) []plan.Row {
	return slices.DeleteFunc(slices.Clone(p.Rows), func(row plan.Row) bool { return !wanted(row) })
}

func (g *guide) pickSources(ctx context.Context, p *plan.Plan) error {
	if len(g.routes) == 1 {
		route := p.Routes[0]
		yes, err := g.Ask(ctx, "Import your setup from "+route.SourceTitle+"?", "Found in "+route.From+": "+found(p, 0)+".", true)
		if err == nil && !yes {
			return console.ErrDeclined
		}
		return err
	}
	var labels []string
	for i, route := range p.Routes {
		labels = append(labels, route.SourceTitle+" → "+route.TargetTitle+": "+found(p, i))
	}
	ticked, err := g.Tick(ctx, "Import your setup from these agents?", labels)
	var kept []transfer.Import
	for _, i := range ticked {
		kept = append(kept, g.routes[i])
	}
	if g.routes = kept; err == nil && kept == nil {
		return console.ErrDeclined
	}
	return err
}

// pickItems offers servers, skills and the like one by one, and the kinds that have many small items as a whole.
func (g *guide) pickItems(ctx context.Context, p *plan.Plan) error {
	type offer struct {
		route int
		item  transfer.Selector
	}
	var offers []offer
	var labels []string
	for _, row := range rowsOf(p, func(row plan.Row) bool { return render.IsPending(row) && row.Kind != kit.KindSetting }) {
		one, label := offer{row.Route, transfer.Selector{Kind: row.Kind, Name: row.Name}}, render.Noun(row.Kind)+" "+row.Name
		if slices.Contains([]kit.Kind{kit.KindInstructions, kit.KindMemory, kit.KindApproval, kit.KindPersona}, row.Kind) {
			one.item.Name = ""
			label = render.Count(len(rowsOf(p, func(other plan.Row) bool { return other.Route == row.Route && other.Kind == row.Kind })), render.Noun(row.Kind))
		}
		if len(p.Routes) > 1 {
			label = p.Routes[row.Route].SourceTitle + ": " + label
		}
		if !slices.Contains(offers, one) {
			offers, labels = append(offers, one), append(labels, label)
		}
	}
	if offers == nil {
		return nil
	}
	ticked, err := g.Tick(ctx, "Untick anything that should stay behind", labels)
	for i, one := range offers {
		if !slices.Contains(ticked, i) {
			g.routes[one.route].Scope.Skip = append(g.routes[one.route].Scope.Skip, one.item)
		}
	}
	return err
}

func (g *guide) offerExtras(ctx context.Context, p *plan.Plan) (err error) {
	names := func(rows []plan.Row) (list []string) {
		for _, row := range rows {
			list = append(list, row.Name)
		}
		return list
	}
	for _, kind := range []kit.Kind{kit.KindCommand, kit.KindSubagent} {
		if rows := rowsOf(p, func(row plan.Row) bool { return row.Kind == kind && row.Code == kit.NeedsConvert }); len(rows) > 0 {
			yes, err := g.Ask(ctx, "Rewrite "+render.Count(len(rows), string(kind))+" as skills?", "The target has no "+string(kind)+"s: "+render.List(names(rows), 8)+".", kind == kit.KindCommand)
			if err != nil {
				return err
			}
			if yes {
				g.options.Convert = append(g.options.Convert, kind)
			}
		}
	}
	if rows := rowsOf(p, func(row plan.Row) bool { return row.Code == kit.NeedsSecrets }); len(rows) > 0 {
		g.options.MigrateSecrets, err = g.Ask(ctx, "Copy these keys and tokens into Hermes's .env?", render.List(names(rows), 20)+".", true)
	}
	for _, row := range rowsOf(p, setsModel) {
		keep := true
		if err == nil {
			keep, err = g.Ask(ctx, "Keep the model that "+p.Routes[row.Route].SourceTitle+" uses?", strings.Join(row.Notes, "; "), true)
		}
		if !keep {
			g.routes[row.Route].Scope.Skip = append(g.routes[row.Route].Scope.Skip, transfer.Selector{Kind: row.Kind, Name: row.Name})
		}
	}
	return err
}

// setsModel reports whether a row changes the model that the target uses.
func setsModel(row plan.Row) bool {
	return slices.ContainsFunc(row.Decisions, func(d *plan.Decision) bool { return d.Action.Writes() && slices.Equal(d.Keys, []string{"model"}) })
}

func (g *guide) settleConflicts(ctx context.Context, p *plan.Plan) error {
	for _, row := range rowsOf(p, func(row plan.Row) bool { return row.Settles }) {
		route, page := p.Routes[row.Route], render.NewPage(g.Console)
		page.Wrap(console.Yellow, "! ", fmt.Sprintf("%s %s: %s", render.Noun(row.Kind), row.Name, row.Reason))
		page.Diff("    ", row.Diff, 40)
		page.Print()
		picked, err := g.Pick(ctx, "Which should "+route.TargetTitle+" have?", []string{"Keep what it has", "Take " + route.SourceTitle + "'s", "Decide later"})
		if err != nil {
			return err
		}
		g.chosen[choice{row.Source, row.Target, transfer.Selector{Kind: row.Kind, Name: row.Name}}] = []reconcile.Choice{reconcile.KeepTarget, reconcile.TakeSource, reconcile.Undecided}[picked]
	}
	return nil
}
