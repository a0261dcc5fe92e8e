package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/protocol"
)

// route finds the model for a message. A sub-agent shares its parent's.
func (j *job) route(ctx context.Context, message protocol.SendMessage) (provider.Model, error) {
	if j.parent != nil {
		return j.parent.turn.model, nil
	}
	return j.resolve(ctx, message.ModelProvider, message.Model, false)
}

// resolve finds the route for the given connection and model. What is left out
// comes from the thread, but a connection alone means its default model.
func (j *job) resolve(ctx context.Context, connection, model *string, offline bool) (provider.Model, error) {
	e := j.thread.engine
	keys, err := e.store.Keys(store.SessionScope, j.ThreadID)
	if err != nil {
		return nil, err
	}
	choice := provider.Choice{
		Workspace: j.workspace, Effort: keys[protocol.KeyEffort], Offline: offline,
		Connection: strings.TrimSpace(deref(connection)), Model: strings.TrimSpace(deref(model)),
	}
	if choice.Connection == "" {
		choice.Connection, choice.Model = keys[protocol.KeyConnection], cmp.Or(choice.Model, keys[protocol.KeyModel])
	}
	return e.opts.Router.Resolve(ctx, choice)
}

// setModel runs a set_model op.
func (j *job) setModel(ctx context.Context, op protocol.SetModel) error {
	model, err := j.resolve(ctx, op.ModelProvider, &op.Model, false)
	if err == nil {
		j.locked(func(t *thread) { t.setRoute(model.Route()) })
	}
	return err
}

// setRoute stages a route as the thread's own, and announces it if it is new.
func (t *thread) setRoute(route provider.Route) {
	t.batch.Keys = map[string]string{protocol.KeyConnection: route.Connection, protocol.KeyModel: route.Model}
	t.touch()
	if now := (protocol.RouteChanged{Connection: route.Connection, Model: route.Model, ContextWindow: route.ContextWindow}); now != t.state.Route {
		t.state.Route = now
		t.emit(now)
	}
}
