package acp

import (
	"bytes"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// patch is a unified diff of one file, as the texts that editors compare.
type patch struct {
	path    string
	created bool
	hunks   []hunk
	// cut is the note that ends a diff too long to give whole.
	cut string
}

// hunk is one changed part of a file, with the lines around it.
type hunk struct {
	before, after []byte
	// line is where the first change is in the new text.
	line int64
}

func parsePatch(unified string) (p patch) {
	var h *hunk
	var sign byte
	var changed bool
	for line := range strings.Lines(unified) {
		switch {
		case strings.HasPrefix(line, "@@ -"):
			p.hunks = append(p.hunks, hunk{})
			h, changed = &p.hunks[len(p.hunks)-1], false
			_, rest, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(rest, "%d", &h.line) // with no number, the hunk is at the top
			h.line = max(h.line, 1)
		case h == nil:
			p.created = p.created || line == "--- /dev/null\n"
			if name, ok := strings.CutPrefix(line, "+++ "); ok {
				p.path = strings.TrimPrefix(strings.TrimSuffix(name, "\n"), "b/")
			}
		case strings.HasPrefix(line, `\ No newline`):
			h.edit(sign, func(side []byte) []byte { return bytes.TrimSuffix(side, []byte("\n")) })
		case line[0] == '\\':
			p.cut = strings.TrimSpace(line[1:])
		default:
			sign = line[0]
			h.edit(sign, func(side []byte) []byte { return append(side, line[1:]...) })
			if changed = changed || sign != ' '; !changed {
				h.line++
			}
		}
	}
	return p
}

// edit changes the sides that a line with the sign is on.
func (h *hunk) edit(sign byte, change func([]byte) []byte) {
	if sign != '+' {
		h.before = change(h.before)
	}
	if sign != '-' {
		h.after = change(h.after)
	}
}

// changes returns one diff and one location for each hunk. Events do not hold
// whole files, and the disk has moved on by the time of a replay.
func (v *view) changes(unified string) (shown []sdk.ToolCallContent, places []sdk.ToolCallLocation) {
	p := parsePatch(unified)
	path := v.locate(p.path)
	for _, h := range p.hunks {
		diff := sdk.ToolDiffContent(path, string(h.after), string(h.before))
		if p.created {
			diff.Diff.OldText = nil
		}
		shown, places = append(shown, diff), append(places, sdk.ToolCallLocation{Path: path, Line: &h.line})
	}
	return append(shown, verbatim(p.cut)...), places
}
