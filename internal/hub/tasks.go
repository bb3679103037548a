package hub

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub/store"
)

// A task graph is memories: the plan, and under it each task as "plan/task".

type taskInput struct {
	Key         string     `json:"key" is:"required,max=250"`
	Description string     `json:"description"`
	Value       store.JSON `json:"value"`
	DependsOn   []string   `json:"depends_on" doc:"The keys of tasks that must be completed first"`
	Tags        []string   `json:"tags" is:"max=100"`
}

func taskOperations() []*Operation {
	task := func(name, summary string) Operation {
		op := memoryTool(name, summary, true)
		op.Toolset = RuntimeTools
		return op
	}
	return []*Operation{
		define(task("create_task_graph", "Save a plan and its tasks, which may depend on each other."), createTaskGraph),
		define(task("update_task_status", "Set a task's status. A plan is completed with its last task."), updateTaskStatus),
	}
}

// checkOrder refuses tasks that could never all be done.
func checkOrder(tasks []taskInput) error {
	done := map[string]bool{}
	for progress := true; progress; {
		progress = false
		for _, task := range tasks {
			if !done[task.Key] && !slices.ContainsFunc(task.DependsOn, func(key string) bool { return !done[key] }) {
				done[task.Key], progress = true, true
			}
		}
	}
	if len(done) != len(tasks) {
		return invalid("each task has a key of its own, and depends_on names other tasks without forming a cycle")
	}
	return nil
}

func createTaskGraph(c *call, in struct {
	Key     string      `json:"plan_key" is:"required,max=250"`
	Summary string      `json:"plan_summary" is:"required"`
	Tasks   []taskInput `json:"tasks" is:"required,max=200"`
	Tags    []string    `json:"tags" is:"max=100"`
}) (any, error) {
	if err := checkOrder(in.Tasks); err != nil {
		return nil, err
	}
	start := func(m *Memory, summary string, value store.JSON, tags []string) {
		m.Summary, m.Value, m.Tags, m.Type, m.Tier, m.Status, m.Archived = store.Nullable(summary), value, tags, "hierarchical", "working", "pending", false
	}
	plan := c.remember(in.Key, "", func(m *Memory) {
		start(m, in.Summary, encoded(map[string]any{"summary": in.Summary, "task_count": len(in.Tasks)}), in.Tags)
	})
	tasks := []*Memory{}
	for _, task := range in.Tasks {
		tasks = append(tasks, c.remember(in.Key+"/"+task.Key, "", func(m *Memory) {
			start(m, task.Description, cmp.Or(task.Value, encoded(map[string]string{"description": task.Description})), task.Tags)
			m.ParentKey, m.Description, m.Metadata = store.Nullable(in.Key), m.Summary, encoded(map[string]any{"depends_on": store.List[string](task.DependsOn)})
		}))
	}
	return map[string]any{"plan": plan, "tasks": tasks, "total_tasks": len(tasks)}, nil
}

func updateTaskStatus(c *call, in struct {
	memoryKey
	Status  store.Nullable `json:"status" is:"required,one=pending|running|completed|failed|blocked"`
	Result  store.JSON     `json:"result" doc:"Kept under result in the task's value"`
	Summary store.Nullable `json:"summary"`
}) (any, error) {
	task := c.memory(in.Key)
	if task == nil {
		return nil, missing("task")
	}
	for _, key := range edit.Texts(edit.FromJSON(string(task.Metadata)), "depends_on") {
		earlier := c.memory(string(task.ParentKey) + "/" + key)
		if earlier != nil && earlier.Status != "completed" && (in.Status == "running" || in.Status == "completed") {
			return nil, Refuse(http.StatusConflict, "this task depends on %s, which is not completed", earlier.Key)
		}
	}
	task = c.remember(in.Key, "", func(m *Memory) {
		if m.Status, m.Summary = in.Status, cmp.Or(in.Summary, m.Summary); in.Result != "" {
			value, isObject := decoded(m.Value).(map[string]any)
			if !isObject {
				value = map[string]any{"value": m.Value}
			}
			value["result"] = in.Result
			m.Value = encoded(value)
		}
	})
	completed := false
	if parent := c.memory(string(task.ParentKey)); parent != nil {
		completed = len(c.current("AND parent_key = $2 AND status <> 'completed' LIMIT 1", parent.Key)) == 0
		if completed {
			c.remember(parent.Key, "", func(m *Memory) { m.Status = "completed" })
		} else if in.Status != "pending" || parent.Status == "completed" {
			c.remember(parent.Key, "", func(m *Memory) { m.Status = "running" })
		}
	}
	return struct {
		*Memory
		ParentCompleted bool `json:"parent_auto_completed"`
	}{task, completed}, nil
}
