package transcript

import (
	"slices"
	"strings"

	"github.com/reins/reins/internal/frontend/tui/markdown"
	"github.com/reins/reins/internal/frontend/tui/style"
)

// liveReasoning is how many of the latest bytes of reasoning are drawn while it arrives.
const liveReasoning = 1024

// Printer splits a Transcript into finished lines, which go to the terminal's
// scrollback once, and the rest, which is drawn again as it changes.
type Printer struct {
	t      *Transcript
	next   int // the first block that is not wholly given
	spacer spacer

	reply *markdown.Stream // of that block, if it is a reply
	fed   int              // how much of its source reply has had
	begun bool             // some of its lines are given
}

// spacer puts a blank line between blocks, but keeps a run of short calls together.
type spacer struct{ tight bool }

func (s *spacer) space(b block, rows []string) []string {
	if len(rows) == 0 {
		return nil
	}
	_, isCall := b.(*call)
	joins := isCall && s.tight
	if s.tight = isCall && len(rows) == 1; joins {
		return rows
	}
	return append([]string{""}, rows...)
}

// NewPrinter returns a Printer that has given nothing of t.
func NewPrinter(t *Transcript) *Printer { return &Printer{t: t} }

// Skip passes over all but the last keep blocks, and reports whether there were others.
func (p *Printer) Skip(keep int) bool {
	from := len(p.t.blocks) - keep
	if from <= p.next {
		return false
	}
	*p = Printer{t: p.t, next: from}
	return true
}

// Finished returns the lines that have become final since the last call.
func (p *Printer) Finished(width int) []string {
	var lines []string
	for ; p.next < len(p.t.blocks); p.next++ {
		b := p.t.blocks[p.next]
		s, isStream := b.(*stream)
		switch {
		case isStream && !s.reasoning:
			lines = append(lines, p.feed(s, width)...)
		case !isStream || s != p.t.open:
			lines = append(lines, p.spacer.space(b, b.render(width, false))...)
		}
		if isStream && s == p.t.open {
			break
		}
		p.reply, p.fed, p.begun = nil, 0, false
	}
	return lines
}

func (p *Printer) feed(s *stream, width int) []string {
	if s.discarded {
		if !p.begun {
			return nil
		}
		return []string{style.Faint.Paint("[cut off: disregard this reply]")}
	}
	if p.reply == nil {
		p.reply = markdown.New(width)
	}
	p.reply.Resize(width)
	lines := p.reply.Write(s.source.String()[p.fed:])
	if p.fed = s.source.Len(); s != p.t.open {
		lines = append(lines, p.reply.Tail()...)
	}
	if !p.begun {
		lines, p.begun = p.spacer.space(s, lines), len(lines) > 0
	}
	return lines
}

// Live draws what follows the finished lines. Call Finished first.
func (p *Printer) Live(width int, spinner string) []string {
	var rows []string
	spacer := p.spacer
	for i, b := range p.t.blocks[p.next:] {
		switch {
		case i > 0 || p.t.open == nil:
			rows = append(rows, spacer.space(b, b.render(width, false))...)
		case p.reply == nil:
			rows = spacer.space(b, latestThought(p.t.open.source.String(), width))
		case p.begun:
			rows = p.reply.Preview()
		default:
			rows = spacer.space(b, p.reply.Preview())
		}
	}
	for _, c := range p.t.running {
		if p.t.Approval == nil || p.t.Approval.ToolCallID != c.id {
			rows = append(rows, spacer.space(c, c.live(width, spinner))...)
		}
	}
	return style.Folded(rows, width)
}

// latestThought draws the end of the reasoning. Where it starts moves in
// steps, so that the rows do not wrap differently at each delta.
func latestThought(source string, width int) []string {
	from := max(len(source)/liveReasoning-1, 0) * liveReasoning
	rows := thought(strings.ToValidUTF8(source[from:], ""), width)
	return rows[max(len(rows)-reasoningRows, 0):]
}

// Full draws everything with nothing left out, and gives the row at which each block starts.
func (t *Transcript) Full(width int) (rows []string, starts []int) {
	add := func(lines []string) {
		if len(lines) > 0 {
			starts = append(starts, len(rows))
			rows = append(append(rows, style.Folded(lines, width)...), "")
		}
	}
	for _, b := range t.blocks {
		add(b.render(width, true))
	}
	for _, c := range t.running {
		add(slices.Concat([]string{c.title("…", "", width)}, fold(style.Plain, outputLines(c.output), width)))
	}
	return rows, starts
}
