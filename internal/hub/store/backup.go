package store

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// tables lists what a backup holds, each table after those that it refers to. Sessions and one-time links are left out.
var tables = []string{"settings", "users", "playbooks", "editors", "stars", "api_keys", "skills", "skill_versions", "blobs", "site_names",
	"servers", "snapshots", "memories", "runs", "canvases", "secrets", "audit"}

const backupFormat = "kitbag hub backup"

// line is one line of a backup, which is JSON lines in gzip: a header, then each table's columns and rows, then an end.
type line struct {
	Format  string   `json:"format,omitempty"`
	Version int      `json:"version,omitempty"`
	Note    string   `json:"note,omitempty"`
	Table   string   `json:"table,omitempty"`
	Columns []string `json:"columns,omitempty"`
	Row     []any    `json:"row,omitempty"`
	End     bool     `json:"end,omitempty"`
}

// Backup writes the database as of one moment, while others go on using it.
func (db *DB) Backup(ctx context.Context, w io.Writer) error {
	compressor := gzip.NewWriter(w)
	encoder := json.NewEncoder(compressor)
	err := db.Snapshot(ctx, func(q *Q) error {
		err := encoder.Encode(line{Format: backupFormat, Version: Version, Note: "The master key is not in this file. Without it, the vault cannot be opened."})
		for i := 0; i < len(tables) && err == nil; i++ {
			err = q.dump(tables[i], encoder)
		}
		return err
	})
	if err == nil {
		err = encoder.Encode(line{End: true})
	}
	return errors.Join(err, compressor.Close())
}

func (q *Q) dump(table string, encoder *json.Encoder) error {
	rows := q.rows("SELECT * FROM "+table+" ORDER BY 1", nil)
	if rows == nil {
		return q.Err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	// Each database numbers its memories itself.
	first := slices.Index(columns, "seq") + 1
	err = errors.Join(err, encoder.Encode(line{Table: table, Columns: columns[first:]}))
	for err == nil && rows.Next() {
		cells, into := make([]any, len(columns)), make([]any, len(columns))
		for i := range cells {
			into[i] = &cells[i]
		}
		err = rows.Scan(into...)
		for i, cell := range cells {
			if data, isBytes := cell.([]byte); isBytes {
				cells[i] = []string{base64.StdEncoding.EncodeToString(data)}
			}
		}
		err = errors.Join(err, encoder.Encode(line{Row: cells[first:]}))
	}
	return errors.Join(err, rows.Err())
}

// Restore fills a database that has no users from a backup of either kind of database, all or nothing.
func (db *DB) Restore(ctx context.Context, r io.Reader) error {
	var header line
	stream, err := gzip.NewReader(r)
	if err != nil {
		return errors.New("this is not a backup of a hub")
	}
	decoder := json.NewDecoder(stream)
	decoder.UseNumber()
	switch err := decoder.Decode(&header); {
	case err != nil || header.Format != backupFormat:
		return errors.New("this is not a backup of a hub")
	case header.Version > Version:
		return fmt.Errorf("the backup was written by a newer kitbag (format %d); upgrade to use it", header.Version)
	}
	return db.Write(ctx, func(q *Q) error {
		if err := q.migrate(header.Version); err != nil {
			return err
		}
		if Value[int](q, "SELECT COUNT(*) FROM users") > 0 || Value[int](q, "SELECT MAX(version) FROM migrations") > header.Version {
			return errors.New("the database is already in use; restore into a new folder or an empty database")
		}
		q.script("DELETE FROM settings; DELETE FROM tickets")
		if err := q.load(decoder); err != nil {
			return fmt.Errorf("the backup is damaged or cut short: %w", err)
		}
		return q.migrate(Version)
	})
}

func (q *Q) load(decoder *json.Decoder) error {
	insert := ""
	for q.Err == nil {
		var next line
		switch err := decoder.Decode(&next); {
		case err != nil:
			return err
		case next.End:
			// Reading on to the end makes gzip check its sum.
			if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
				return fmt.Errorf("it goes on after its end: %w", err)
			}
			return nil
		case next.Table != "":
			if !slices.Contains(tables, next.Table) || strings.Trim(strings.Join(next.Columns, ""), "abcdefghijklmnopqrstuvwxyz_") != "" {
				return errors.New("it names an unknown table or column")
			}
			marks := make([]string, len(next.Columns))
			for i := range marks {
				marks[i] = "$" + strconv.Itoa(i+1)
			}
			insert = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", next.Table, strings.Join(next.Columns, ", "), strings.Join(marks, ", "))
		default:
			for i, cell := range next.Row {
				switch cell := cell.(type) {
				case json.Number:
					next.Row[i], q.Err = cell.Int64()
				case []any:
					next.Row[i], q.Err = base64.StdEncoding.DecodeString(fmt.Sprint(cell...))
				}
			}
			q.Exec(insert, next.Row...)
		}
	}
	return q.Err
}
