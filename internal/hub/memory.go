package hub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
)

const mostHistory = 100

// Memory is an entry, or one of its earlier versions.
type Memory struct {
	ID          string             `db:"id" json:"id"`
	HistoryID   store.Nullable     `db:"history_id" json:"history_id"`
	PlaybookID  string             `db:"playbook_id" json:"playbook_id"`
	Key         string             `db:"key" json:"key"`
	Value       store.JSON         `db:"value" json:"value"`
	Tags        store.List[string] `db:"tags" json:"tags"`
	Description store.Nullable     `db:"description" json:"description"`
	Summary     store.Nullable     `db:"summary" json:"summary"`
	Tier        string             `db:"tier" json:"tier"`
	Priority    int                `db:"priority" json:"priority"`
	ParentKey   store.Nullable     `db:"parent_key" json:"parent_key"`
	Type        string             `db:"memory_type" json:"memory_type"`
	Status      store.Nullable     `db:"status" json:"status"`
	Metadata    store.JSON         `db:"metadata" json:"metadata"`
	Archived    store.Flag         `db:"is_archived" json:"is_archived"`
	// At is the time that the entry is about.
	At string `db:"memory_at" json:"memory_at"`
	Times
	// MemoryID is set on an earlier version.
	MemoryID string `json:"memory_id,omitempty"`
}

// indexedMemory is an entry as it is written.
type indexedMemory struct {
	Memory
	SearchText string `db:"search_text"`
}

var (
	memories        = &store.Table[Memory]{Name: "memories"}
	indexedMemories = &store.Table[indexedMemory]{Name: "memories"}
	tiers           = []string{"longterm", "contextual", "working"}
)

func decoded(value store.JSON) (plain any) {
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	decoder.UseNumber()
	_ = decoder.Decode(&plain)
	return plain
}

func encoded(value any) store.JSON {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return store.JSON(bytes.TrimSpace(text.Bytes()))
}

// words writes out every text in a value, free of JSON's escapes.
func words(out *strings.Builder, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			out.WriteString(key + "\n")
			words(out, value[key])
		}
	case []any:
		for _, member := range value {
			words(out, member)
		}
	case nil:
	default:
		fmt.Fprintln(out, value)
	}
}

func indexed(m Memory) *indexedMemory {
	var text strings.Builder
	words(&text, []any{m.Key, m.Description, m.Summary, decoded(m.Value)})
	return &indexedMemory{m, strings.ToLower(strings.ReplaceAll(text.String(), "\x00", " "))}
}

// content is what an entry says, without where it is filed. Only a change to that makes a version.
func (m *Memory) content() store.JSON {
	return encoded([]any{decoded(m.Value), m.Tags, m.Description, m.Summary, m.ParentKey, m.Type, m.Status, decoded(m.Metadata), m.At})
}

// current selects the playbook's entries, without their earlier versions. The rest of the query numbers its arguments from 2.
func (c *call) current(rest string, args ...any) []Memory {
	return memories.Select(c.q, "WHERE playbook_id = $1 AND history_id = '' "+rest, append([]any{c.book.ID}, args...)...)
}

func (c *call) memory(key string) *Memory {
	if found := c.current("AND key = $2", key); len(found) > 0 {
		return &found[0]
	}
	return nil
}

// remember changes an entry, or makes it. at is the time that it is about, or "" for the time of the change.
func (c *call) remember(key, at string, change func(*Memory)) *Memory {
	was := c.memory(key)
	m := Memory{ID: newID(), PlaybookID: c.book.ID, Key: key, Tier: "contextual", Priority: 50, Type: "flat", Metadata: "{}", At: now(), Times: newTimes()}
	if was != nil {
		m = *was
	}
	change(&m)
	if m.At, m.UpdatedAt = cmp.Or(at, m.At), now(); was == nil {
		indexedMemories.Insert(c.q, indexed(m))
		return &m
	}
	if m.content() != was.content() {
		m.At, was.HistoryID, was.Archived = cmp.Or(at, now()), store.Nullable(newID()), true
		indexedMemories.Insert(c.q, indexed(*was))
		c.q.Exec(`DELETE FROM memories WHERE playbook_id = $1 AND key = $2 AND history_id <> '' AND seq <= (
			SELECT seq FROM memories WHERE playbook_id = $1 AND key = $2 AND history_id <> '' ORDER BY seq + 0 DESC LIMIT 1 OFFSET $3)`, c.book.ID, key, mostHistory)
	}
	indexedMemories.Update(c.q, indexed(m), "history_id = $2", "playbook_id = $3", "key = $4")
	return &m
}

