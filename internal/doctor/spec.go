package doctor

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kitbag/kitbag/internal/agent"
	"github.com/kitbag/kitbag/internal/agent/convert"
	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
	"github.com/kitbag/kitbag/internal/secret"
	"github.com/kitbag/kitbag/internal/transfer"
)

// checkSkill holds a skill to the Agent Skills format.
func (d *Doctor) checkSkill(skill kit.Skill) {
	at := kit.Position{Path: filepath.Join(skill.From.Path, kit.SkillFile)}
	if d.skills[at.Path] {
		return // several agents see it
	}
	d.skills[at.Path] = true
	d.report.Summary.Skills++
	text, err := d.Disk.ReadText(at.Path)
	if err != nil || !d.Spec {
		return
	}
	d.checkSecrets(text, secret.Likely, at)
	d.note(transfer.Selector{Kind: kit.KindSkill, Name: cmp.Or(skill.DeclaredName, skill.Name)}, at.Path, kit.DigestOf([]byte(text)))
	fail := func(failed bool, severity agent.Severity, code, message, fix string) {
		if failed {
			d.add(severity, "skill."+code, at, message, fix)
		}
	}
	lenient, body, _ := edit.SplitFrontmatter(text)
	var fields edit.Map
	if head := strings.TrimSpace(strings.TrimSuffix(text, body)); lenient != nil {
		if document, err := edit.Parse(edit.YAML, []byte(strings.TrimSuffix(strings.TrimPrefix(head, "---"), "---"))); err == nil {
			fields = edit.Pairs(document.Root())
		}
	}
	// field returns a field that must be text, and whether it is there but is something else.
	field := func(key string) (text string, mistyped bool) {
		value, present := fields.Get(key)
		text, isText := value.(string)
		return text, present && !isText
	}
	name, _ := field("name")
	description, _ := field("description")
	compatibility, odd := field("compatibility")
	_, hasCompatibility := fields.Get("compatibility")
	_, oddLicense := field("license")
	_, oddTools := field("allowed-tools")
	fail(fields == nil, agent.High, "frontmatter.invalid", "it does not open with valid YAML between --- lines", "Quote values that hold a colon.")
	fail(name == "", agent.High, "name.missing", "its frontmatter has no name", "Add name: "+convert.SkillName(skill.Name)+".")
	fail(name != "" && (convert.SkillName(name) != name || strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })),
		agent.High, "name.invalid", "its name is not 1 to 64 small letters, digits and single hyphens", "Rename it, and its folder.")
	fail(name != "" && name != skill.Name, agent.High, "directory.mismatch", "its name is not that of its folder, "+skill.Name, "Make the two alike.")
	fail(description == "", agent.High, "description.missing", "its frontmatter has no description", "Say what it does and when to use it.")
	fail(utf8.RuneCountInString(description) > 1024, agent.High, "description.long", "its description is over 1,024 characters", "Move the detail into the body.")
	fail(oddLicense, agent.High, "license.invalid", "its license is not text", "Quote it.")
	fail(odd || hasCompatibility && (compatibility == "" || utf8.RuneCountInString(compatibility) > 500),
		agent.High, "compatibility.invalid", "its compatibility is not 1 to 500 characters of text", "Shorten or remove it.")
	fail(oddTools, agent.High, "allowed-tools.invalid", "its allowed-tools is not text", "Write the tools on one line, with spaces between them.")
	metadata, hasMetadata := fields.Get("metadata")
	invalid, nested := hasMetadata && edit.Pairs(metadata) == nil, false
	for _, pair := range edit.Pairs(metadata) {
		switch pair.Value.(type) {
		case string:
		case edit.Map, []any:
			nested = true
		default:
			invalid = true
		}
	}
	fail(invalid, agent.High, "metadata.invalid", "its metadata does not map names to text", "Quote the values.")
	fail(nested && !invalid, agent.Low, "metadata.nested", "its metadata has a nested section, which other agents pass over", "Keep it only if an agent of yours reads it.")
	fail(strings.Count(body, "\n") >= 500, agent.Low, "body.long", "it is over 500 lines long", "Move the detail into files under references/.")
}
