package mcpconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/approval"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Filtered is a server with the deny rules that have become part of it.
type Filtered struct {
	kit.Server
	Rules []kit.Item
}

// Unfiltered returns servers for a target that has deny rules for tools itself.
func Unfiltered(servers []kit.Server) []Filtered {
	all := make([]Filtered, len(servers))
	for i, server := range servers {
		all[i].Server = server
	}
	return all
}

// Filter turns the rules that deny tools of a kit's servers into those servers' filters, and returns the other rules.
func Filter(k *kit.Kit) ([]Filtered, []kit.Rule) {
	servers := Unfiltered(k.Servers)
	byPrefix := map[string][]*Filtered{}
	for i, server := range servers {
		servers[i].BlockedTools = slices.Clip(server.BlockedTools)
		byPrefix[toolPrefix(server.Name)] = append(byPrefix[toolPrefix(server.Name)], &servers[i])
	}
	meant := func(pattern string) (found []*Filtered) {
		glob := approval.Glob(strings.Split(toolPrefix(pattern), "*"))
		if len(glob) == 1 {
			return byPrefix[glob[0]]
		}
		for prefix, alike := range byPrefix {
			if glob.Matches(prefix) {
				found = append(found, alike...)
			}
		}
		return found
	}
	rules := slices.DeleteFunc(slices.Clone(k.Rules), func(rule kit.Rule) (folded bool) {
		if rule.Subject != kit.MCPTool || rule.Effect != kit.Deny {
			return false
		}
		for _, server := range meant(rule.Server) {
			if rule.Tool == "" || rule.Tool == "*" {
				server.Disabled, server.Rules = true, append(server.Rules, rule.Noted("the server "+server.Name+" arrives disabled"))
			} else {
				server.BlockedTools = append(server.BlockedTools, rule.Tool)
				server.Rules = append(server.Rules, rule.Noted("part of the tool filter of "+server.Name))
			}
			folded = true
		}
		return folded
	})
	return servers, rules
}

// toolPrefix is a server's name as rules spell it.
func toolPrefix(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" .:@/", r) {
			return '_'
		}
		return r
	}, name)
}

// Write gives each server a slot at keys of a file, or a row that says why it has none.
func (f *Format) Write(out *plan.Output, t *agent.Target, servers []Filtered, file plan.File, keys ...string) {
	builtins := map[kit.Builtin]kit.Template{kit.UserHome: kit.Literal(t.Disk.Home), kit.PathSeparator: kit.Literal("/")}
	if t.Project != "" {
		builtins[kit.Workspace] = kit.Literal(".")
		if len(f.Dialect.Openers) > 0 {
			builtins[kit.UserHome] = kit.Reference("HOME")
		}
	}
	for _, server := range servers {
		value, item, err := f.Spell(server.Server, builtins)
		if err != nil {
			code := kit.Unmapped
			if server.Restricted() {
				code = kit.CannotRestrict
			}
			out.Leave(server.Item, code, err.Error())
			for _, rule := range server.Rules {
				out.Leave(rule, kit.Skipped, "its server is not carried")
			}
			continue
		}
		slot := file.Key(item, value, append(slices.Clip(keys), server.Name)...)
		slot.Merge, slot.Also = true, server.Rules
		slot.Equivalent = func(current any) bool {
			theirs, _, err := f.Parse(item, current)
			respelled, _, failure := f.Spell(theirs, builtins)
			return err == nil && failure == nil && edit.Equal(respelled, value)
		}
		out.Add(slot)
	}
}

type spelling struct {
	*Format
	entry       edit.Map
	notes, lost []string
	err         error
}

// Spell returns a server's entry, and its item with a note for all that the entry lacks.
func (f *Format) Spell(server kit.Server, builtins map[kit.Builtin]kit.Template) (edit.Map, kit.Item, error) {
	typeName, supported := f.Transports[server.Transport]
	if !supported {
		return nil, server.Item, fmt.Errorf("the target cannot reach a server over %s", strings.ToUpper(string(server.Transport)))
	}
	s := spelling{Format: f}
	server.Args, server.Env, server.Headers = slices.Clone(server.Args), slices.Clone(server.Env), slices.Clone(server.Headers)
	if server.OAuth != nil {
		server.OAuth = new(*server.OAuth)
	}
	for _, template := range server.Templates() {
		fitted, notes := f.Dialect.Fit(*template, builtins)
		*template, s.notes = fitted, append(s.notes, notes...)
	}
	var more edit.Map
	if f.WriteFirst != nil {
		more, s.err = f.WriteFirst(&server)
	}
	if typeName != "" {
		s.entry.Put(typeName, f.Type.path()...)
	}
	s.launch(&server)
	s.options(&server)
	s.restrictions(&server)
	for _, pair := range more {
		s.entry.Set(pair.Key, pair.Value)
	}
	return s.entry, server.Noted(append(slices.Compact(s.notes), agent.NotCarried(s.lost...)...)...), s.err
}

