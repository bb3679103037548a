package hubcmd

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/outbound"
	"github.com/kitbag/kitbag/internal/hub/server"
	"github.com/kitbag/kitbag/internal/hub/store"
)

const keyNotInBackup = "The master key is not in a backup. Keep a copy of it elsewhere: without it, a restored hub cannot open its vault."

// AdminCommand returns the commands that look after a hub's data.
func AdminCommand(c *console.Console) *cobra.Command {
	p := &place{Console: c}
	// onHub returns a command whose work gives a document for --json, and says the same in words.
	onHub := func(use, short string, args cobra.PositionalArgs, work func(ctx context.Context, h *hub.Hub, argument string) (any, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			return p.with(cmd.Context(), slog.LevelWarn, outbound.Guard{}, func(h *hub.Hub) error {
				result, err := work(cmd.Context(), h, append(args, "")[0])
				if err == nil && c.JSON {
					return c.WriteJSON(result)
				}
				return err
			})
		}}
	}
	var sure bool
	reset := onHub("reset-vault", "Delete every secret, for a hub whose master key is lost", cobra.NoArgs, func(ctx context.Context, h *hub.Hub, _ string) (any, error) {
		if !sure {
			return nil, console.Usagef("this deletes every secret of every playbook for good; add --yes if you mean that, with the hub stopped")
		}
		return map[string]bool{"reset": true}, h.ResetVault(ctx)
	})
	reset.Flags().BoolVar(&sure, "yes", false, "really delete them")
	admin := console.Group("admin", "Look after a hub's users, backups and master key",
		onHub("add-user NAME", "Make an account, and print its key once", cobra.ExactArgs(1), p.addUser),
		onHub("reset-password NAME", "Print a link at which a user sets a new password", cobra.ExactArgs(1), p.resetPassword),
		onHub("backup [FILE]", "Write a backup, even while the hub runs", cobra.MaximumNArgs(1), p.backup),
		&cobra.Command{Use: "restore FILE", Short: "Fill a new hub from a backup, on either database", Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error { return p.restore(cmd.Context(), args[0]) }},
		onHub("rotate-key", "Change the vault's master key", cobra.NoArgs, p.rotateKey),
		reset)
	p.addFlags(admin)
	return admin
}

func (p *place) addUser(ctx context.Context, h *hub.Hub, name string) (any, error) {
	user, err := h.AddUser(ctx, name)
	if err == nil && !p.JSON {
		p.Printf("Added %s.\nAPI key, shown only now: %s\nTo use the web pages, they set a password at %s within 72 hours.\n", user.Name, user.APIKey, user.PasswordPath)
	}
	return user, err
}

func (p *place) resetPassword(ctx context.Context, h *hub.Hub, name string) (any, error) {
	user, err := h.ResetPassword(ctx, name)
	if err == nil && !p.JSON {
		p.Printf("%s can set a password at %s within 72 hours.\n", user.Name, user.PasswordPath)
	}
	return user, err
}

func (p *place) backup(ctx context.Context, h *hub.Hub, path string) (any, error) {
	path = cmp.Or(path, time.Now().Format("kitbag-hub-20060102-150405.backup"))
	// An earlier backup is replaced only by a whole one.
	file, err := os.CreateTemp(filepath.Dir(path), ".kitbag-backup-*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(h.DB.Backup(ctx, file), file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return nil, err
	}
	p.Printf("Wrote %s.\n%s\n", path, keyNotInBackup)
	return map[string]string{"file": path, "note": keyNotInBackup}, nil
}

func (p *place) restore(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err = cmp.Or(err, p.resolve()); err != nil {
		return err
	}
	defer file.Close()
	release, err := p.Claim()
	if err != nil {
		return err
	}
	defer release()
	address, _ := p.Address()
	db, err := store.Connect(ctx, address)
	if err == nil {
		err = cmp.Or(db.Restore(ctx, file), db.Close())
	}
	if err != nil {
		return err
	}
	if p.Printf("Restored. Start the hub with its master key, in %s or in %s.\n", server.KeyVariable, p.KeyPath()); p.JSON {
		return p.WriteJSON(map[string]bool{"restored": true})
	}
	return nil
}

func (p *place) rotateKey(ctx context.Context, h *hub.Hub, _ string) (any, error) {
	file, err := p.RotateKey(ctx, h)
	if err == nil {
		p.Printf("The master key is now the one in %s. Give it to every replica before its next start.\nEarlier backups still need the old key.\n", cmp.Or(file, server.NewKeyVariable))
	}
	return map[string]any{"rotated": true, "key_file": file}, err
}
