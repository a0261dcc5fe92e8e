package connect

import (
	"context"
	"time"

	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

// How often, while a picker is open, local servers are looked for and connections are asked again.
const (
	discoverEvery = 4 * time.Second
	ensureEvery   = 30 * time.Second
)

type watchParams struct {
	On        bool   `json:"on" doc:"a picker is open"`
	ThreadID  string `json:"thread_id,omitempty" doc:"default: the session's thread"`
	Workspace string `json:"workspace,omitempty" doc:"default: the thread's"`
}

// watch starts or ends a session's one watch. It also ends with the session.
func (h *Hub) watch(ctx context.Context, p watchParams) (done, error) {
	session := rpc.SessionFrom(ctx)
	h.unwatch(session)
	if !p.On {
		return done{true}, nil
	}
	at, err := h.place(ctx, p.ThreadID, p.Workspace)
	if err != nil {
		return done{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	watching, stop := context.WithCancel(h.ctx)
	unhook := context.AfterFunc(session.Context(), func() { h.unwatch(session) })
	h.watchers[session] = func() { stop(); unhook() }
	h.spawn(func() { h.keepFresh(watching, at) })
	return done{true}, nil
}

func (h *Hub) unwatch(session *rpc.Session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if stop := h.watchers[session]; stop != nil {
		stop()
		delete(h.watchers, session)
	}
}

func (h *Hub) keepFresh(ctx context.Context, at place) {
	ticker := time.NewTicker(discoverEvery)
	defer ticker.Stop()
	for maxAge := time.Duration(0); ctx.Err() == nil; maxAge = ensureEvery {
		// An edit by hand, or by another process, shows while the picker is open.
		if cfg, err := h.options.Config.Load(at.workspace); err == nil && cfg != at.cfg {
			at.cfg = cfg
			h.Changed()
		}
		h.refresh(ctx, at, maxAge)
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// refresh looks for local servers, and starts each connection whose report is
// older than maxAge. It gives the attempts, and does not wait for them.
func (h *Hub) refresh(ctx context.Context, at place, maxAge time.Duration) []<-chan struct{} {
	keys, _ := h.keysInForce(ctx, at) // the snapshot reports a failure
	var attempts []<-chan struct{}
	for _, c := range h.listed(at.cfg, keys[protocol.KeyConnection]) {
		attempts = append(attempts, h.start(c, maxAge))
	}
	h.discover(ctx, at.cfg)
	return attempts
}
