package connect

import (
	"encoding/json"
	"errors"

	"github.com/reins/reins/internal/connect/catalog"
	"github.com/reins/reins/internal/connect/probe"
	"github.com/reins/reins/protocol"
)

// The scopes of keys. The last two are the hub's own.
const (
	scopeSession  = "session"
	scopeProject  = "project"
	scopeKernel   = "kernel"
	scopeLastUsed = "last-used"
	scopeServed   = "served"
)

// served is what a server said of its models. It is kept between runs, so
// that a turn knows its window without asking.
type served struct {
	BaseURL string                   `json:"baseUrl"`
	Kind    probe.Kind               `json:"kind,omitempty"`
	Models  map[string]catalog.Facts `json:"models,omitempty"`
}

// loadServed gives what is known of a target. It is only a cache, so a failure is logged.
func (h *Hub) loadServed(t *target) served {
	var s served
	if err := json.Unmarshal([]byte(h.servedText(t.ID)), &s); err != nil || s.BaseURL != t.base.URL {
		s = served{BaseURL: t.base.URL}
	}
	if s.Kind == "" {
		s.Kind = t.namedKind()
	}
	if s.Models == nil {
		s.Models = map[string]catalog.Facts{}
	}
	return s
}

func (h *Hub) servedText(id string) string {
	keys, err := h.options.Keys.Keys(scopeServed, id)
	if err != nil {
		h.options.Log.Warn("read what a connection serves", "connection", id, "error", err)
	}
	return keys["models"]
}

func (h *Hub) saveServed(id string, s served) {
	data, err := protocol.Marshal(s)
	if err == nil && string(data) != h.servedText(id) {
		err = h.options.Keys.SetKey(scopeServed, id, "models", new(string(data)))
	}
	if err != nil {
		h.options.Log.Warn("save what a connection serves", "connection", id, "error", err)
	}
}

// forget erases what is remembered of a connection, so that its id can be used again.
func (h *Hub) forget(id string) error {
	return errors.Join(
		h.options.Keys.SetKey(scopeServed, id, "models", nil),
		h.options.Keys.SetKey(scopeLastUsed, "", id, nil),
	)
}
