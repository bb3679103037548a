package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/playbook/wellknown"
)

// Asset is a file under /.well-known/.
type Asset struct {
	Body       []byte
	Type, ETag string
}

// Address says which asset is meant.
type Address struct {
	// GUID is a playbook's, or "" for the whole site.
	GUID string
	// Archives is set for version 0.2.0 of the index.
	Archives bool
	Path     string
}

const (
	generationSetting = "published"
	cacheSize         = 16 << 20
	mostSiteWide      = 200
	mostPacked        = 50_000
	indexFile         = "index.json"
)

// publishedCache holds assets until any playbook is revised. With SQLite only this process revises them, and counts that
// itself. PostgreSQL's replicas share the count, and each request reads it.
type publishedCache struct {
	generation atomic.Int64
	mu         sync.RWMutex
	of         int64
	assets     map[Address]Asset
	size       int
	// building keeps many requests from packing the same skills at once.
	building sync.Mutex
	// packed holds the digest of each archive by that of its files, which spares an index the packing. building guards it.
	packed map[kit.Digest]string
}

func (p *publishedCache) get(generation int64, at Address) (Asset, bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	asset, ok := p.assets[at]
	return asset, ok && p.of == generation
}

func (p *publishedCache) put(generation int64, at Address, asset Asset) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size += len(asset.Body) + 256; p.of != generation || p.size > cacheSize || p.assets == nil {
		p.of, p.assets, p.size = generation, map[Address]Asset{}, len(asset.Body)
	}
	p.assets[at] = asset
}

// republish follows a revision. A site-wide name goes to the first user who publishes it, and stays theirs until they delete its playbook.
func (c *call) republish() {
	if c.DB.Postgres {
		setSetting(c.q, generationSetting, strconv.FormatInt(rand.Int64(), 10))
	}
	if c.book.Visibility != Public {
		return
	}
	c.q.Exec(`INSERT INTO site_names SELECT name, CAST($2 AS TEXT), playbook_id FROM skills WHERE playbook_id = $1
		ON CONFLICT (name) DO UPDATE SET playbook_id = excluded.playbook_id WHERE site_names.user_id = excluded.user_id AND NOT EXISTS (
		SELECT 1 FROM skills JOIN playbooks ON playbooks.id = skills.playbook_id WHERE playbooks.id = site_names.playbook_id AND skills.name = site_names.name AND visibility = 'public')`,
		c.book.ID, c.book.UserID)
}

// Published returns a file of the skills that public playbooks publish.
func (h *Hub) Published(ctx context.Context, at Address) (Asset, error) {
	generation := h.published.generation.Load()
	if h.DB.Postgres {
		q := h.DB.Read(ctx)
		if generation, _ = strconv.ParseInt(setting(q, generationSetting), 10, 64); q.Err != nil {
			return Asset{}, q.Err
		}
	}
	if asset, ok := h.published.get(generation, at); ok {
		return asset, nil
	}
	if at.Archives && at.Path == indexFile {
		h.published.building.Lock()
		defer h.published.building.Unlock()
		if asset, ok := h.published.get(generation, at); ok {
			return asset, nil
		}
	}
	q := h.DB.Read(ctx)
	asset, found := h.published.build(q, at)
	if q.Err != nil || !found {
		return asset, cmp.Or(q.Err, missing("published skill"))
	}
	asset.ETag = `"` + string(kit.DigestOf(asset.Body)) + `"`
	h.published.put(generation, at, asset)
	return asset, nil
}

func publishedSkills(q *store.Q, guid, rest string, arg any) []Skill {
	from, which := "skills JOIN playbooks ON playbooks.id = skills.playbook_id", "guid = $1"
	if guid == "" {
		from, which = from+" JOIN site_names ON site_names.name = skills.name AND site_names.playbook_id = playbooks.id", "$1 = ''"
	}
	return skills.SelectFrom(q, from, "WHERE visibility = 'public' AND "+which+" "+rest, guid, arg)
}

