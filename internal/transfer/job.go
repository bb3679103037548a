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
	source := &agent.Source{Place: e.Place, Disk: d, Options: options, Kit: &kit.Kit{}}
	e.Agent.Read(source)
	return source
}

// Forbid keeps the setup's credential files from being opened, under any name.
func (e End) Forbid(d *disk.Reader) {
	if e.Agent.Credentials != nil {
		d.Forbid(e.Agent.Credentials(d, e.Place)...)
	}
}

// Route is one source on its way to one target.
type Route struct {
	Source, Target End
	// Adjust changes the options that are remembered from earlier runs.
	Adjust func(*agent.Options)
	// Scope limits the run.
	Scope Scope
	// Resumes keeps the scope that is remembered, as a sync does. Otherwise Scope also changes what later syncs cover.
	Resumes bool
	// Unattended is set where nobody approves the plan.
	Unattended bool

	// ID, if set, names the source in the ledger. Such a route has a command of its own, and 'import --sync' passes over it.
	ID string
	// Provide, if set, stands in for reading the source. It sees what the run has decided for earlier ledgers.
	Provide func(*plan.Plan) *kit.Kit
	Live    *agent.Live
	// Ledger, if set, replaces the target's own.
	Ledger *plan.Location
	// Again, if set, is the command that repeats the route.
	Again string
	// Adopts makes what the target already holds alike the source's, so that edits and deletions follow.
	Adopts bool
	// Once is set for a route that leaves no trace in the ledger.
	Once bool
}

// Job is one run.
type Job struct {
	Routes []Route
	// Choose settles conflicts.
	Choose func(*plan.Route, kit.Item) plan.Choice
	// Diff asks for a diff on every row that writes.
	Diff bool
	// Notes go into the plan.
	Notes []string
}
