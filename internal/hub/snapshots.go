package hub

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/playbook/wellknown"
)

// The format of a snapshot and its limits are those of AgentPlaybooks.
const (
	snapshotFormat  = "agentplaybooks.portable-snapshot/v1"
	maxSnapshotFile = 1 << 20
	maxSnapshot     = 4 << 20
	mostSnapshots   = 50
)

// SnapshotInfo describes a copy of a project's store as it was pushed.
type SnapshotInfo struct {
	ID           string `db:"id" json:"id"`
	PlaybookGUID string `db:"playbook_guid" json:"playbook_guid"`
	PlaybookName string `db:"playbook_name" json:"playbook_name"`
	Number       int    `db:"number" json:"-"`
	UserID       string `db:"user_id" json:"-"`
	Revision     int64  `db:"revision" json:"revision"`
	Digest       string `db:"digest" json:"digest"`
	FileCount    int    `db:"file_count" json:"file_count"`
	Size         int    `db:"size_bytes" json:"size_bytes"`
	CreatedAt    string `db:"created_at" json:"created_at"`
}

// Snapshot is that with its files.
type Snapshot struct {
	SnapshotInfo
	Snapshot store.JSON `db:"snapshot" json:"snapshot"`
}

var (
	snapshots     = &store.Table[Snapshot]{Name: "snapshots"}
	snapshotInfos = &store.Table[SnapshotInfo]{Name: "snapshots"}
)

// measure checks a snapshot's files, and fills in what is said about them.
func (s *Snapshot) measure() error {
	var body struct {
		Format string
		Files  []struct{ Path, Content, SHA256 string }
	}
	if json.Unmarshal([]byte(s.Snapshot), &body) != nil || body.Format != snapshotFormat || len(body.Files) > mostFiles {
		return invalid("a snapshot has the format %s and at most %d files", snapshotFormat, mostFiles)
	}
	var files kit.Tree
	for _, file := range body.Files {
		data, err := base64.StdEncoding.DecodeString(file.Content)
		switch s.Size += len(data); {
		case err != nil || wellknown.Digest(data) != file.SHA256:
			return invalid("a file of the snapshot does not match its sha256")
		case len(data) > maxSnapshotFile || s.Size > maxSnapshot:
			return Refuse(http.StatusRequestEntityTooLarge, "a snapshot's files have at most 1 MB each, and 4 MB in all")
		case file.Path != "agentplaybook.json" && file.Path != "AGENTS.md" && !strings.HasPrefix(file.Path, ".agents/"):
			return invalid("a snapshot holds only agentplaybook.json, AGENTS.md and .agents/")
		}
		files = append(files, kit.File{Name: file.Path, Data: data})
	}
	if files.Check() != nil || !slices.ContainsFunc(files, func(file kit.File) bool { return file.Name == "agentplaybook.json" }) {
		return invalid("a snapshot has an agentplaybook.json, and each path once and inside the project")
	}
	// Clients order the files as JavaScript's localeCompare does.
	order, sum := collate.New(language.English), sha256.New()
	slices.SortFunc(files, func(a, b kit.File) int { return order.CompareString(a.Name, b.Name) })
	for _, file := range files {
		fmt.Fprintf(sum, "%s\x00%s\x00", file.Name, file.Data)
	}
	s.Digest, s.FileCount = fmt.Sprintf("sha256:%x", sum.Sum(nil)), len(files)
	return nil
}

func snapshotOperations() []*Operation {
	return []*Operation{
		define(Operation{Name: "create_snapshot", Summary: "Keep a copy of a project's store. The last 50 are kept.", Access: Members, Scope: "playbooks:write", Writes: true,
			Routes: []string{"POST P/snapshots"}}, func(c *call, in struct {
			Snapshot store.JSON `json:"snapshot" is:"required,object,large"`
		}) (any, error) {
			s := &Snapshot{SnapshotInfo{ID: newID(), PlaybookGUID: c.book.GUID, PlaybookName: c.book.Name, UserID: c.book.UserID, Revision: c.book.Revision, CreatedAt: now(),
				Number: 1 + store.Value[int](c.q, "SELECT COALESCE(MAX(number), 0) FROM snapshots WHERE playbook_guid = $1", c.book.GUID)}, in.Snapshot}
			if err := s.measure(); err != nil {
				return nil, err
			}
			snapshots.Insert(c.q, s)
			c.q.Exec("DELETE FROM snapshots WHERE playbook_guid = $1 AND number <= $2", c.book.GUID, s.Number-mostSnapshots)
			return s.SnapshotInfo, nil
		}),
		define(Operation{Name: "list_snapshots", Summary: "List the snapshots, newest first.", Access: Members, Scope: "playbooks:read", Routes: []string{"GET P/snapshots"}},
			func(c *call, _ nothing) (any, error) {
				return snapshotInfos.Select(c.q, "WHERE playbook_guid = $1 ORDER BY number DESC", c.book.GUID), nil
			}),
		define(Operation{Name: "get_snapshot", Summary: "Get a snapshot. There is no 'latest' once the playbook has changed since.", Access: Members, Scope: "playbooks:read",
			Routes: []string{"GET P/snapshots/{snapshot_id}"}}, func(c *call, in struct {
			ID string `json:"snapshot_id" is:"required"`
		}) (any, error) {
			found := snapshots.Find(c.q, "WHERE playbook_guid = $1 AND (id = $2 OR $2 = 'latest' AND revision = $3) ORDER BY number DESC LIMIT 1", c.book.GUID, in.ID, c.book.Revision)
			if found == nil && in.ID == "latest" {
				return map[string]any{"snapshot": nil}, nil
			} else if found == nil {
				return nil, missing("snapshot")
			}
			return found, nil
		}),
		define(Operation{Name: "get_backup", Summary: "Get or list the snapshots of a playbook of yours.", Access: Users, Scope: "playbooks:read",
			Routes: []string{"GET /api/manage/backups/{guid}"}}, func(c *call, in struct {
			GUID string `json:"guid" is:"required"`
			List bool   `json:"list"`
			ID   string `json:"snapshot"`
		}) (any, error) {
			const mine = "WHERE playbook_guid = $1 AND user_id = $2 AND ($3 = '' OR id = $3) ORDER BY number DESC"
			if in.List {
				return snapshotInfos.Select(c.q, mine, in.GUID, c.Caller.UserID, ""), nil
			}
			if found := snapshots.Find(c.q, mine+" LIMIT 1", in.GUID, c.Caller.UserID, in.ID); found != nil {
				return found, nil
			}
			return nil, missing("snapshot")
		}),
	}
}
