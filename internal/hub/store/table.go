package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// Table maps rows to the fields of T that have a db tag. The first such field is the key.
type Table[T any] struct {
	Name string

	once           sync.Once
	fields         [][]int
	columns        string
	insert, update string
}

func (t *Table[T]) learn() {
	var names, marks, sets []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name := field.Tag.Get("db"); name != "" {
			mark := "$" + strconv.Itoa(len(names)+1)
			t.fields, names, marks, sets = append(t.fields, field.Index), append(names, name), append(marks, mark), append(sets, name+" = "+mark)
		}
	}
	t.columns = t.Name + "." + strings.Join(names, ", "+t.Name+".")
	t.insert = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", t.Name, strings.Join(names, ", "), strings.Join(marks, ", "))
	t.update = fmt.Sprintf("UPDATE %s SET %s WHERE %s", t.Name, strings.Join(sets[1:], ", "), sets[0])
}

func (t *Table[T]) cells(row *T, cell func(reflect.Value) any) []any {
	t.once.Do(t.learn)
	value, cells := reflect.ValueOf(row).Elem(), make([]any, len(t.fields))
	for i, index := range t.fields {
		cells[i] = cell(value.FieldByIndex(index))
	}
	return cells
}

func address(v reflect.Value) any { return v.Addr().Interface() }

// Select returns the rows that the rest of a query picks, such as "WHERE id = $1". It never returns nil.
func (t *Table[T]) Select(q *Q, rest string, args ...any) []T {
	return t.SelectFrom(q, t.Name, rest, args...)
}

// SelectFrom is Select from a join.
func (t *Table[T]) SelectFrom(q *Q, from, rest string, args ...any) []T {
	var row T
	rows, into := []T{}, t.cells(&row, address)
	q.Each("SELECT "+t.columns+" FROM "+from+" "+rest, args, into, func() { rows, row = append(rows, row), *new(T) })
	return rows
}

// Find is Select for one row, or nil.
func (t *Table[T]) Find(q *Q, rest string, args ...any) *T {
	if rows := t.Select(q, rest, args...); len(rows) > 0 {
		return &rows[0]
	}
	return nil
}

// Insert adds a row.
func (t *Table[T]) Insert(q *Q, row *T) {
	values := t.cells(row, reflect.Value.Interface)
	q.Exec(t.insert, values...)
}

// Update saves a row under its key, and under whatever more the given condition says.
func (t *Table[T]) Update(q *Q, row *T, condition ...string) {
	values := t.cells(row, reflect.Value.Interface)
	q.Exec(strings.Join(append([]string{t.update}, condition...), " AND "), values...)
}

func textOf(cell any) string {
	if data, ok := cell.([]byte); ok {
		return string(data)
	}
	text, _ := cell.(string)
	return text
}

// Flag is a boolean that both databases keep as a number.
type Flag bool

// Value implements driver.Valuer.
func (f Flag) Value() (driver.Value, error) {
	if f {
		return int64(1), nil
	}
	return int64(0), nil
}

// Scan implements sql.Scanner.
func (f *Flag) Scan(cell any) error {
	*f = cell == int64(1)
	return nil
}

// JSON is a value that is kept exactly as it was sent. It is null where it is empty.
type JSON string

// MarshalJSON implements json.Marshaler.
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (j *JSON) UnmarshalJSON(data []byte) error {
	*j = JSON(data)
	return nil
}

// Nullable is a text that is null where it is empty.
type Nullable string

// MarshalJSON implements json.Marshaler.
func (n Nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}

// List is a list that is kept as JSON. It is never null.
type List[T any] []T

// MarshalJSON implements json.Marshaler.
func (l List[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, l...)) }

// Value implements driver.Valuer.
func (l List[T]) Value() (driver.Value, error) {
	data, err := l.MarshalJSON()
	return string(data), err
}

// Scan implements sql.Scanner.
func (l *List[T]) Scan(cell any) error {
	if *l = nil; cell == "[]" {
		return nil
	}
	return json.Unmarshal([]byte(textOf(cell)), (*[]T)(l))
}
