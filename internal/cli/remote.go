package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/playbook"
	"github.com/kitbag/kitbag/internal/playbook/client"
	"github.com/kitbag/kitbag/internal/playbook/remote"
)

// hubUser is what the commands that talk to a hub share: a project, its link, and the hub's address.
type hubUser struct {
	runner
	address, guid string
	global        bool

	project playbook.Project
	link    playbook.Link
	logins  *client.Logins
}

// hubClient gives a command that talks to a hub what all of those share.
func hubClient(command func(*hubUser) *cobra.Command) func(*console.Console) *cobra.Command {
	return func(c *console.Console) *cobra.Command {
		u := &hubUser{runner: runner{Console: c, previews: true}}
		cmd := command(u)
		cmd.PersistentFlags().StringVar(&u.address, "url", "", "the hub's `URL`; else "+client.URLVariable+", the project's link, or your only login")
		return cmd
	}
}

// open looks at the project in a folder, and settles which hub is meant.
func (u *hubUser) open(dir string) error {
	limitMemory()
	d, err := disk.New()
	if err == nil {
		u.project, err = playbook.Open(d, cmp.Or(dir, "."), u.global)
	}
	if err == nil {
		u.link, err = u.project.Link()
	}
	if err == nil {
		u.logins, err = client.ReadLogins(d)
	}
	if err == nil {
		u.address, err = u.logins.Address(u.address, u.link.URL)
	}
	if u.link.URL != u.address {
		u.link = playbook.Link{}
	}
	return err
}

// user returns a client with the user's key, which there must be.
func (u *hubUser) user() (*client.Client, error) {
	hub := u.logins.User(u.address)
	if hub.Key == "" {
		return nil, fmt.Errorf("you are not logged in to %s; run 'kitbag login --url %[1]s'", u.address)
	}
	return hub, nil
}

// say ends a command with a document or with words.
func (u *hubUser) say(document map[string]any, format string, args ...any) error {
	if document["version"] = 1; u.JSON {
		return u.WriteJSON(document)
	}
	u.Printf(format, args...)
	return nil
}

// readKey takes a key from a variable or from standard input. An argument would show in the list of processes.
func (u *hubUser) readKey(variable, what string) (*client.Client, error) {
	key, err := os.Getenv(variable), error(nil)
	if key == "" {
		key, err = u.ReadSecret(what + " for " + u.address)
	}
	if key = strings.TrimSpace(key); err == nil && (!strings.HasPrefix(key, "apb_") || strings.ContainsAny(key, " \r\n")) {
		err = errors.New("a key starts with apb_; give it on standard input or in " + variable)
	}
	if address, _ := url.Parse(u.address); address.Scheme == "http" && !remote.IsLocal(address.Hostname()) {
		u.Warnf("%s is plain HTTP, so the key crosses the network unencrypted", u.address)
	}
	return &client.Client{URL: u.address, Key: key}, err
}

func loginCommand(u *hubUser) *cobra.Command {
	return &cobra.Command{
		Use: "login", Short: "Keep a user key for a hub, read from standard input", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := u.open(""); err != nil {
				return err
			}
			hub, err := u.readKey(client.UserKeyVariable, "User key")
			if err != nil {
				return err
			}
			list, err := hub.List(cmd.Context())
			if err == nil {
				err = u.logins.Change(u.address, hub.Key, "apiKey")
			}
			if err != nil {
				return err
			}
			return u.say(map[string]any{"url": u.address, "playbooks": len(list)}, "Logged in to %s, where you have %s.\n", u.address, render.Count(len(list), "playbook"))
		},
	}
}

func logoutCommand(u *hubUser) *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget your keys for a hub", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			err := u.open("")
			if err == nil && u.logins.Has(u.address) {
				err = u.logins.Change(u.address, nil)
			}
			if err != nil {
				return err
			}
			return u.say(map[string]any{"url": u.address}, "No key for %s is kept here now. To revoke one, use the hub's Keys page.\n", u.address)
		},
	}
}

func playbooksCommand(u *hubUser) *cobra.Command {
	return &cobra.Command{
		Use: "playbooks", Short: "List your playbooks on a hub", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := u.open(""); err != nil {
				return err
			}
			hub, err := u.user()
			if err != nil {
				return err
			}
			list, err := hub.List(cmd.Context())
			if err != nil {
				return err
			}
			if u.JSON || len(list) == 0 {
				return u.say(map[string]any{"playbooks": list}, "No playbooks yet. 'kitbag push --apply' in a project makes one.\n")
			}
			var rows [][]string
			for _, book := range list {
				rows = append(rows, []string{book.GUID, book.Visibility, strconv.Itoa(book.SkillCount), book.Name})
			}
			page := render.NewPage(u.Console)
			page.Table([]string{"GUID", "VISIBILITY", "SKILLS", "NAME"}, rows)
			page.Print()
			return nil
		},
	}
}
