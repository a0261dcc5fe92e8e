package engine

import (
	"context"
	"errors"

	"github.com/reins/reins/internal/store"
)

// stop refuses further ops, and has advance emit shutdown_complete once accepted work is done.
func (t *thread) stop(sessionID string) {
	t.stopping, t.stopper = true, &sessionID
	t.refuseWait()
}

// draining reports that nobody is left to answer an approval or run a dynamic tool.
func (t *thread) draining() bool { return t.stopping || t.engine.closing.Load() }

// stop shuts a thread down as the shutdown op does, waits for that, and returns
// its last seq. It returns 0 for a thread that is not stored or that another process owns.
// With now, it interrupts the running job and leaves the queue for the thread's next use.
func (e *Engine) stop(ctx context.Context, threadID, sessionID string, now bool) (last uint64, err error) {
	err = e.with(threadID, func(t *thread) error {
		if !t.stopping {
			if err := t.own(); err != nil {
				return err
			}
			if !t.exists() {
				return t.release()
			}
			t.stop(sessionID)
		}
		if t.journal != nil {
			if now {
				t.queue = nil
				t.interrupt()
			}
			if err := t.advance(); err != nil {
				return err
			}
		}
		err := t.awaitIdle(ctx)
		last = t.announced
		return err
	})
	if errors.Is(err, store.ErrBusy) {
		return 0, nil
	}
	return last, err
}

func (t *thread) awaitIdle(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.rested.Broadcast()
	})()
	for t.job != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		t.rested.Wait()
	}
	return nil
}
