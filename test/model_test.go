package test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
)

// The model test plays a user who changes agents' files at random and runs kitbag in between. Everything that the
// user writes carries a unique token, so the model can follow it through any translation by searching the files.

const (
	defaultHistories = 60
	movesPerHistory  = 24
)

func TestModel(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the moves make symbolic links")
	}
	histories, err := strconv.Atoi(cmp.Or(os.Getenv("KITBAG_TEST_HISTORIES"), strconv.Itoa(repeats(defaultHistories))))
	if err != nil {
		t.Fatal("KITBAG_TEST_HISTORIES:", err)
	}
	eachSeed(t, histories, func(t *testing.T, r *rand.Rand, h *clitest.Home) {
		m := newModel(t, r, h)
		m.writeEveryKind()
		m.importEveryRoute()
		for range movesPerHistory {
			m.randomMove()
		}
		m.restoreEveryFile()
		m.writeEveryKind()
		m.importEveryRoute()
		m.checkLiveness()
	})
}

type itemKind string

const (
	kindText   itemKind = "instruction"
	kindSkill  itemKind = "skill"
	kindServer itemKind = "server"
	kindAllow  itemKind = "allow rule"
	kindDeny   itemKind = "shell deny"
	kindBan    itemKind = "tool ban"
)

// modelItem is what kitbag carries as a whole: a file of instructions, a skill, a server with its bans, or a rule.
type modelItem struct {
	// name is the first name of a skill or server. A rename only adds to it.
	name   string
	origin *modelAgent
	// touched is set once a copy is edited, linked or untracked. kitbag may then leave the item as it is.
	touched bool
}

// modelToken is one word that the user wrote, in an original or in a copy.
type modelToken struct {
	kind   itemKind
	item   *modelItem
	author *modelAgent
	// erased is set once the token has left its author. If it comes back, it is a copy.
	erased bool
}

var (
	tokenPattern = regexp.MustCompile(`tok\d+x`)
	// itemPattern finds the first name of a skill or server in a name that renames have added to.
	itemPattern   = regexp.MustCompile(`(skill|server)\d+x`)
	serverPattern = regexp.MustCompile(`server\d+x\w*`)
)

type modelRoute struct{ source, target *modelAgent }

// holding names a token in an agent.
type holding struct {
	agent *modelAgent
	token string
}

type model struct {
	t    *testing.T
	r    *rand.Rand
	home *clitest.Home

	agents []*modelAgent
	// routes has each route after those that feed its source.
	routes []modelRoute
	twoWay bool

	serial int
	tokens map[string]*modelToken
	items  map[string]*modelItem
	// views has each agent's files as they were after the last move.
	views map[*modelAgent]agentView
	// lastSeen has the file in which an agent last held a token.
	lastSeen map[holding]string
	// deleted has the tokens that have left an agent with evidence.
	deleted map[holding]bool
	// doubted has the tokens that were hidden when a sync or undo began. What kitbag writes in their place is no
	// evidence, until the user works in that agent again.
	doubted map[holding]bool
	// newNames has the files and folders that a rename made.
	newNames []string
	// links has the names at both ends of each link between agents.
	links []string
	// restores each mend one emptied or broken file.
	restores []func()
	history  []string
	// output is what kitbag printed in its last run.
	output string
}

func newModel(t *testing.T, r *rand.Rand, h *clitest.Home) *model {
	m := &model{
		t: t, r: r, home: h,
		tokens:   map[string]*modelToken{},
		items:    map[string]*modelItem{},
		lastSeen: map[holding]string{},
		deleted:  map[holding]bool{},
		doubted:  map[holding]bool{},
	}
	order := r.Perm(len(modelAgents))
	a, b, c := modelAgents[order[0]], modelAgents[order[1]], modelAgents[order[2]]
	m.agents = []*modelAgent{a, b, c}
	shape := pick(r, "one to many", "many to one", "chain", "two-way pair")
	switch shape {
	case "one to many":
		m.routes = []modelRoute{{a, b}, {a, c}}
	case "many to one":
		m.routes = []modelRoute{{a, c}, {b, c}}
	case "chain":
		m.routes = []modelRoute{{a, b}, {b, c}}
	default:
		m.agents, m.routes, m.twoWay = []*modelAgent{a, b}, []modelRoute{{a, b}, {b, a}}, true
	}
	m.note("routes: %s", shape)
	m.observe()
	return m
}

