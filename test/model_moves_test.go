package test

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
)

// randomMove makes one move. A move that finds nothing to work on does nothing.
func (m *model) randomMove() {
	agent := pick(m.r, m.agents...)
	moves := []struct {
		weight int
		play   func()
	}{
		{3, func() { m.write(agent, pick(m.r, everyKind...)) }},
		{4, func() { m.edit(agent) }},
		{3, func() { m.rename(agent) }},
		{4, func() { m.erase(agent) }},
		{1, func() { m.removeFile(agent) }},
		{2, func() { m.removeFolder(agent) }},
		{3, m.link},
		{1, func() { m.stow(agent) }},
		{2, func() { m.emptyFile(agent) }},
		{2, func() { m.breakFile(agent) }},
		{2, m.restoreFile},
		{1, m.loseState},
		{2, m.undo},
		{11, func() { m.sync() }},
		{4, func() { m.importRoute(pick(m.r, m.routes...)) }},
		{2, m.overwrite},
	}
	var weighted []func()
	for _, move := range moves {
		weighted = append(weighted, slices.Repeat([]func(){move.play}, move.weight)...)
	}
	pick(m.r, weighted...)()
	m.observeUser()
}

// everyKind has the server before the ban, which needs one.
var everyKind = []itemKind{kindText, kindSkill, kindServer, kindBan, kindAllow, kindDeny}

func (m *model) writeEveryKind() {
	for _, agent := range m.agents {
		for _, kind := range everyKind {
			m.write(agent, kind)
		}
	}
	m.observeUser()
}

func (m *model) write(agent *modelAgent, kind itemKind) {
	switch kind {
	case kindText:
		m.addText(agent, agent.textFile)
		if agent.textFolder != "" {
			m.addText(agent, agent.textFolder+"/"+m.newName("rules")+".md")
		}
	case kindSkill:
		m.addSkill(agent)
	case kindServer:
		m.addServer(agent)
	case kindBan:
		m.addBan(agent)
	default:
		m.addRule(agent, kind)
	}
}

func (m *model) addText(agent *modelAgent, file string) {
	if !m.writable(file) {
		return
	}
	token := m.newToken(agent, kindText, m.item(file, agent))
	m.note("write %s in %s", token, file)
	m.writeText(file, token)
}

func (m *model) addSkill(agent *modelAgent) {
	if m.dangles(agent.skillFolder()) {
		return
	}
	item := m.item(m.newName("skill"), agent)
	folder := agent.skillFolder() + "/" + item.name
	body, notes := m.newToken(agent, kindSkill, item), m.newToken(agent, kindSkill, item)
	m.note("write %s and %s in %s", body, notes, folder)
	m.home.Write(folder+"/SKILL.md", "---\nname: "+item.name+"\ndescription: d\n---\nDo this.\n"+body+"\n")
	m.home.Write(folder+"/"+skillNotes, "Notes.\n"+notes+"\n")
}

func (m *model) addServer(agent *modelAgent) {
	if !m.writable(agent.serverFile) {
		return
	}
	item := m.item(m.newName("server"), agent)
	token := m.newToken(agent, kindServer, item)
	m.note("write %s as %s of %s", token, item.name, agent.name)
	m.writeServer(agent, item.name, token)
}

// addBan bans a tool of any of the agent's servers, which may be a copy.
func (m *model) addBan(agent *modelAgent) {
	servers := serverPattern.FindAllString(m.home.Read(agent.serverFile), -1)
	if len(servers) == 0 || !m.writable(agent.serverFile) || !m.writable(agent.rulesFile) {
		return
	}
	server := pick(m.r, servers...)
	token := m.newToken(agent, kindBan, m.items[itemPattern.FindString(server)])
	m.note("write %s as a ban on %s of %s", token, server, agent.name)
	m.writeBan(agent, server, token)
}

func (m *model) addRule(agent *modelAgent, kind itemKind) {
	if !m.writable(agent.rulesFile) {
		return
	}
	token := m.newToken(agent, kind, m.item(m.newName("rule"), agent))
	m.note("write %s as %s of %s", token, kind, agent.name)
	m.writeRule(agent, kind, token)
}

