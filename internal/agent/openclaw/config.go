package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// OpenClaw's own limits on $include, and one on how often files are included in all.
const (
	maxIncludeDepth = 10
	maxIncludeSize  = 2 << 20
	maxIncludes     = 500
)

// readConfig returns the configuration with its includes merged in. If it cannot be read, every kind is incomplete: it says where the workspace is.
func readConfig(s *agent.Source) *agent.Config {
	var candidates []string
	for _, name := range earlierNames {
		candidates = append(candidates, s.Path(name+".json"))
	}
	path := cmp.Or(s.Place.Files["config"], candidates[max(slices.IndexFunc(candidates, s.Disk.Exists), 0)])
	document, err := s.Disk.ReadDocument(edit.JSON5, path)
	if err == nil {
		roots := append(filepath.SplitList(s.Disk.Getenv("OPENCLAW_INCLUDE_ROOTS")), filepath.Dir(path), filepath.Dir(disk.Resolve(path)))
		var root any
		if root, err = (&includer{disk: s.Disk, roots: roots}).resolve(document.Root(), []string{path}); err == nil {
			if root = withEntries(edit.Pairs(root)); !edit.Equal(root, document.Root()) {
				data, _ := edit.Pairs(root).MarshalJSON()
				document, err = edit.Parse(edit.JSON, data)
			}
		}
	}
	return s.NewConfig(path, document, err, append([]kit.Kind{kit.KindSetting}, kit.Kinds...)...)
}

type includer struct {
	disk  *disk.Reader
	roots []string
	count int
}

// resolve returns a value with every $include in it replaced. chain is the files that led here, the current one last.
func (in *includer) resolve(value any, chain []string) (_ any, err error) {
	if list, ok := value.([]any); ok {
		list = slices.Clone(list)
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = in.resolve(list[i], chain)
		}
		return list, err
	}
	pairs, ok := value.(edit.Map)
	if !ok {
		return value, nil
	}
	var included any
	for _, name := range edit.Texts(pairs, "$include") {
		more, err := in.load(name, chain)
		if err != nil {
			return nil, err
		}
		included = merged(included, more)
	}
	siblings := edit.Map{}
	for _, pair := range pairs {
		if pair.Value, err = in.resolve(pair.Value, chain); err != nil {
			return nil, err
		}
		if pair.Key != "$include" {
			siblings = append(siblings, pair)
		}
	}
	if included != nil && len(siblings) == 0 {
		return included, nil
	}
	return merged(included, siblings), nil
}

func (in *includer) load(name string, chain []string) (any, error) {
	from := chain[len(chain)-1]
	path := in.disk.Expand(name, filepath.Dir(from))
	real := disk.Resolve(path)
	refuse := func(why string) (any, error) {
		return nil, fmt.Errorf("cannot include %s from %s: %s", in.disk.Show(path), filepath.Base(from), why)
	}
	in.count++
	switch {
	case !slices.ContainsFunc(in.roots, func(root string) bool {
		_, inside := disk.Within(disk.Resolve(in.disk.Expand(root, "")), real)
		return inside
	}):
		return refuse("it lies outside the configuration's folder and OPENCLAW_INCLUDE_ROOTS")
	case slices.ContainsFunc(chain, func(earlier string) bool { return disk.Resolve(earlier) == real }):
		return refuse("the includes form a cycle")
	case len(chain) > maxIncludeDepth || in.count > maxIncludes:
		return refuse(fmt.Sprintf("includes nest more than %d deep, or number more than %d", maxIncludeDepth, maxIncludes))
	}
	text, err := in.disk.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse("there is no such file")
	case err != nil:
		return nil, err
	case len(text) > maxIncludeSize:
		return refuse("it is over 2 MB")
	}
	// An included file may hold a list, which no configuration does as a whole.
	document, err := edit.Parse(edit.JSON5, []byte("{value:"+text+"\n}"))
	if err != nil {
		return nil, in.disk.Explain(path, err)
	}
	value, _ := document.Get("value")
	return in.resolve(value, append(slices.Clip(chain), path))
}

// merged lays one value over another: maps key by key, and lists one after the other.
func merged(under, over any) any {
	if below, above := edit.List(under), edit.List(over); below != nil && above != nil {
		return slices.Concat(below, above)
	}
	result, above := slices.Clone(edit.Pairs(under)), edit.Pairs(over)
	if result == nil || above == nil {
		return over
	}
	for _, pair := range above {
		old, _ := result.Get(pair.Key)
		result.Set(pair.Key, merged(old, pair.Value))
	}
	return result
}

// withEntries rewrites the old list of agents as today's map.
func withEntries(root edit.Map) edit.Map {
	agents := slices.Clone(edit.Pairs(root, "agents"))
	list := edit.List(agents, "list")
	if list == nil {
		return append(edit.Map{}, root...)
	}
	entries := slices.Clone(edit.Pairs(agents, "entries"))
	for _, entry := range list {
		entries.Set(cmp.Or(edit.Text(entry, "id"), "main"), slices.DeleteFunc(slices.Clone(edit.Pairs(entry)), func(pair edit.Pair) bool { return pair.Key == "id" }))
	}
	agents = slices.DeleteFunc(agents, func(pair edit.Pair) bool { return pair.Key == "list" })
	agents.Set("entries", entries)
	root = slices.Clone(root)
	root.Set("agents", agents)
	return root
}

// path resolves a folder that the configuration names. Only here are references filled in, since a path must be followed.
func (r *reader) path(text string) string {
	var filled strings.Builder
	for _, part := range reference.OpenClaw.Parse(text) {
		if filled.WriteString(part.Text); part.Variable != "" {
			filled.WriteString(cmp.Or(r.Disk.Getenv(part.Variable), r.configVariable(part.Variable)))
		}
	}
	if rest, ok := strings.CutPrefix(filled.String(), "~/"); ok && r.Place.Files["~"] != "" {
		return filepath.Join(r.Place.Files["~"], rest)
	}
	return r.Disk.Expand(filled.String(), r.Root)
}

func (r *reader) configVariable(name string) string {
	return cmp.Or(edit.Text(r.config.Root(), "env", "vars", name), edit.Text(r.config.Root(), "env", name))
}
