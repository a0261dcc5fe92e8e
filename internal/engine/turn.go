package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/internal/tool"
	"github.com/reins/reins/protocol"
)

const maxModelCalls = 1000

// turn is a job that talks to a model.
type turn struct {
	*job
	message protocol.SendMessage
	// model is the route, frozen for every call and retry of the turn.
	model provider.Model
	box   *toolbox
	// tools holds the thread's and the message's own, allowed or not, by name.
	tools map[string]tool.Tool
	conversation
	// meta is the message's <turn_meta>.
	meta string
	// window is the model's context window, or less once the provider has refused a request as too long.
	window int
	// overflowed reports such a refusal of the present history, and cannotCompact a compaction that failed.
	overflowed, cannotCompact bool
	// asking admits one approval at a time.
	asking  chan struct{}
	repeats repeats
	// sendBacks counts the times in a row that a Stop hook has kept the turn going.
	sendBacks int
	// stop is why the turn must end before its next step.
	stop   atomic.Pointer[error]
	safety safety
	// tasks counts the sub-agents started under the turn, at any depth.
	tasks atomic.Int32
}

// converse runs a message's turn.
func (j *job) converse(ctx context.Context, message protocol.SendMessage) error {
	t, err := j.begin(ctx, message)
	if err != nil {
		return err
	}
	defer t.seal(ctx)
	return t.loop(ctx)
}

// loop alternates model and tools until neither has more to say.
func (t *turn) loop(ctx context.Context) error {
	for range maxModelCalls {
		if err := cmp.Or(ctx.Err(), t.halted()); err != nil || t.overBudget() {
			return err
		}
		t.admitSteers(ctx)
		reply, err := t.askWithRoom(ctx)
		if err != nil {
			return err
		}
		t.runCalls(ctx, reply.Calls)
		if len(reply.Calls) == 0 && !t.sentBack(ctx, reply.Text) && t.finishIfIdle() {
			return nil
		}
	}
	return fmt.Errorf("the turn reached the limit of %d model calls; send a message to go on", maxModelCalls)
}

// halt ends the turn and its sub-agents' before their next step. The first reason stands.
func (t *turn) halt(reason error) { t.stop.CompareAndSwap(nil, &reason) }

func (t *turn) halted() error {
	if reason := t.stop.Load(); reason != nil {
		return *reason
	}
	if t.parent != nil {
		return t.parent.turn.halted()
	}
	return nil
}

// admitSteers adds the waiting steers to the history, in arrival order.
func (t *turn) admitSteers(ctx context.Context) {
	var waiting []protocol.OpEnvelope
	t.locked(func(*thread) { waiting = t.steers })
	for _, op := range waiting {
		added, refusal := t.screen(ctx, steerText(op))
		t.locked(func(th *thread) {
			if t.steers = t.steers[1:]; refusal != nil {
				th.emit(protocol.Status{Message: refusal.Error()})
				th.dropSteer(op, protocol.CodeBlockedByHook)
				return
			}
			t.record(th, entry{Message: provider.Message{Role: provider.User, Text: steerText(op)}, Context: added})
			th.emitFor(op.SessionID, th.state.Turn.ID, protocol.TurnSteered{OpID: op.OpID, Input: steerText(op)})
			th.settle(op)
		})
	}
}

func steerText(op protocol.OpEnvelope) string {
	return strings.TrimSpace(op.Op.(protocol.Steer).Content)
}

// finishIfIdle closes the turn to steers, unless one is waiting.
func (t *turn) finishIfIdle() (idle bool) {
	t.locked(func(*thread) {
		idle = len(t.steers) == 0
		t.steerable = !idle
	})
	return idle
}

// record stages an entry and adds it to the conversation. It returns the entry's id.
func (t *turn) record(th *thread, e entry) string {
	t.add(e)
	return th.record(e)
}