// pickToken picks a token that the agent holds, original or copy, and a file with it that the user can work on.
func (m *model) pickToken(agent *modelAgent) (token, file string, found bool) {
	view := m.views[agent]
	if len(view.tokens) == 0 {
		return "", "", false
	}
	token = pick(m.r, sortedKeys(view.tokens)...)
	file = pick(m.r, view.tokens[token]...)
	return token, file, m.writable(file)
}

func (m *model) replaceIn(file, from, to string) {
	m.home.Write(file, strings.ReplaceAll(m.home.Read(file), from, to))
}

func (m *model) edit(agent *modelAgent) {
	old, file, found := m.pickToken(agent)
	if !found {
		return
	}
	token := m.newToken(agent, m.tokens[old].kind, m.tokens[old].item)
	m.note("edit %s to %s in %s", old, token, file)
	m.replaceIn(file, old, token)
}

func (m *model) erase(agent *modelAgent) {
	token, file, found := m.pickToken(agent)
	if !found {
		return
	}
	m.note("delete %s from %s", token, file)
	m.eraseToken(file, token)
}

// rename renames a skill, a server with its bans, or a file of rules.
func (m *model) rename(agent *modelAgent) {
	token, file, found := m.pickToken(agent)
	if !found {
		return
	}
	known, suffix := m.tokens[token], m.newName("r")
	isRulesFile := isWithin(file, agent.textFolder) || file == modelGemini.rulesFile || file == modelCodex.rulesFile
	switch {
	case known.kind == kindSkill:
		m.renameSkill(path.Dir(file), suffix)
	case known.kind == kindServer:
		m.renameServer(agent, known.item, suffix)
	case isRulesFile:
		extension := path.Ext(file)
		m.move(file, strings.TrimSuffix(file, extension)+suffix+extension)
	}
}

func (m *model) renameSkill(folder, suffix string) {
	m.move(folder, folder+suffix)
	if file := folder + suffix + "/SKILL.md"; m.exists(file) {
		m.replaceIn(file, path.Base(folder), path.Base(folder)+suffix)
	}
}

func (m *model) renameServer(agent *modelAgent, server *modelItem, suffix string) {
	files := sortedKeys(m.views[agent].files)
	// An emptied file would come back with bans on the old name, which ban nothing.
	if slices.ContainsFunc(files, func(file string) bool { return m.isEmpty(agent, file) }) {
		return
	}
	m.note("rename %s to %s in %s", server.name, server.name+suffix, agent.name)
	if agent != server.origin {
		server.touched = true
	}
	for _, file := range files {
		if strings.Contains(m.home.Read(file), server.name) {
			m.replaceIn(file, server.name, server.name+suffix)
		}
	}
}

func (m *model) move(from, to string) {
	m.note("rename %s to %s", from, to)
	m.must(os.Rename(m.home.Path(from), m.home.Path(to)))
	m.newNames = append(m.newNames, to)
}

func (m *model) remove(name string) {
	m.note("remove %s", name)
	m.must(os.RemoveAll(m.home.Path(name)))
}

// removeFile removes a file, or the whole skill for a SKILL.md.
func (m *model) removeFile(agent *modelAgent) {
	_, file, found := m.pickToken(agent)
	if found {
		m.remove(strings.TrimSuffix(file, "/SKILL.md"))
	}
}

// removeFolder removes any of the folders above a file, up to the agent's own.
func (m *model) removeFolder(agent *modelAgent) {
	_, file, found := m.pickToken(agent)
	if !found {
		return
	}
	folders := []string{agent.folder}
	for folder := path.Dir(file); strings.Contains(folder, "/"); folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	m.remove(pick(m.r, folders...))
}

// link replaces a copy by a link to its original, or the other way round: a file, a skill or a folder of skills.
func (m *model) link() {
	route := pick(m.r, m.routes...)
	source, target := m.views[route.source], m.views[route.target]
	carried := slices.DeleteFunc(sortedKeys(source.tokens), func(token string) bool {
		kind := m.tokens[token].kind
		return !target.holds(token) || kind != kindText && kind != kindSkill
	})
	if len(carried) == 0 {
		return
	}
	token := pick(m.r, carried...)
	replaced, kept := source.tokens[token][0], target.tokens[token][0]
	if m.tokens[token].kind == kindSkill {
		for range m.r.IntN(3) {
			replaced, kept = path.Dir(replaced), path.Dir(kept)
		}
	}
	if pick(m.r, true, false) {
		replaced, kept = kept, replaced
	}
	if isWithin(m.realPath(kept), m.realPath(replaced)) || isWithin(m.realPath(replaced), m.realPath(kept)) {
		return
	}
	m.note("replace %s by a link to %s", replaced, kept)
	m.must(os.RemoveAll(m.home.Path(replaced)))
	m.must(os.Symlink(m.home.Path(kept), m.home.Path(replaced)))
	m.links = append(m.links, replaced, kept)
	m.touch(route.source, replaced, kept)
	m.touch(route.target, replaced, kept)
}

