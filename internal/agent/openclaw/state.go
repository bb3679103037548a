package openclaw

import (
	"path"

	"github.com/kitbag/kitbag/internal/agent/database"
	"github.com/kitbag/kitbag/internal/kit"
)

const (
	stateFile = "state/openclaw.sqlite"
	agentFile = "openclaw-agent.sqlite"
)

// state is what OpenClaw's database holds, less its credentials.
type state struct {
	jobs, approvals, pairings []database.Row
}

func (r *reader) readState() {
	tables, err := database.Read(r.Disk, r.Path(stateFile),
		database.Query{Table: "cron_jobs", Columns: "job_json, name, enabled, agent_id", Rest: "ORDER BY name"},
		database.Query{Table: "exec_approvals_config", Columns: "raw_json"},
		database.Query{Table: "channel_pairing_allow_entries", Columns: "channel_key, account_id, entry", Rest: "ORDER BY entry"})
	if err != nil {
		r.Kit.Fail(kit.Item{Kind: kit.KindJob, Name: path.Base(stateFile), From: kit.Position{Path: r.Path(stateFile)}}, err, kit.KindJob, kit.KindApproval, kit.KindSetting)
		return
	}
	r.NoteDatabase(r.Path(stateFile), kit.KindJob, kit.KindApproval, kit.KindSetting)
	r.state = state{tables[0], tables[1], tables[2]}
}
