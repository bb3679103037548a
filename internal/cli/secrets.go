package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/playbook"
	"github.com/kitbag/kitbag/internal/playbook/client"
	"github.com/kitbag/kitbag/internal/transfer"
)

func secretsCommand(u *hubUser) *cobra.Command {
	status := &cobra.Command{Use: "status [PATH]", Short: "Show which secrets the project needs, and which the vault has", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return u.secretsStatus(cmd.Context(), strings.Join(args, ""))
		}}
	run := &cobra.Command{Use: "run -- COMMAND...", Short: "Run a command with the project's secrets in its environment", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return u.runWithSecrets(cmd.Context(), args) }}
	run.Flags().SetInterspersed(false)
	group := console.Group("secrets", "Keep credentials in a playbook's vault", secretsLoginCommand(u), status, secretsPushCommand(u), run, adoptCommand(u))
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
	for _, entry := range list {
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	entries, rows := []any{}, [][]string{}
	yes := map[bool]string{true: "yes", false: "no"}
	for _, name := range slices.Compact(names) {
		entry, stored := findSecret(list, name)
		needed, set := slices.Contains(u.needed(), name), os.Getenv(name) != ""
		entries = append(entries, struct {
			client.Secret
			Needed bool `json:"needed"`
			Stored bool `json:"in_vault"`
			Set    bool `json:"in_environment"`
		}{entry, needed, stored, set})
		rows = append(rows, []string{name, yes[needed], yes[stored], yes[entry.Revealable], yes[set], cmp.Or(strings.Join(entry.Hosts, ", "), "none")})
	}
	if u.JSON || len(rows) == 0 {
		return u.say(map[string]any{"secrets": entries}, "No secrets are needed or stored. 'kitbag secrets push NAME' stores one.\n")
	}
	page := render.NewPage(u.Console)
	page.Table([]string{"SECRET", "NEEDED", "IN VAULT", "READABLE", "SET HERE", "HOSTS"}, rows)
	page.Print()
	return nil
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
			value := os.Getenv(variable)
			if variable == "" {
				value, err = u.ReadSecret("Value of " + args[0] + map[bool]string{true: " (empty keeps the old)"}[exists])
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
			unusable := map[bool]string{true: "The hub sends it nowhere until its owner names hosts with --host.\n"}[len(hosts)+len(entry.Hosts) == 0]
			return u.say(map[string]any{"name": args[0], "created": !exists}, "Stored %s.\n%s", args[0], unusable)
		}}
	cmd.Flags().StringVar(&variable, "from-env", "", "take the value from this `VARIABLE`")
	cmd.Flags().StringSliceVar(&hosts, "host", nil, "the only `HOSTS` that the hub may send it to; the owner's to set")
	cmd.Flags().BoolVar(&revealable, "allow-reveal", false, "let keys read it, as 'secrets run' must; the owner's to set")
	acceptUnused(cmd, "yes")
	return cmd
}

// steersPrograms reports whether a variable decides what a program loads. A vault that others can write to must not.
func steersPrograms(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || strings.HasSuffix(name, "PATH") || strings.HasSuffix(name, "_PROXY") ||
		slices.Contains([]string{"HOME", "SHELL", "ENV", "BASH_ENV", "NODE_OPTIONS", "PYTHONSTARTUP"}, name)
}

func (u *hubUser) runWithSecrets(ctx context.Context, command []string) error {
	vault, list, err := u.vault(ctx, "", false)
	if err != nil {
		return err
	}
	names := u.needed()
	for i := 0; i < len(list) && len(u.needed()) == 0; i++ {
		if list[i].Revealable {
			names = append(names, list[i].Name)
		}
	}
	child := exec.Command(command[0], command[1:]...)
	child.Stdin, child.Stdout, child.Stderr = u.In, u.Out, u.Err
	// The keys could fetch more than the command was given.
	child.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, client.UserKeyVariable+"=") || strings.HasPrefix(pair, client.PlaybookKeyVariable+"=")
	})
	for _, name := range slices.DeleteFunc(names, steersPrograms) {
		value, err := vault.Reveal(ctx, name)
		if err == nil {
			child.Env = append(child.Env, name+"="+value)
		} else if os.Getenv(name) == "" {
			return fmt.Errorf("%s is neither set here nor readable in the vault, so nothing was run: %w", name, err)
		}
	}
	return runChild(child)
}

// runChild waits for a command and passes its exit status on. Ctrl-C reaches it from the terminal, and is its to act on.
func runChild(child *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return err
	}
	go func() {
		for received := range signals {
			if received != os.Interrupt || !console.IsTerminal(os.Stdin) {
				_ = child.Process.Signal(received)
			}
		}
	}()
	err := child.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return console.Status(max(exit.ExitCode(), 1))
	}
	return err
}

func adoptCommand(u *hubUser) *cobra.Command {
	var prefix string
	var rewrite bool
	cmd := &cobra.Command{Use: "adopt [PATH]", Short: "Move the credentials that are written out in servers' entries into the vault", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			vault, list, err := u.vault(cmd.Context(), strings.Join(args, ""), false)
			if err != nil {
				return err
			}
			literals, applies := u.project.Literals(prefix), u.yes && !u.dryRun
			stored, err := u.adopt(cmd.Context(), vault, list, literals, applies)
			if err != nil {
				return err
			}
			if !applies || !rewrite || len(stored) == 0 {
				return u.say(map[string]any{"applied": applies, "secrets": append([]playbook.Literal{}, literals...)}, "%s found.%s\n",
					render.Count(len(literals), "literal secret"), map[bool]string{true: " Add --apply to store them, and --rewrite to leave references in their place."}[!applies && literals != nil])
			}
			u.command = "secrets adopt"
			return u.run(cmd.Context(), func(*transfer.Engine) (transfer.Job, error) { return u.project.RewriteJob(stored) })
		}}
	u.addConsentFlags(cmd.Flags())
	cmd.Flags().BoolVar(&u.global, "global", false, "look in your agents' own setups, not in the project")
	cmd.Flags().BoolVar(&rewrite, "rewrite", false, "replace each stored value in its file with a reference")
	cmd.Flags().StringVar(&prefix, "prefix", "", "start each secret's name with `TEXT`")
	return cmd
}

// adopt stores the literals whose names are free, and returns those that the vault now has.
func (u *hubUser) adopt(ctx context.Context, vault client.Vault, list []client.Secret, literals []playbook.Literal, applies bool) (stored []playbook.Literal, err error) {
	for _, literal := range literals {
		_, taken := findSecret(list, literal.Name)
		note := map[bool]string{true: ", but its agent expands no references"}[literal.Reference == ""]
		again := slices.ContainsFunc(stored, func(other playbook.Literal) bool { return other.Name == literal.Name })
		if taken {
			note = ", which the vault has already, so it is left; choose another name with --prefix"
		} else if applies && !again {
			err = vault.Put(ctx, literal.Name, false, map[string]any{"value": literal.Value})
		}
		if err != nil {
			return stored, err
		}
		if u.Printf("%s: %s → %s%s\n", literal.File, literal.Place, literal.Name, note); !taken {
			stored = append(stored, literal)
		}
	}
	return stored, nil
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
