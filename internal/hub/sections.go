package hub

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/markdown"
)

const lockLife = 5 * time.Minute

// Section is the part of a document from one heading to the next. Sections are always worked out from the text.
type Section struct {
	ID       string         `json:"id"`
	Heading  string         `json:"heading"`
	Level    int            `json:"level"`
	Content  string         `json:"content"`
	LockedBy store.Nullable `json:"locked_by"`
	LockedAt store.Nullable `json:"locked_at"`

	// opening and body are its text as written. place names it even after others have moved.
	opening, body, place string
}

// Lock keeps all but its holder from changing a section.
type Lock struct {
	Place string `json:"place"`
	By    string `json:"by"`
	// Holder is the key or the user that took it.
	Holder string `json:"holder"`
	At     string `json:"at"`
}

func sectionsOf(text string) []Section {
	sections, seen := []Section{}, map[string]int{}
	start, end := 0, 0 // of the last section's body
	for _, block := range markdown.Blocks(text) {
		if block.Level > 0 || len(sections) == 0 {
			seen[block.Title]++
			sections = append(sections, Section{ID: "s" + strconv.Itoa(len(sections)+1), Heading: block.Title, Level: block.Level, place: strconv.Itoa(seen[block.Title]) + " " + block.Title})
		}
		last := &sections[len(sections)-1]
		if end += len(block.Text); block.Level > 0 {
			last.opening, start = block.Text, end
		}
		last.body = text[start:end]
	}
	for i := range sections {
		sections[i].Content = strings.TrimSpace(sections[i].body)
	}
	return sections
}

// outline works out a document's sections, and drops the locks that have run out.
func (d *Canvas) outline() *Canvas {
	d.Locks = slices.DeleteFunc(d.Locks, func(lock Lock) bool { return lock.At <= stamp(time.Now().Add(-lockLife)) })
	d.Sections = sectionsOf(d.Content)
	locks := map[string]Lock{}
	for _, lock := range d.Locks {
		locks[lock.Place] = lock
	}
	for i, section := range d.Sections {
		d.Sections[i].LockedBy, d.Sections[i].LockedAt = store.Nullable(locks[section.place].By), store.Nullable(locks[section.place].At)
	}
	return d
}

func (d *Canvas) section(id string) (*Section, error) {
	if i := slices.IndexFunc(d.Sections, func(section Section) bool { return section.ID == id }); i >= 0 {
		return &d.Sections[i], nil
	}
	return nil, missing("section")
}

func (c *call) holder() string { return cmp.Or(c.Caller.KeyID, c.Caller.UserID) }

// holds reports whether a lock is the caller's. Agents that share a key tell themselves apart by name.
func (c *call) holds(lock Lock, name string) bool {
	return lock.Holder == c.holder() && (name == "" || name == lock.By)
}

func locked(lock Lock) error {
	return &Error{http.StatusConflict, "a section is locked by " + lock.By + ", for at most five minutes from " + lock.At, "SECTION_LOCKED"}
}

// checkLocks refuses a new text that changes a section which another has locked.
func (c *call) checkLocks(d *Canvas, text, name string) error {
	byPlace := func(sections []Section) map[string]string {
		texts := map[string]string{}
		for _, section := range sections {
			texts[section.place] = strings.TrimSpace(section.opening) + "\n" + section.Content
		}
		return texts
	}
	if len(d.Locks) == 0 {
		return nil
	}
	before, after := byPlace(d.outline().Sections), byPlace(sectionsOf(text))
	for _, lock := range d.Locks {
		if !c.holds(lock, name) && before[lock.Place] != after[lock.Place] {
			return locked(lock)
		}
	}
	return nil
}

type sectionID struct {
	canvasID
	SectionID string `json:"section_id" is:"required" doc:"As get_canvas_toc lists it: s1, s2 and so on"`
}

// setLock takes a section's lock in a name or, without take, gives it up.
func (c *call) setLock(in sectionID, name string, take bool) (any, error) {
	return c.withCanvas(in.canvasID, func(d *Canvas) (any, error) {
		section, err := d.section(in.SectionID)
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(d.Locks, func(lock Lock) bool { return lock.Place == section.place }); at >= 0 && !c.holds(d.Locks[at], name) {
			return nil, locked(d.Locks[at])
		} else if at >= 0 {
			d.Locks = slices.Delete(d.Locks, at, at+1)
		}
		if take {
			d.Locks = append(d.Locks, Lock{section.place, name, c.holder(), now()})
		}
		canvases.Update(c.q, d)
		return map[string]any{"success": true, "section_id": section.ID, "locked": take, "locked_by": store.Nullable(name)}, nil
	})
}

func patchSection(c *call, in struct {
	sectionID
	Content string `json:"content" is:"required" doc:"The section's new text, without its heading"`
	Heading string `json:"heading" is:"max=500"`
	guarded
}) (any, error) {
	return c.rewrite(in.canvasID, in.guarded, func(d *Canvas) (string, error) {
		section, err := d.section(in.SectionID)
		if err != nil {
			return "", err
		}
		if in.Heading != "" {
			section.opening = strings.Repeat("#", max(section.Level, 1)) + " " + strings.Join(strings.Fields(in.Heading), " ")
		}
		if section.opening != "" {
			section.opening = strings.TrimRight(section.opening, "\n") + "\n\n"
		}
		section.body = strings.Trim(in.Content, "\n") + "\n\n"
		var text strings.Builder
		for _, each := range d.Sections {
			text.WriteString(each.opening + each.body)
		}
		return strings.TrimRight(text.String(), "\n") + "\n", nil
	})
}
