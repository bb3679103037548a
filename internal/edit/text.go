package edit

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const utf8BOM = "\xef\xbb\xbf"

// storage is how a file was saved, so that an edit saves it the same way.
type storage struct {
	bom     string
	utf16   encoding.Encoding
	eol     string // of the first line
	padding string // the final line break that the file lacks
}

// DecodeText returns data as UTF-8 with LF line ends and no byte order mark.
// Bytes that are not text are a SyntaxError.
func DecodeText(data []byte) (string, error) {
	text, _, err := decode(data)
	return strings.ReplaceAll(toLF(string(text)), "\r", "\n"), err
}

// decode returns data as UTF-8, without copying it if it already is.
func decode(data []byte) ([]byte, storage, error) {
	s := storage{eol: "\n"}
	switch {
	case bytes.HasPrefix(data, []byte(utf8BOM)):
		s.bom = utf8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		s.bom, s.utf16 = "\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		s.bom, s.utf16 = "\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	text := data[len(s.bom):]
	if s.utf16 != nil {
		// The decoder replaces what it cannot read, which only the way back shows.
		text, _ = s.utf16.NewDecoder().Bytes(text)
		if !bytes.Equal(s.encode(string(text)), data) {
			return nil, s, errorAt(string(text), bytes.IndexRune(text, utf8.RuneError), "not valid UTF-16; save the file as UTF-8")
		}
	}
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return nil, s, errorAt(string(text[:i]), i, "a NUL byte, so this is binary or UTF-16 without a byte order mark; save the file as UTF-8")
	}
	if !utf8.Valid(text) {
		number := 1
		for line := range bytes.Lines(text) {
			if !utf8.Valid(line) {
				break
			}
			number++
		}
		return nil, s, &SyntaxError{Line: number, Cause: "not valid UTF-8; save the file as UTF-8"}
	}
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		s.eol = "\r\n"
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		if s.padding = s.eol; text[len(text)-1] == '\r' {
			s.padding = "\r\n" // or the return would be taken for half of the padding
		}
	}
	return text, s, nil
}

// decodeLines is decode with every line ended, the last one too.
func decodeLines(data []byte) (string, storage, error) {
	text, s, err := decode(data)
	return string(text) + s.padding, s, err
}

// encode undoes decodeLines.
func (s storage) encode(text string) []byte {
	if s.padding != "" {
		text = trimLineBreak(text)
	}
	if s.utf16 != nil {
		text, _ = s.utf16.NewEncoder().String(text) // valid UTF-8 always encodes
	}
	return append(append(make([]byte, 0, len(s.bom)+len(text)), s.bom...), text...)
}

// native gives new text the file's line ends.
func (s storage) native(text string) string {
	return strings.ReplaceAll(text, "\n", s.eol)
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func trimLineBreak(text string) string {
	if text, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(text, "\r")
	}
	return text
}

func isBlank(text string) bool { return strings.TrimLeft(text, " \t\r\n") == "" }

// indentOf returns the spaces and tabs that text starts with.
func indentOf(text string) string { return text[:skipSpaces(text, 0)] }

// byteAt returns 0, which no source holds, past the end.
func byteAt(src string, pos int) byte {
	if pos < len(src) {
		return src[pos]
	}
	return 0
}

func skipSpaces(src string, pos int) int {
	for pos < len(src) && (src[pos] == ' ' || src[pos] == '\t') {
		pos++
	}
	return pos
}

// skipTrivia passes white space and the # comments of TOML and YAML.
func skipTrivia(src string, pos int) int {
	for {
		switch byteAt(src, pos) {
		case ' ', '\t', '\r', '\n':
			pos++
		case '#':
			pos = nextLine(src, pos)
		default:
			return pos
		}
	}
}

// lineStart returns where the line that holds pos starts.
func lineStart(src string, pos int) int { return strings.LastIndexByte(src[:pos], '\n') + 1 }

// nextLine returns where the line after the one that holds pos starts.
func nextLine(src string, pos int) int {
	if i := strings.IndexByte(src[pos:], '\n'); i >= 0 {
		return pos + i + 1
	}
	return len(src)
}

// lineEnd returns where the line that holds pos ends, before its line break.
func lineEnd(src string, pos int) int {
	return pos + len(trimLineBreak(src[pos:nextLine(src, pos)]))
}

// lineCounter numbers offsets that are asked for in rising order.
type lineCounter struct{ pos, breaks int }

func (c *lineCounter) at(src string, pos int) int {
	if pos > c.pos {
		c.breaks += strings.Count(src[c.pos:pos], "\n")
		c.pos = pos
	}
	return c.breaks + 1
}

// lineFinder finds lines without searching the same text twice, since a whole file can be on one.
type lineFinder struct{ pos, start int }

// indentAt returns the indentation of the line that holds pos.
func (f *lineFinder) indentAt(src string, pos int) string {
	if pos < f.pos {
		*f = lineFinder{}
	}
	if start := lineStart(src[f.pos:], pos-f.pos); start > 0 {
		f.start = f.pos + start
	}
	f.pos = pos
	return indentOf(src[f.start:])
}

func errorAt(src string, pos int, cause string) *SyntaxError {
	return &SyntaxError{Line: new(lineCounter).at(src, min(pos, len(src))), Cause: cause}
}
