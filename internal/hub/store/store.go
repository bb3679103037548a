// Package store runs one set of queries on SQLite or PostgreSQL. It knows no rule of the hub.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the PostgreSQL driver
	_ "modernc.org/sqlite"             // the SQLite driver
)

// DB is an open database.
type DB struct {
	Postgres bool
	// SQLite has one connection that writes, beside a pool that reads. For PostgreSQL the two are one pool.
	reader, writer *pool
}

// pool keeps each query prepared, which spares SQLite parsing it on every call.
type pool struct {
	*sql.DB
	prepared sync.Map
}

// IsPostgres reports whether an address is a PostgreSQL URL, and not a SQLite file.
func IsPostgres(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// Connect opens a database without migrating it.
func Connect(ctx context.Context, address string) (*DB, error) {
	if IsPostgres(address) {
		conn, err := open(ctx, "pgx", address, 16)
		if err != nil {
			return nil, fmt.Errorf("cannot reach PostgreSQL: %w", err)
		}
		return &DB{Postgres: true, reader: conn, writer: conn}, nil
	}
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(address, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	absolute, _ := filepath.Abs(address)
	base := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}).String() + "?_pragma=busy_timeout(15000)&_pragma=foreign_keys(1)"
	db := &DB{}
	if db.writer, err = open(ctx, "sqlite", base+"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(1)&_txlock=immediate", 1); err == nil {
		db.reader, err = open(ctx, "sqlite", base+"&_pragma=query_only(1)", min(2*runtime.NumCPU(), 8))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return db, nil
}

func open(ctx context.Context, driver, address string, connections int) (*pool, error) {
	conn, err := sql.Open(driver, address)
	if err != nil {
		return nil, err
	}
	conn.SetMaxOpenConns(connections)
	conn.SetMaxIdleConns(connections)
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	return &pool{DB: conn}, conn.PingContext(ctx)
}

// Open opens a database and brings its tables up to date.
func Open(ctx context.Context, address string) (*DB, error) {
	db, err := Connect(ctx, address)
	if err != nil {
		return nil, err
	}
	return db, db.Write(ctx, func(q *Q) error { return q.migrate(Version) })
}

// Close closes the database.
func (db *DB) Close() error { return errors.Join(db.reader.Close(), db.writer.Close()) }

// Q runs queries, in a transaction or each on its own. After a failure it does nothing more,
// so that callers need to look at Err only before they act on a result.
type Q struct {
	ctx  context.Context
	db   *DB
	pool *pool
	tx   *sql.Tx
	// unprepared are the queries that this transaction was the first to run.
	unprepared []string
	Err        error
}

// Read returns a Q for queries that change nothing.
func (db *DB) Read(ctx context.Context) *Q {
	if !db.Postgres {
		// Watching a context costs SQLite's driver a goroutine for each query, and these are short.
		ctx = context.WithoutCancel(ctx)
	}
	return &Q{ctx: ctx, db: db, pool: db.reader}
}

// Write runs work in a transaction, which is durable once Write returns nil.
func (db *DB) Write(ctx context.Context, work func(*Q) error) error {
	return db.transact(ctx, db.writer, nil, work)
}

// Snapshot runs work on one unchanging view of the database.
func (db *DB) Snapshot(ctx context.Context, work func(*Q) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if db.Postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return db.transact(ctx, db.reader, options, work)
}

func (db *DB) transact(ctx context.Context, p *pool, options *sql.TxOptions, work func(*Q) error) error {
	// A caller that goes away must not leave a write half judged.
	ctx = context.WithoutCancel(ctx)
	tx, err := p.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	q := &Q{ctx: ctx, db: db, pool: p, tx: tx}
	if err := work(q); q.Err != nil {
		return q.Err
	} else if err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	// Preparing needs a connection, and until now the transaction may have held the only one.
	for _, query := range q.unprepared {
		p.prepare(ctx, query)
	}
	return nil
}

func (p *pool) prepare(ctx context.Context, query string) {
	if _, known := p.prepared.Load(query); known {
		return
	}
	if statement, err := p.PrepareContext(ctx, query); err == nil {
		if _, raced := p.prepared.LoadOrStore(query, statement); raced {
			_ = statement.Close()
		}
	}
}

// statement returns a query as prepared, or nil. PostgreSQL's driver keeps its own.
func (q *Q) statement(query string) *sql.Stmt {
	if q.db.Postgres {
		return nil
	}
	if q.tx == nil {
		q.pool.prepare(q.ctx, query)
	}
	known, ok := q.pool.prepared.Load(query)
	switch {
	case !ok && len(q.unprepared) < 100:
		q.unprepared = append(q.unprepared, query)
	case ok && q.tx != nil:
		return q.tx.StmtContext(q.ctx, known.(*sql.Stmt))
	case ok:
		return known.(*sql.Stmt)
	}
	return nil
}

func (q *Q) rows(query string, args []any) (rows *sql.Rows) {
	if q.Err != nil {
		return nil
	}
	switch statement := q.statement(query); {
	case statement != nil:
		rows, q.Err = statement.QueryContext(q.ctx, args...)
	case q.tx != nil:
		rows, q.Err = q.tx.QueryContext(q.ctx, query, args...)
	default:
		rows, q.Err = q.pool.QueryContext(q.ctx, query, args...)
	}
	return rows
}

// Exec runs a statement in the transaction, and returns how many rows it changed.
func (q *Q) Exec(query string, args ...any) int64 {
	if q.Err != nil {
		return 0
	}
	var result sql.Result
	if statement := q.statement(query); statement != nil {
		result, q.Err = statement.ExecContext(q.ctx, args...)
	} else {
		result, q.Err = q.tx.ExecContext(q.ctx, query, args...)
	}
	if q.Err != nil {
		return 0
	}
	changed, _ := result.RowsAffected()
	return changed
}

// Each runs a query and calls visit after scanning each row into the destinations.
func (q *Q) Each(query string, args []any, into []any, visit func()) {
	rows := q.rows(query, args)
	if rows == nil {
		return
	}
	defer rows.Close()
	for q.Err == nil && rows.Next() {
		if q.Err = rows.Scan(into...); q.Err == nil {
			visit()
		}
	}
	if q.Err == nil {
		q.Err = rows.Err()
	}
}

// Value returns the one column of a query's first row, or its zero value.
func Value[T any](q *Q, query string, args ...any) (value T) {
	if values := Values[T](q, query, args...); len(values) > 0 {
		return values[0]
	}
	return value
}

// Values returns the one column of every row of a query.
func Values[T any](q *Q, query string, args ...any) (values []T) {
	var value T
	q.Each(query, args, []any{&value}, func() { values = append(values, value) })
	return values
}

// Lock makes other transactions that lock the same name wait for this one. In SQLite all do anyway.
func (q *Q) Lock(name string) {
	if q.db.Postgres {
		q.Exec("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", name)
	}
}
