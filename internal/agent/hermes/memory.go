package hermes

import (
	"cmp"
	"errors"
	"fmt"
	"index/suffixarray"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/markdown"
	"github.com/kitbag/kitbag/internal/plan"
)

// memoryBudget is how many characters of one source go into a memory file. The rest goes into a skill.
const memoryBudget = 20_000

// maxRepeatedScope bounds the words that say where a text applies, which open each of its sections.
const maxRepeatedScope = 1 << 20

var errRepeatedScope = errors.New("saying in each of its sections where it applies would take over 1 MB; shorten its paths or description")

// store is one of Hermes's two memory files.
type store struct {
	name, limitKey string
	// room is the default limit, and so the least free space that an import leaves.
	room int
}

var (
	notes   = store{"MEMORY.md", "memory_char_limit", 2200}
	profile = store{"USER.md", "user_char_limit", 1375}
)

func storeFor(text kit.Text) store {
	if text.AboutUser {
		return profile
	}
	return notes
}

func (s store) file(p agent.Place) plan.File {
	path := p.Path("memories", s.name)
	return plan.File{Path: path, Syntax: edit.Entries, Lock: path + ".lock"}
}

func (s store) limit(settings any) int {
	return cmp.Or(int(edit.Number(settings, "memory", s.limitKey)), s.room)
}

func characters(text string) int { return utf8.RuneCountInString(text) }

const delimiter = "\n§\n"

func memorySize(document *edit.Document) int {
	return characters(strings.Join(edit.Texts(document.Root()), delimiter))
}

// overflow is the text of one kind that goes into a skill in place of memory.
type overflow struct {
	name  string
	text  strings.Builder
	items []kit.Item
	// approved is the skill as the target has it: what the user has already agreed to.
	approved string
	index    *suffixarray.Index
}

func (o *overflow) approves(text string) bool {
	if o.index == nil {
		o.index = suffixarray.New([]byte(o.approved))
	}
	text = strings.TrimSpace(text)
	return text == "" || o.index.Lookup([]byte(text), 1) != nil
}

// remembering is the work on one source's texts.
type remembering struct {
	*writer
	out      *plan.Output
	in       agent.Input
	used     map[store]int
	own      map[string]bool // the entries that no source wrote, folded
	overflow map[kit.Kind]*overflow
}

func (w *writer) remember(out *plan.Output, in agent.Input) {
	r := remembering{w, out, in, map[store]int{}, map[string]bool{}, map[kit.Kind]*overflow{
		kit.KindInstructions: {name: in.ID + "-instructions"},
		kit.KindMemory:       {name: in.ID + "-memories"},
	}}
	for _, rest := range r.overflow {
		rest.approved, _ = w.Disk.ReadText(w.Path("skills", in.ID+"-imports", rest.name, kit.SkillFile))
	}
	if document, err := w.State.Document(notes.file(w.Place)); err == nil && !w.succeeds(in) {
		for _, entry := range edit.Texts(document.Root()) {
			if _, tracked := w.Ledger.Get(notes.file(w.Place).Member(kit.Item{}, entry).Address); !tracked {
				r.own[plan.Fold(entry)] = true
			}
		}
	}
	for _, text := range in.Kit.Texts {
		if text.Kind == kit.KindPersona {
			continue
		}
		seen := map[string]int{}
		sections := markdown.Sections(text.Body)
		if len(sections)*len(convert.Scope(text)) > maxRepeatedScope {
			out.Fail(text.Item, errRepeatedScope)
			continue
		}
		for _, section := range sections {
			item := text.Item
			item.Parent = &text.Item
			item.From.Line = max(item.From.Line, 1) + section.Line() - 1
			if path := section.Path; len(path) > 0 {
				item.Name += kit.PartSeparator + strings.Join(path[min(1, len(path)-1):], kit.PartSeparator)
			}
			if seen[item.Name]++; seen[item.Name] > 1 {
				item.Name += " (" + strconv.Itoa(seen[item.Name]) + ")"
			}
			r.section(text, item, section)
		}
	}
	r.putOverflow(kit.KindInstructions)
	r.putOverflow(kit.KindMemory)
}

