package engine

import (
	"context"

	"github.com/reins/reins/protocol"
)

// wait is a turn's open question to a client: an approval, a dynamic tool's call or a form.
type wait struct {
	// One of approvalID, callID and formID is set.
	approvalID, callID, formID string
	// keys are what approved_for_session grants.
	keys []string
	// answer is the op that settled the wait, and done is closed when one has.
	answer protocol.Op
	done   chan struct{}
}

const drainingReason = "reins is shutting down, so nobody can answer"

// waiting returns the thread's open question, or nil.
func (t *thread) waiting() *wait {
	if t.job == nil {
		return nil
	}
	return t.job.wait
}

// await announces a question and returns the op that answers it. It returns
// nil if the thread is shutting down or ctx ends first.
func (j *job) await(ctx context.Context, w *wait, question protocol.Event) (answer protocol.Op) {
	w.done = make(chan struct{})
	asked := false
	j.locked(func(t *thread) {
		if t.draining() || ctx.Err() != nil {
			close(w.done)
			return
		}
		j.wait, asked = w, true
		t.emit(question)
		_ = t.flush() // a failure cancels the job
	})
	select {
	case <-w.done:
	case <-ctx.Done():
	}
	// Taking the mutex also waits for the answer's own commit.
	j.locked(func(t *thread) {
		if j.wait == w {
			j.wait = nil
			if w.approvalID != "" {
				t.emit(protocol.ApprovalWithdrawn{ID: w.approvalID})
			}
		}
		if w.formID != "" && asked {
			t.emit(protocol.FormClosed{ID: w.formID})
		}
		answer = w.answer
	})
	return answer
}

// resume settles the open question. The first answer wins.
func (t *thread) resume(answer protocol.Op) {
	w := t.job.wait
	t.job.wait, w.answer = nil, answer
	close(w.done)
}

// refuseWait answers the open question with a refusal, for a shutdown.
func (t *thread) refuseWait() {
	switch w := t.waiting(); {
	case w == nil:
	case w.approvalID != "":
		t.decide(t.job.SessionID, protocol.ApprovalDecision{ID: w.approvalID, Decision: protocol.DecisionDenied, Reason: drainingReason})
	default:
		t.resume(nil)
	}
}
