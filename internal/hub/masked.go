package hub

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kitbag/kitbag/internal/agent/reference"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/secret"
)

// privateInAddress matches an address's user and query. An address with references in it is no URL to parse.
// Where a "?" comes before an "@", either could be part of a value, so all the rest goes.
var privateInAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://)(?:[^/]*\?[^/]*@.*|[^/]*@)|\?.*`)
})

// masked returns a configuration for a member's agent: no header, variable or query has its value, unless that is a reference.
func masked(config store.JSON) store.JSON {
	var hide func(value any, key string, all bool) any
	hide = func(value any, key string, all bool) any {
		all = all || slices.Contains([]string{"headers", "http_headers", "env", "environment", "auth", "oauth"}, strings.ToLower(key))
		switch value := value.(type) {
		case edit.Map:
			hidden := edit.Map{}
			for _, pair := range value {
				hidden = append(hidden, edit.Pair{Key: pair.Key, Value: hide(pair.Value, pair.Key, all)})
			}
			return hidden
		case []any:
			hidden := []any{}
			for _, member := range value {
				hidden = append(hidden, hide(member, key, all))
			}
			return hidden
		case string:
			template := reference.Playbook.Parse(strings.TrimPrefix(value, "Bearer "))
			if len(template) == 1 && template[0].Variable != "" && !template[0].HasDefault {
				return value
			}
			if !all && strings.Contains(value, "://") {
				return privateInAddress().ReplaceAllString(value, "$1")
			}
		}
		if all {
			return secret.Redacted
		}
		return value
	}
	data, _ := edit.Pairs(hide(secret.MaskValue(edit.FromJSON(string(config)), ""), "", false)).MarshalJSON()
	return store.JSON(data)
}