func (p *publishedCache) build(q *store.Q, at Address) (Asset, bool) {
	if !isPlain(at.GUID + at.Path) {
		return Asset{}, false
	}
	if at.Path == indexFile {
		return p.index(q, at)
	}
	name, file, _ := strings.Cut(at.Path, "/")
	name, packed := strings.CutSuffix(name, ".tar.gz")
	for _, skill := range publishedSkills(q, at.GUID, "AND skills.name = $2", name) {
		switch {
		case packed && file == "" && at.Archives:
			return Asset{Body: archive(q, skill), Type: "application/gzip"}, true
		case file == kit.SkillFile && !packed:
			return Asset{Body: skill.File(), Type: "text/markdown; charset=utf-8"}, true
		}
		for _, attached := range skill.Files {
			// Whatever a file is, it is served as nothing that a browser would run.
			if attached.Filename == file && !packed {
				data := blob(q, skill.ID, attached)
				if isPlain(string(data)) {
					return Asset{Body: data, Type: "text/plain; charset=utf-8"}, true
				}
				return Asset{Body: data, Type: "application/octet-stream"}, true
			}
		}
	}
	return Asset{}, false
}

// File returns the skill's SKILL.md. Only one that has no frontmatter at all is given its name and description, which installers need.
func (s *Skill) File() []byte {
	if text, _ := edit.DecodeText([]byte(s.Content)); strings.HasPrefix(text, "---") {
		return []byte(s.Content)
	}
	return []byte(edit.JoinFrontmatter(edit.Map{{Key: "name", Value: s.Name}, {Key: "description", Value: cmp.Or(s.Description, s.Name)}}, s.Content))
}

func archive(q *store.Q, skill Skill) []byte {
	files := kit.Tree{{Name: kit.SkillFile, Data: skill.File()}}
	for _, file := range skill.Files {
		files = append(files, kit.File{Name: file.Filename, Executable: file.Executable, Data: blob(q, skill.ID, file)})
	}
	return wellknown.Pack(files)
}

func (p *publishedCache) archiveDigest(q *store.Q, skill Skill) string {
	files := kit.Tree{kit.NewFile(kit.SkillFile, skill.File())}
	for _, file := range skill.Files {
		files = append(files, kit.File{Name: file.Filename, Executable: file.Executable, Digest: file.Digest})
	}
	key := files.Digest()
	if digest, known := p.packed[key]; known {
		return digest
	}
	if p.packed == nil || len(p.packed) == mostPacked {
		p.packed = map[kit.Digest]string{}
	}
	digest := wellknown.Digest(archive(q, skill))
	if q.Err == nil {
		p.packed[key] = digest
	}
	return digest
}

func (p *publishedCache) index(q *store.Q, at Address) (Asset, bool) {
	most, listing := mostSiteWide, wellknown.Index{Skills: []wellknown.Entry{}}
	if at.GUID != "" {
		if most = mostSkills; store.Value[int](q, "SELECT COUNT(*) FROM playbooks WHERE guid = $1 AND visibility = 'public'", at.GUID) == 0 {
			return Asset{}, false
		}
	}
	found := publishedSkills(q, at.GUID, "ORDER BY skills.name LIMIT $2", most+1)
	for _, skill := range found[:min(len(found), most)] {
		entry := wellknown.Entry{Name: skill.Name, Description: cmp.Or(skill.Description, skill.Name)}
		switch {
		case !at.Archives:
			entry.Files = []string{kit.SkillFile}
			for _, file := range skill.Files {
				entry.Files = append(entry.Files, file.Filename)
			}
		case len(skill.Files) == 0:
			entry.Type, entry.URL, entry.Digest = "skill-md", skill.Name+"/"+kit.SkillFile, wellknown.Digest(skill.File())
		default:
			entry.Type, entry.URL, entry.Digest = "archive", skill.Name+".tar.gz", p.archiveDigest(q, skill)
		}
		listing.Skills = append(listing.Skills, entry)
	}
	if listing.Truncated = len(found) > most; at.Archives {
		listing.Schema = wellknown.Schema
	}
	body, _ := json.Marshal(listing)
	return Asset{Body: body, Type: "application/json"}, true
}
