package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/playbook/remote"
	"github.com/kitbag/kitbag/internal/secret"
	"github.com/kitbag/kitbag/internal/transfer"
)

func (d *Doctor) check(k *kit.Kit, env environment) {
	for _, left := range k.Leftovers {
		if left.Code.IsError() {
			d.add(agent.High, brokenCode(left), left.From, left.Reason, "Correct the file; until then the agent runs without it.")
		}
	}
	files := map[string]bool{}
	for _, text := range k.Texts {
		files[text.From.Path] = true
		d.checkSecrets(text.Body, secret.Likely, text.From)
	}
	d.report.Summary.Instructions += len(files)
	for _, server := range k.Servers {
		d.checkServer(server, env)
	}
	for _, rule := range k.Rules {
		if why := tooWide(rule); why != "" {
			d.add(agent.Medium, "approval.too-wide", rule.From, "the allow rule "+rule.Name+" "+why, "Allow whole words, as in 'git diff' and 'git diff *'.")
		}
	}
	folders := map[string]string{}
	for _, skill := range k.Skills {
		d.checkSkill(skill)
		folders[skill.Name] = skill.From.Path
	}
	for _, cut := range k.Secrets {
		if place, ok := strings.CutPrefix(cut.Place, "skills/"+cut.Name+"/"); ok && folders[cut.Name] != "" {
			at := kit.Position{Path: filepath.Join(folders[cut.Name], place[:strings.LastIndex(place, ":")])}
			_, _ = fmt.Sscan(place[strings.LastIndex(place, ":")+1:], &at.Line)
			d.addSecret(at)
		}
	}
}

func brokenCode(left kit.Leftover) string {
	switch extension := strings.TrimPrefix(filepath.Ext(left.From.Path), "."); {
	case left.Code == kit.NoTransport:
		return "mcp.transport.missing"
	case slices.Contains(left.Feeds(), kit.KindServer):
		return "mcp.config.invalid-" + strings.TrimSuffix(extension, "c")
	}
	return "config.invalid"
}

func (d *Doctor) addSecret(at kit.Position) {
	d.add(agent.Critical, "secret.hardcoded", at, "a credential is written out here", "Put it in a variable and refer to that; if the file was shared, replace the credential too.")
}

func (d *Doctor) checkSecrets(text string, sure secret.Certainty, from kit.Position) (found bool) {
	line, counted := max(from.Line, 1), 0
	spans := d.Disk.IgnoreList().Sift(text, secret.Find(text, sure), func(int) string { return from.Path })
	for _, span := range spans {
		line, counted, found = line+strings.Count(text[counted:span.Start], "\n"), span.Start, true
		d.addSecret(kit.Position{Path: from.Path, Line: line})
	}
	return found
}

// scanConfig is checkSecrets for a whole file, once.
func (d *Doctor) scanConfig(path string) (found bool) {
	if _, done := d.scanned[path]; !done {
		text, _ := d.Disk.ReadText(path)
		d.scanned[path] = d.checkSecrets(text, secret.Possible, kit.Position{Path: path})
	}
	return d.scanned[path]
}

func (d *Doctor) checkServer(server kit.Server, env environment) {
	d.report.Summary.MCPServers++
	scrubbed := secret.Scrub(&kit.Kit{Servers: []kit.Server{server}}, "", secret.NewNamer(nil).Ignoring(d.Disk.IgnoreList()))
	d.configs[server.From.Path] = true
	// The file gives the exact lines, unless it also holds an account and is not read as text.
	if len(scrubbed.Secrets) > 0 && !d.scanConfig(server.From.Path) {
		d.addSecret(server.From)
	}
	launch := scrubbed.Servers[0]
	d.note(transfer.Selector{Kind: kit.KindServer, Name: server.Name}, server.From.Path, kit.DigestOf(fmt.Append(nil, launch.Command, launch.Args, launch.URL)))
	if address, err := url.Parse(server.URL.String()); err == nil && address.Scheme == "http" && !remote.IsLocal(address.Hostname()) {
		d.add(agent.High, "mcp.url.insecure", server.From, "the server "+server.Name+" is reached over plain HTTP", "Use an https:// address.")
	}
	if server.Disabled {
		return
	}
	ready := true
	for _, template := range server.Templates() {
		for _, part := range *template {
			if part.Variable != "" && !part.HasDefault && env.get(part.Variable) == "" {
				ready = false
				d.add(env.severity, "mcp.variable.unset", server.From, "the server "+server.Name+" refers to "+part.Variable+", which is not set", env.advice(part.Variable))
			}
		}
	}
	if command := env.expand(server.Command); server.Transport == kit.Stdio && ready && !env.canStart(server) {
		ready = false
		d.add(env.severity, "mcp.command.missing", server.From, "the server "+server.Name+" starts "+env.hide(server, command)+", which was not found", "Install it, or give its full path.")
	}
	if ready {
		d.probes = append(d.probes, probe{server, env})
	}
}

// runsAnything lists the programs whose arguments are themselves commands.
var runsAnything = []string{"bash", "sh", "zsh", "env", "eval", "exec", "sudo", "xargs", "python", "python3", "node", "perl", "ruby"}

func tooWide(rule kit.Rule) string {
	words := approval.Split(strings.Join(rule.Pieces, ""))
	_, isFamily := approval.Family(kit.Rule{Words: words})
	switch {
	case rule.Effect != kit.Allow || rule.Subject != kit.Shell:
	case rule.Match == kit.AnyCommand:
		return "approves every command"
	case rule.Match == kit.Prefix && len(rule.Words) == 1 && slices.Contains(runsAnything, rule.Words[0]),
		len(rule.Pieces) == 2 && len(words) == 1 && slices.Contains(runsAnything, words[0]):
		return "approves any command that is run through it"
	case rule.Match == kit.Wildcard && rule.Pieces[0] == "":
		return "approves any program"
	case rule.Match == kit.Wildcard && !isFamily && !strings.ContainsAny(rule.Pieces[0][len(rule.Pieces[0])-1:], " :/=-"):
		return "also approves every longer word that starts alike"
	}
	return ""
}

// variant is one definition of a skill or server.
type variant struct {
	path   string
	digest kit.Digest
}

func (d *Doctor) note(name transfer.Selector, path string, digest kit.Digest) {
	d.variants[name] = append(d.variants[name], variant{path, digest})
}

func (d *Doctor) checkDrift() {
	for _, name := range slices.SortedFunc(maps.Keys(d.variants), func(a, b transfer.Selector) int { return cmp.Compare(a.String(), b.String()) }) {
		variants := d.variants[name]
		if !d.Spec || !slices.ContainsFunc(variants, func(v variant) bool { return v.digest != variants[0].digest }) {
			continue
		}
		code := map[kit.Kind]string{kit.KindSkill: "skill.drift", kit.KindServer: "mcp.drift"}[name.Kind]
		d.add(agent.Medium, code, kit.Position{Path: variants[0].path}, name.Name+" is defined differently in several places", "Keep one, and let 'kitbag sync' make the copies.")
		for _, v := range variants {
			last := &d.report.Findings[len(d.report.Findings)-1]
			last.Related = append(last.Related, d.show(v.path))
		}
	}
}
