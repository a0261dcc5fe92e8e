// Package style paints, measures and wraps text for a terminal.
//
// It uses only attributes and the terminal's own palette, and never a
// background, so the result suits a light or a dark scheme without asking
// which is in use. Colour never carries a meaning alone.
package style

import (
	"strconv"
	"strings"
)

// Style is a set of attributes and at most one colour.
type Style uint16

// The attributes, each at the bit that its SGR code names.
const (
	Plain     Style = 0
	Bold      Style = 1 << 1
	Faint     Style = 1 << 2
	Italic    Style = 1 << 3
	Underline Style = 1 << 4
	Reverse   Style = 1 << 7
	Strike    Style = 1 << 9
)

// The colours. Yellow is weak on many light schemes, so it marks and never spells.
const (
	Red Style = (iota + 1) << colorShift
	Green
	Yellow
	Blue
	Magenta
	Cyan
)

const (
	colorShift       = 12
	colorMask  Style = 7 << colorShift
)

// With adds other to s. The colour of other wins.
func (s Style) With(other Style) Style {
	if other&colorMask != 0 {
		s &^= colorMask
	}
	return s | other
}

// Paint returns text in the style. The text must already be safe.
func (s Style) Paint(text string) string {
	if s == Plain || text == "" {
		return text
	}
	var codes []string
	for code := range colorShift {
		if s&(1<<code) != 0 {
			codes = append(codes, strconv.Itoa(code))
		}
	}
	if color := int(s >> colorShift); color != 0 {
		codes = append(codes, strconv.Itoa(30+color))
	}
	return "\x1b[" + strings.Join(codes, ";") + "m" + text + "\x1b[m"
}

// Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// Line is one line of styled text. It holds no newline and no tab.
type Line []Span

// Add appends text to the line, joining it to a last span of the same style.
func (l Line) Add(s Style, text string) Line {
	if text == "" {
		return l
	}
	if last := len(l) - 1; last >= 0 && l[last].Style == s {
		l[last].Text += text
		return l
	}
	return append(l, Span{text, s})
}

// String paints the line.
func (l Line) String() string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(span.Style.Paint(span.Text))
	}
	return b.String()
}

// Text returns the line without its styles.
func (l Line) Text() string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(span.Text)
	}
	return b.String()
}

// Slice returns the bytes of the line's text from one offset up to another.
func (l Line) Slice(from, to int) Line {
	var part Line
	for _, span := range l {
		if lo, hi := max(from, 0), min(to, len(span.Text)); lo < hi {
			part = append(part, Span{span.Text[lo:hi], span.Style})
		}
		from, to = from-len(span.Text), to-len(span.Text)
	}
	return part
}
