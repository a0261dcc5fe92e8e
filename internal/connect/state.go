package connect

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"time"

	"github.com/reins/reins/protocol"
)

// coalesce is how long changes gather before clients hear of them.
const coalesce = 15 * time.Millisecond

// stateKey tells apart two definitions of one id, as two workspaces may have.
// An edit to a connection's settings thus starts it afresh.
type stateKey struct{ id, driver, settings, workspace string }

func (c Conn) stateKey() stateKey {
	settings, _ := json.Marshal(c.Settings) // they were decoded from JSON
	return stateKey{c.ID, c.Driver, string(settings), c.Workspace}
}

// status is what a connection last reported. Its parts are replaced, never changed.
type status struct {
	readyState string
	err        error
	live       protocol.Live
}

func (s status) message() string {
	if s.err == nil {
		return ""
	}
	return s.err.Error()
}

type state struct {
	status
	checked time.Time
	// running is closed when the attempt under way ends. It is nil if there is none.
	running chan struct{}
}

func (h *Hub) status(c Conn) status {
	if r := h.resident(c.Driver); r != nil {
		readyState, live, err := r.Report(c)
		return status{readyState, err, live}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.states[c.stateKey()]; s != nil {
		return s.status
	}
	return status{}
}

// stateOf gives a connection's state, making it if need be. The caller holds h.mu.
func (h *Hub) stateOf(c Conn) *state {
	key := c.stateKey()
	if h.states[key] == nil {
		h.states[key] = &state{}
	}
	return h.states[key]
}

// ensure starts a connection, or joins the attempt under way, and waits for its report.
func (h *Hub) ensure(ctx context.Context, c Conn) (status, error) {
	if err := wait(ctx, h.start(c, 0)); err != nil {
		return status{}, err
	}
	s := h.status(c)
	return s, s.err
}

// ensureAll ensures connections side by side. Their failures are in their reports.
func (h *Hub) ensureAll(ctx context.Context, conns []Conn) error {
	var attempts []<-chan struct{}
	for _, c := range conns {
		attempts = append(attempts, h.start(c, 0))
	}
	return wait(ctx, attempts...)
}

func wait(ctx context.Context, attempts ...<-chan struct{}) error {
	for _, done := range attempts {
		if done == nil {
			continue
		}
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// start begins an attempt in the background, unless the last report is younger
// than maxAge. It gives the channel of the attempt under way, or nil.
func (h *Hub) start(c Conn, maxAge time.Duration) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.stateOf(c)
	if s.running != nil || time.Since(s.checked) < maxAge || !h.spawn(func() { h.attempt(c, s) }) {
		return s.running
	}
	s.running = make(chan struct{})
	if s.readyState == "" {
		h.update(s, status{readyState: protocol.StateBootstrapping})
	}
	return s.running
}

func (h *Hub) attempt(c Conn, s *state) {
	next := status{readyState: protocol.StateReady}
	driver, err := h.driver(c.Driver)
	if err == nil {
		next.live, err = driver.Ensure(h.ctx, c)
	}
	if err != nil {
		next.readyState, next.err = protocol.StateFailed, err
		h.options.Log.Info("connection failed", "connection", c.ID, "error", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.update(s, next)
	close(s.running)
	s.checked, s.running = time.Now(), nil
}

// record notes how a model call on a connection went: a failure sticks, and a
// success clears one.
func (h *Hub) record(c Conn, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.stateOf(c)
	next := s.status
	_, refused := errors.AsType[authError](err)
	switch {
	case refused:
		next.readyState, next.err, next.live.Auth = protocol.StateFailed, err, protocol.NeedsAuth
	case err != nil:
		next.readyState, next.err = protocol.StateFailed, err
	case s.err != nil:
		next.readyState, next.err, next.live.Auth = protocol.StateReady, nil, ""
	}
	h.update(s, next)
}

// outdate makes the next turn that needs a default model ask the server again.
func (h *Hub) outdate(c Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.stateOf(c)
	s.live.DefaultModel, s.checked = "", time.Time{}
}

// update replaces a report, and tells clients if it differs. The caller holds h.mu.
func (h *Hub) update(s *state, next status) {
	if s.readyState != next.readyState || s.message() != next.message() || !reflect.DeepEqual(s.live, next.live) {
		h.changedLocked()
	}
	s.status = next
}

// reset forgets what a connection reported, once its credentials have changed.
func (h *Hub) reset(id string) {
	h.stopResidents(id)
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.states, func(key stateKey, _ *state) bool { return key.id == id })
	h.changedLocked()
}

// Changed tells clients, soon and once for a burst, that a new snapshot would differ.
func (h *Hub) Changed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.changedLocked()
}

func (h *Hub) changedLocked() {
	if h.announce == nil || h.announcing {
		return
	}
	announce := h.announce
	h.announcing = h.spawn(func() {
		select {
		case <-time.After(coalesce):
		case <-h.ctx.Done():
			return
		}
		h.mu.Lock()
		h.announcing = false
		h.mu.Unlock()
		announce()
	})
}
