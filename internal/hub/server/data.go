package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/hub/vault"
)

// The variables that may hold the master key, and the one to change to.
const (
	KeyVariable    = "KITBAG_MASTER_KEY"
	NewKeyVariable = "KITBAG_NEW_MASTER_KEY"
)

// Data is where a hub keeps things.
type Data struct {
	Dir string
	// Database is a PostgreSQL URL, or "" for SQLite in Dir.
	Database string
	// KeyFile, if set, replaces master.key in Dir.
	KeyFile string
}

// Address returns the database's address, and makes its folder if it has one.
func (d Data) Address() (string, error) {
	if d.Database == "" {
		return filepath.Join(d.Dir, "hub.db"), os.MkdirAll(d.Dir, 0o700)
	}
	if !store.IsPostgres(d.Database) {
		return "", errors.New("--database takes a postgres:// URL; for SQLite, give a folder with --data")
	}
	return d.Database, nil
}

// Claim keeps a second process from serving the same SQLite file, whose caches it would not see.
func (d Data) Claim() (release func(), err error) {
	if _, err := d.Address(); err != nil || d.Database != "" {
		return func() {}, err
	}
	lock := flock.New(filepath.Join(d.Dir, "serve.lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("a hub is already running on %s; several replicas need --database postgres://…", d.Dir))
	}
	return func() { _ = lock.Close() }, nil
}

// KeyPath returns the file that holds the master key, unless the environment does.
func (d Data) KeyPath() string { return cmp.Or(d.KeyFile, filepath.Join(d.Dir, "master.key")) }

func readKey(path string) (vault.Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return vault.Key{}, err
	}
	key, err := vault.ParseKey(string(text))
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return key, err
}

func (d Data) masterKey() (vault.Key, error) {
	if text := os.Getenv(KeyVariable); text != "" {
		return vault.ParseKey(text)
	}
	return readKey(d.KeyPath())
}

// Unlock opens a hub's vault. A hub that has none yet gets a master key made for it.
func (d Data) Unlock(ctx context.Context, h *hub.Hub) error {
	sealed, err := h.HasVault(ctx)
	if err != nil {
		return err
	}
	key, err := d.masterKey()
	if errors.Is(err, fs.ErrNotExist) && !sealed {
		key, err = makeKey(d.KeyPath())
	}
	if err == nil {
		err = h.Unlock(ctx, key)
	}
	// A change of key that was cut short has left the right one beside the old.
	if next, missing := readKey(d.KeyPath() + ".new"); errors.Is(err, vault.ErrWrongKey) && missing == nil && h.Unlock(ctx, next) == nil {
		err = os.Rename(d.KeyPath()+".new", d.KeyPath())
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, vault.ErrWrongKey) {
		return fmt.Errorf("%w\nGive the hub's master key in %s or in %s; every replica needs the same. If it is lost for good, 'kitbag admin reset-vault' deletes all secrets and starts afresh",
			err, KeyVariable, d.KeyPath())
	}
	return err
}

// makeKey writes a new key, unless another replica that shares the folder has just done so.
func makeKey(path string) (vault.Key, error) {
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer os.Remove(draft)
	if err := apply.WriteFile(draft, []byte(vault.NewKey().Hex()+"\n")); err != nil {
		return vault.Key{}, err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return vault.Key{}, err
	}
	return readKey(path)
}

// RotateKey changes the master key: to the one in NewKeyVariable, else to a new one. It returns the file that has it, if any.
func (d Data) RotateKey(ctx context.Context, h *hub.Hub) (file string, err error) {
	if err := d.Unlock(ctx, h); err != nil {
		return "", err
	}
	old, err := d.masterKey()
	next, given := vault.NewKey(), os.Getenv(NewKeyVariable)
	if given != "" && err == nil {
		next, err = vault.ParseKey(given)
	}
	switch {
	case err != nil:
		return "", err
	case os.Getenv(KeyVariable) != "" && given == "":
		return "", fmt.Errorf("the master key comes from %s, so give the new one in %s", KeyVariable, NewKeyVariable)
	case os.Getenv(KeyVariable) != "":
		return "", h.RotateKey(ctx, old, next)
	}
	// The new key is on disk before the database needs it.
	if err := apply.WriteFile(d.KeyPath()+".new", []byte(next.Hex()+"\n")); err != nil {
		return "", err
	}
	if err := h.RotateKey(ctx, old, next); err != nil {
		return "", err
	}
	return d.KeyPath(), os.Rename(d.KeyPath()+".new", d.KeyPath())
}
