// Package agent is what every agent's adapter has in common. An adapter is one reader, which
// parses the agent's files into a kit, and one writer, which renders a kit as slots.
package agent

import (
	"path/filepath"

	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Agent is one adapter.
type Agent struct {
	Name    string // as typed: "claude-code"
	Title   string // as written: "Claude Code"
	Aliases []string

	// Locate finds the agent's files as the agent does. They need not exist.
	Locate func(*disk.Reader, Query) (Place, error)
	// Installed reports whether there is a setup to read. If nil, that is whether Root exists.
	Installed func(*disk.Reader, Place) bool
	// Credentials lists the files that must never be opened, under any name.
	Credentials func(*disk.Reader, Place) []string

	// Read fills in the source's kit. Failures become leftovers, so that the other items still go.
	Read func(*Source)
	// NewWriter starts one run's writing. It is nil for an agent that can only be read.
	NewWriter func(*Target) Writer
	// Ledger, if set, says where a target keeps its own ledger. Any other is in the state directory.
	Ledger func(Place) (at plan.Location, own bool)
	// Predecessors, if set, lists the sources that another importer registered in the target.
	Predecessors func(*Target) []Predecessor
	// Parts, if set, lists the other setups in the same home.
	Parts func(*disk.Reader, Place) []string
	// Hint says how to get a setup to read, where there is none.
	Hint string
	// Telltales are files of which one shows that a folder is this agent's.
	Telltales []string
	// EnvFile is where the variables that stand for secrets are set. If nil, that is the agent's environment.
	EnvFile func(Place) string
	// SkillRoots lists the folders in which the agent looks for skills.
	SkillRoots func(*disk.Reader, Place) []SkillRoot
	// Catalog, if set, says what besides those folders decides which skills the agent offers.
	Catalog func(*disk.Reader, Place) Catalog
	// Examine, if set, adds the checks that only this agent needs to those that the doctor makes on any kit.
	Examine func(*Source) []Finding

	// Takes lists the kinds that the writer can carry, at user and at project scope.
	Takes, TakesInProject []kit.Kind
	// PrivateInProject lists the kinds that the writer keeps outside a project, where personal items may go.
	PrivateInProject []kit.Kind
	// Checked is the version of the real program that has loaded the writer's output.
	// It is empty for an agent known only from its documentation.
	Checked string
}

// Catalog is how an agent picks among the skills in its folders.
type Catalog struct {
	Disabled []string
	// Bundles maps the name of each bundle to its skills. A bundle hides a skill of its own name.
	Bundles map[string][]string
	// Ambiguous agents load neither of two skills with one name.
	Ambiguous bool
}

// Query is what the user said about where an agent is.
type Query struct {
	Dir     string // absolute; replaces the agent's home
	Profile string
	Project string // absolute; asks for project scope
}

// Place is where one agent keeps one setup. It is stored in ledgers, so that a sync reads the same files.
type Place struct {
	Agent string `json:"agent"`
	// Root is the agent's home, or the profile in it.
	Root string `json:"root,omitempty"`
	// Project is set at project scope.
	Project string `json:"project,omitempty"`
	// Part picks one of several setups in a home, such as one of OpenClaw's agents.
	Part string `json:"part,omitempty"`
	// Files holds paths that do not follow from Root, by the adapter's own names.
	Files map[string]string `json:"files,omitempty"`
}

// Dir returns the folder that stands for the place: the project, else the root.
func (p Place) Dir() string {
	if p.Project != "" {
		return p.Project
	}
	return p.Root
}

// Path joins slash-separated names to Root.
func (p Place) Path(names ...string) string {
	return filepath.Join(append([]string{p.Root}, names...)...)
}

// Same reports whether two places are one setup.
func (p Place) Same(other Place) bool {
	return p.Agent == other.Agent && p.Part == other.Part && (p.Project == "") == (other.Project == "") &&
		(p.Dir() == other.Dir() || disk.Resolve(p.Dir()) == disk.Resolve(other.Dir()))
}

// Options are the user's choices for one source. Those with a JSON name are remembered for later syncs.
type Options struct {
	// Convert lists the kinds, commands or subagents, to rewrite as skills where the target lacks them.
	Convert []kit.Kind `json:"convert,omitempty"`
	// InstructionsAsSkill sends instructions to a skill in place of Hermes's memory.
	InstructionsAsSkill bool `json:"instructions_as_skill,omitempty"`
	// RenameSkills gives another name to a skill whose own is taken.
	RenameSkills bool `json:"rename_skills,omitempty"`
	// AllowUnsandboxed permits allow rules that also lift the target's sandbox.
	AllowUnsandboxed bool `json:"allow_unsandboxed,omitempty"`

	Preset           string   `json:"preset,omitempty"`
	WorkspaceTarget  string   `json:"workspace_target,omitempty"`
	Bots             []string `json:"bots,omitempty"`
	ActivateRoutines bool     `json:"activate_routines,omitempty"`

	MigrateSecrets bool `json:"-"`
	Overwrite      bool `json:"-"`
	// OnlySkillNames reads each skill without its files, for a listing.
	OnlySkillNames bool `json:"-"`
	// Unattended is set in a sync, where nobody approves the plan.
	Unattended bool `json:"-"`
}

// Source is one reading of one place.
type Source struct {
	Place
	Disk    *disk.Reader
	Options Options
	Kit     *kit.Kit
	// AllShared is set where nothing is personal, whatever its name and wherever its links lead.
	AllShared bool
}

// Target is one run's view of the place being written.
type Target struct {
	Place
	Disk   *disk.Reader
	Ledger *plan.Ledger
	// State holds the target's files as the reconciler will see them, so that each is parsed once.
	State *plan.State
}

// Input is one source's kit, scrubbed of secrets, on its way to a writer.
type Input struct {
	// ID names the source in this target's ledger and in the names of folders and blocks.
	// It is the agent's name, with a number added for a second setup of the same agent.
	ID      string
	Title   string
	Place   Place
	Options Options
	// Kit is shared with other writers: copy what you change. Its leftovers already have rows.
	Kit *kit.Kit
	// Unscrubbed is for recognising what another importer copied. Nothing of it may be written or shown.
	Unscrubbed *kit.Kit
	// Live is set for a playbook, whose store the target may read where it lies.
	Live *Live
}

// Live is the part of a playbook that an agent can be pointed at.
type Live struct{ Skills string }

// Writer renders each source of a run in turn. It reads the target and writes nothing.
// It is given whole kits: --only and --skip are applied to its output.
type Writer interface {
	Render(Input) plan.Output
}

// Finisher is a Writer with slots that depend on what the whole run does, such as a size limit.
type Finisher interface {
	// Finish is called once, after the target's other slots are decided. Its slots must be Untracked.
	Finish(*plan.Plan) plan.Output
}

// Predecessor is a source that another importer registered.
type Predecessor struct {
	Agent, Dir string
	// Warnings are shown when the source is taken over.
	Warnings []string
	// Keys lead to the registration in the ledger's file. It is removed once the source is taken over.
	Keys []string
}
