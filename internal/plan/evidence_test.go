package plan

import (
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

func TestEvidence(t *testing.T) {
	rulesUnread := func(e *Evidence) { delete(e.Kinds, kit.KindApproval) }
	left := func(kind kit.Kind, name string, code kit.Code) func(*Evidence) {
		return func(e *Evidence) {
			e.Presence = PresenceAmong([]kit.Leftover{{Item: kit.Item{Kind: kind, Name: name}, Code: code}})
		}
	}
	server := Record{Kind: kit.KindServer, Name: "s", From: "/a", Stance: kit.Neutral}
	limited := Record{Kind: kit.KindServer, Name: "s", From: "/a", Inputs: []string{"/b"}, Stance: kit.Prohibits}
	allow := Record{Kind: kit.KindApproval, Name: "r", From: "/a", Stance: kit.Permits}
	deny := Record{Kind: kit.KindApproval, Name: "r", From: "/a", Stance: kit.Prohibits}
	for _, c := range []struct {
		name             string
		record           Record
		given            func(*Evidence)
		removes, updates bool
	}{
		{"all read", limited, func(*Evidence) {}, true, true},
		{"nothing read", server, func(e *Evidence) { *e = Evidence{} }, false, false},
		{"its file not read", server, func(e *Evidence) { delete(e.Whole, "/a") }, false, true},
		{"a file that fed it is broken", limited, func(e *Evidence) { e.Gaps = map[string]bool{"/b": true} }, false, false},
		{"another file is broken", server, func(e *Evidence) { e.Gaps = map[string]bool{"/b": true} }, true, true},
		{"a free server while rules are unread", server, rulesUnread, true, true},
		{"a limited server while rules are unread", limited, rulesUnread, false, false},
		{"a server of unknown stance while rules are unread", Record{Kind: kit.KindServer, From: "/a"}, rulesUnread, false, false},
		{"a revoked allow while other rules are unread", allow, rulesUnread, true, false},
		{"a deny while other rules are unread", deny, rulesUnread, false, false},
		{"already there", server, left(kit.KindServer, "s", kit.Present), false, true},
		{"no longer carried", server, left(kit.KindServer, "s", kit.Unmapped), false, true},
		{"switched off", server, left(kit.KindServer, "s", kit.CannotRestrict), true, true},
		{"an allow that became an ask", allow, left(kit.KindApproval, "r", kit.Unmapped), true, true},
		{"a section of a text that is left out", Record{Kind: kit.KindMemory, Name: "a.md > B", From: "/a"}, left(kit.KindMemory, "a.md", kit.Excluded), false, true},
	} {
		evidence := Complete("/a", "/b")
		c.given(&evidence)
		removes, updates := evidence.AllowsRemoval(&c.record), evidence.AllowsUpdate(&c.record, nil, nil)
		if removes != c.removes || updates != c.updates {
			t.Errorf("%s: removes %t, updates %t", c.name, removes, updates)
		}
	}
}
