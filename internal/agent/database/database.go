// Package database reads another program's SQLite file as of one moment, and writes nothing beside it.
package database

import (
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/kitbag/kitbag/internal/disk"
)

// Row holds the columns that a query asked for, as text.
type Row []string

// Query is a SELECT from one table. A database without that table gives no rows.
type Query struct {
	Table, Columns, Rest string
}

// Read returns the rows of each query. A missing file has none.
func Read(d *disk.Reader, path string, queries ...Query) (results [][]Row, err error) {
	// Without a log there is no lock to take, so a read counts only if the file stood still.
	for range 3 {
		before, err := d.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return make([][]Row, len(queries)), nil
		case err != nil:
			return nil, err
		case !before.Mode().IsRegular():
			return nil, d.Explain(path, errors.New("is not a file"))
		}
		real := disk.Resolve(path)
		options, locked := openOptions(d.Exists(real+"-wal"), d.Exists(real+"-shm"))
		results, err = read(real, options, queries)
		if after, _ := d.Stat(path); locked || after != nil && after.ModTime().Equal(before.ModTime()) && after.Size() == before.Size() {
			if err != nil {
				err = d.Explain(path, errors.New("cannot be read as a database: "+err.Error()))
			}
			return results, err
		}
	}
	return nil, d.Explain(path, errors.New("keeps changing; stop its program and try again"))
}

// openOptions picks the way to open a file that creates and changes no other.
func openOptions(hasLog, hasIndex bool) (options string, locked bool) {
	switch {
	case hasLog && hasIndex:
		return "readonly_shm=1&_pragma=busy_timeout(5000)", true
	case hasLog && runtime.GOOS == "windows":
		return "vfs=win32-none&_pragma=locking_mode(EXCLUSIVE)", false
	case hasLog:
		return "vfs=unix-none&_pragma=locking_mode(EXCLUSIVE)", false
	}
	return "immutable=1", false
}

func read(path, options string, queries []Query) ([][]Row, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&" + options}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tx, err := db.Begin()
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	tables, err := selectRows(tx, Query{Table: "sqlite_schema", Columns: "name"})
	results := make([][]Row, len(queries))
	for i, query := range queries {
		if err == nil && slices.ContainsFunc(tables, func(table Row) bool { return table[0] == query.Table }) {
			results[i], err = selectRows(tx, query)
		}
	}
	return results, err
}

func selectRows(tx *sql.Tx, query Query) (found []Row, err error) {
	rows, err := tx.Query("SELECT " + query.Columns + " FROM " + query.Table + " " + query.Rest)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	cells := make([]any, strings.Count(query.Columns, ",")+1)
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		row := make(Row, len(cells))
		for i, cell := range cells {
			row[i] = cell.(*sql.NullString).String
		}
		found = append(found, row)
	}
	return found, rows.Err()
}
