package hub

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
)

type memoryQuery struct {
	Search   string    `json:"search" is:"max=500" doc:"Text to find, in any case, in a key, description, summary or value"`
	Tags     []string  `json:"tags" is:"max=20" doc:"Entries with any of these"`
	ID       string    `json:"id"`
	Tier     string    `json:"tier" is:"one=working|contextual|longterm"`
	Type     string    `json:"memory_type" is:"one=flat|hierarchical"`
	Status   string    `json:"status" is:"one=pending|running|completed|failed|blocked"`
	After    string    `json:"after" is:"time"`
	Before   string    `json:"before" is:"time"`
	Children Opt[bool] `json:"include_children" doc:"false leaves out the entries that have a parent"`
	Scope    string    `json:"scope" is:"one=active|archived|all" doc:"archived and all also have earlier versions"`
	Limit    int       `json:"limit" doc:"100 unless given, and at most 200"`
	Offset   int       `json:"offset"`
}

func (c *call) anyTag(f *store.Filter, tags []string) {
	var conditions []string
	var values []any
	for _, tag := range tags {
		spelled, _ := json.Marshal(tag)
		conditions, values = append(conditions, c.q.Contains("tags")), append(values, string(spelled))
	}
	if len(tags) > 0 {
		f.Add("("+strings.Join(conditions, " OR ")+")", values...)
	}
}

func searchMemory(c *call, in memoryQuery) (any, error) {
	f, from := &store.Filter{}, "memories"
	f.Add("playbook_id = ?", c.book.ID)
	for _, filter := range [][2]string{{"id = ?", in.ID}, {"tier = ?", in.Tier}, {"memory_type = ?", in.Type}, {"status = ?", in.Status},
		{"memory_at >= ?", parseTime(in.After)}, {"memory_at <= ?", parseTime(in.Before)}} {
		if filter[1] != "" {
			f.Add(filter[0], filter[1])
		}
	}
	if c.anyTag(f, in.Tags); in.Children.Set && !in.Children.Value {
		f.Add("parent_key = ''")
	}
	if in.Scope != "all" {
		f.Add("is_archived = ?", store.Flag(in.Scope == "archived"))
	}
	if in.Search != "" {
		from = c.q.SearchMemories(f, c.book.ID, strings.ToLower(in.Search))
	}
	rest := f.Where() + " ORDER BY memory_at DESC, seq DESC LIMIT " + f.Mark(min(cmp.Or(in.Limit, 100), 200)) + " OFFSET " + f.Mark(in.Offset)
	return withMemoryIDs(memories.SelectFrom(c.q, from, rest, f.Args...)), nil
}

func withMemoryIDs(found []Memory) []Memory {
	for i, m := range found {
		if m.HistoryID != "" {
			found[i].MemoryID = m.ID
		}
	}
	return found
}
