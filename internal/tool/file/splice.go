package file

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// splice replaces each match of old in src. Bytes outside the matches stay as
// they are, and so do the lines that old and its replacement have in common.
func splice(src string, matches []match, old, replacement string) string {
	oldLines, newLines := splitLines(old), splitLines(replacement)
	hunks := lcs.DiffLines(oldLines, newLines)
	usual := lineEnding(src)
	var b strings.Builder
	at := 0
	for _, m := range matches {
		b.WriteString(src[at:m.start])
		at = m.end
		// A loose match may end in a blank line that has no bytes at all.
		found := append(splitLines(src[m.start:m.end]), "")
		ending := usual
		if strings.HasSuffix(found[0], "\n") {
			ending = lineEnding(src[m.start:m.end])
		}
		kept := 0
		for _, h := range hunks {
			b.WriteString(strings.Join(found[kept:h.Start], ""))
			if h.Start > kept && h.ReplEnd > h.ReplStart && !strings.HasSuffix(found[h.Start-1], "\n") {
				b.WriteString(ending) // the file's last line had none, and is no longer last
			}
			kept = h.End
			added := strings.Join(m.indent.apply(newLines, h.ReplStart, h.ReplEnd), "")
			added = repunctuate(added, strings.Join(oldLines[h.Start:h.End], ""), strings.Join(found[h.Start:h.End], ""))
			b.WriteString(strings.ReplaceAll(added, "\n", ending))
		}
		b.WriteString(strings.Join(found[kept:], ""))
	}
	b.WriteString(src[at:])
	return b.String()
}

// repunctuate gives added the curly quotes and dashes that the file has in
// found, where old spelled them plainly. It does so only for a mark that added
// uses just as often, for a new one may well be code.
func repunctuate(added, old, found string) string {
	if old == found {
		return added
	}
	for _, class := range `'"- ` {
		typed, actual := marksOf(old, class), marksOf(found, class)
		if len(typed) != len(actual) || len(typed) != len(marksOf(added, class)) {
			continue
		}
		n := -1
		added = strings.Map(func(r rune) rune {
			if plain(r) == class {
				if n++; r == typed[n] {
					return actual[n]
				}
			}
			return r
		}, added)
	}
	return added
}

func marksOf(s string, class rune) (marks []rune) {
	for _, r := range s {
		if plain(r) == class {
			marks = append(marks, r)
		}
	}
	return marks
}
