package hub

import (
	"cmp"
	"slices"
	"time"

	"github.com/kitbag/kitbag/internal/hub/store"
)

// Outline is an entry in a tree or a context: always its summary, and its value only where that is wanted.
type Outline struct {
	Key      string             `json:"key"`
	Summary  store.Nullable     `json:"summary"`
	Tier     string             `json:"tier"`
	Priority int                `json:"priority"`
	Status   store.Nullable     `json:"status,omitempty"`
	Tags     store.List[string] `json:"tags,omitempty"`
	Value    store.JSON         `json:"value,omitempty"`
	Children []Outline          `json:"children,omitempty"`
}

func (m *Memory) outline(withValue bool) Outline {
	outline := Outline{Key: m.Key, Summary: cmp.Or(m.Summary, m.Description), Tier: m.Tier, Priority: m.Priority, Status: m.Status, Tags: m.Tags}
	if withValue {
		outline.Value = m.Value
	}
	return outline
}

func memoryToolOperations() []*Operation {
	return []*Operation{
		define(memoryTool("get_memory_context", "Get what matters now: working memories in full, and summaries of the others.", false), memoryContext),
		define(memoryTool("get_memory_tree", "Get memories as a tree of parents and children.", false), memoryTree),
		define(memoryTool("consolidate_memories", "File several memories under one that sums them up.", true), consolidate),
		define(memoryTool("promote_memory", "Raise a memory's tier or priority.", true), func(c *call, in struct {
			memoryKey
			Tier  string   `json:"target_tier" is:"one=working|contextual" doc:"working unless given"`
			Boost Opt[int] `json:"priority_boost" is:"max=100" doc:"10 unless given"`
		}) (any, error) {
			if c.memory(in.Key) == nil {
				return nil, missing("memory")
			}
			boost := 10
			in.Boost.into(&boost)
			return c.remember(in.Key, "", func(m *Memory) {
				m.Tier, m.Priority = tiers[max(slices.Index(tiers, m.Tier), slices.Index(tiers, cmp.Or(in.Tier, "working")))], min(m.Priority+boost, 100)
			}), nil
		}),
		define(memoryTool("archive_memories", "Move the memories that match to the longterm tier.", true), archiveMemories),
	}
}

func memoryContext(c *call, in struct {
	Tiers  []string `json:"include_tiers" is:"max=3" doc:"working and contextual unless given"`
	Most   int      `json:"max_items" is:"max=200" doc:"For each tier; 20 unless given"`
	Expand []string `json:"expand_keys" doc:"Keys to give in full"`
	Tags   []string `json:"tags_filter" is:"max=20"`
}) (any, error) {
	if len(in.Tiers) == 0 {
		in.Tiers = []string{"working", "contextual"}
	}
	byTier, total := map[string][]Outline{}, 0
	for _, tier := range in.Tiers {
		f := &store.Filter{}
		f.Add("playbook_id = ? AND tier = ? AND is_archived = 0", c.book.ID, tier)
		c.anyTag(f, in.Tags)
		byTier[tier] = []Outline{}
		for _, m := range memories.Select(c.q, f.Where()+" ORDER BY priority DESC, memory_at DESC LIMIT "+f.Mark(cmp.Or(in.Most, 20)), f.Args...) {
			byTier[tier], total = append(byTier[tier], m.outline(tier == "working" || slices.Contains(in.Expand, m.Key))), total+1
		}
	}
	return map[string]any{"tiers": byTier, "total_items": total}, nil
}

const mostInTree = 1000

func memoryTree(c *call, in struct {
	Root   string `json:"root_key" doc:"All entries without a parent, unless given"`
	Depth  int    `json:"max_depth" is:"max=10" doc:"3 unless given"`
	Values bool   `json:"include_values"`
}) (any, error) {
	room := mostInTree
	var grow func(level []Memory, depth int) []Outline
	children := func(key string) []Memory {
		return c.current("AND parent_key = $2 AND is_archived = 0 ORDER BY seq LIMIT $3", key, room)
	}
	grow = func(level []Memory, depth int) []Outline {
		outlines := []Outline{}
		room -= len(level)
		for _, m := range level {
			outline := m.outline(in.Values)
			if depth > 0 && room > 0 {
				outline.Children = grow(children(m.Key), depth-1)
			}
			outlines = append(outlines, outline)
		}
		return outlines
	}
	roots := c.current("AND key = $2", in.Root)
	if in.Root == "" {
		roots = children("")
	} else if len(roots) == 0 {
		return nil, missing("memory")
	}
	tree := grow(roots, cmp.Or(in.Depth, 3))
	return map[string]any{"root": store.Nullable(in.Root), "tree": tree, "total_nodes": mostInTree - room, "truncated": room <= 0}, nil
}

func consolidate(c *call, in struct {
	Keys    []string  `json:"memory_keys" is:"required"`
	Parent  string    `json:"parent_key" is:"required,max=512"`
	Summary string    `json:"summary" is:"required"`
	Tags    []string  `json:"parent_tags" is:"max=100"`
	Archive Opt[bool] `json:"archive_children" doc:"Move them to longterm; true unless given"`
}) (any, error) {
	for _, key := range in.Keys {
		if c.memory(key) == nil {
			return nil, missing("one of the memories")
		}
		if err := c.checkParent(key, in.Parent); err != nil {
			return nil, err
		}
		c.remember(key, "", func(m *Memory) {
			if m.ParentKey = store.Nullable(in.Parent); !in.Archive.Set || in.Archive.Value {
				m.Tier = "longterm"
			}
		})
	}
	parent := c.remember(in.Parent, "", func(m *Memory) {
		m.Value = encoded(map[string]any{"summary": in.Summary, "consolidated_from": in.Keys})
		m.Summary, m.Tags, m.Priority, m.Type = store.Nullable(in.Summary), in.Tags, 75, "hierarchical"
	})
	return map[string]any{"parent": parent, "children_updated": len(in.Keys)}, nil
}

func archiveMemories(c *call, in struct {
	Keys  []string `json:"keys"`
	Hours float64  `json:"older_than_hours" is:"max=876000"`
	Tier  string   `json:"from_tier" is:"one=working|contextual"`
	Tags  []string `json:"tags" is:"max=20"`
}) (any, error) {
	if len(in.Keys)+len(in.Tags) == 0 && in.Hours == 0 && in.Tier == "" {
		return nil, invalid("say which memories, by keys, older_than_hours, from_tier or tags")
	}
	keys := []string{}
	if len(in.Keys) == 0 {
		in.Keys = []string{""}
	}
	for _, key := range in.Keys {
		f := &store.Filter{}
		f.Add("playbook_id = ? AND history_id = '' AND tier <> 'longterm' AND updated_at <= ?", c.book.ID, stamp(time.Now().Add(-time.Duration(in.Hours*float64(time.Hour)))))
		if c.anyTag(f, in.Tags); key != "" {
			f.Add("key = ?", key)
		}
		if in.Tier != "" {
			f.Add("tier = ?", in.Tier)
		}
		keys = append(keys, store.Values[string](c.q, "UPDATE memories SET tier = 'longterm' "+f.Where()+" RETURNING key", f.Args...)...)
	}
	slices.Sort(keys)
	return map[string]any{"archived_count": len(keys), "keys": keys[:min(len(keys), mostInTree)]}, nil
}
