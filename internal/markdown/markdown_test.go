package markdown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestBlocksStayWhole(t *testing.T) {
	want := []string{
		"# Title\n\n",
		"```sh\n# no heading\n\n- no item\n```\n\n",
		"| a | b |\n|---|---|\n| 1 | 2 |\n\n",
		"- one\n  - nested\n\n    ```\n    code\n    ```\n",
		"- two\n\n",
		"Setext\n------\n",
		"> # quoted\n> more\n\n",
		"[link]: https://example.test",
	}
	var got []string
	for _, block := range Blocks(strings.Join(want, "")) {
		got = append(got, block.Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestSectionsKnowTheirHeadings(t *testing.T) {
	var got []string
	for _, section := range Sections("intro\n# A\n## B\nb\n### C\nc\n## Empty\n## D\nd\n") {
		got = append(got, strings.Join(section.Path, ">")+"="+Join(section.Headings)+Join(section.Body))
	}
	want := []string{"=intro\n", "A>B=# A\n## B\nb\n", "A>B>C=### C\nc\n", "A>Empty=## Empty\n", "A>D=## D\nd\n"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestSectionsLoseNothing(t *testing.T) {
	lines := []string{"", "", "# a", "## b", "#", "text", "===", "---", "- item", "-", "  - deep", "1. one", "```", "~~~", "    code", "\tcode", "> q", "<div>", "<!-- c", "-->", "[x]: y", "| a |", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		document := ""
		for range 1 + random.IntN(12) {
			document += lines[random.IntN(len(lines))] + "\n"
		}
		document = document[:len(document)-random.IntN(2)]
		requireWhole(t, document)
	}
}

func requireWhole(t *testing.T, document string) {
	joined := ""
	for _, section := range Sections(document) {
		if want := strings.Count(joined, "\n") + 1; section.Line() != want {
			t.Fatalf("%q: a section starts on line %d, want %d", document, section.Line(), want)
		}
		joined += Join(section.Headings) + Join(section.Body)
	}
	if joined != document && strings.TrimSpace(document) != "" {
		t.Fatalf("%q came back as %q", document, joined)
	}
}

func FuzzSections(f *testing.F) {
	f.Add("# A\n\ntext\n\n- a\n  - b\n\n```\n# c\n```\nD\n---\n> e\n")
	f.Add(strings.Repeat("> - ", 2*deepest) + "a\n# B\n")
	f.Fuzz(requireWhole)
}

func TestPastALimitTheRestIsOneBlock(t *testing.T) {
	for name, c := range map[string]struct {
		document string
		blocks   int
	}{
		"headings":             {strings.Repeat("#\n", 2*mostHeadings), mostHeadings + 1},
		"lines":                {strings.Repeat("***\n", 2*mostLines), mostLines},
		"nested blocks":        {strings.Repeat("> > > > a\n\n", mostLines/2), mostBlocks / 5},
		"nested lists":         {strings.Repeat("- - - - a\n", mostLines), mostLines},
		"blank lines at first": {strings.Repeat("\n", mostLines) + "# A\n", 1},
	} {
		t.Run(name, func(t *testing.T) {
			blocks := Blocks(c.document)
			if len(blocks) != c.blocks || blocks[len(blocks)-1].Level != 0 {
				t.Errorf("got %d blocks, want %d of which the last is no heading", len(blocks), c.blocks)
			}
			if Join(blocks) != c.document {
				t.Error("the blocks are not the document")
			}
		})
	}
}

func TestAPathCutsALongTitle(t *testing.T) {
	path := Sections("# " + strings.Repeat("é", 2*longestTitle) + "\n## B\n")[0].Path
	if !slices.Equal(path, []string{strings.Repeat("é", longestTitle), "B"}) {
		t.Errorf("got %q", path)
	}
}
