package transfer

import (
	"path/filepath"

	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/agent/hermes"
)

// OtherParts returns a route for each further setup in the source's home, into a Hermes profile named after it.
func (e *Engine) OtherParts(route Route) (routes []Route) {
	if route.Source.Agent.Parts == nil || route.Target.Agent.Name != hermes.Name {
		return nil
	}
	root := hermes.RootOf(route.Target.Place.Root)
	for _, part := range route.Source.Agent.Parts(e.Disk, route.Source.Place) {
		other, profile := route, convert.SkillName(part)
		other.Source.Place.Part, other.Target.Place.Root = part, filepath.Join(root, "profiles", profile)
		if profile == "default" || other.Target.Place.Same(route.Target.Place) {
			other.Target.Place.Root += "-" + route.Source.Agent.Name
		}
		routes = append(routes, other)
	}
	return routes
}
