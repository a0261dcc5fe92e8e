package engine

import "time"

// ownerPoll is how often the store is read for a thread that another process is working on.
const ownerPoll = 200 * time.Millisecond

// watchOwner keeps the feeds supplied while another process works on the
// thread, since that process cannot wake them. It stops once the thread is
// quiet, so an idle client costs nothing.
func (t *thread) watchOwner() {
	if t.watching {
		return
	}
	t.watching = true
	t.engine.open(t.id)
	time.AfterFunc(ownerPoll, func() {
		defer t.engine.drop(t)
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.watching = false; len(t.feeds) == 0 || t.journal != nil || t.engine.closing.Load() {
			return
		}
		if err := t.pollOwner(); err != nil {
			t.engine.opts.Log.Info("cannot follow another process's turn", "thread", t.id, "error", err)
		}
	})
}

func (t *thread) pollOwner() error {
	row, err := t.engine.store.Thread(t.id)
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
