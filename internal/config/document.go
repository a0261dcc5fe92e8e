package config

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/reins/reins/internal/text"
)

// maxFileSize bounds a config, secrets or trust file.
const maxFileSize = 4 << 20

// The byte order marks.
const (
	markUTF8    = "\xef\xbb\xbf"
	markUTF16LE = "\xff\xfe"
	markUTF16BE = "\xfe\xff"
)

// document is a file of JSON with comments. It keeps the text as typed, so
// that an edit changes nothing else.
type document struct {
	path string
	mark string
	// text has no mark, and has the file's own line endings.
	text string
	// root is an object. Its offsets point into text.
	root hujson.Value
}

// readFile reads at most limit bytes of a regular file. A workspace could
// put a pipe or a device there, and opening one might never return.
func readFile(path string, limit int) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is over the limit of %s", path, text.Size(limit))
	}
	return data, err
}

// readDocument reads a file. A missing one is an empty document.
func readDocument(path string) (*document, error) {
	data, err := readFile(path, maxFileSize)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return parseDocument(path, data)
}

func parseDocument(path string, data []byte) (*document, error) {
	d := &document{path: path, text: string(data)}
	for _, mark := range []string{markUTF8, markUTF16LE, markUTF16BE} {
		if strings.HasPrefix(d.text, mark) {
			d.mark, d.text = mark, d.text[len(mark):]
			break
		}
	}
	if order := d.byteOrder(); order != nil {
		units := make([]uint16, len(d.text)/2)
		for i := range units {
			units[i] = order.Uint16(data[2+2*i:])
		}
		d.text = string(utf16.Decode(units))
	}
	return d, d.parse()
}

// byteOrder is nil unless the file is in UTF-16.
func (d *document) byteOrder() binary.ByteOrder {
	switch d.mark {
	case markUTF16LE:
		return binary.LittleEndian
	case markUTF16BE:
		return binary.BigEndian
	}
	return nil
}

// bytes returns the file, encoded as it was.
func (d *document) bytes() ([]byte, error) {
	if order := d.byteOrder(); order != nil {
		return binary.Append([]byte(d.mark), order, utf16.Encode([]rune(d.text)))
	}
	return []byte(d.mark + d.text), nil
}

// at names a place in the file, as path:line:column.
func (d *document) at(offset int) string {
	before := text.Decode([]byte(d.text[:offset]))
	lastLine := before[strings.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("%s:%d:%d", d.path, strings.Count(before, "\n")+1, utf8.RuneCountInString(lastLine)+1)
}

// Mistake is an error in a file's text. It starts with the place.
type Mistake string

func (m Mistake) Error() string { return string(m) }

func (d *document) errorAt(offset int, message string) error {
	return Mistake(d.at(offset) + ": " + message)
}

// newline is the line ending that the file uses.
func (d *document) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
