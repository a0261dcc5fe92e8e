// Package diff draws unified diffs with line numbers, and marks the part of a
// line that changed.
package diff

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reins/reins/internal/frontend/tui/style"
)

// Diff is a parsed unified diff.
type Diff struct {
	// Added and Removed count lines.
	Added, Removed int
	lines          []line
}

type line struct {
	sign   byte // '+', '-', ' ', or 0 for a note
	number int
	text   string
}

// Parse reads the unified diff of one file. A line that it does not know is kept as a note.
func Parse(unified string) Diff {
	var d Diff
	var before, after int
	inHunk := false
	for text := range strings.Lines(unified) {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		switch {
		case strings.HasPrefix(text, "@@ -"):
			before, after = firstNumber(text, " -"), firstNumber(text, " +")
			if inHunk {
				d.lines = append(d.lines, line{text: "⋮"})
			}
			inHunk = true
		case !inHunk && (strings.HasPrefix(text, "--- ") || strings.HasPrefix(text, "+++ ")):
		case strings.HasPrefix(text, "+"):
			d.lines = append(d.lines, line{'+', after, text[1:]})
			d.Added, after = d.Added+1, after+1
		case strings.HasPrefix(text, "-"):
			d.lines = append(d.lines, line{'-', before, text[1:]})
			d.Removed, before = d.Removed+1, before+1
		case strings.HasPrefix(text, " "):
			d.lines = append(d.lines, line{' ', after, text[1:]})
			before, after = before+1, after+1
		default:
			d.lines = append(d.lines, line{text: text})
		}
	}
	return d
}

func firstNumber(header, after string) int {
	var n int
	_, rest, _ := strings.Cut(header, after)
	_, _ = fmt.Sscanf(rest, "%d", &n) // a header without one counts from 0
	return n
}

// Stat paints the counts, as in "+3 -1".
func (d Diff) Stat() string {
	var parts []string
	if d.Added > 0 {
		parts = append(parts, style.Green.Paint("+"+strconv.Itoa(d.Added)))
	}
	if d.Removed > 0 {
		parts = append(parts, style.Red.Paint("-"+strconv.Itoa(d.Removed)))
	}
	return strings.Join(parts, " ")
}

// Render draws the diff in rows of at most width cells. Hidden characters are
// spelled out, since a diff is what the user approves.
func (d Diff) Render(width int) []string {
	digits := 1
	for _, l := range d.lines {
		digits = max(digits, len(strconv.Itoa(l.number)))
	}
	var rows []string
	partners := d.partners()
	for i, l := range d.lines {
		number, sign, s := strconv.Itoa(l.number), string(l.sign), style.Faint
		switch l.sign {
		case '+':
			s = style.Green
		case '-':
			s = style.Red
		case 0:
			number, sign = "", " "
		}
		from, to := 0, 0
		if other, ok := partners[i]; ok {
			from, to = changed(l.text, d.lines[other].text)
		}
		text := style.Reveal(s, l.text[:from])
		text = append(text, style.Reveal(s|style.Bold|style.Underline, l.text[from:to])...)
		text = append(text, style.Reveal(s, l.text[to:])...)
		margin := style.Faint.Paint(fmt.Sprintf("%*s", digits, number)) + " " + s.Paint(sign) + " "
		rows = append(rows, style.Hang(margin, strings.Repeat(" ", digits+3), text.Fold(width-digits-3))...)
	}
	return rows
}

// partners pairs the lines of each removal with those of an equally long addition after it.
func (d Diff) partners() map[int]int {
	pairs := map[int]int{}
	for i := 0; i < len(d.lines); {
		removed := d.run(i, '-')
		added := d.run(i+removed, '+')
		for k := i; removed == added && k < i+removed; k++ {
			pairs[k], pairs[k+removed] = k+removed, k
		}
		i += max(removed+added, 1)
	}
	return pairs
}

func (d Diff) run(from int, sign byte) int {
	n := 0
	for from+n < len(d.lines) && d.lines[from+n].sign == sign {
		n++
	}
	return n
}

// changed returns the whole words of s that differ from other, or nothing if most of it does.
func changed(s, other string) (from, to int) {
	for from < len(s) && from < len(other) && s[from] == other[from] {
		from++
	}
	same := 0
	for from+same < min(len(s), len(other)) && s[len(s)-1-same] == other[len(other)-1-same] {
		same++
	}
	to = len(s) - same
	for from > 0 && inWord(s[from-1]) {
		from--
	}
	for to < len(s) && inWord(s[to]) {
		to++
	}
	if 3*(to-from) > 2*len(strings.TrimSpace(s)) {
		return 0, 0
	}
	return from, to
}

func inWord(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}
