package hub

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/store"
)

const mostCanvases = 10_000

// Canvas is a Markdown document that agents work on together.
type Canvas struct {
	ID         string           `db:"id" json:"id"`
	PlaybookID string           `db:"playbook_id" json:"playbook_id"`
	RunID      string           `db:"run_id" json:"run_id"`
	Slug       string           `db:"slug" json:"slug"`
	Name       string           `db:"name" json:"name"`
	Version    int              `db:"version" json:"version"`
	Content    string           `db:"content" json:"content"`
	Metadata   store.JSON       `db:"metadata" json:"metadata"`
	Locks      store.List[Lock] `db:"locks" json:"-"`
	Times
	Sections []Section `json:"sections"`
}

// CanvasSummary is a document without its text.
type CanvasSummary struct {
	ID      string `db:"id" json:"id"`
	RunID   string `db:"run_id" json:"run_id"`
	Slug    string `db:"slug" json:"slug"`
	Name    string `db:"name" json:"name"`
	Version int    `db:"version" json:"version"`
	Times
}

var (
	canvases        = &store.Table[Canvas]{Name: "canvases"}
	canvasSummaries = &store.Table[CanvasSummary]{Name: "canvases"}
)

type canvasID struct {
	runID
	Slug string `json:"slug" is:"required,max=200"`
}

// guarded is what keeps one writer from undoing another's work.
type guarded struct {
	Version  int    `json:"expected_version" doc:"Refuse the change unless the document is still at this version"`
	LockedBy string `json:"locked_by" is:"max=200" doc:"The name under which you hold locks"`
}

type canvasInput struct {
	canvasID
	Name     string          `json:"name" is:"required,max=200"`
	Content  string          `json:"content" is:"required" doc:"Markdown; each heading starts a section"`
	Metadata Opt[store.JSON] `json:"metadata" is:"object"`
	guarded
}

func (c *call) canvas(in canvasID) *Canvas {
	return canvases.Find(c.q, "WHERE playbook_id = $1 AND run_id = $2 AND slug = $3", c.book.ID, in.RunID, in.Slug)
}

func (c *call) withCanvas(in canvasID, work func(*Canvas) (any, error)) (any, error) {
	if d := c.canvas(in); d != nil {
		return work(d.outline())
	}
	return nil, missing("canvas document")
}

// rewrite is the one way in which a document's text changes, so versions and locks hold for every kind of edit.
func (c *call) rewrite(in canvasID, guard guarded, newText func(*Canvas) (string, error)) (any, error) {
	return c.withCanvas(in, func(d *Canvas) (any, error) {
		if guard.Version != 0 && guard.Version != d.Version {
			return nil, &Error{http.StatusConflict, fmt.Sprintf("the document is at version %d now; read it again", d.Version), "VERSION_CONFLICT"}
		}
		text, err := newText(d)
		if err == nil && len(text) > maxText {
			err = Refuse(http.StatusRequestEntityTooLarge, "a document holds at most %d MB", maxText>>20)
		}
		if err == nil {
			err = c.checkLocks(d, text, guard.LockedBy)
		}
		if err != nil {
			return nil, err
		}
		d.Content, d.Version, d.UpdatedAt = text, d.Version+1, now()
		canvases.Update(c.q, d)
		return d.outline(), nil
	})
}

func createCanvas(c *call, in canvasInput) (any, error) {
	switch {
	case c.run(in.RunID) == nil:
		return nil, missing("run")
	case c.canvas(in.canvasID) != nil:
		return nil, taken("a document with this slug")
	}
	d := &Canvas{ID: newID(), PlaybookID: c.book.ID, RunID: in.RunID, Slug: in.Slug, Name: in.Name, Version: 1, Content: in.Content, Metadata: "{}", Times: newTimes()}
	in.Metadata.into(&d.Metadata)
	err := c.room("canvases", mostCanvases)
	canvases.Insert(c.q, d)
	return d.outline(), err
}

type versioned struct {
	canvasID
	Version  int    `json:"expected_version" is:"required,min=1"`
	LockedBy string `json:"locked_by" is:"max=200"`
}

