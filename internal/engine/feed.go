package engine

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reins/reins/internal/store"
)

const (
	// maxInboxBytes bounds what a slow reader holds in memory. Past it, the reader goes to the store.
	maxInboxBytes = 256 << 10
	pageSize      = 256
)

// A feed reads a thread's log from a position of its own, so a slow reader
// neither stalls a turn nor misses an event. One goroutine may read it.
type feed struct {
	thread *thread
	wake   chan struct{}
	// finished means that no more events will be announced.
	finished atomic.Bool

	mu     sync.Mutex
	cursor uint64
	// behind means that the next events must come from the store.
	behind bool
	inbox  []store.Event
	bytes  int
}

// follow returns a feed of the events after since. The thread need not exist
// yet. Following a thread that was shut down opens it to ops again.
func (e *Engine) follow(threadID string, since uint64) *feed {
	t := e.open(threadID)
	f := &feed{thread: t, cursor: since, behind: true, wake: make(chan struct{}, 1)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.feeds = append(t.feeds, f)
	if t.stopper == nil {
		t.stopping = false
	}
	t.watchForOwner()
	return f
}

// Close ends the feed.
func (f *feed) Close() {
	t := f.thread
	t.mu.Lock()
	t.feeds = slices.DeleteFunc(t.feeds, func(other *feed) bool { return other == f })
	t.mu.Unlock()
	t.engine.drop(t)
}

// Next waits for the next events, in order and each once. After finish it
// gives those that are left, and then io.EOF.
func (f *feed) Next(ctx context.Context) ([]store.Event, error) {
	for ctx.Err() == nil {
		finished := f.finished.Load()
		events, since, behind := f.take()
		if len(events) == 0 && behind {
			var err error
			if events, err = f.catchUp(since); err != nil {
				return nil, err
			}
		}
		if len(events) > 0 {
			return events, nil
		}
		if !behind && finished {
			return nil, io.EOF
		}
		if !behind {
			select {
			case <-f.wake:
			case <-ctx.Done():
			}
		}
	}
	return nil, ctx.Err()
}

// take empties the inbox up to the first gap.
func (f *feed) take() (events []store.Event, cursor uint64, behind bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.inbox) > 0 && !f.behind {
		event := f.inbox[0]
		f.inbox, f.bytes = f.inbox[1:], f.bytes-len(event.Data)
		f.behind = event.Seq > f.cursor+1
		if event.Seq == 0 || event.Seq == f.cursor+1 {
			events, f.cursor = append(events, event), max(f.cursor, event.Seq)
		}
	}
	if len(f.inbox) == 0 {
		f.inbox = nil // frees the events already taken
	}
	return events, f.cursor, f.behind
}

func (f *feed) catchUp(since uint64) ([]store.Event, error) {
	page, err := f.thread.engine.store.Events(f.thread.id, since, pageSize)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.behind = len(page) == pageSize; len(page) > 0 {
		f.cursor = page[len(page)-1].Seq
	}
	return page, err
}

// announce hands stored events to every feed. It never waits for a reader.
func (t *thread) announce(events ...store.Event) {
	if len(events) == 0 {
		return
	}
	t.announced = max(t.announced, events[len(events)-1].Seq)
	for _, f := range t.feeds {
		f.offer(events)
	}
}

func (f *feed) offer(events []store.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, event := range events {
		if f.bytes > maxInboxBytes && event.Seq != 0 { // the gap sends the reader to the store
			f.inbox = slices.DeleteFunc(f.inbox, func(e store.Event) bool { return e.Seq != 0 })
			f.bytes = 0
		}
		f.inbox, f.bytes = append(f.inbox, event), f.bytes+len(event.Data)
	}
	f.rouse()
}

func (f *feed) finish() {
	f.finished.Store(true)
	f.rouse()
}

func (f *feed) rouse() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// rewind starts the feed over, after its thread was deleted.
func (f *feed) rewind() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cursor, f.inbox, f.bytes = 0, nil, 0
}
