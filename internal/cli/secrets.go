package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/playbook/client"
)

func secretsCommand(u *hubUser) *cobra.Command {
	status := &cobra.Command{Use: "status [PATH]", Short: "Show which secrets the project needs, and which the vault has", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return u.secretsStatus(cmd.Context(), strings.Join(args, ""))
		}}
	run := &cobra.Command{Use: "run -- COMMAND...", Short: "Run a command with the project's secrets in its environment", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return u.runWithSecrets(cmd.Context(), args) }}
	run.Flags().SetInterspersed(false)
	group := console.Group("secrets", "Keep credentials in a playbook's vault, or say what is none", secretsLoginCommand(u), status, secretsPushCommand(u), run, adoptCommand(u))
	group.AddCommand(ignoreCommand(u))
	group.PersistentFlags().StringVar(&u.guid, "playbook", "", "the playbook's `GUID`, instead of the project's link")
	return group
}

// vault opens a project, and returns its playbook's vault and what that holds.
func (u *hubUser) vault(ctx context.Context, dir string, asOwner bool) (client.Vault, []client.Secret, error) {
	if err := u.open(dir); err != nil {
		return client.Vault{}, nil, err
	}
	guid := cmp.Or(u.guid, u.link.GUID, u.logins.OnlyPlaybook(u.address))
	vault := client.Vault{Client: u.logins.Playbook(u.address, guid), GUID: guid}
	if user := u.logins.User(u.address); asOwner && user.Key != "" {
		vault.Client = user
	}
	if guid == "" {
		return vault, nil, console.Usagef("this project is not linked to a playbook; name one with --playbook")
	} else if vault.Key == "" {
		return vault, nil, fmt.Errorf("there is no key for this playbook; run 'kitbag secrets login %s'", guid)
	}
	list, err := vault.List(ctx)
	return vault, list, err
}

func findSecret(list []client.Secret, name string) (client.Secret, bool) {
	if i := slices.IndexFunc(list, func(entry client.Secret) bool { return entry.Name == name }); i >= 0 {
		return list[i], true
	}
	return client.Secret{Name: name}, false
}

// needed returns the secrets that the project's manifest lists.
func (u *hubUser) needed() (names []string) {
	if manifest, err := u.project.Disk.ReadDocument(edit.JSON, u.project.Path(store.ManifestFile)); err == nil {
		for _, entry := range edit.List(manifest.Root(), "spec", "secrets") {
			names = append(names, edit.Text(entry, "name"))
		}
	}
	return names
}

func secretsLoginCommand(u *hubUser) *cobra.Command {
	return &cobra.Command{Use: "login GUID", Short: "Keep a playbook's key, read from standard input", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := u.open(""); err != nil {
				return err
			}
			hub, err := u.readKey(client.PlaybookKeyVariable, "Playbook key")
			if err != nil {
				return err
			}
			list, err := client.Vault{Client: hub, GUID: args[0]}.List(cmd.Context())
			if err == nil {
				err = u.logins.Change(u.address, hub.Key, "playbookKeys", args[0])
			}
			if err != nil {
				return err
			}
			return u.say(map[string]any{"playbook": args[0], "secrets": len(list)}, "The key is kept. The vault has %s.\n", render.Count(len(list), "secret"))
		}}
}

