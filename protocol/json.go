package protocol

import (
	"bytes"
	"encoding/json"
)

// Marshal encodes v in the protocol's canonical form: compact, with <, >, &
// and all non-ASCII text left unescaped. Use it in place of json.Marshal,
// which escapes them again.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return unescapeSeparators(bytes.TrimSuffix(buf.Bytes(), []byte("\n"))), nil
}

// unescapeSeparators restores U+2028 and U+2029, which encoding/json always escapes.
func unescapeSeparators(b []byte) []byte {
	if !bytes.Contains(b, []byte(`\u202`)) {
		return b
	}
	out := make([]byte, 0, len(b))
	for i := 0; i < len(b); i++ {
		switch {
		case b[i] != '\\':
			out = append(out, b[i])
		case bytes.HasPrefix(b[i:], []byte(`\u2028`)):
			out, i = append(out, "\u2028"...), i+5
		case bytes.HasPrefix(b[i:], []byte(`\u2029`)):
			out, i = append(out, "\u2029"...), i+5
		default:
			out, i = append(out, b[i], b[i+1]), i+1
		}
	}
	return out
}

// List is a slice that encodes as [] when nil.
type List[T any] []T

// MarshalJSON implements json.Marshaler.
func (l List[T]) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("[]"), nil
	}
	return Marshal([]T(l))
}

// joinObjects encodes head and tail as one object, with head's keys first.
func joinObjects(head, tail any) ([]byte, error) {
	h, err := Marshal(head)
	if err != nil {
		return nil, err
	}
	t, err := Marshal(tail)
	if err != nil || len(t) <= len("{}") {
		return h, err
	}
	h[len(h)-1] = ','
	return append(h, t[1:]...), nil
}
