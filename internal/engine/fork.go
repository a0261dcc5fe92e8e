package engine

import (
	"cmp"

	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/protocol"
)

// fork starts a thread with another's conversation and log, and none of its
// queue. A turn that is still running there is closed here as interrupted.
func (e *Engine) fork(from store.Thread) (protocol.Thread, error) {
	forked, err := e.newThread(func(t *thread) error {
		t.row.Workspace, t.row.Title, t.row.Leaf, t.row.ForkedFrom = from.Workspace, from.Title, from.Leaf, from.ID
		t.create("")
		return cmp.Or(t.copyHistory(from), t.copyLog(from))
	})
	if err != nil || !forked.Busy {
		return forked, err
	}
	if err := e.mend(forked.ID); err != nil {
		return forked, err
	}
	return e.get(forked.ID)
}

func (t *thread) copyHistory(from store.Thread) (err error) {
	db := t.engine.store
	if t.state, err = stateOf(from); err != nil {
		return err
	}
	// What an undo took away is not copied, so it cannot be redone here.
	t.batch.MarksFrom, t.state.Stacks.Redo, t.state.Rewinding = from.ID, "", ""
	if t.batch.Epoch, err = db.Epoch(from.ID); err != nil {
		return err
	}
	if t.batch.Keys, err = db.Keys(store.SessionScope, from.ID); err != nil {
		return err
	}
	t.batch.Entries, err = db.Path(from.ID, from.Leaf)
	entries, err := decodeEntries(t.batch.Entries, err)
	for _, entry := range entries {
		if err := t.engine.loadImages(entry.Images); err != nil {
			return err
		}
		t.keepImages(entry.Images)
	}
	return err
}

// copyLog stages another thread's events after its first, under the same numbers.
func (t *thread) copyLog(from store.Thread) error {
	t.row.LastSeq = from.LastSeq
	return t.engine.eachEvent(from.ID, 1, from.LastSeq, func(envelope protocol.EventEnvelope) {
		envelope.ThreadID = t.id
		t.staged = append(t.staged, stagedEvent{EventEnvelope: envelope})
	})
}
