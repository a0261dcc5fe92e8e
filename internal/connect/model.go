package connect

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reins/reins/internal/connect/catalog"
	"github.com/reins/reins/internal/connect/probe"
	"github.com/reins/reins/internal/provider"
)

// loadPatience is how long Ollama has to load a model, unless a timeout is set.
const loadPatience = 5 * time.Minute

// model is a provider's model that reports to the hub how its calls go.
type model struct {
	provider.Model
	target *target
	kind   probe.Kind

	measured sync.Once
	tooSmall error
}

// Stream implements provider.Model.
func (m *model) Stream(ctx context.Context, req provider.Request, body provider.Body, emit func(provider.Delta)) (provider.Reply, error) {
	m.measured.Do(func() { m.tooSmall = m.measureOllama(ctx) })
	if m.tooSmall != nil {
		return provider.Reply{}, m.tooSmall
	}
	reply, err := m.Model.Stream(ctx, req, body, emit)
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		m.explain(failure)
	} else if err == nil {
		m.target.driver.hub.record(m.target.Conn, nil)
	}
	return reply, err
}

// explain adds what the hub knows to a failure, and keeps those that are the connection's.
func (m *model) explain(failure *provider.Error) {
	t, h := m.target, m.target.driver.hub
	failure.Message = t.redact(failure.Message)
	switch failure.Kind {
	case provider.Auth:
		failure.Hint = t.authFix()
		h.record(t.Conn, t.authError(errors.New(failure.Message)))
	case provider.Unreachable:
		h.record(t.Conn, errors.New(failure.Error()))
	case provider.NotFound:
		if m.kind == probe.Ollama {
			failure.Hint = m.kind.ModelFix(m.Route().Model)
		}
		h.outdate(t.Conn)
	}
}

// measureOllama learns the window that Ollama serves, which it tells only once
// the model is loaded. The call that follows would have to load it anyway.
func (m *model) measureOllama(ctx context.Context) error {
	t, id := m.target, m.Route().Model
	if m.kind != probe.Ollama || t.contextWindow > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(m.Route().FirstByte, loadPatience))
	defer cancel()
	window := t.server(t.key).OllamaWindow(ctx, id)
	if window == 0 {
		return nil
	}
	known := t.driver.hub.loadServed(t)
	known.Models[id] = catalog.Facts{Window: window}
	t.driver.hub.saveServed(t.ID, known)
	return t.checkWindow(id, known)
}