type memoryKey struct {
	Key string `json:"key" is:"required,max=512"`
}

type memoryInput struct {
	memoryKey
	Value       Opt[store.JSON]         `json:"value" doc:"Any JSON value; required for a new entry"`
	Tags        Opt[store.List[string]] `json:"tags" is:"max=100"`
	Description Opt[store.Nullable]     `json:"description"`
	Summary     Opt[store.Nullable]     `json:"summary" doc:"Shown in place of the value where room is short"`
	Tier        string                  `json:"tier" is:"one=working|contextual|longterm"`
	Priority    int                     `json:"priority" is:"min=1,max=100"`
	ParentKey   Opt[store.Nullable]     `json:"parent_key" is:"max=512"`
	Type        string                  `json:"memory_type" is:"one=flat|hierarchical"`
	Status      Opt[store.Nullable]     `json:"status" is:"one=pending|running|completed|failed|blocked"`
	Metadata    Opt[store.JSON]         `json:"metadata" is:"object"`
	Archived    Opt[store.Flag]         `json:"is_archived"`
	At          string                  `json:"memory_at" is:"time" doc:"The time that the entry is about"`
}

func writeMemory(c *call, in memoryInput) (any, error) {
	if !in.Value.Set && c.memory(in.Key) == nil {
		return nil, invalid("value is required")
	}
	if err := c.checkParent(in.Key, string(in.ParentKey.Value)); err != nil {
		return nil, err
	}
	return c.remember(in.Key, parseTime(in.At), func(m *Memory) {
		in.Value.into(&m.Value)
		in.Tags.into(&m.Tags)
		in.Description.into(&m.Description)
		in.Summary.into(&m.Summary)
		in.ParentKey.into(&m.ParentKey)
		in.Status.into(&m.Status)
		in.Metadata.into(&m.Metadata)
		in.Archived.into(&m.Archived)
		orKeep(in.Tier, &m.Tier)
		orKeep(in.Priority, &m.Priority)
		orKeep(in.Type, &m.Type)
	}), nil
}

const deepestMemory = 100

func (c *call) checkParent(key, parent string) error {
	for depth := 0; parent != ""; depth++ {
		if parent == key || depth == deepestMemory {
			return invalid("an entry cannot lie under itself, or more than %d deep", deepestMemory)
		}
		parent = string(cmp.Or(c.memory(parent), &Memory{}).ParentKey)
	}
	return nil
}

// memoryTool describes an operation on memory, which is never public.
func memoryTool(name, summary string, writes bool, routes ...string) Operation {
	return Operation{Name: name, Summary: summary, Access: Members, Scope: scopeOf("memory", writes), Toolset: MemoryTools, Writes: writes, Routes: routes}
}

func memoryOperations() []*Operation {
	check := memoryTool("check_private_memory", "Say whether the playbook is private.", false, "GET P/memory?private_check")
	check.Toolset = ""
	return []*Operation{
		define(check, func(c *call, _ nothing) (any, error) {
			return map[string]bool{"private_memory": c.book.Visibility == Private}, nil
		}),
		define(memoryTool("read_memory", "Read one memory by its key.", false, "GET P/memory?key", "GET P/memory/{key...}"), func(c *call, in memoryKey) (any, error) {
			if m := c.memory(in.Key); m != nil {
				return m, nil
			}
			return nil, missing("memory")
		}),
		define(memoryTool("get_memory_history", "List a memory's earlier versions, newest first.", false, "GET P/memory?history_key=key"), func(c *call, in memoryKey) (any, error) {
			return withMemoryIDs(memories.Select(c.q, "WHERE playbook_id = $1 AND key = $2 AND history_id <> '' ORDER BY seq + 0 DESC", c.book.ID, in.Key)), nil
		}),
		define(memoryTool("search_memory", "Search memories, newest first.", false, "GET P/memory"), searchMemory),
		define(memoryTool("write_memory", "Save a memory. Fields that you leave out stay as they are.", true, "PUT P/memory/{key...}", "POST P/memory"), writeMemory),
		define(memoryTool("delete_memory", "Delete a memory and its history.", true, "DELETE P/memory/{key...}"), func(c *call, in memoryKey) (any, error) {
			c.q.Exec("UPDATE memories SET parent_key = '' WHERE playbook_id = $1 AND parent_key = $2 AND history_id = ''", c.book.ID, in.Key)
			c.q.Exec("DELETE FROM memories WHERE playbook_id = $1 AND key = $2", c.book.ID, in.Key)
			return done{true}, nil
		}),
	}
}
