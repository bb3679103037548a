package wellknown

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/parallel"
	"github.com/kitbag/kitbag/internal/playbook/remote"
	"github.com/kitbag/kitbag/internal/transfer"
)

// Download fetches the skill that an address names, else the given ones, else all. It returns a delivery that lacks only its target.
func Download(ctx context.Context, address string, names []string, spool *disk.Spool) (transfer.Delivery, error) {
	var delivery transfer.Delivery
	index, err := Find(ctx, address)
	if err != nil {
		return delivery, err
	}
	if _, named, _ := candidates(address); named != "" {
		names = append(names, named)
	}
	for _, name := range names {
		if !slices.ContainsFunc(index.Skills, func(entry Entry) bool { return entry.Name == name }) {
			return delivery, fmt.Errorf("%s has no skill %q; 'kitbag skills search' lists them", index.URL.Host, name)
		}
	}
	entries := slices.DeleteFunc(index.Skills, func(entry Entry) bool { return names != nil && !slices.Contains(names, entry.Name) })
	k := &kit.Kit{}
	if k.Skills, err = index.fetchAll(ctx, entries, spool); err != nil {
		return delivery, err
	}
	// Skills from the same site that are not named now stay as they are.
	delivery.Scope.Only = []transfer.Selector{}
	for _, entry := range entries {
		delivery.Scope.Only = append(delivery.Scope.Only, transfer.Selector{Kind: kit.KindSkill, Name: entry.Name})
	}
	site := index.URL.Scheme + "://" + index.URL.Host
	delivery.Sender = transfer.Sender{Title: "Published skills", Place: agent.Place{Agent: Name, Root: site}}
	delivery.ID, delivery.Kit = convert.SkillName(index.URL.Hostname()), k
	return delivery, nil
}

func (index *Index) fetchAll(ctx context.Context, entries []Entry, spool *disk.Spool) ([]kit.Skill, error) {
	skills := make([]kit.Skill, len(entries))
	var total atomic.Int64
	return skills, parallel.TryAmong(remote.AtOnce, len(entries), func(i int) error {
		entry := entries[i]
		files, err := index.fetch(ctx, entry)
		if total.Add(size(files)) > maxTotalSize && err == nil {
			err = fmt.Errorf("the skills come to more than %d MB; choose some with --skill", maxTotalSize>>20)
		}
		if err != nil {
			return fmt.Errorf("the skill %.80q was refused, and nothing was written: %w", entry.Name, err)
		}
		item := kit.Item{Kind: kit.KindSkill, Name: entry.Name, From: kit.Position{Path: strings.TrimPrefix(entry.Identifier, Name+":")}}
		skills[i] = agent.ForeignSkill(item, files)
		return spool.Hold(skills[i].Files)
	})
}

func size(files kit.Tree) (total int64) {
	for _, file := range files {
		total += file.Size
	}
	return total
}

func (index *Index) fetch(ctx context.Context, entry Entry) (files kit.Tree, err error) {
	switch {
	case convert.SkillName(entry.Name) != entry.Name:
		return nil, errors.New("its name is not small letters, digits and hyphens")
	case index.Schema == Schema:
		files, err = index.fetchOne(ctx, entry)
	default:
		files, err = index.fetchEach(ctx, entry)
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(files, func(file kit.File) bool { return file.Name == kit.SkillFile }) {
		return nil, errors.New("it has no " + kit.SkillFile + " at its top")
	}
	return files, files.Check()
}

func (index *Index) fetchEach(ctx context.Context, entry Entry) (files kit.Tree, err error) {
	if len(entry.Files) > maxFiles {
		return nil, errTooMany
	}
	if entry.Files == nil {
		entry.Files = []string{kit.SkillFile}
	}
	for _, name := range entry.Files {
		if err := kit.CheckName(name); err != nil {
			return nil, err
		}
		address := *index.URL
		address.Path, address.RawPath = strings.TrimSuffix(address.Path, "index.json")+entry.Name+"/"+name, ""
		reply, err := get(ctx, &address, maxSkillSize-size(files))
		if err != nil {
			return nil, err
		}
		// This version of the index has no modes.
		file := kit.NewFile(name, reply.Body)
		file.Executable = strings.HasPrefix(string(reply.Body[:min(len(reply.Body), 2)]), "#!")
		files = append(files, file)
	}
	return files, nil
}

func (index *Index) fetchOne(ctx context.Context, entry Entry) (kit.Tree, error) {
	address, err := index.URL.Parse(entry.URL)
	if err != nil {
		return nil, errors.New("its address cannot be read")
	}
	if !remote.SameSite(index.URL, address) {
		return nil, fmt.Errorf("it lies on %q, and only the site that you named is contacted", address.Host)
	}
	reply, err := get(ctx, address, maxSkillSize)
	switch {
	case err != nil:
		return nil, err
	case Digest(reply.Body) != entry.Digest:
		return nil, errors.New("what the server sent does not match the digest in its index")
	case entry.Type == "skill-md":
		return kit.Tree{kit.NewFile(kit.SkillFile, reply.Body)}, nil
	case entry.Type == "archive":
		return unpack(reply.Body)
	}
	return nil, fmt.Errorf("its type %.40q is not known", entry.Type)
}

// Digest spells the digest of what is served, as the index has it.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
