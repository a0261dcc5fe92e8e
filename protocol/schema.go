package protocol

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Schema is the reply of core/schema: every controller, sorted by name.
type Schema struct {
	Methods    List[Method]    `json:"methods"`
	Namespaces List[Namespace] `json:"namespaces"`
}

// Namespace is a group of controllers.
type Namespace struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Method describes one controller.
type Method struct {
	// Method is the JSON-RPC name: the namespace, a slash and the function.
	Method      string      `json:"method"`
	Namespace   string      `json:"namespace"`
	Function    string      `json:"function"`
	Description string      `json:"description"`
	Inputs      List[Field] `json:"inputs"`
	Outputs     List[Field] `json:"outputs"`
	// Bare reports that the result is the only output itself, not an object that holds it.
	Bare bool `json:"bare,omitempty"`
}

// Field is an input, an output or a member of an object.
type Field struct {
	Name     string `json:"name"`
	Type     Type   `json:"ty"`
	Comment  string `json:"comment"`
	Required bool   `json:"required"`
	// Secret asks clients to mask the value and keep it out of history.
	Secret bool `json:"secret,omitempty"`
}

// Type is the shape of a value. On the wire a scalar is its kind, as in
// "Bool", and the others are an object, as in {"Array":"String"}.
type Type struct {
	Kind string
	// Elem is what a TypeArray, TypeMap or TypeOption holds.
	Elem *Type
	// Variants are the values of a TypeEnum.
	Variants []string
	// Fields are the members of a TypeObject.
	Fields []Field
	// Name is the enclosing type that a TypeRef stands for.
	Name string
}

// The kinds of a Type.
const (
	TypeBool   = "Bool"
	TypeI64    = "I64"
	TypeU64    = "U64"
	TypeF64    = "F64"
	TypeString = "String"
	TypeJSON   = "Json"
	TypeBytes  = "Bytes"
	TypeArray  = "Array"
	TypeMap    = "Map"
	TypeOption = "Option"
	TypeEnum   = "Enum"
	TypeObject = "Object"
	TypeRef    = "Ref"
)

type wireType struct {
	Variants *List[string] `json:"variants,omitempty"`
	Fields   *List[Field]  `json:"fields,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (t Type) MarshalJSON() ([]byte, error) {
	var inner any
	switch t.Kind {
	case TypeArray, TypeMap, TypeOption:
		inner = t.Elem
	case TypeEnum:
		inner = wireType{Variants: (*List[string])(&t.Variants)}
	case TypeObject:
		inner = wireType{Fields: (*List[Field])(&t.Fields)}
	case TypeRef:
		inner = t.Name
	default:
		return Marshal(t.Kind)
	}
	return Marshal(map[string]any{t.Kind: inner})
}

// UnmarshalJSON implements json.Unmarshaler. A kind that it does not know keeps only its name.
func (t *Type) UnmarshalJSON(data []byte) error {
	*t = Type{}
	if len(data) > 0 && data[0] == '"' {
		err := json.Unmarshal(data, &t.Kind)
		if t.Kind == TypeArray || t.Kind == TypeMap || t.Kind == TypeOption {
			return fmt.Errorf("the type %s does not say what it holds", t.Kind)
		}
		return err
	}
	var wire map[string]json.RawMessage
	if err := json.Unmarshal(data, &wire); err != nil || len(wire) != 1 {
		return fmt.Errorf("want a type, got %.40s", data)
	}
	for kind := range wire {
		t.Kind = kind
	}
	switch inner := wire[t.Kind]; t.Kind {
	case TypeArray, TypeMap, TypeOption:
		t.Elem = new(Type)
		return json.Unmarshal(inner, t.Elem)
	case TypeEnum, TypeObject:
		return json.Unmarshal(inner, &wireType{(*List[string])(&t.Variants), (*List[Field])(&t.Fields)})
	case TypeRef:
		return json.Unmarshal(inner, &t.Name)
	}
	return nil
}

// String names the type for people, as in "list of string" or "a|b".
func (t Type) String() string {
	switch t.Kind {
	case TypeArray:
		return "list of " + t.Elem.String()
	case TypeMap:
		return "map of " + t.Elem.String()
	case TypeOption:
		return t.Elem.String()
	case TypeEnum:
		return strings.Join(t.Variants, "|")
	case TypeRef:
		return t.Name
	default:
		return strings.ToLower(t.Kind)
	}
}

// The codes of a JSON-RPC error.
const (
	RPCParseError     = -32700
	RPCInvalidRequest = -32600
	RPCUnknownMethod  = -32601
	RPCInvalidParams  = -32602
	RPCInternalError  = -32603
	// RPCFailed is a controller's own failure.
	RPCFailed = -32000
)
