package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// maxDepth bounds nesting, on which hujson recurses without a limit.
const maxDepth = 64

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
	if offset := tooDeep(source); offset >= 0 {
		return d.errorAt(offset, fmt.Sprintf("values nest more than %d deep", maxDepth))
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
		} else if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
			out[i] = '?'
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

// tooDeep returns the offset of the first bracket past maxDepth, or -1.
func tooDeep(source []byte) int {
	depth, closer := 0, "" // closer ends the string or comment that is open
	for i := 0; i < len(source); i++ {
		switch c, rest := source[i], source[i:]; {
		case closer == `"` && c == '\\':
			i++
		case closer != "":
			if bytes.HasPrefix(rest, []byte(closer)) {
				i, closer = i+len(closer)-1, ""
			}
		case c == '"':
			closer = `"`
		case bytes.HasPrefix(rest, []byte("//")):
			closer = "\n"
		case bytes.HasPrefix(rest, []byte("/*")):
			i, closer = i+1, "*/"
		case c == '{' || c == '[':
			if depth++; depth > maxDepth {
				return i
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return -1
}
