package agent

import (
	"regexp"
	"strings"
	"sync"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
)

// Blocks puts texts into marked blocks of one instruction file, and none that the user has written there.
type Blocks struct {
	plan.File
	// Limit, if set, is the size in bytes at which the agent cuts the file off.
	Limit int
	own   string          // the text outside all blocks, folded
	ids   map[string]bool // of the blocks that the file has
	texts map[string]bool // of those blocks, folded
}

// NewBlocks looks at the file as it is now. If it does not parse, its slots become errors when they are decided.
func NewBlocks(t *Target, path string) *Blocks {
	b := &Blocks{File: plan.File{Path: path, Syntax: edit.Blocks}, ids: map[string]bool{}, texts: map[string]bool{}}
	if document, err := t.State.Document(b.File); err == nil {
		b.own = plan.Fold(document.Outside())
		for _, block := range edit.Pairs(document.Root()) {
			b.ids[block.Key], b.texts[plan.Fold(edit.Text(block.Value))] = true, true
		}
	}
	return b
}

// Put adds the slot for one text, or a row that says the user has it.
// Whether another block has it is for the reconciler to say, since this run may remove that block.
func (b *Blocks) Put(out *plan.Output, in Input, item kit.Item, text string) {
	id := blockID(in, item)
	text = strings.Trim(text, "\n")
	if !b.ids[id] && b.isUsersOwn(plan.Fold(text)) {
		out.Leave(item, kit.Present, "the target already has this text")
		return
	}
	slot := b.Key(item, text, id)
	slot.Unique, slot.Limit = true, b.Limit
	out.Add(slot)
}

func blockID(in Input, item kit.Item) string {
	id := in.ID + "/" + strings.ReplaceAll(strings.Join(strings.Fields(item.Name), "_"), ">", "-")
	return alarming().ReplaceAllStringFunc(id, func(word string) string { return word[:1] + "-" + word[1:] })
}

// alarming words in an HTML comment make Hermes blank the whole file.
var alarming = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)ignore|override|system|secret|hidden`) })

// Has reports whether the file has a text, in a block or outside.
func (b *Blocks) Has(text string) bool {
	folded := plan.Fold(text)
	return b.texts[folded] || b.isUsersOwn(folded)
}

func (b *Blocks) isUsersOwn(folded string) bool {
	// A short text can lie inside a sentence that says the opposite, as "use tabs" does in "never use tabs".
	return b.own == folded || len(folded) > 200 && strings.Contains(b.own, folded)
}

// ReadInstructions adds an instruction file to the kit, with each block that kitbag wrote there as a text of its own.
// It reports whether there is such a file.
func (s *Source) ReadInstructions(item kit.Item) bool {
	body, found := s.ReadText(item, item.Kind)
	texts := []kit.Text{{Item: item, Body: body}}
	if document, err := edit.Parse(edit.Blocks, []byte(body)); err == nil {
		texts[0].Body = document.Outside()
		for _, block := range edit.Pairs(document.Root()) {
			// In a project an agent may also load the file that its own texts were copied to.
			if s.Project != "" && strings.HasPrefix(block.Key, s.Agent+"/") {
				continue
			}
			text := kit.Text{Item: item, Body: edit.Text(block.Value) + "\n"}
			text.Name, text.From.Line = item.Name+" ("+block.Key+")", block.Line+1
			texts = append(texts, text)
		}
	}
	for _, text := range texts {
		if strings.TrimSpace(text.Body) != "" {
			s.Kit.Texts = append(s.Kit.Texts, text)
		}
	}
	return found
}
