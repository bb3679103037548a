package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/cli/render"
	"github.com/kitbag/kitbag/internal/playbook"
	"github.com/kitbag/kitbag/internal/playbook/client"
	"github.com/kitbag/kitbag/internal/transfer"
)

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
				advice := ""
				if !applies && literals != nil {
					advice = " Add --apply to store them, and --rewrite to leave references in their place."
				}
				return u.say(map[string]any{"applied": applies, "secrets": append([]playbook.Literal{}, literals...)}, "%s found.%s\n",
					render.Count(len(literals), "literal secret"), advice)
			}
			u.command = "secrets adopt"
			return u.run(cmd.Context(), func(engine *transfer.Engine) error { return u.project.Rewrite(engine, stored) })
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
		note := ""
		if literal.Reference == "" {
			note = ", but its agent expands no references"
		}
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
