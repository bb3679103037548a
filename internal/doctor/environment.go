package doctor

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/secret"
	"github.com/kitbag/kitbag/internal/transfer"
)

// environment is where an agent gets the variables that its servers refer to. Their values are never shown.
type environment struct {
	disk *disk.Reader
	// file is the agent's own list of variables, if it has one. It wins over the process's.
	file  string
	saved func() (*edit.Document, error)
	dir   string
	// severity is that of a variable or a program that this machine lacks.
	severity agent.Severity
}

func environmentOf(d *disk.Reader, end transfer.End) environment {
	env := environment{disk: d, dir: end.Place.Project, severity: agent.High}
	if end.Agent.EnvFile != nil {
		env.file = end.Agent.EnvFile(end.Place)
		env.saved = sync.OnceValues(func() (*edit.Document, error) {
			data, _ := d.ReadCredentials(env.file)
			return edit.Parse(edit.Dotenv, data)
		})
	}
	return env
}

func (e environment) get(name string) string {
	if e.file == "" {
		return os.Getenv(name)
	}
	if document, err := e.saved(); err == nil {
		if value, set := document.Get(name); set {
			return edit.Text(value)
		}
	}
	return os.Getenv(name)
}

func (e environment) advice(name string) string {
	if e.file != "" {
		return "Add " + name + "=… to " + e.disk.Show(e.file) + "."
	}
	return "Set " + name + " in the environment that the agent starts in."
}

func (e environment) expand(template kit.Template) string {
	workspace := e.disk.Expand(cmp.Or(e.dir, "."), "")
	builtins := map[kit.Builtin]string{kit.UserHome: e.disk.Home, kit.Workspace: workspace, kit.WorkspaceName: filepath.Base(workspace), kit.PathSeparator: string(filepath.Separator)}
	var text strings.Builder
	for _, part := range template {
		if text.WriteString(part.Text + builtins[part.Builtin]); part.Variable != "" {
			text.WriteString(cmp.Or(e.get(part.Variable), part.Default))
		}
	}
	return text.String()
}

// hide takes the values of a server's variables, and its literal secrets, out of a message.
func (e environment) hide(server kit.Server, message string) string {
	for place, template := range server.Templates() {
		for _, name := range template.Variables() {
			if value := e.get(name); len(value) >= 4 {
				message = strings.ReplaceAll(message, value, "${"+name+"}")
			}
		}
		text := template.String()
		for _, span := range secret.InField(place[strings.Index(place, ".")+1:], text) {
			message = strings.ReplaceAll(message, text[span.Start:span.End], secret.Redacted)
		}
	}
	return message
}

// program returns the file that a server's command means.
func (e environment) program(server kit.Server) (string, error) {
	command := e.expand(server.Command)
	if strings.ContainsAny(command, `/\`) {
		return exec.LookPath(e.disk.Expand(command, cmp.Or(e.expand(server.Dir), e.dir)))
	}
	for _, field := range server.Env {
		for _, dir := range filepath.SplitList(e.expand(field.Value)) {
			if path, err := exec.LookPath(filepath.Join(dir, command)); field.Name == "PATH" && err == nil {
				return path, nil
			}
		}
	}
	return exec.LookPath(command)
}

func (e environment) canStart(server kit.Server) bool {
	_, err := e.program(server)
	return err == nil
}
