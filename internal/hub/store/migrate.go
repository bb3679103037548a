package store

import (
	"embed"
	"fmt"
	"strings"
	"text/template"
)

// Version is the number of the last migration.
const Version = 2

//go:embed migrations/*.sql
var migrations embed.FS

// script runs statements that are not worth preparing.
func (q *Q) script(text string) {
	if q.Err == nil {
		_, q.Err = q.tx.ExecContext(q.ctx, text)
	}
}

// migrate runs the migrations up to a version. Replicas that start together take turns.
func (q *Q) migrate(to int) error {
	q.Lock("migrations")
	q.script("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")
	current := Value[int](q, "SELECT COALESCE(MAX(version), 0) FROM migrations")
	if current > Version {
		return fmt.Errorf("the database was written by a newer kitbag (format %d); upgrade to use it", current)
	}
	either := func(postgres, sqlite string) func() string {
		if q.db.Postgres {
			return func() string { return postgres }
		}
		return func() string { return sqlite }
	}
	files, err := template.New("").Funcs(template.FuncMap{
		"postgres": func() bool { return q.db.Postgres },
		"BYTES":    either("BYTEA", "BLOB"),
		"SERIAL":   either("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "INTEGER PRIMARY KEY"),
	}).ParseFS(migrations, "migrations/*.sql")
	names, _ := migrations.ReadDir("migrations")
	for version := current + 1; version <= to && err == nil; version++ {
		var text strings.Builder
		err = files.ExecuteTemplate(&text, names[version-1].Name(), nil)
		q.script(text.String())
		q.Exec("INSERT INTO migrations VALUES ($1)", version)
	}
	return err
}
