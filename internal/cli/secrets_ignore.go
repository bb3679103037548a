package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/registry"
	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/playbook"
	"github.com/kitbag/kitbag/internal/secret"
	"github.com/kitbag/kitbag/internal/transfer"
)

// ignorer puts the value at a place on the ignore list. A plan never holds a value, so it has to find that again.
type ignorer struct {
	*hubUser
	place, agent             string
	source, project, profile string
	picks                    []int
	undo                     bool
}

// candidate is a finding at the place, and the setup in which it was found first.
type candidate struct {
	secret.Finding
	setup string
}

func ignoreCommand(u *hubUser) *cobra.Command {
	i := &ignorer{hubUser: u}
	cmd := &cobra.Command{
		Use:     "ignore PLACE [AGENT]",
		Short:   "Say that what a plan or a push found at a place is no secret",
		Example: "  kitbag secrets ignore mcp_servers.tracker.env.BOARD_KEY\n  kitbag secrets ignore skills/deploy/run.sh:12",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			i.place, i.agent = args[0], strings.Join(args[1:], "")
			return i.ignore(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&i.source, "source", "", "look in this `DIR` instead of the agent's usual home")
	cmd.Flags().StringVar(&i.project, "project", ".", "look in this project `DIR` too")
	cmd.Flags().StringVar(&i.profile, "profile", "", "look in this Hermes `PROFILE`")
	cmd.Flags().IntSliceVar(&i.picks, "pick", nil, "the `NUMBERS` of the values that are meant, where the place has several")
	cmd.Flags().BoolVar(&i.undo, "undo", false, "take the value for a secret again")
	return cmd
}

func (i *ignorer) ignore(ctx context.Context) error {
	if i.source != "" && i.agent == "" {
		return console.Usagef("say whose setup %s is, as in 'kitbag secrets ignore PLACE claude-code --source %[1]s'", i.source)
	}
	engine, err := newEngine()
	if err != nil {
		return err
	}
	release, err := lock(ctx, i.Console, engine)
	if err != nil {
		return err
	}
	defer release()
	d := engine.Disk
	list := d.IgnoreList()
	if list.Err != nil {
		return list.Err
	}
	found, err := i.search(d)
	if err != nil {
		return err
	}
	chosen, err := i.choose(found)
	if err != nil {
		return err
	}
	if i.undo && !list.Has(chosen[0].Finding) && len(chosen) == 1 {
		return fmt.Errorf("the value at %s is not ignored", i.place)
	}
	change, outcome := list.Add, "goes as written from now on, wherever it stands. Only a digest of it is kept."
	if i.undo {
		change, outcome = list.Remove, "counts as a secret again."
	}
	for _, one := range chosen {
		change(one.Finding)
	}
	err = apply.WriteFile(d.IgnoreListPath(), list.Marshal())
	if err != nil {
		return d.Explain(d.IgnoreListPath(), err)
	}
	document := map[string]any{"place": i.place, "ignored": !i.undo}
	return i.say(document, "The value at %s in %s %s\n", i.place, chosen[0].setup, outcome)
}

// search scrubs each setup as an import would, and checks each playbook as a push would.
func (i *ignorer) search(d *disk.Reader) (found []candidate, err error) {
	list := d.IgnoreList()
	collect := func(setup string) {
		for _, finding := range list.FindingsAt(i.place)[len(found):] {
			found = append(found, candidate{finding, setup})
		}
	}
	setups, err := i.setups(d)
	if err != nil {
		return nil, err
	}
	for _, setup := range setups {
		setup.Forbid(d)
	}
	for _, setup := range setups {
		secret.Scrub(setup.Read(d, agent.Options{}).Kit, "", secret.NewNamer(nil).Ignoring(list))
		collect(fmt.Sprintf("%s (%s)", setup.Agent.Title, d.Show(setup.Place.Dir())))
	}
	if i.agent != "" {
		return found, nil
	}
	for _, global := range []bool{false, true} {
		project, err := playbook.Open(d, i.project, global)
		if err != nil {
			return nil, err
		}
		project.ScanOutgoing()
		collect(fmt.Sprintf("%s (%s)", project.Agent.Title, d.Show(project.Place.Project)))
	}
	return found, nil
}

// setups returns the user's and the project's setup of the named agent, or of every one.
func (i *ignorer) setups(d *disk.Reader) (setups []transfer.End, err error) {
	agents := registry.All()
	if i.agent != "" {
		named, err := registry.Find(i.agent)
		if err != nil {
			return nil, console.Usagef("%v", err)
		}
		agents = []*agent.Agent{named}
	}
	own := agent.Query{Profile: i.profile}
	if i.source != "" {
		own.Dir = d.Expand(i.source, "")
	}
	inProject := own
	inProject.Project = d.Expand(i.project, "")
	for _, known := range agents {
		for _, query := range []agent.Query{own, inProject} {
			place, err := known.Locate(d, query)
			setup := transfer.End{Agent: known, Place: place}
			if err == nil && setup.Installed(d) {
				setups = append(setups, setup)
			}
		}
	}
	return setups, nil
}

// choose never guesses among several values: one of them may be a real secret.
func (i *ignorer) choose(found []candidate) (chosen []candidate, err error) {
	switch {
	case len(found) == 0:
		const advice = "give the place as the plan spells it, with the same --source or --project"
		return nil, fmt.Errorf("found no secret at %s; %s", secret.MaskProse(i.place), advice)
	case len(found) == 1 && len(i.picks) == 0:
		return found, nil
	case len(i.picks) == 0:
		var lines strings.Builder
		for n, one := range found {
			fmt.Fprintf(&lines, "\n  %d. %s, in %s", n+1, cmp.Or(secret.MaskProse(one.Name), "a token"), one.setup)
		}
		return nil, fmt.Errorf("%s has %d different values; say which with --pick NUMBER:%s", i.place, len(found), lines.String())
	}
	for _, pick := range i.picks {
		if pick < 1 || pick > len(found) {
			return nil, console.Usagef("--pick takes a number from 1 to %d here", len(found))
		}
		chosen = append(chosen, found[pick-1])
	}
	return chosen, nil
}
