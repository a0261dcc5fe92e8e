package engine

import "time"

// The store is read every busyPoll for a thread that another process is working
// on and, with Options.FollowOthers, every quietPoll for one that it may take up.
const (
	busyPoll  = 200 * time.Millisecond
	quietPoll = time.Second
)

// watchOwner keeps the feeds supplied while another process works on the thread,
// since that process cannot wake them. It stops once the thread is quiet.
func (t *thread) watchOwner() { t.pollAfter(busyPoll) }

// watchForOwner has the feeds notice a turn that another process starts later.
func (t *thread) watchForOwner() {
	if t.engine.opts.FollowOthers {
		t.pollAfter(quietPoll)
	}
}

func (t *thread) pollAfter(wait time.Duration) {
	if t.watching {
		return
	}
	t.watching = true
	t.engine.open(t.id)
	time.AfterFunc(wait, func() {
		defer t.engine.drop(t)
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.watching = false; len(t.feeds) == 0 || t.engine.closing.Load() {
			return
		}
		if err := t.pollOwner(); err != nil {
			t.engine.opts.Log.Info("cannot follow another process's turn", "thread", t.id, "error", err)
		}
		t.watchForOwner()
	})
}

func (t *thread) pollOwner() error {
	if t.journal != nil {
		return nil
	}
	row, err := t.engine.rowOrNew(t.id)
	if err != nil {
		return err
	}
	if row.LastSeq > t.announced {
		last, err := t.engine.store.Events(t.id, row.LastSeq-1, 1)
		t.announce(last...) // the gap before it sends each reader to the store
		t.watchOwner()
		return err
	}
	s, err := stateOf(row)
	if err != nil || s.Turn.ID == "" {
		return err
	}
	// A silent turn's owner may have died. If it has not, mend goes on watching.
	return t.mend()
}
