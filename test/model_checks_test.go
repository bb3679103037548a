package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// modelRun is a run of kitbag, with what the model knew before it.
type modelRun struct {
	routes          []modelRoute
	undo, overwrite bool
	views           map[*modelAgent]agentView
	deleted         map[holding]bool
	// written has the tokens that stood where the user wrote them.
	written map[holding]bool
}

func (m *model) beforeRun(routes []modelRoute, args []string) modelRun {
	run := modelRun{
		routes:    routes,
		undo:      args[0] == "undo",
		overwrite: slices.Contains(args, "--overwrite"),
		views:     m.views,
		deleted:   maps.Clone(m.deleted),
		written:   map[holding]bool{},
	}
	for token, known := range m.tokens {
		run.written[holding{known.author, token}] = !known.erased
	}
	return run
}

func (m *model) violation(check, format string, args ...any) {
	m.t.Helper()
	m.t.Errorf("%s: %s", check, fmt.Sprintf(format, args...))
}

// stopIfFailed ends a history at the first step that fails, since the model no longer knows what should follow.
func (m *model) stopIfFailed() {
	m.t.Helper()
	if m.t.Failed() {
		m.t.Fatalf("%s played:\n%s\n\nThe last run printed:\n%s", m.t.Name(), strings.Join(m.history, "\n"), m.output)
	}
}

func (m *model) checkRun(run modelRun, status int) {
	for _, agent := range m.agents {
		m.checkSourceUnchanged(run, agent)
		m.checkNothingLost(run, agent)
	}
	// A panic exits with 2, and a signal gives -1.
	if status != 0 && status != 1 {
		m.violation("crashed", "exit status %d", status)
	}
	if strings.Contains(m.output, "the plan was refused") {
		m.violation("refused", "kitbag made a plan that it would not apply")
	}
	m.stopIfFailed()
}

// checkSourceUnchanged requires that a source has the same files with the same bytes, but for those that another
// source's route may write.
func (m *model) checkSourceUnchanged(run modelRun, source *modelAgent) {
	isSource := slices.ContainsFunc(run.routes, func(route modelRoute) bool { return route.source == source })
	if !isSource {
		return
	}
	before, after := run.views[source].files, m.views[source].files
	both := maps.Clone(after)
	maps.Copy(both, before)
	for _, file := range sortedKeys(both) {
		writtenByAnother := slices.ContainsFunc(run.routes, func(route modelRoute) bool {
			realPath := both[file].realPath
			inTarget := run.views[route.target].reaches(realPath) || m.views[route.target].reaches(realPath)
			return route.source != source && inTarget
		})
		if before[file] != after[file] && !writtenByAnother {
			m.violation("source changed", "%s was %q and is %q", file, before[file].content, after[file].content)
		}
	}
}

// checkNothingLost requires a reason for each token that the run took from an agent.
func (m *model) checkNothingLost(run modelRun, agent *modelAgent) {
	for _, token := range sortedKeys(run.views[agent].tokens) {
		if m.views[agent].holds(token) {
			continue
		}
		known, file := m.tokens[token], run.views[agent].tokens[token][0]
		isProhibition := known.kind == kindDeny || known.kind == kindBan
		switch {
		case run.written[holding{agent, token}]:
			editOfCopy := known.item.origin != agent
			if !run.overwrite || !editOfCopy {
				m.violation("user's work lost", "%s %s left %s", known.kind, token, file)
			}
		case m.mayRemoveCopy(run, agent, token):
		case isProhibition:
			m.violation("prohibition lost", "%s %s left %s without evidence", known.kind, token, file)
		default:
			m.violation("copy lost", "%s %s left %s without evidence", known.kind, token, file)
		}
	}
}

func (m *model) mayRemoveCopy(run modelRun, agent *modelAgent, token string) bool {
	if run.undo || m.banWithoutServer(agent, token) {
		return true
	}
	// Through a link, the agent also sees what routes do to other targets.
	view := run.views[agent]
	realPath := view.files[view.tokens[token][0]].realPath
	return slices.ContainsFunc(run.routes, func(route modelRoute) bool {
		deletedEarlier := run.deleted[holding{route.source, token}]
		// In a chain, one run removes a copy and then the copy of that.
		removedNow := run.views[route.source].holds(token) && !m.views[route.source].holds(token)
		return run.views[route.target].reaches(realPath) && (deletedEarlier || removedNow || m.waitsUnderNewName(route.source, token))
	})
}

// waitsUnderNewName reports whether a token is of a renamed server, which stays in its source until all rules there can be read.
func (m *model) waitsUnderNewName(source *modelAgent, token string) bool {
	known, files := m.tokens[token], m.views[source].files
	isRenamed := known.kind == kindServer && strings.Contains(files[source.serverFile].content, known.item.name+"r")
	return isRenamed && slices.ContainsFunc(sortedKeys(files), func(file string) bool { return m.isBroken(source, file) })
}

// banWithoutServer reports whether a token bans a tool of a server that the agent does not have under any name.
func (m *model) banWithoutServer(agent *modelAgent, token string) bool {
	known := m.tokens[token]
	servers := m.views[agent].files[agent.serverFile].content
	return known.kind == kindBan && !strings.Contains(servers, known.item.name)
}

// checkLiveness requires that the last imports brought every untouched item up to date, so that doing nothing cannot pass.
func (m *model) checkLiveness() {
	for _, route := range m.routes {
		for _, token := range sortedKeys(m.tokens) {
			if m.mustFollow(route, token) {
				m.checkFollowed(route, token)
			}
		}
	}
	m.stopIfFailed()
}

func (m *model) mustFollow(route modelRoute, token string) bool {
	known := m.tokens[token]
	if known.item.touched || known.item.origin == route.target {
		return false
	}
	// Hermes's memory leaves it as one item, whoever wrote the entries.
	if known.kind == kindText && route.source == modelHermes && m.hasTouchedText(modelHermes) {
		return false
	}
	// A link may lead into the source, where no route writes, or nowhere.
	switch known.kind {
	case kindText:
		return !m.linked(route.source.textFile) && !m.linked(route.target.textFile)
	case kindSkill:
		return !m.linked(route.source.skillFolder()) && !m.linked(route.target.skillFolder())
	}
	return true
}

func (m *model) hasTouchedText(agent *modelAgent) bool {
	for held := range m.lastSeen {
		known := m.tokens[held.token]
		if held.agent == agent && known.kind == kindText && known.item.touched {
			return true
		}
	}
	return false
}

// linked reports whether a file or folder has been an end of a link. Hermes has a folder of skills for each source.
func (m *model) linked(name string) bool {
	return slices.ContainsFunc(m.links, func(end string) bool {
		return end == name || strings.HasSuffix(end, "-imports") && isWithin(end, name)
	})
}

func (m *model) checkFollowed(route modelRoute, token string) {
	kind, held := m.tokens[token].kind, holding{route.source, token}
	inSource, inTarget := m.views[route.source].holds(token), m.views[route.target].holds(token)
	if inSource && !inTarget && !m.banWithoutServer(route.source, token) {
		m.violation("not brought", "%s %s of %s is not in %s", kind, token, route.source.name, route.target.name)
	}
	// In a two-way pair, a deleted item may come back.
	mustGo := m.deleted[held] && !m.hidden(held) && !m.twoWay
	if mustGo && inTarget {
		m.violation("not taken out", "%s %s left %s and is still in %s", kind, token, route.source.name, route.target.name)
	}
}
