package engine

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/protocol"
)

// flushDelay is how long a change may wait to share its commit with others.
const flushDelay = 16 * time.Millisecond

// journal stages the changes to an owned thread. Whatever is staged under one
// hold of the thread's mutex is stored in one transaction, and only then announced.
type journal struct {
	lock  *store.Lock
	row   store.Thread
	state state

	batch  store.Batch
	staged []stagedEvent
	timer  *time.Timer // set while anything is staged
	// broken is the failure of a commit. Nothing after it is stored.
	broken error
	// worker is the op that was started last, which such a failure ends.
	worker protocol.OpEnvelope
}

// stagedEvent is an event that is not encoded yet. A delta's text grows in text.
type stagedEvent struct {
	protocol.EventEnvelope
	text []byte
}

// emit stages an event of the running job.
func (t *thread) emit(event protocol.Event) protocol.EventEnvelope {
	return t.emitFor(t.job.SessionID, t.state.Turn.ID, event)
}

// emitFor stages an event that another op caused.
func (t *thread) emitFor(sessionID, turnID string, event protocol.Event) protocol.EventEnvelope {
	t.row.LastSeq++
	envelope := t.engine.envelope(t.id, sessionID, event)
	envelope.Seq, envelope.TurnID = t.row.LastSeq, turnID
	t.row.UpdatedAt = envelope.TS
	t.staged = append(t.staged, stagedEvent{EventEnvelope: envelope})
	t.touch()
	return envelope
}

// envelope wraps an event that has no place in a log yet.
func (e *Engine) envelope(threadID, sessionID string, event protocol.Event) protocol.EventEnvelope {
	return protocol.EventEnvelope{ThreadID: threadID, SessionID: sessionID, Event: event, TS: e.opts.Now().UnixMilli()}
}

// emitDelta stages streamed text, merged into the last event if that is of the
// same kind: a delta event with no text. It returns the event's seq.
func (t *thread) emitDelta(kind protocol.Event, text string) uint64 {
	if n := len(t.staged); n == 0 || t.staged[n-1].text == nil || t.staged[n-1].Event != kind {
		t.emit(kind)
	}
	last := &t.staged[len(t.staged)-1]
	last.text = append(last.text, text...)
	return last.Seq
}

func (s stagedEvent) concernsPacks() bool {
	switch s.Event.(type) {
	case protocol.GoalUpdated, protocol.PlanUpdated:
		return true
	}
	return false
}

// encode returns the event as it is stored and sent.
func (s stagedEvent) encode() (store.Event, error) {
	switch event := s.Event.(type) {
	case protocol.ResponseDelta:
		event.Delta += string(s.text)
		s.Event = event
	case protocol.ExecCommandOutputDelta:
		event.Delta += string(s.text)
		s.Event = event
	}
	data, err := s.MarshalJSON()
	return store.Event{Seq: s.Seq, Data: data}, err
}

// settle stages that an accepted op has been acted on, so that no restart runs it again.
func (t *thread) settle(op protocol.OpEnvelope) {
	t.batch.Settled = append(t.batch.Settled, keyOf(op))
	t.touch()
}

func keyOf(op protocol.OpEnvelope) store.OpKey {
	return store.OpKey{SessionID: op.SessionID, OpID: op.OpID}
}

// touch notes that something is staged, and sees that it is stored within flushDelay.
func (t *thread) touch() {
	if t.timer != nil {
		return
	}
	j := t.journal
	t.timer = time.AfterFunc(flushDelay, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.journal == j {
			_ = t.flush() // commit reports its own failure
		}
	})
}

func (j *journal) stopTimer() {
	if j.timer != nil {
		j.timer.Stop()
		j.timer = nil
	}
}

// flush stores and announces what is staged.
func (t *thread) flush() error {
	events, err := t.commit()
	t.announce(events...)
	return err
}

// commit stores what is staged, and returns the events to announce. If it
// fails, that is an unnumbered error and the running job is cancelled. The
// next owner finds the thread as it would after a crash.
func (t *thread) commit() ([]store.Event, error) {
	if t.timer == nil {
		return nil, t.broken
	}
	t.stopTimer()
	batch, staged := t.batch, t.staged
	t.batch, t.staged = store.Batch{}, nil
	if t.broken != nil {
		return nil, t.broken
	}
	if t.broken = t.write(&batch, staged); t.broken == nil {
		if changed := t.engine.packsChanged; changed != nil && slices.ContainsFunc(staged, stagedEvent.concernsPacks) {
			changed()
		}
		return batch.Events, nil
	}
	t.interrupt()
	return t.failureNotice(), t.broken
}

func (t *thread) write(batch *store.Batch, staged []stagedEvent) (err error) {
	for _, s := range staged {
		event, err := s.encode()
		if err != nil {
			return err
		}
		batch.Events = append(batch.Events, event)
	}
	if t.row.State, err = json.Marshal(t.state); err != nil {
		return err
	}
	batch.Thread = t.row
	return t.engine.store.Commit(batch)
}

// failureNotice tells followers that the work is over. If none had started,
// the op that was being admitted is refused instead.
func (t *thread) failureNotice() []store.Event {
	if t.worker.Op == nil {
		return nil
	}
	failure := protocol.Error{Message: t.broken.Error(), Code: protocol.CodeStorageFailed, OpID: t.worker.OpID}
	data, _ := t.engine.envelope(t.id, t.worker.SessionID, failure).MarshalJSON() // strings always encode
	return []store.Event{{Data: data}}
}
