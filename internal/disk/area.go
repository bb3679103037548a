package disk

import "path/filepath"

// Area is a set of files and folders with every link followed, such as all that a source is made of.
// The zero value is empty.
type Area struct {
	places map[string]bool
	// above holds the folders that contain a place.
	above map[string]bool
}

// NewArea returns the area that the given paths lead to.
func NewArea(links Resolver, paths ...string) Area {
	area := Area{places: map[string]bool{}, above: map[string]bool{}}
	for _, path := range paths {
		place := links.Resolve(path)
		area.places[place] = true
		for dir := filepath.Dir(place); !area.above[dir]; dir = filepath.Dir(dir) {
			area.above[dir] = true
		}
	}
	return area
}

// Touches reports whether writing or removing a resolved path would change something in the area.
func (a Area) Touches(resolved string) bool {
	return a.above[resolved] || AtOrBelow(a.places, resolved)
}

// LinksBelow lists the links in a folder, at any depth. It opens no file.
func (r *Reader) LinksBelow(dir string) (links []string) {
	// What cannot be listed holds no link that could be followed.
	_ = r.Walk(dir, func(_ string, entry Entry) bool {
		if entry.followable() {
			links = append(links, entry.Path)
		}
		return !Clutter(entry.Name)
	})
	return links
}
