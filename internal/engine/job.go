package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/protocol"
)

// job is the op that a thread is running. It has a goroutine of its own, and
// its methods take the thread's mutex as they need it.
type job struct {
	protocol.OpEnvelope
	thread    *thread
	workspace string
	cancel    context.CancelFunc

	// Guarded by the thread's mutex.
	steerable bool
	steers    []protocol.OpEnvelope
	wait      *wait
}

// start runs an op from the queue.
func (t *thread) start(op protocol.OpEnvelope) {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{OpEnvelope: op, thread: t, workspace: t.row.Workspace, cancel: cancel, steerable: op.Op.IsSendMessage()}
	t.job, t.worker = j, op
	t.engine.open(t.id)
	go func() {
		defer t.engine.drop(t)
		defer cancel()
		err := t.engine.guard(func() error { return j.run(ctx) })
		if err != nil && ctx.Err() != nil {
			err = context.Canceled
		}
		j.locked(func(t *thread) { t.finish(err) })
	}()
}

func (j *job) run(ctx context.Context) error {
	switch op := j.Op.(type) {
	case protocol.SendMessage:
		return j.converse(ctx, op)
	case protocol.RunShellCommand:
		return j.userShell(ctx, op)
	case protocol.PreviewOutboundRequest:
		return j.preview(ctx, op)
	case protocol.CompactContext:
		return j.compactContext(ctx, op)
	case protocol.SetModel:
		return j.setModel(ctx, op)
	}
	return fmt.Errorf("cannot run a queued %s; a newer reins stored it", j.Op.Kind())
}

// guard turns a panic into an error, so that a bug costs one call or turn and no more.
func (e *Engine) guard(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			e.opts.Log.Error("panic", "value", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error, please report it: %v", r)
		}
	}()
	return f()
}

// locked runs f under the thread's mutex. All that f stages shares a transaction.
func (j *job) locked(f func(*thread)) {
	j.thread.mu.Lock()
	defer j.thread.mu.Unlock()
	f(j.thread)
}

func (j *job) emit(event protocol.Event) { j.locked(func(t *thread) { t.emit(event) }) }

func (j *job) status(message string) { j.emit(protocol.Status{Message: message}) }

// openTurn stages the start of the job's turn. From here on a restart closes
// the turn, where before it would have run the op.
func (t *thread) openTurn(turnID string) {
	t.state.Turn = openTurn{ID: turnID, SessionID: t.job.SessionID, Seq: t.row.LastSeq + 1}
	t.emit(protocol.TurnStarted{TurnID: turnID, SubmissionID: t.job.OpID})
	t.settle(t.job.OpEnvelope)
}

// closeTurn stages the open turn's last event.
func (t *thread) closeTurn(status, reason string) {
	open := t.state.Turn
	t.emitFor(open.SessionID, open.ID, protocol.TurnComplete{TurnID: open.ID, Status: status, Error: reason})
	t.state.Turn = openTurn{}
}

// finish ends the running job and moves on to the next.
func (t *thread) finish(err error) {
	status, reason := protocol.Completed, ""
	if errors.Is(err, context.Canceled) {
		status = protocol.Interrupted
	} else if err != nil {
		status, reason = protocol.Failed, err.Error()
	}
	for _, steer := range t.job.steers {
		t.dropSteer(steer, status)
	}
	if t.state.Turn.ID == "" {
		if err != nil {
			t.emit(protocol.Error{Message: err.Error(), Code: protocol.CodeRouteUnavailable, OpID: t.job.OpID})
		}
		t.settle(t.job.OpEnvelope)
	} else {
		if failure, ok := errors.AsType[*provider.Error](err); ok {
			t.emit(protocol.Error{Message: reason, Code: codeOf(failure), OpID: t.job.OpID})
		}
		t.closeTurn(status, reason)
	}
	t.job = nil
	_ = t.advance() // commit reports its own failure
	t.rested.Broadcast()
}

func codeOf(failure *provider.Error) string {
	if failure.Kind == provider.Unreachable {
		return protocol.CodeProviderUnreachable
	}
	return protocol.CodeProviderError
}

// dropSteer stages that a steer will never reach the model, and why.
func (t *thread) dropSteer(op protocol.OpEnvelope, reason string) {
	t.emitFor(op.SessionID, t.state.Turn.ID, protocol.TurnSteerDropped{OpID: op.OpID, Input: steerText(op), Reason: reason})
	t.settle(op)
}
