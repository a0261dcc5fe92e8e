package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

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
	// parent is set on a sub-agent's job, and pursued on a continuation's.
	parent  *delegation
	pursued goal
	// added is what reins adds to the job's message.
	added string
	// backoff is the wait before a first retry on the turn's route.
	backoff time.Duration

	// Guarded by the thread's mutex.
	steerable, interrupted bool
	steers                 []protocol.OpEnvelope
	wait                   *wait
	// charged is the time up to which a goal has been charged for the job.
	charged time.Time
}

// start runs an op from the queue, or a sub-agent's task.
func (t *thread) start(op protocol.OpEnvelope, parent *delegation) {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{OpEnvelope: op, thread: t, workspace: t.row.Workspace, cancel: cancel, parent: parent, charged: t.engine.opts.Now()}
	j.steerable = op.Op.IsSendMessage() || isContinuation(op)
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
		if parent != nil {
			parent.done <- err
		}
	}()
}

func (j *job) run(ctx context.Context) error {
	switch op := j.Op.(type) {
	case protocol.SendMessage:
		return j.converse(ctx, op)
	case protocol.ContinueGoal:
		return j.pursue(ctx)
	case protocol.RunShellCommand:
		return j.userShell(ctx, op)
	case protocol.PreviewOutboundRequest:
		return j.preview(ctx, op)
	case protocol.CompactContext:
		return j.compactContext(ctx, op)
	case protocol.Undo, protocol.Redo:
		j.rewind(ctx)
		return nil // its event says how it ended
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
	code := codeOf(err)
	if err != nil && t.state.Turn.ID == "" {
		code = cmp.Or(code, protocol.CodeRouteUnavailable)
	}
	if code != "" {
		t.emit(protocol.Error{Message: err.Error(), Code: code, OpID: t.job.OpID})
	}
	t.followUp(err)
	if t.state.Turn.ID == "" {
		t.settle(t.job.OpEnvelope)
	} else {
		t.closeTurn(status, reason)
	}
	t.job = nil
	_ = t.advance() // commit reports its own failure
	t.rested.Broadcast()
}

// codeOf returns the code of the error event that a job's failure calls for, or "".
func codeOf(err error) string {
	failure, ok := errors.AsType[*provider.Error](err)
	switch {
	case !ok:
		own, _ := errors.AsType[protocol.Error](err)
		return own.Code
	case failure.Kind == provider.Unreachable:
		return protocol.CodeProviderUnreachable
	}
	return protocol.CodeProviderError
}

// dropSteer stages that a steer will never reach the model, and why.
func (t *thread) dropSteer(op protocol.OpEnvelope, reason string) {
	t.emitFor(op.SessionID, t.state.Turn.ID, protocol.TurnSteerDropped{OpID: op.OpID, Input: steerText(op), Reason: reason})
	t.settle(op)
}
