package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/protocol"
)

const (
	maxStreak = 100
	// A goal waits out maxFaults failed turns in a row. The first wait is
	// faultPatience times a retry's, and each later one twice the last.
	maxFaults      = 12
	maxFirstFaults = 2
	faultPatience  = 30
	maxFaultWait   = 10 * time.Minute
	countdownEvery = 15 * time.Second
)

// given is the authority that the user last chose. A continuation stays within
// it, whatever another's message has made of the thread's mode since.
type given struct {
	Plan  bool     `json:"plan,omitempty"`
	Tools []string `json:"tools"`
}

// pursue runs a continue_goal op: one more turn toward the goal, if it is still active.
func (j *job) pursue(ctx context.Context) error {
	j.waitOutFault(ctx)
	var message protocol.SendMessage
	j.locked(func(t *thread) {
		switch g := &t.state.Goal; {
		case j.interrupted:
		case !g.active():
			t.emit(protocol.Status{Message: "There is no active goal to continue."})
		case t.draining():
			t.emit(protocol.Status{Message: "reins is shutting down, so the goal waits to be resumed."})
		case time.Now().Before(t.retryAt): // other work came during the wait
			t.queueContinuation(j.SessionID)
		case g.spent():
			t.moveGoal(j.SessionID, protocol.GoalPaused, protocol.PauseBudget)
		case g.Streak >= maxStreak:
			t.moveGoal(j.SessionID, protocol.GoalPaused, protocol.PauseBackoff)
		default:
			g.Streak++
			g.Continuations++
			t.announceGoal(j.SessionID)
			j.pursued, j.added = *g, g.statement()
			message = protocol.SendMessage{Mode: t.state.Mode, AllowedTools: t.state.Given.Tools, Provenance: g.Provenance}
			if t.state.Given.Plan {
				message.Mode = protocol.ModePlan
			}
		}
	})
	if !j.pursued.exists() {
		return nil
	}
	return j.converse(ctx, message)
}

// waitOutFault counts down to the goal's next try. It gives way to any other work.
func (j *job) waitOutFault(ctx context.Context) {
	var told time.Time
	for {
		var left time.Duration
		j.locked(func(t *thread) {
			if t.state.Goal.Faults == 0 {
				t.retryAt = time.Time{}
			} else if t.state.Goal.active() && len(t.queue) == 0 && !t.draining() {
				left = time.Until(t.retryAt)
			}
		})
		if left <= 0 {
			return
		}
		if time.Since(told) >= countdownEvery {
			told = time.Now()
			j.status(fmt.Sprintf("The provider is failing; the goal goes on in %s.", left.Round(time.Second)))
		}
		select {
		case <-time.After(min(left, time.Second/2)):
		case <-ctx.Done():
			return
		}
	}
}

// overBudget reports that a continuation has used up its goal's tokens, and so makes no further call.
func (t *turn) overBudget() (over bool) {
	t.locked(func(th *thread) { over = t.pursued.exists() && th.state.Goal.active() && th.state.Goal.spent() })
	return over
}

// outlasts reports whether the goal waits for a fault to pass. A provider that
// has never answered it may be a wrong address, and gets less patience.
func (g goal) outlasts(fault *provider.Error) bool {
	passing := fault.Kind == provider.Unreachable || fault.Kind == provider.RateLimited
	return passing && g.Faults < maxFaults && (g.Tokens > 0 || g.Faults < maxFirstFaults)
}

// followUp decides what the end of the running job means for the goal.
func (t *thread) followUp(err error) {
	j, g := t.job, &t.state.Goal
	modelTurn := j.Op.IsSendMessage() && t.state.Turn.ID != ""
	if !g.active() || !modelTurn && !j.pursued.exists() {
		return
	}
	fault, _ := errors.AsType[*provider.Error](err)
	stop, _ := errors.AsType[protocol.Error](err)
	switch {
	case j.interrupted:
	case stop.Code == protocol.CodeLimitReached:
		g.Status, g.Note = protocol.GoalPaused, protocol.PauseBudget
	case err == nil:
		g.Faults = 0
		t.queueContinuation(j.SessionID)
	case fault != nil && g.outlasts(fault):
		wait := faultPatience * cmp.Or(j.backoff, provider.DefaultBackoff) << g.Faults
		t.retryAt = time.Now().Add(min(max(wait, fault.RetryAfter), maxFaultWait))
		g.Faults++
		t.queueContinuation(j.SessionID)
	default:
		g.Status, g.Note = protocol.GoalBlocked, err.Error()
	}
	t.announceGoal(j.SessionID)
}
