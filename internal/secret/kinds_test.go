package secret

import (
	"reflect"
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

// TestEveryListOfAKitIsInTheTableAndScrubbed fails for a new sort of item until it has a kind and passes through Scrub.
func TestEveryListOfAKitIsInTheTableAndScrubbed(t *testing.T) {
	covered := map[kit.Kind]bool{}
	for field := range reflect.TypeFor[kit.Kit]().Fields() {
		if field.Type.Kind() != reflect.Slice || field.Type.Elem().Kind() != reflect.Struct || field.Name == "Leftovers" {
			continue
		}
		if _, holdsItems := field.Type.Elem().FieldByName("Item"); !holdsItems {
			continue
		}
		k, part := &kit.Kit{}, reflect.New(field.Type.Elem()).Elem()
		list := reflect.ValueOf(k).Elem().FieldByIndex(field.Index)
		for _, kind := range kit.Kinds {
			part.FieldByName("Item").Set(reflect.ValueOf(kit.Item{Kind: kind}))
			list.Set(reflect.Append(list, part))
		}
		scrubbed := Scrub(k, "", NewNamer(nil)).Items()
		if len(scrubbed) == 0 || len(scrubbed) != len(k.Items()) {
			t.Errorf("of %s, the table lists %d items and Scrub returns %d", field.Name, len(k.Items()), len(scrubbed))
		}
		for _, item := range scrubbed {
			covered[item.Kind] = item.Scrubbed
		}
	}
	for _, kind := range kit.Kinds {
		if !covered[kind] {
			t.Errorf("the kind %s is never scrubbed", kind)
		}
	}
}
