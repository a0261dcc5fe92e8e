package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

type wireEventEnvelope struct {
	Seq       uint64          `json:"seq"`
	ThreadID  string          `json:"thread_id"`
	SessionID string          `json:"session_id"`
	TurnID    *string         `json:"turn_id"`
	Event     json.RawMessage `json:"event"`
	TS        int64           `json:"ts"`
}

type eventHead struct {
	Event     string `json:"event"`
	ThreadID  string `json:"thread_id"`
	SessionID string `json:"session_id"`
}

// MarshalJSON writes the envelope in canonical form.
func (e EventEnvelope) MarshalJSON() ([]byte, error) {
	wire := wireEventEnvelope{Seq: e.Seq, ThreadID: e.ThreadID, SessionID: e.SessionID, TS: e.TS}
	if e.TurnID != "" {
		wire.TurnID = &e.TurnID
	}
	var err error
	switch event := e.Event.(type) {
	case nil:
		err = errors.New(`missing field "event"`)
	case UnknownEvent:
		wire.Event = event.Raw
	default:
		wire.Event, err = joinObjects(eventHead{event.Name(), e.ThreadID, e.SessionID}, event)
	}
	if err != nil {
		return nil, err
	}
	return Marshal(wire)
}

// UnmarshalJSON reads an envelope. It drops unknown keys, and reads an unknown
// event as an UnknownEvent.
func (e *EventEnvelope) UnmarshalJSON(data []byte) error {
	var wire wireEventEnvelope
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	event, err := decodeEvent(wire.Event)
	if err != nil {
		return fmt.Errorf("event %d: %w", wire.Seq, err)
	}
	*e = EventEnvelope{Seq: wire.Seq, ThreadID: wire.ThreadID, SessionID: wire.SessionID, Event: event, TS: wire.TS}
	if wire.TurnID != nil {
		e.TurnID = *wire.TurnID
	}
	return nil
}

func decodeEvent(data json.RawMessage) (Event, error) {
	var head eventHead
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	for _, zero := range Events() {
		if zero.Name() != head.Event {
			continue
		}
		into := reflect.New(reflect.TypeOf(zero))
		if err := json.Unmarshal(data, into.Interface()); err != nil {
			return nil, err
		}
		if delta, ok := into.Interface().(*ResponseDelta); ok && delta.Channel == "" {
			delta.Channel = ChannelText
		}
		return into.Elem().Interface().(Event), nil
	}
	return UnknownEvent{Kind: head.Event, Raw: data}, nil
}
