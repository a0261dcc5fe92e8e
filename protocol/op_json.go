package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

type wireOpEnvelope struct {
	OpID      string          `json:"op_id" op:"required"`
	ThreadID  string          `json:"thread_id" op:"required"`
	SessionID string          `json:"session_id" op:"required"`
	Op        json.RawMessage `json:"op" op:"required"`
}

type opKind struct {
	Kind string `json:"kind" op:"required"`
}

// MarshalJSON writes the envelope in canonical form.
func (e OpEnvelope) MarshalJSON() ([]byte, error) {
	op, err := EncodeOp(e.Op)
	if err != nil {
		return nil, err
	}
	return Marshal(wireOpEnvelope{e.OpID, e.ThreadID, e.SessionID, op})
}

// UnmarshalJSON reads an envelope strictly. An error names the field or kind at fault.
func (e *OpEnvelope) UnmarshalJSON(data []byte) error {
	var wire wireOpEnvelope
	if err := decodeStrict(data, &wire); err != nil {
		return err
	}
	op, err := DecodeOp(wire.Op)
	if err != nil {
		return err
	}
	*e = OpEnvelope{wire.OpID, wire.ThreadID, wire.SessionID, op}
	return nil
}

// EncodeOp writes an op in canonical form, so that equal ops give equal bytes.
func EncodeOp(op Op) ([]byte, error) {
	if op == nil {
		return nil, errors.New(`missing field "op"`)
	}
	return joinObjects(opKind{op.Kind()}, op)
}

// DecodeOp reads an op and fills in its defaults. It checks shapes alone;
// the engine judges the values when it admits the op.
func DecodeOp(data []byte) (Op, error) {
	fields, err := splitObject(data)
	if err != nil {
		return nil, fmt.Errorf("op: %w", err)
	}
	var head opKind
	if err := decodeFields(fields, reflect.ValueOf(&head).Elem()); err != nil {
		return nil, fmt.Errorf("op: %w", err)
	}
	defaults := opDefaults(head.Kind)
	if defaults == nil {
		return nil, fmt.Errorf("unknown op kind %.80q", head.Kind)
	}
	op := reflect.New(reflect.TypeOf(defaults)).Elem()
	op.Set(reflect.ValueOf(defaults))
	if err := decodeFields(fields, op); err != nil {
		return nil, fmt.Errorf("%s: %w", head.Kind, err)
	}
	return op.Interface().(Op), nil
}

// DecodeDynamicTool reads one item of SendMessage.DynamicTools.
func DecodeDynamicTool(data []byte) (DynamicTool, error) {
	var t DynamicTool
	err := decodeStrict(data, &t)
	return t, err
}
