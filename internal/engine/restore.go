package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/tool"
	"github.com/reins/reins/protocol"
)

// restore picks a stored thread up: it queues the ops that were accepted and
// never run, and closes a turn that its last owner left open.
func (t *thread) restore() error {
	pending, err := t.engine.store.Pending(t.id)
	if err != nil {
		return err
	}
	for _, stored := range pending {
		var op protocol.OpEnvelope
		if err := op.UnmarshalJSON(stored.Pending); err != nil {
			return fmt.Errorf("queued op %s is damaged: %w", stored.OpID, err)
		}
		if isSteer(op.Op) {
			t.dropSteer(op, protocol.Interrupted)
		} else {
			t.queue = append(t.queue, op)
		}
	}
	if t.state.Compacting {
		t.state.Compacting = false
		t.emitFor(t.state.Turn.SessionID, t.state.Turn.ID, protocol.CompactionCancelled{Message: "reins stopped during compaction, and nothing changed."})
	}
	if t.state.Turn.ID != "" {
		if err := t.closeAbandonedTurn(); err != nil {
			return err
		}
	}
	return t.flush()
}

// leftovers is what the log says was in progress when a turn was abandoned.
type leftovers struct {
	calls    []protocol.ToolCallStarted
	approval protocol.ApprovalRequired
	// delegated holds what the sub-agent of each task call had used.
	delegated map[string]*protocol.Usage
	// reply is the text streamed since the last model call ended.
	reply strings.Builder
}

func (l *leftovers) note(envelope protocol.EventEnvelope) {
	switch event := envelope.Event.(type) {
	case protocol.ResponseDelta:
		if event.Channel == protocol.ChannelText {
			l.reply.WriteString(event.Delta)
		}
	case protocol.ResponseDiscarded, protocol.TurnSteered:
		l.reply.Reset()
	case protocol.ToolCallStarted:
		l.reply.Reset()
		l.calls = append(l.calls, event)
	case protocol.ToolCallComplete:
		l.calls = slices.DeleteFunc(l.calls, func(c protocol.ToolCallStarted) bool { return c.ToolCallID == event.ToolCallID })
	case protocol.SubagentProgress:
		l.delegated[event.ToolCallID] = &event.Usage
	case protocol.ApprovalRequired:
		l.approval = event
	case protocol.ApprovalDecided, protocol.ApprovalWithdrawn:
		l.approval = protocol.ApprovalRequired{}
	}
}

// outcomeOf says what is known of an unanswered call. It is never run again.
func (l *leftovers) outcomeOf(callID string) outcome {
	started := slices.ContainsFunc(l.calls, func(c protocol.ToolCallStarted) bool { return c.ToolCallID == callID })
	if started && (l.approval.ToolCallID != callID || l.approval.SubagentID != "") {
		err := tool.Errorf(protocol.Cancelled, "reins stopped during this call, so its outcome is unknown; check its effects before repeating it")
		return outcome{Result: tool.Result{Metadata: &protocol.ToolMetadata{Usage: l.delegated[callID]}}, err: err}
	}
	return outcome{err: tool.Errorf(protocol.Cancelled, "reins stopped before this call ran")}
}

func (t *thread) closeAbandonedTurn() error {
	open := t.state.Turn
	left := leftovers{delegated: map[string]*protocol.Usage{}}
	if err := t.engine.eachEvent(t.id, open.Seq, t.row.LastSeq, left.note); err != nil {
		return err
	}
	history, err := decodeEntries(t.engine.store.Tail(t.id, t.row.Leaf, compactionKind))
	if err != nil {
		return err
	}
	for _, call := range unanswered(history) {
		t.record(left.outcomeOf(call.ID).forModel(call.ID))
	}
	if left.reply.Len() > 0 && history[len(history)-1].Role != provider.Assistant {
		t.record(partialReply(left.reply.String()))
	}
	if left.approval.ID != "" {
		t.emitFor(open.SessionID, open.ID, protocol.ApprovalWithdrawn{ID: left.approval.ID})
	}
	for _, call := range left.calls {
		t.emitFor(open.SessionID, open.ID, protocol.ToolCallComplete{
			ToolCallID: call.ToolCallID, ToolName: call.ToolName, Result: left.outcomeOf(call.ToolCallID).forClient(),
		})
	}
	t.closeTurn(protocol.Interrupted, "reins stopped before this turn ended")
	return nil
}

// unanswered returns the calls of the last reply that have no result. Results are stored in call order.
func unanswered(history []entry) []provider.Call {
	results := 0
	for _, e := range slices.Backward(history) {
		if e.Role != provider.ToolResult {
			return e.Calls[min(results, len(e.Calls)):]
		}
		results++
	}
	return nil
}

// mend closes a thread's turn if its owner has died, and starts no work.
func (e *Engine) mend(threadID string) error { return e.with(threadID, (*thread).mend) }

func (t *thread) mend() error {
	if t.journal != nil {
		return nil
	}
	if err := t.own(); errors.Is(err, store.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	return t.release()
}
