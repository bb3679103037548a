// Command docgen writes the generated docs, or with -package the completions and man pages.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/kitbag/kitbag/internal/cli"
	"github.com/kitbag/kitbag/internal/cli/console"
)

func main() {
	dir := flag.String("package", "", "write completions and man pages into this `folder`")
	flag.Parse()
	var err error
	if *dir != "" {
		err = writePackageFiles(*dir)
	} else {
		for path, text := range generated() {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func commands() *cobra.Command {
	root := cli.Root(console.New(os.Stdin, os.Stdout, os.Stderr))
	root.DisableAutoGenTag = true
	return root
}

func writePackageFiles(dir string) error {
	root, man, completion := commands(), filepath.Join(dir, "man"), filepath.Join(dir, "completions", "kitbag")
	return errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(filepath.Dir(completion), 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "kitbag"}, man),
		root.GenBashCompletionFileV2(completion+".bash", true), root.GenZshCompletionFile(completion+".zsh"),
		root.GenFishCompletionFile(completion+".fish", true), root.GenPowerShellCompletionFileWithDesc(completion+".ps1"))
}
