package store

import (
	"strconv"
	"strings"
)

// Filter builds the conditions of a query.
type Filter struct {
	conditions []string
	Args       []any
}

// Mark adds an argument, and returns what stands for it in the query.
func (f *Filter) Mark(value any) string {
	f.Args = append(f.Args, value)
	return "$" + strconv.Itoa(len(f.Args))
}

// Add adds a condition, in which each "?" stands for the next value.
func (f *Filter) Add(condition string, values ...any) {
	for _, value := range values {
		condition = strings.Replace(condition, "?", f.Mark(value), 1)
	}
	f.conditions = append(f.conditions, condition)
}

// Where returns the clause.
func (f *Filter) Where() string { return "WHERE " + strings.Join(f.conditions, " AND ") }

// Contains returns a condition that a column holds a text, case and all.
func (q *Q) Contains(column string) string {
	if q.db.Postgres {
		return "strpos(" + column + ", ?) > 0"
	}
	return "instr(" + column + ", ?) > 0"
}

// mostTrigrams are looked up for one search. More would narrow it little.
const mostTrigrams = 8

// mostHits is where the index stops paying: for a commoner text, reading from the newest memory on fills a page sooner.
const mostHits = 1000

// isCommon reports whether a tenth of the newest memories hold a text. PostgreSQL's index would find all its hits before it stopped.
func (q *Q) isCommon(playbookID, text string) bool {
	return Value[int](q, `SELECT COUNT(*) FROM (SELECT search_text FROM memories WHERE playbook_id = $1 ORDER BY memory_at DESC, seq DESC LIMIT 100) newest
		WHERE strpos(search_text, $2) > 0`, playbookID, text) >= 10
}

// SearchMemories limits a query to the memories whose search text holds a text, and returns what to select from.
// This is the one query that the two databases spell differently: each has its own index of three-letter pieces.
func (q *Q) SearchMemories(f *Filter, playbookID, text string) (from string) {
	letters := []rune(text)
	if q.db.Postgres && len(letters) >= 3 && !q.isCommon(playbookID, text) {
		pattern := "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(text) + "%"
		return "(SELECT * FROM memories WHERE search_text LIKE " + f.Mark(pattern) + " OFFSET 0) memories"
	}
	if f.Add(q.Contains("memories.search_text"), text); len(letters) < 3 || q.db.Postgres {
		return "memories"
	}
	var trigrams []string
	for last, i := len(letters)-3, 0; i < min(last+1, mostTrigrams); i++ {
		at := i * last / max(min(last, mostTrigrams-1), 1)
		trigrams = append(trigrams, `"`+strings.ReplaceAll(string(letters[at:at+3]), `"`, `""`)+`"`)
	}
	hits := Value[string](q, "SELECT json_group_array(rowid) FROM (SELECT rowid FROM memory_search WHERE memory_search MATCH $1 LIMIT $2)", strings.Join(trigrams, " "), mostHits)
	if strings.Count(hits, ",")+1 == mostHits {
		return "memories"
	}
	return "(SELECT value AS hit FROM json_each(" + f.Mark(hits) + ")) CROSS JOIN memories ON memories.seq = hit"
}
