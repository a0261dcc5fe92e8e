package config

import (
	"bytes"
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

// parse sets root from text. A file of nothing but comments gains an empty object.
func (d *document) parse() error {
	source := parsable(d.text)
	if hujson.Extra(source).IsValid() {
		if d.text != "" && !strings.HasSuffix(d.text, "\n") {
			d.text += d.newline()
		}
		d.text += "{}" + d.newline()
		source = parsable(d.text)
	}
	root, err := hujson.Parse(source)
	if err != nil {
		return d.syntaxError(source, err)
	}
	d.root = root
	if root.Value.Kind() != '{' {
		return d.errorAt(root.StartOffset, "want an object, as in {\"key\": \"value\"}")
	}
	for v := range root.All() {
		if v.Value.Kind() == '"' && !utf8.ValidString(d.text[v.StartOffset:v.EndOffset]) {
			return d.errorAt(v.StartOffset, "this string is not UTF-8; save the file as UTF-8")
		}
	}
	return nil
}

// parsable returns s as hujson takes it, with every offset kept: a lone CR
// ends a line, a comment may be in any encoding, and the last line is ended.
func parsable(s string) []byte {
	out := append([]byte(s), '\n')
	for i, r := range s {
		if r == '\r' && !strings.HasPrefix(s[i:], "\r\n") {
			out[i] = '\n'
		} else if r == utf8.RuneError {
			out[i] = '?'
			if strings.HasPrefix(s[i:], "\ufffd") {
				out[i] = s[i]
			}
		}
	}
	return out
}

// syntaxError rewords hujson's error, which may quote a secret.
func (d *document) syntaxError(source []byte, err error) error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column) // else 1:1
	offset := 0
	for range line - 1 {
		offset += bytes.IndexByte(source[offset:], '\n') + 1
	}
	offset = min(offset+max(column-1, 0), len(d.text))

	cause := strings.SplitN(err.Error(), ": ", 3)
	message := cause[len(cause)-1]
	switch rest := d.text[offset:]; {
	case errors.Is(err, io.ErrUnexpectedEOF):
		message = "the file ends too soon; close every string, comment and bracket"
	case strings.HasPrefix(rest, "“"), strings.HasPrefix(rest, "'"):
		message = `use straight double quotes (")`
	case strings.HasPrefix(rest, "#"):
		message = "start a comment with //"
	case strings.HasPrefix(message, "invalid literal") && strings.HasPrefix(rest, `"`):
		message = `bad string; close it on its line, and write a backslash as \\`
	case strings.HasPrefix(message, "invalid literal"):
		message = "not a JSON value; put text in double quotes"
	}
	return d.errorAt(offset, message)
}

// at names a place in the file, as path:line:column.
func (d *document) at(offset int) string {
	before := text.Decode([]byte(d.text[:offset]))
	lastLine := before[strings.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("%s:%d:%d", d.path, strings.Count(before, "\n")+1, utf8.RuneCountInString(lastLine)+1)
}

func (d *document) errorAt(offset int, message string) error {
	return fmt.Errorf("%s: %s", d.at(offset), message)
}

// newline is the line ending that the file uses.
func (d *document) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// members returns the members of an object, and nothing for any other value.
func members(v *hujson.Value) []hujson.ObjectMember {
	if object, ok := v.Value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

// elements returns the elements of an array, and nothing for any other value.
func elements(v *hujson.Value) []hujson.Value {
	if array, ok := v.Value.(*hujson.Array); ok {
		return array.Elements
	}
	return nil
}

// literal returns the text of a string, number or boolean.
func literal(v *hujson.Value) string {
	l, _ := v.Value.(hujson.Literal)
	return l.String()
}

// find returns every value at path, of which there are several if a key is repeated.
func find(v *hujson.Value, path ...string) []*hujson.Value {
	if len(path) == 0 {
		return []*hujson.Value{v}
	}
	var found []*hujson.Value
	all := members(v)
	for i := range all {
		if literal(&all[i].Name) == path[0] {
			found = append(found, find(&all[i].Value, path[1:]...)...)
		}
	}
	return found
}

// standard returns v as plain JSON.
func standard(v *hujson.Value) []byte {
	plain := v.Clone()
	plain.Minimize()
	return plain.Pack()
}
