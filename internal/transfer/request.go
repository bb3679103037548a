package transfer

import (
	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// End is one setup of one agent.
type End struct {
	Agent *agent.Agent
	Place agent.Place
}

// Installed reports whether there is a setup to read.
func (e End) Installed(d *disk.Reader) bool {
	if e.Agent.Installed != nil {
		return e.Agent.Installed(d, e.Place)
	}
	return d.Exists(e.Place.Dir())
}

// Missing reports whether there is nothing to read. The empty folder of an agent that can be written to is an empty setup.
func (e End) Missing(d *disk.Reader) bool {
	return !e.Installed(d) && (!d.IsDir(e.Place.Dir()) || e.Agent.NewWriter == nil)
}

// Read returns what a setup holds, literal secrets included.
func (e End) Read(d *disk.Reader, options agent.Options) *agent.Source {
	return e.read(d.View(nil), options)
}

func (e End) read(view *disk.Reader, options agent.Options) *agent.Source {
	source := &agent.Source{Place: e.Place, Disk: view, Options: options, Kit: &kit.Kit{}}
	e.Agent.Read(source)
	source.Finish()
	return source
}

// Forbid keeps the setup's credential files from being opened, under any name.
func (e End) Forbid(d *disk.Reader) {
	if e.Agent.Credentials != nil {
		d.Forbid(e.Agent.Credentials(d, e.Place)...)
	}
}

// Sender names the setup as a source.
func (e End) Sender() Sender { return Sender{Title: e.Agent.Title, Place: e.Place} }

// Sender is where items come from: an agent, a hub or a site. Place.Agent is its name.
type Sender struct {
	Title string
	Place agent.Place
}

// Terms are how a kit is to go into an agent.
type Terms struct {
	Target End
	// Adjust changes the options that are remembered from earlier runs.
	Adjust func(*agent.Options)
	// Scope limits the run.
	Scope Scope
	// Resumes keeps the scope that is remembered, as a sync does. Otherwise Scope also changes what later syncs cover.
	Resumes bool
	// Unattended is set where nobody approves the plan.
	Unattended bool
	// ID, if set, names the source in the ledger. Such a source has a command of its own, and no sync repeats it.
	ID string
	// Command is shown with the route, as the way to run it again.
	Command string
}

// Import asks for one agent's setup to be read, and carried into another.
type Import struct {
	Source End
	Terms
}

// Delivery asks for a kit that is already at hand to be carried into an agent.
type Delivery struct {
	Sender Sender
	Kit    *kit.Kit
	Terms
	// LedgerAt, if set, replaces the target's own ledger.
	LedgerAt *plan.Location
	Live     *agent.Live
	// Adopts makes what the target already holds alike the source's, so that edits and deletions follow.
	Adopts bool
}

// Handover is slots that a caller has made by itself.
type Handover struct {
	Route  *plan.Route
	Output plan.Output
	// LedgerAt is where the slots are tracked, together with those that the target already holds alike.
	// Without it they are not tracked.
	LedgerAt *plan.Location
	// Secrets are the credentials that the caller took out.
	Secrets []kit.Secret
}