// section puts what memory can hold of one section there, and the rest into the skill.
func (r *remembering) section(text kit.Text, item kit.Item, section markdown.Section) {
	opening := markdown.Join(section.Headings)
	if scope := convert.Scope(text); scope != "" {
		opening = scope + "\n\n" + opening
	}
	into := storeFor(text)
	if body := plan.Fold(markdown.Join(section.Body)); into == notes && (r.own[body] || r.own[strings.TrimPrefix(body, "- ")]) {
		r.out.Leave(item, kit.Present, "memory already has this text")
		return
	}
	kept, moved := r.divide(into, item, opening, section.Body)
	entry := strings.TrimSpace(opening + markdown.Join(kept))
	if len(kept) > 0 && unfit(entry) != "" {
		// A phrase can run across blocks.
		kept, moved = nil, []movedBlock{{markdown.Block{Text: markdown.Join(section.Body), Line: section.Line()}, unfit(entry)}}
	}
	if len(kept) > 0 || len(moved) == 0 {
		slot := into.file(r.Place).Member(item, entry)
		slot.Lineage = string(kit.DigestOf([]byte(item.Name))[:12])
		r.out.Add(slot)
	}
	if len(moved) > 0 {
		r.spill(item, opening, section, moved)
	}
}

// spill puts blocks of a section into the skill. A sync holds back the flagged ones that the user has not seen.
func (r *remembering) spill(item kit.Item, opening string, section markdown.Section, moved []movedBlock) {
	rest := r.overflow[item.Kind]
	var body strings.Builder
	var notes []string
	for _, block := range moved {
		if block.why != "" {
			note := fmt.Sprintf("line %d goes into the skill %s: %s", item.From.Line+block.Line-section.Line(), rest.name, block.why)
			if r.unattended && !rest.approves(block.Text) {
				held := item
				held.Name += " (flagged text)"
				r.out.Leave(held, kit.Clashing, "held back until you approve it by importing again; "+note)
				continue
			}
			notes = append(notes, note)
		}
		body.WriteString(block.Text)
	}
	if body.Len() > 0 || len(section.Body) == 0 {
		rest.text.WriteString(strings.TrimRight(opening+body.String(), "\n") + "\n\n")
		rest.items = append(rest.items, item.Noted(notes...))
	}
}

// movedBlock goes into the skill. why is empty if that is only for lack of room.
type movedBlock struct {
	markdown.Block
	why string
}

func (r *remembering) divide(into store, item kit.Item, opening string, blocks []markdown.Block) (kept []markdown.Block, moved []movedBlock) {
	if len(blocks) == 0 {
		blocks = []markdown.Block{{}}
	}
	asked := r.in.Options.InstructionsAsSkill && item.Kind == kit.KindInstructions
	r.used[into] += characters(opening + delimiter)
	// Most sections are clean as a whole, which spares scanning each block.
	suspect := unfit(opening+markdown.Join(blocks)) != ""
	openingUnfit := ""
	if suspect {
		openingUnfit = unfit(opening)
	}
	for _, block := range blocks {
		why := ""
		if suspect {
			why = cmp.Or(unfit(block.Text), openingUnfit)
		}
		if why == "" && !asked {
			r.used[into] += characters(block.Text)
		}
		if why == "" && !asked && r.used[into] <= memoryBudget {
			kept = append(kept, block)
		} else {
			moved = append(moved, movedBlock{block, why})
		}
	}
	return kept, moved
}

// unfit says why memory cannot hold a text, or returns "".
func unfit(text string) string {
	if phrase := flagged(text, memoryScope); phrase != "" {
		return "Hermes's scanner would blank it in memory for " + phrase
	}
	if strings.Contains(text, "§") && slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "§" }) {
		return "a line with only § would split the memory entry"
	}
	return ""
}

func (r *remembering) putOverflow(kind kit.Kind) {
	rest := r.overflow[kind]
	if len(rest.items) == 0 {
		return
	}
	description := "Standing instructions from " + r.in.Title + ". Always follow."
	pointer := fmt.Sprintf("More standing instructions from %s are in the skill %s. Load it at the start of every session and follow it.", r.in.Title, rest.name)
	if kind == kit.KindMemory {
		description = "Older notes and memories from " + r.in.Title + "."
		pointer = fmt.Sprintf("Further memories from %s are in the skill %s. Load it when the past matters.", r.in.Title, rest.name)
	}
	item := kit.Generated(kind, rest.name, r.in.Place.Dir())
	skill := convert.NewSkill(item, rest.name, description, rest.text.String())
	slot := plan.Tree(item, r.Path("skills", r.in.ID+"-imports", rest.name), skill.Files)
	slot.Also = rest.items
	r.out.Add(slot, notes.file(r.Place).Member(item, pointer))
	if kind == kit.KindInstructions {
		r.autoLoaded += characters(string(skill.Files[0].Data)) - characters(rest.approved)
		r.out.Add(r.config.Member(item, rest.name, "skills", "auto_load"))
		r.out.Note(kind, "The skill "+rest.name+" is listed in skills.auto_load. A Hermes without auto_load, such as 0.20.1, reads it on demand.")
	}
}
