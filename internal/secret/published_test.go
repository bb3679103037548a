package secret

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/kitbag/kitbag/internal/kit"
)

// publishedFiles reads the folder of other people's skills that KITBAG_TEST_SKILLS names.
func publishedFiles(t testing.TB) (files []kit.File) {
	root := os.Getenv("KITBAG_TEST_SKILLS")
	if root == "" {
		t.Skip("set KITBAG_TEST_SKILLS to a folder of published skills")
	}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || IsCredentialFile(entry.Name()) {
			return err
		}
		data, err := os.ReadFile(path)
		files = append(files, kit.File{Name: path, Data: data})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestPublishedSkillsAreNotCut(t *testing.T) {
	for _, file := range publishedFiles(t) {
		_, spans, _ := findInFile(file.Name, file.Data)
		for _, line := range linesOf(string(file.Data), spans) {
			t.Errorf("%s:%d is cut", file.Name, line)
		}
	}
}

func BenchmarkPublishedSkills(b *testing.B) {
	files := publishedFiles(b)
	size := 0
	for _, file := range files {
		size += len(file.Data)
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, file := range files {
			findInFile(file.Name, file.Data)
		}
	}
}
