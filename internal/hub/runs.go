package hub

import "github.com/kitbag/kitbag/internal/hub/store"

const mostRuns = 10_000

// Run is one piece of work, which holds canvas documents.
type Run struct {
	ID         string     `db:"id" json:"id"`
	PlaybookID string     `db:"playbook_id" json:"playbook_id"`
	Name       string     `db:"name" json:"name"`
	Status     string     `db:"status" json:"status"`
	Context    store.JSON `db:"context" json:"context"`
	Times
}

var runs = &store.Table[Run]{Name: "runs"}

type runID struct {
	RunID string `json:"run_id" is:"required"`
}

func (c *call) run(id string) *Run {
	return runs.Find(c.q, "WHERE playbook_id = $1 AND id = $2", c.book.ID, id)
}

// canvasTool describes an operation on runs or documents, which are never public.
func canvasTool(name, summary string, writes bool, routes ...string) Operation {
	return Operation{Name: name, Summary: summary, Access: Members, Scope: scopeOf("canvas", writes), Toolset: RuntimeTools, Writes: writes, Routes: routes}
}

func runOperations() []*Operation {
	return []*Operation{
		define(canvasTool("list_runs", "List the runs, newest first.", false, "GET P/runs"), func(c *call, _ nothing) (any, error) {
			return runs.Select(c.q, "WHERE playbook_id = $1 ORDER BY created_at DESC", c.book.ID), nil
		}),
		define(canvasTool("create_run", "Start a run, which keeps its canvas documents apart from others'.", true, "POST P/runs"), func(c *call, in struct {
			Name    string          `json:"name" is:"required,max=200"`
			Context Opt[store.JSON] `json:"context" is:"object"`
		}) (any, error) {
			run := &Run{ID: newID(), PlaybookID: c.book.ID, Name: in.Name, Status: "active", Context: "{}", Times: newTimes()}
			in.Context.into(&run.Context)
			err := c.room("runs", mostRuns)
			runs.Insert(c.q, run)
			return run, err
		}),
		define(canvasTool("update_run", "Change a run's name, status or context.", true, "PATCH P/runs/{run_id}"), func(c *call, in struct {
			runID
			Name    string          `json:"name" is:"max=200"`
			Status  string          `json:"status" is:"one=active|completed|archived"`
			Context Opt[store.JSON] `json:"context" is:"object"`
		}) (any, error) {
			run := c.run(in.RunID)
			if run == nil {
				return nil, missing("run")
			}
			orKeep(in.Name, &run.Name)
			orKeep(in.Status, &run.Status)
			in.Context.into(&run.Context)
			run.UpdatedAt = now()
			runs.Update(c.q, run)
			return run, nil
		}),
		define(canvasTool("delete_run", "Delete a run and its documents.", true, "DELETE P/runs/{run_id}"), func(c *call, in runID) (any, error) {
			for _, document := range canvases.Select(c.q, "WHERE playbook_id = $1 AND run_id = $2 AND locks <> '[]'", c.book.ID, in.RunID) {
				if err := c.checkLocks(&document, "", ""); err != nil {
					return nil, err
				}
			}
			return deleted(c.q.Exec("DELETE FROM runs WHERE playbook_id = $1 AND id = $2", c.book.ID, in.RunID), "run")
		}),
	}
}
