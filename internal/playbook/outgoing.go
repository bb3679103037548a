package playbook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/store"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/plan"
	"github.com/kitbag/kitbag/internal/secret"
)

// ScanOutgoing looks for credentials as a push does, so that the ignore list learns of them.
func (p Project) ScanOutgoing() { p.readStore(true) }

// checkOutgoing says why a slot of the store must not leave this machine, or cannot be held by the hub.
func (p Project) checkOutgoing(slot plan.Slot) error {
	switch value := slot.Value.(type) {
	case []byte:
		return p.checkText(filepath.Base(slot.Path), value)
	case kit.Tree:
		return value.Check() // outgoingSkill has seen the content
	}
	server, _, err := store.ServerFormat.Parse(slot.Item, slot.Value)
	if err != nil {
		return errors.New("it " + err.Error())
	}
	namer := secret.NewNamer(nil).Ignoring(p.Disk.IgnoreList())
	found := secret.Scrub(&kit.Kit{Servers: []kit.Server{server}}, "", namer).Secrets
	if len(found) > 0 {
		return literalAt(found[0].Place)
	}
	// The entry is sent whole, with the fields that no server of ours has.
	return p.checkText("mcpServers."+slot.Item.Name, edit.Canonical(slot.Value))
}

// outgoingSkill reads one of the store's skills, and checks each file while it is at hand. read gets the account of the reading.
func (p Project) outgoingSkill(dir string, hasBinary bool, read *kit.Kit) (plan.Slot, error) {
	item := kit.Item{Kind: kit.KindSkill, Name: filepath.Base(dir), From: kit.Position{Path: dir}}
	var refusal error
	links := disk.Resolver{}
	tree, err := p.Disk.ReadTree(dir, func(file *kit.File) bool {
		refusal = cmp.Or(refusal, p.inside(links, file.Path), p.checkFile(item.Name, *file, hasBinary && file.Name != kit.SkillFile))
		return false
	})
	if len(tree.Omitted) > 0 {
		item = item.Noted("left out: " + strings.Join(tree.Omitted, ", "))
	}
	if err == nil {
		agent.NoteSkill(read, item, tree.Files, tree.Dangling)
	}
	return plan.Tree(item, dir, tree.Files), cmp.Or(err, refusal)
}

func (p Project) checkFile(skill string, file kit.File, mayBeBinary bool) error {
	if !mayBeBinary && !isText(file.Data) {
		return notText(skill + "/" + file.Name)
	}
	place := secret.PlaceInFile(skill, file, p.Disk.IgnoreList())
	if place != "" {
		return literalAt(place)
	}
	return nil
}

func (p Project) checkText(name string, data []byte) error {
	if !isText(data) {
		return notText(name)
	}
	text := string(data)
	placeOf := func(line int) string { return fmt.Sprintf("%s:%d", name, line) }
	spans := p.Disk.IgnoreList().Sift(text, secret.Find(text, secret.Likely), placeOf)
	if len(spans) > 0 {
		return literalAt(placeOf(1 + strings.Count(text[:spans[0].Start], "\n")))
	}
	return nil
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

func notText(name string) error {
	return errors.New(name + " is not UTF-8 text, as the hub needs it to be")
}

func literalAt(place string) error {
	return fmt.Errorf("%s holds a literal credential; replace it with a reference such as ${NAME}, "+
		"or move it to the vault with 'kitbag secrets adopt'; if it is no secret, run 'kitbag secrets ignore %[1]s'", place)
}
