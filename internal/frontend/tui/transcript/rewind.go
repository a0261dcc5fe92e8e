package transcript

import (
	"strings"

	"github.com/reins/reins/protocol"
)

// rewinds is what the transcript needs to follow undo and redo.
type rewinds struct {
	// starts maps the seq of each turn_started to the index of the turn's first block.
	starts map[uint64]int
	// hidden holds, for each undo, the range of blocks that it hid.
	hidden [][2]int
}

// undone is a block that has left the conversation. What was printed stays in
// the scrollback, but the pager and a resumed thread leave it out.
type undone struct{ block }

func (undone) render(int, bool) []string { return nil }

func (t *Transcript) markTurn(seq uint64) {
	if t.starts == nil {
		t.starts = map[uint64]int{}
	}
	t.starts[seq] = len(t.blocks)
}

func (t *Transcript) rewind(e protocol.LeafMoved) {
	if last := len(t.hidden) - 1; e.Redo && last >= 0 {
		for i := t.hidden[last][0]; i < t.hidden[last][1]; i++ {
			t.blocks[i] = t.blocks[i].(undone).block
		}
		t.hidden = t.hidden[:last]
	} else if !e.Redo {
		from, known := t.starts[e.FromSeq]
		if !known || !e.Conversation {
			from = len(t.blocks)
		}
		for i := from; i < len(t.blocks); i++ {
			t.blocks[i] = undone{t.blocks[i]}
		}
		t.hidden = append(t.hidden, [2]int{from, len(t.blocks)})
	}
	if e.Conversation {
		t.Context = 0
	}
	t.Note(strings.Join(append([]string{e.Summary()}, e.Lines()...), "\n"))
}

// MessageOf returns what the user said to begin the undone turn that started at seq, or "".
func (t *Transcript) MessageOf(seq uint64) string {
	if at, known := t.starts[seq]; known && at < len(t.blocks) {
		b, _ := t.blocks[at].(undone)
		if m, ok := b.block.(message); ok && m.provenance == protocol.ExternalUser {
			return m.text
		}
	}
	return ""
}