func canvasOperations() []*Operation {
	rest := func(name, summary, route string) Operation {
		op := canvasTool(name, summary, true, route)
		op.Toolset = ""
		return op
	}
	list := canvasTool("list_canvas", "List the canvas documents, of one run or of all.", false, "GET P/canvas")
	list.Wrap = "documents"
	return []*Operation{
		define(list, func(c *call, in struct {
			RunID string `json:"run_id"`
		}) (any, error) {
			return canvasSummaries.Select(c.q, "WHERE playbook_id = $1 AND ($2 = '' OR run_id = $2) ORDER BY updated_at DESC", c.book.ID, in.RunID), nil
		}),
		define(canvasTool("read_canvas", "Read a document, or one section of it.", false, "GET P/canvas/{slug}"), func(c *call, in struct {
			canvasID
			SectionID string `json:"section_id"`
		}) (any, error) {
			return c.withCanvas(in.canvasID, func(d *Canvas) (any, error) {
				if in.SectionID != "" {
					return d.section(in.SectionID)
				}
				return d, nil
			})
		}),
		define(canvasTool("get_canvas_toc", "List a document's sections and their locks.", false), func(c *call, in canvasID) (any, error) {
			return c.withCanvas(in, func(d *Canvas) (any, error) {
				contents := []map[string]any{}
				for _, s := range d.Sections {
					contents = append(contents, map[string]any{"id": s.ID, "heading": s.Heading, "level": s.Level, "locked_by": s.LockedBy})
				}
				return map[string]any{"name": d.Name, "slug": d.Slug, "version": d.Version, "toc": contents}, nil
			})
		}),
		define(canvasTool("write_canvas", "Make a document, or replace all of one.", true), func(c *call, in canvasInput) (any, error) {
			if c.canvas(in.canvasID) == nil {
				return createCanvas(c, in)
			}
			return c.rewrite(in.canvasID, in.guarded, func(d *Canvas) (string, error) {
				d.Name = in.Name
				in.Metadata.into(&d.Metadata)
				return in.Content, nil
			})
		}),
		define(canvasTool("patch_canvas_section", "Replace one section of a document.", true), patchSection),
		define(canvasTool("lock_canvas_section", "Keep others from changing a section, for five minutes.", true), func(c *call, in struct {
			sectionID
			By string `json:"locked_by" is:"required,max=200"`
		}) (any, error) {
			return c.setLock(in.sectionID, in.By, true)
		}),
		define(canvasTool("unlock_canvas_section", "Give up your lock on a section.", true), func(c *call, in struct {
			sectionID
			By string `json:"locked_by" is:"max=200"`
		}) (any, error) {
			return c.setLock(in.sectionID, in.By, false)
		}),
		define(rest("create_canvas", "Make a document.", "POST P/canvas"), createCanvas),
		define(rest("replace_canvas", "Replace a document's text or name.", "PUT P/canvas/{slug}"), func(c *call, in struct {
			versioned
			Name    string      `json:"name" is:"max=200"`
			Content Opt[string] `json:"content"`
		}) (any, error) {
			return c.rewrite(in.canvasID, guarded{in.Version, in.LockedBy}, func(d *Canvas) (string, error) {
				text := d.Content
				orKeep(in.Name, &d.Name)
				in.Content.into(&text)
				return text, nil
			})
		}),
		define(rest("edit_canvas", "Add to a document, or replace a text that it has once.", "PATCH P/canvas/{slug}"), editCanvas),
		define(rest("delete_canvas", "Delete a document.", "DELETE P/canvas/{slug}"), func(c *call, in canvasID) (any, error) {
			return c.withCanvas(in, func(d *Canvas) (any, error) {
				if err := c.checkLocks(d, "", ""); err != nil {
					return nil, err
				}
				return deleted(c.q.Exec("DELETE FROM canvases WHERE id = $1", d.ID), "canvas document")
			})
		}),
	}
}

func editCanvas(c *call, in struct {
	versioned
	Operation string `json:"operation" is:"required,one=append|prepend|replace"`
	Content   string `json:"content" is:"required"`
	Search    string `json:"search"`
}) (any, error) {
	return c.rewrite(in.canvasID, guarded{in.Version, in.LockedBy}, func(d *Canvas) (string, error) {
		switch {
		case in.Operation == "append":
			return d.Content + in.Content, nil
		case in.Operation == "prepend":
			return in.Content + d.Content, nil
		case in.Search == "" || strings.Count(d.Content, in.Search) != 1:
			return "", Refuse(http.StatusUnprocessableEntity, "search must match exactly once")
		}
		return strings.Replace(d.Content, in.Search, in.Content, 1), nil
	})
}
