package chat

import (
	"strings"

	"github.com/reins/reins/internal/provider/internal/wire"
)

const thinkOpen, thinkClose = "<think>", "</think>"

// tagSplitter parts a reply from the reasoning that some models put before it
// in <think> tags. Tags later in the reply are only text.
type tagSplitter struct {
	draft *wire.Draft
	state tagState
	// held may be the start of a tag.
	held string
	used bool
}

type tagState int

const (
	atStart tagState = iota
	thinking
	// afterThought skips the blank lines that follow the closing tag.
	afterThought
	// unsure is text that may yet prove to be reasoning: a chat template can
	// put the opening tag in the prompt, so that only the closing one arrives.
	unsure
	speaking
)

func (t *tagSplitter) write(piece string) {
	if piece == "" {
		return
	}
	piece, t.held = t.held+piece, ""
	switch t.state {
	case atStart:
		t.start(piece)
	case thinking:
		t.think(piece)
	case afterThought:
		if piece = strings.TrimLeft(piece, "\r\n"); piece != "" {
			t.state = speaking
			t.draft.Say(piece)
		}
	case unsure:
		t.watch(piece)
	case speaking:
		t.draft.Say(piece)
	}
}

func (t *tagSplitter) start(piece string) {
	const maxHeld = 64
	trimmed := strings.TrimLeft(piece, " \r\n")
	if rest, ok := strings.CutPrefix(trimmed, thinkOpen); ok {
		t.state, t.used = thinking, true
		t.write(rest)
	} else if strings.HasPrefix(thinkOpen, trimmed) && len(piece) < maxHeld {
		t.held = piece
	} else {
		t.state = unsure
		t.write(piece)
	}
}

func (t *tagSplitter) think(piece string) {
	thought, rest, closed := strings.Cut(piece, thinkClose)
	if i := strings.LastIndexByte(thought, '<'); !closed && i >= 0 && strings.HasPrefix(thinkClose, thought[i:]) {
		thought, t.held = thought[:i], thought[i:]
	}
	t.draft.Think(thought)
	if closed {
		t.state = afterThought
		t.write(rest)
	}
}

// watch passes text on, and takes it back as reasoning if a closing tag comes
// that the reply is not merely quoting.
func (t *tagSplitter) watch(piece string) {
	from := max(len(t.draft.Text())-len(thinkClose), 0)
	t.draft.Say(piece)
	text := t.draft.Text()
	i := strings.Index(text[from:], thinkClose)
	if i < 0 {
		return
	}
	thought, rest := text[:from+i], text[from+i+len(thinkClose):]
	quoted := strings.Contains(thought, thinkOpen) || strings.Count(thought, "`")%2 == 1 ||
		strings.HasSuffix(thought, " ") || strings.HasSuffix(thought, `"`)
	if quoted || t.draft.Reasoning() != "" {
		t.state = speaking
		return
	}
	t.state, t.used = afterThought, true
	t.draft.Restart()
	t.draft.Think(thought)
	t.write(rest)
}

// close lets go of what is held, and reports whether the reply had reasoning in tags.
func (t *tagSplitter) close() bool {
	if t.state == thinking {
		t.draft.Think(t.held)
	} else {
		t.draft.Say(t.held)
	}
	return t.used
}