// note adds a line to the history.
func (m *model) note(format string, args ...any) {
	m.history = append(m.history, fmt.Sprintf(format, args...))
}

// newName returns a word that no other word of this history starts with.
func (m *model) newName(prefix string) string {
	m.serial++
	return fmt.Sprint(prefix, m.serial, "x")
}

// item returns the item of this name. A new one has its origin in the agent.
func (m *model) item(name string, agent *modelAgent) *modelItem {
	if m.items[name] == nil {
		m.items[name] = &modelItem{name: name, origin: agent}
	}
	return m.items[name]
}

func (m *model) newToken(author *modelAgent, kind itemKind, item *modelItem) string {
	token := m.newName("tok")
	m.tokens[token] = &modelToken{kind: kind, item: item, author: author}
	return token
}

// observe reads every agent's files and learns which tokens have left.
func (m *model) observe() {
	m.views = map[*modelAgent]agentView{}
	for _, agent := range m.agents {
		m.views[agent] = m.readView(agent)
		for token, files := range m.views[agent].tokens {
			m.lastSeen[holding{agent, token}] = files[0]
			delete(m.deleted, holding{agent, token})
		}
	}
	for token, known := range m.tokens {
		if !m.views[known.author].holds(token) {
			known.erased = true
		}
	}
	for held := range m.lastSeen {
		known := m.tokens[held.token]
		onlyCameBack := known.erased && known.author == held.agent
		gone := onlyCameBack || !m.views[held.agent].holds(held.token)
		hasEvidence := !m.hidden(held) && !m.doubted[held]
		if gone && hasEvidence || m.lostInRename(held) {
			m.deleted[held] = true
		}
	}
}

// lostInRename reports whether a token's file is gone under its old name, and of no use under the new one. A broken
// file holds back every removal but that of an allow rule; an empty one that kitbag has never read holds back none.
func (m *model) lostInRename(held holding) bool {
	file := m.lastSeen[held]
	isBrokenAllow := m.tokens[held.token].kind == kindAllow && m.isBroken(held.agent, file)
	return isWithinAny(file, m.newNames) && (m.isEmpty(held.agent, file) || isBrokenAllow)
}

// hidden reports whether the place where a token was last seen cannot be read whole, so that its absence is no evidence.
func (m *model) hidden(held holding) bool {
	file := m.lastSeen[held]
	if !m.exists(held.agent.folder) || m.dangles(file) {
		return true
	}
	// A skill is copied as a whole, so to empty any of its files but SKILL.md is to edit it.
	if path.Base(file) == skillNotes {
		return false
	}
	return m.isEmpty(held.agent, file) || m.isBroken(held.agent, file)
}

func (m *model) isBroken(agent *modelAgent, file string) bool {
	return strings.HasPrefix(m.views[agent].files[file].content, brokenLine)
}

func (m *model) isEmpty(agent *modelAgent, file string) bool {
	seen, exists := m.views[agent].files[file]
	return exists && strings.TrimSpace(seen.content) == ""
}

func (m *model) doubtHidden() {
	for held := range m.lastSeen {
		if m.hidden(held) {
			m.doubted[held] = true
		}
	}
}

func (m *model) endDoubts(agent *modelAgent) {
	maps.DeleteFunc(m.doubted, func(held holding, _ bool) bool { return held.agent == agent })
}

// observeUser follows a move of the user's: what it erased, and which items it changed outside their origin.
func (m *model) observeUser() {
	for _, agent := range m.agents {
		before, after := m.views[agent], m.readView(agent)
		if maps.Equal(before.files, after.files) {
			continue
		}
		m.endDoubts(agent)
		// A skill may have lost all its tokens, so its name is the only sign of it.
		for file, was := range before.files {
			skill := m.items[itemPattern.FindString(file)]
			if skill != nil && agent != skill.origin && after.files[file].content != was.content {
				skill.touched = true
			}
		}
		for token, known := range m.tokens {
			was, is := before.tokens[token], after.tokens[token]
			if agent != known.item.origin && !slices.Equal(was, is) {
				known.item.touched = true
			}
			if agent == known.author && len(is) < len(was) {
				known.erased = true
			}
		}
	}
	m.observe()
}

// sortedKeys gives a map a fixed order, so that a seed always plays the same history.
func sortedKeys[V any](from map[string]V) []string { return slices.Sorted(maps.Keys(from)) }
