package disk

import (
	"fmt"
	"os"
	"sync"

	"github.com/kitbag/kitbag/internal/kit"
)

// Spool holds downloaded files until they are written: the first few in memory, and the rest in one temporary file.
// The zero value is ready, and safe for concurrent use.
type Spool struct {
	mu             sync.Mutex
	file           *os.File
	retained, size int64
}

// Hold takes the content out of a tree's files once memory has its share. SKILL.md always stays.
func (s *Spool) Hold(files kit.Tree) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, file := range files {
		if s.retained += int64(len(file.Data)); s.retained <= retainBudget || file.Name == kit.SkillFile || file.Data == nil {
			continue
		}
		if err := s.write(file.Data); err != nil {
			return fmt.Errorf("cannot hold the download: %w; set TMPDIR to a folder with room", err)
		}
		files[i].Data, files[i].Load = nil, section(s.file, s.size, file.Size)
		s.size += file.Size
	}
	return nil
}

func (s *Spool) write(data []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", TempPrefix); err != nil {
			return err
		}
		// Where an open file can lose its name, not even a kill leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.WriteAt(data, s.size)
	return err
}

func section(file *os.File, offset, size int64) func() ([]byte, error) {
	return func() ([]byte, error) {
		data := make([]byte, size)
		_, err := file.ReadAt(data, offset)
		return data, err
	}
}

// Close gives up what is held.
func (s *Spool) Close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name())
	}
}