// touch marks every item that the agent held in these files or folders.
func (m *model) touch(agent *modelAgent, names ...string) {
	for token, files := range m.views[agent].tokens {
		if slices.ContainsFunc(files, func(file string) bool { return isWithinAny(file, names) }) {
			m.tokens[token].item.touched = true
		}
	}
}

// stow moves an agent's folder elsewhere and links it back, as a dotfile manager does.
func (m *model) stow(agent *modelAgent) {
	if !m.exists(agent.folder) || m.isLink(agent.folder) {
		return
	}
	stowed := m.home.Path(m.newName("dotfiles"))
	m.note("stow %s", agent.folder)
	m.must(os.Rename(m.home.Path(agent.folder), stowed))
	m.must(os.Symlink(stowed, m.home.Path(agent.folder)))
}

func (m *model) emptyFile(agent *modelAgent) {
	_, file, found := m.pickToken(agent)
	if !found {
		return
	}
	content := m.home.Read(file)
	var written []*modelToken
	for _, token := range tokenPattern.FindAllString(content, -1) {
		if !m.tokens[token].erased {
			written = append(written, m.tokens[token])
		}
	}
	m.note("empty %s", file)
	m.home.Write(file, "")
	m.restores = append(m.restores, func() {
		if !m.exists(file) || m.home.Read(file) != "" {
			return
		}
		m.note("restore %s", file)
		m.home.Write(file, content)
		for _, known := range written {
			known.erased = false
		}
	})
}

func (m *model) breakFile(agent *modelAgent) {
	_, file, found := m.pickToken(agent)
	if !found || path.Ext(file) == ".md" {
		return
	}
	m.note("break %s", file)
	m.home.Write(file, brokenLine+m.home.Read(file))
	m.restores = append(m.restores, func() {
		if m.exists(file) {
			m.note("restore %s", file)
			m.replaceIn(file, brokenLine, "")
		}
	})
}

func (m *model) restoreFile() {
	if len(m.restores) > 0 {
		m.restores[0]()
		m.restores = m.restores[1:]
	}
}

func (m *model) restoreEveryFile() {
	for len(m.restores) > 0 {
		m.restoreFile()
	}
	m.observeUser()
}

// loseState removes the ledgers and the journal, after which every copy is the user's own.
func (m *model) loseState() {
	m.remove(".local/state/kitbag")
	for held := range m.lastSeen {
		if item := m.tokens[held.token].item; held.agent != item.origin {
			item.touched = true
		}
	}
}

func (m *model) sync(options ...string) {
	m.doubtHidden()
	m.run(m.routes, append([]string{"import", "--sync"}, options...)...)
}

func (m *model) undo() {
	m.doubtHidden()
	m.run(m.routes, "undo", "--yes")
}

func (m *model) importRoute(route modelRoute) {
	// To name a target is to ask for it to be filled again.
	m.endDoubts(route.target)
	m.run([]modelRoute{route}, "import", route.source.name, "--to", route.target.name, "--yes", "--allow-unsandboxed")
}

func (m *model) importEveryRoute() {
	for _, route := range m.routes {
		m.importRoute(route)
	}
}

// overwrite settles the conflicts. In a two-way pair a touched item could go either way, which the model cannot foresee.
func (m *model) overwrite() {
	for _, item := range m.items {
		if m.twoWay && item.touched {
			return
		}
	}
	m.sync("--overwrite")
}

// run runs kitbag over the routes, and checks what it did.
func (m *model) run(routes []modelRoute, args ...string) {
	m.note("kitbag %s", strings.Join(args, " "))
	run := m.beforeRun(routes, args)
	result := m.home.Exec(m.home.Command(cmp.Or(os.Getenv("KITBAG_TEST_PROGRAM"), "kitbag"), args...))
	m.output = result.Stdout + result.Stderr
	m.observe()
	m.checkRun(run, result.Status)
}
