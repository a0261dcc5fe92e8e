package rpc

import (
	"context"
	"encoding/json"

	"github.com/reins/reins/protocol"
)

type okResult struct {
	OK bool `json:"ok"`
}

type versionResult struct {
	Version  string `json:"version" doc:"release of reins"`
	Protocol int    `json:"protocol" doc:"revision of the op and event protocol"`
}

type schemaParams struct {
	Namespace string `json:"namespace,omitempty" doc:"only the methods of this namespace"`
	Function  string `json:"function,omitempty" doc:"only the methods with this function"`
}

type cancelParams struct {
	ID json.RawMessage `json:"id" doc:"JSON-RPC id of the call"`
}

func (r *Registry) registerBuiltins() {
	r.Namespace("core", "The registry itself.")
	Handle(r, "core/ping", "Check that the core answers.", func(context.Context, struct{}) (okResult, error) {
		return okResult{true}, nil
	})
	Handle(r, "core/version", "Report the release and the protocol revision.", func(context.Context, struct{}) (versionResult, error) {
		return versionResult{r.version, protocol.Version}, nil
	})
	Handle(r, "core/schema", "Describe every method and namespace.", func(_ context.Context, p schemaParams) (protocol.Schema, error) {
		return r.schema(p.Namespace, p.Function), nil
	})
	Handle(r, "core/cancel", "Stop a call that this session has in flight; ok is false if there is none.", cancelCall)

	r.Namespace("ui", "Forms that a method asks the user to fill in.")
	Handle(r, "ui/resolve", "Answer a parked form, and get the method's result or its next form.", resolve, Ordered)
}

func cancelCall(ctx context.Context, p cancelParams) (okResult, error) {
	s := SessionFrom(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.calls[string(p.ID)]
	if c != nil {
		c.cancel(context.Canceled)
	}
	return okResult{c != nil}, nil
}