func (u *hubUser) secretsStatus(ctx context.Context, dir string) error {
	_, list, err := u.vault(ctx, dir, false)
	if err != nil {
		return err
	}
	names := u.needed()
	isNeeded := kit.Set(names)
	for _, entry := range list {
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	entries, rows := []any{}, [][]string{}
	for _, name := range slices.Compact(names) {
		entry, stored := findSecret(list, name)
		needed, set := isNeeded[name], os.Getenv(name) != ""
		entries = append(entries, struct {
			client.Secret
			Needed bool `json:"needed"`
			Stored bool `json:"in_vault"`
			Set    bool `json:"in_environment"`
		}{entry, needed, stored, set})
		rows = append(rows, []string{name, yesOrNo(needed), yesOrNo(stored), yesOrNo(entry.Revealable), yesOrNo(set), cmp.Or(strings.Join(entry.Hosts, ", "), "none")})
	}
	if u.JSON || len(rows) == 0 {
		return u.say(map[string]any{"secrets": entries}, "No secrets are needed or stored. 'kitbag secrets push NAME' stores one.\n")
	}
	page := render.NewPage(u.Console)
	page.Table([]string{"SECRET", "NEEDED", "IN VAULT", "READABLE", "SET HERE", "HOSTS"}, rows)
	page.Print()
	return nil
}

func yesOrNo(answer bool) string {
	if answer {
		return "yes"
	}
	return "no"
}

func secretsPushCommand(u *hubUser) *cobra.Command {
	var variable string
	var hosts []string
	var revealable bool
	cmd := &cobra.Command{Use: "push NAME", Short: "Store a secret, read from standard input", Example: "  kitbag secrets push GITHUB_TOKEN --host api.github.com < token.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || strings.Contains(args[0], "=") {
				return errors.New("give only the secret's name; its value comes from standard input or --from-env")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			fields := map[string]any{}
			if cmd.Flags().Changed("host") {
				fields["allowed_hosts"] = append([]string{}, hosts...)
			}
			if cmd.Flags().Changed("allow-reveal") {
				fields["allow_api_key_reveal"] = revealable
			}
			vault, list, err := u.vault(cmd.Context(), "", len(fields) > 0)
			if err != nil {
				return err
			}
			entry, exists := findSecret(list, args[0])
			value, prompt := os.Getenv(variable), "Value of "+args[0]
			if exists {
				prompt += " (empty keeps the old)"
			}
			if variable == "" {
				value, err = u.ReadSecret(prompt)
			}
			if value != "" {
				fields["value"] = value
			} else if !exists || len(fields) == 0 {
				err = cmp.Or(err, errors.New("the value is empty; give it on standard input, or name a variable that is set with --from-env"))
			}
			if err == nil {
				err = vault.Put(cmd.Context(), args[0], exists, fields)
			}
			if err != nil {
				return err
			}
			unusable := ""
			if len(hosts)+len(entry.Hosts) == 0 {
				unusable = "The hub sends it nowhere until its owner names hosts with --host.\n"
			}
			return u.say(map[string]any{"name": args[0], "created": !exists}, "Stored %s.\n%s", args[0], unusable)
		}}
	cmd.Flags().StringVar(&variable, "from-env", "", "take the value from this `VARIABLE`")
	cmd.Flags().StringSliceVar(&hosts, "host", nil, "the only `HOSTS` that the hub may send it to; the owner's to set")
	cmd.Flags().BoolVar(&revealable, "allow-reveal", false, "let keys read it, as 'secrets run' must; the owner's to set")
	acceptUnused(cmd, "yes")
	return cmd
}

func authCommand(u *hubUser) *cobra.Command {
	var clientID string
	cmd := &cobra.Command{Use: "auth SERVER", Short: "Sign a playbook's server in by OAuth; the token goes straight into the vault", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			vault, _, err := u.vault(cmd.Context(), "", true)
			if err == nil {
				err = vault.Consent(cmd.Context(), args[0], clientID, func(address string) { u.Printf("Open this in your browser, and agree there:\n%s\n", address) })
			}
			if err != nil {
				return err
			}
			return u.say(map[string]any{"server": args[0], "authorised": true}, "%s is signed in.\n", args[0])
		}}
	cmd.Flags().StringVar(&clientID, "client-id", "", "the OAuth client's `ID`, if the server's configuration has none")
	cmd.Flags().StringVar(&u.guid, "playbook", "", "the playbook's `GUID`, instead of the project's link")
	return cmd
}
