package hermes

import (
	"path/filepath"
	"strings"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

func read(s *agent.Source) {
	if s.Project != "" {
		path, _ := contextFile(s.Disk, s.Project)
		s.ReadInstructions(kit.Item{Kind: kit.KindInstructions, Name: filepath.Base(path), From: kit.Position{Path: path}})
		return
	}
	soul := kit.Item{Kind: kit.KindPersona, Name: "SOUL.md", From: kit.Position{Path: s.Path("SOUL.md")}}
	if text, found := s.ReadText(soul); found && isSeededSoul(text) {
		s.Kit.Leave(soul, kit.Disabled, "it is Hermes's default persona")
	} else if found {
		s.Kit.Texts = append(s.Kit.Texts, kit.Text{Item: soul, Body: text})
	}
	for _, from := range []store{notes, profile} {
		entries := s.ReadConfig(edit.Entries, from.file(s.Place).Path, kit.KindMemory)
		if body := strings.Join(edit.Texts(entries.Root()), "\n\n"); body != "" {
			s.Kit.Texts = append(s.Kit.Texts, kit.Text{Item: entries.Item(kit.KindMemory, from.name), Body: body + "\n", AboutUser: from == profile})
		}
	}
	config := s.ReadConfig(edit.YAML, configFile(s.Place).Path, kit.KindSetting, kit.KindApproval, kit.KindServer, kit.KindSkill)
	readApprovals(s, config, kit.Allow, allowKeys)
	readApprovals(s, config, kit.Deny, denyKeys)
	serverFormat.Read(s.Kit, config, serversKey)
	readSkills(s, config)
	for _, event := range config.TakeMap(kit.KindHook, "hooks") {
		s.Kit.Leave(config.Item(kit.KindHook, event.Key, "hooks", event.Key), kit.Unmapped, "other agents' hooks get another payload")
	}
	readJobs(s)
	config.LeaveRest("a setting of Hermes itself")
}