func (s *spelling) text(place string, template kit.Template) string {
	text, err := s.Dialect.Spell(template)
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("its %s %w", place, err)
	}
	return text
}

// put sets a field that the server has, or notes that the target lacks it.
func (s *spelling) put(has bool, key Key, name string, value any) {
	switch {
	case has && key == "":
		s.lost = append(s.lost, name)
	case has:
		s.entry.Put(value, key.path()...)
	}
}

func (s *spelling) launch(server *kit.Server) {
	words := []any{s.text("command", server.Command)}
	for _, argument := range server.Args {
		words = append(words, s.text("argument", argument))
	}
	if s.JoinedCommand {
		s.put(server.Command != nil, "command", "", words)
	} else {
		s.put(server.Command != nil, "command", "", words[0])
		s.put(len(words) > 1, "args", "", words[1:])
	}
	oauth := server.OAuth
	if oauth == nil {
		oauth = &kit.OAuth{}
	}
	for _, field := range s.templates(server, oauth) {
		if s.put(*field.value != nil && field.key == "", "", field.name, nil); field.key != "" {
			s.put(*field.value != nil, field.key, "", s.text(field.name, *field.value))
		}
	}
	for _, group := range []struct {
		key    Key
		fields []kit.Field
	}{{s.Env, server.Env}, {s.Headers, server.Headers}} {
		var pairs edit.Map
		for _, field := range group.fields {
			pairs = append(pairs, edit.Pair{Key: field.Name, Value: s.text(field.Name, field.Value)})
		}
		s.put(pairs != nil, group.key, "", pairs)
	}
	var scopes any = edit.Strings(oauth.Scopes)
	if s.JoinedScopes {
		scopes = strings.Join(oauth.Scopes, " ")
	}
	s.put(len(oauth.Scopes) > 0, s.Scopes, "OAuth scopes", scopes)
	s.put(oauth.CallbackPort != 0, s.CallbackPort, "OAuth callback port", int64(oauth.CallbackPort))
}

func (s *spelling) options(server *kit.Server) {
	timeout := func(t Timeout, name string, duration time.Duration) {
		var number any = float64(duration) / float64(max(t.Unit, 1))
		if duration%max(t.Unit, 1) == 0 {
			number = int64(duration / max(t.Unit, 1))
		}
		s.put(duration > 0, t.Key, name, number)
	}
	timeout(s.StartupTimeout, "start-up timeout", server.StartupTimeout)
	timeout(s.ToolTimeout, "tool timeout", server.ToolTimeout)
	s.put(server.SkipTLSVerify, s.VerifyTLS, "skipping TLS checks", false)
	s.put(server.ParallelCalls, s.ParallelCalls, "parallel calls", true)
}

// restrictions writes the tool filter. A server whose filter cannot be kept arrives disabled, or not at all.
func (s *spelling) restrictions(server *kit.Server) {
	only, blocked := server.OnlyTools, slices.Compact(slices.Clone(server.BlockedTools))
	isPattern := func(tool string) bool { return strings.Contains(tool, "*") }
	// Agents disagree on which list wins, so where a list of names will do, only one is written.
	if only != nil && !slices.ContainsFunc(only, isPattern) {
		only, blocked = slices.DeleteFunc(slices.Clone(only), func(tool string) bool {
			return slices.ContainsFunc(blocked, func(pattern string) bool { return approval.Glob(strings.Split(pattern, "*")).Matches(tool) })
		}), nil
	}
	why := "it is disabled in the source"
	switch {
	case only != nil && len(only) == 0:
		server.Disabled, why = true, "it allows no tools"
		s.notes = append(s.notes, "arrives disabled: "+why)
	case only != nil && (s.OnlyTools == "" || len(blocked) > 0) || len(blocked) > 0 && (s.BlockedTools == "" || !s.Patterns && slices.ContainsFunc(blocked, isPattern)):
		server.Disabled, why = true, "the target cannot express its tool filter"
		s.notes = append(s.notes, "arrives disabled: "+why)
	default:
		s.put(only != nil, s.OnlyTools, "", edit.Strings(only))
		s.put(len(blocked) > 0, s.BlockedTools, "", edit.Strings(blocked))
	}
	switch {
	case !server.Disabled:
	case s.Enabled != "":
		s.entry.Put(false, s.Enabled.path()...)
	case s.Disabled != "":
		s.entry.Put(true, s.Disabled.path()...)
	case s.err == nil:
		s.err = errors.New(why + ", and the target's file cannot hold a server that is switched off")
	}
}
