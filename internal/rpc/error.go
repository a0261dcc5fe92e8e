package rpc

import (
	"cmp"
	"errors"
	"maps"

	"github.com/reins/reins/protocol"
)

// Error is a failure with advice. A handler may return it wrapped, or return
// any other error, which then has no hint.
type Error struct {
	// Code is the JSON-RPC code; zero means protocol.RPCFailed.
	Code    int
	Message string
	// Hint names the caller's next move. It travels as data.hint.
	Hint string
	// Data holds further members of the error's data.
	Data map[string]any
}

// Error implements error.
func (e *Error) Error() string { return e.Message }

// Fail returns an Error with a message and a hint.
func Fail(message, hint string) error { return &Error{Message: message, Hint: hint} }

type wireError struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    map[string]any `json:"data,omitempty"`
}

func toWire(err error) wireError {
	wire := wireError{Code: protocol.RPCFailed, Message: err.Error(), Data: map[string]any{}}
	if e, ok := errors.AsType[*Error](err); ok {
		wire.Code = cmp.Or(e.Code, wire.Code)
		maps.Copy(wire.Data, e.Data)
		if e.Hint != "" {
			wire.Data["hint"] = e.Hint
		}
	}
	return wire
}
