package wellknown

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/kitbag/kitbag/internal/kit"
)

var (
	errTooMany = fmt.Errorf("it has more than %d files", maxFiles)
	errTooBig  = fmt.Errorf("it unpacks to more than %d MB", maxSkillSize>>20)
)

// A new compressor costs more than packing most skills does.
var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return compressor
}}

// Pack returns a skill as a .tar.gz that is the same for the same files.
func Pack(files kit.Tree) []byte {
	var packed bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&packed)
	archive := tar.NewWriter(compressor)
	for _, file := range files {
		header := &tar.Header{Name: file.Name, Size: int64(len(file.Data)), Mode: 0o644}
		if file.Executable {
			header.Mode = 0o755
		}
		// Writing to memory cannot fail.
		_ = archive.WriteHeader(header)
		_, _ = archive.Write(file.Data)
	}
	_, _ = archive.Close(), compressor.Close()
	return packed.Bytes()
}

// unpacker collects an archive's files in memory.
type unpacker struct {
	files   kit.Tree
	entries int
	room    int64
}

func (u *unpacker) add(name string, mode fs.FileMode, size int64, content io.Reader) error {
	name = strings.TrimPrefix(name, "./")
	if u.entries++; u.entries > 3*maxFiles || len(u.files) >= maxFiles && !mode.IsDir() {
		return errTooMany
	}
	switch {
	case mode.IsDir():
		return nil
	case !mode.IsRegular():
		return fmt.Errorf("%.200q is a link or a device, and a skill holds only files", name)
	case size > u.room || size < 0:
		return errTooBig
	}
	data, err := io.ReadAll(io.LimitReader(content, u.room+1))
	if u.room -= int64(len(data)); u.room < 0 {
		return errTooBig
	}
	file := kit.NewFile(name, data)
	file.Executable = mode&0o100 != 0
	u.files = append(u.files, file)
	return errors.Join(err, kit.CheckName(name))
}

func unpack(data []byte) (kit.Tree, error) {
	u := &unpacker{room: maxSkillSize}
	read := u.readTar
	if bytes.HasPrefix(data, []byte("PK")) {
		read = u.readZip
	}
	err := read(data)
	return u.files, err
}

func (u *unpacker) readZip(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		content, err := file.Open()
		if err == nil {
			err = errors.Join(u.add(file.Name, file.Mode(), int64(file.UncompressedSize64), content), content.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) readTar(data []byte) error {
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return errors.New("it is neither a .tar.gz nor a .zip")
	}
	// Headers count too, so that they cannot be the bomb.
	archive := tar.NewReader(io.LimitReader(stream, 2*maxSkillSize))
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || header.Typeflag == tar.TypeXGlobalHeader:
		case header.Typeflag == tar.TypeLink:
			err = u.add(header.Name, fs.ModeSymlink, 0, nil)
		default:
			err = u.add(header.Name, header.FileInfo().Mode(), header.Size, archive)
		}
		if err != nil {
			return err
		}
	}
}
