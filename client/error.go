package client

import (
	"encoding/json"

	"github.com/reins/reins/protocol"
)

// Error is a failure that the core reported.
type Error struct {
	// Code is one of the protocol.RPC codes.
	Code    int    `json:"code"`
	Message string `json:"message"`
	// Hint names the next move, if there is one.
	Hint string `json:"-"`
	// Data is the JSON-RPC error's data, as sent.
	Data json.RawMessage `json:"data,omitempty"`
	// Event is the envelope of the error event, if the failure is a refused op.
	Event *protocol.EventEnvelope `json:"-"`
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// Unwrap returns the [protocol.Error] of a refused op, for errors.As.
func (e *Error) Unwrap() error {
	if e.Event == nil {
		return nil
	}
	refusal, _ := e.Event.Event.(error)
	return refusal
}

// UnmarshalJSON reads a JSON-RPC error object.
func (e *Error) UnmarshalJSON(data []byte) error {
	type fields Error
	if err := json.Unmarshal(data, (*fields)(e)); err != nil {
		return err
	}
	var known struct {
		Hint  string                  `json:"hint"`
		Event *protocol.EventEnvelope `json:"event"`
	}
	if json.Unmarshal(e.Data, &known) == nil { // data may be anything, or absent
		e.Hint, e.Event = known.Hint, known.Event
	}
	return nil
}
