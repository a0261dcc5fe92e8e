package rpc_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

type scope struct {
	ThreadID string `json:"thread_id,omitempty"`
}

type echoParams struct {
	scope
	Name  string            `json:"name" doc:"who"`
	Key   string            `json:"key,omitempty" secret:"true"`
	Mode  string            `json:"mode,omitempty" enum:"plan,agent"`
	Count int8              `json:"count,omitempty"`
	Seq   uint64            `json:"seq,omitempty"`
	Heat  *float64          `json:"heat,omitempty"`
	On    bool              `json:"on,omitempty"`
	Rules []protocol.Rule   `json:"rules,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	Raw   json.RawMessage   `json:"raw,omitempty"`
}

type none = struct{}

func newRegistry() *rpc.Registry {
	r := rpc.NewRegistry("1.2.3")
	rpc.Handle(r, "my-test/echo_it", "Echo.", func(_ context.Context, p echoParams) (echoParams, error) { return p, nil })
	rpc.Handle(r, "t/raw", "", func(_ context.Context, p echoParams) (string, error) { return string(p.Raw), nil })
	rpc.Handle(r, "t/empty", "", func(context.Context, none) ([]string, error) { return nil, nil })
	rpc.Handle(r, "t/panic", "", func(context.Context, none) (none, error) { panic("boom") }, rpc.Ordered)
	rpc.Handle(r, "t/thread", "", func(ctx context.Context, p scope) (string, error) { return rpc.ThreadID(ctx, p.ThreadID) })
	rpc.Handle(r, "t/fail", "", func(context.Context, none) (none, error) {
		return none{}, fmt.Errorf("save: %w", &rpc.Error{Message: "disk full", Hint: "free some", Data: map[string]any{"n": 1}})
	})
	return r
}

func request(id int, method, params string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

type reply struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct {
		Code    int
		Message string
		Data    struct{ Hint string }
	}
}

// String gives the result, or "code message | hint".
func (r reply) String() string {
	if r.Error == nil {
		return string(r.Result)
	}
	return strings.TrimSuffix(fmt.Sprintf("%d %s | %s", r.Error.Code, r.Error.Message, r.Error.Data.Hint), " | ")
}

func decode[T any](t testing.TB, data []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatalf("%v in %q", err, data)
	}
	return v
}

func TestCalls(t *testing.T) {
	const echo, bad = "my-test/echo_it", "-32602 invalid param "
	const byName = ` | give each param once, by name: {"name": value}`
	r := newRegistry()
	for _, c := range [][3]string{
		{"core.ping", `null`, `{"ok":true}`},
		{"core.version", `{}`, `{"version":"1.2.3","protocol":1}`},
		{"openhuman.my-test_echo_it", `{"name":"<é>"}`, `{"name":"<é>"}`},
		{"openhuman.my_test_echo_it", `{"name":"a","thread_id":"t"}`, `{"thread_id":"t","name":"a"}`},
		{echo, `{"name":"a","mode":null,"heat":null,"rules":null}`, `{"name":"a"}`},
		{echo, `{"name":"a","seq":18446744073709551615,"heat":0}`, `{"name":"a","seq":18446744073709551615,"heat":0}`},
		{"t/raw", `{"name":"a","raw":{"k": 1.0, "k":null}}`, `"{\"k\": 1.0, \"k\":null}"`},
		{"t/empty", `{}`, `[]`},
		{"t/thread", `{"thread_id":"x"}`, `"x"`},
		{"t/thread", `{}`, "-32602 missing required param 'thread_id': this session has no thread | pass thread_id, or call thread/attach first"},
		{"t/fail", `{}`, "-32000 save: disk full | free some"},
		{"t/panic", `{}`, "-32603 internal error in t/panic: boom | this is a bug in reins; please report it"},

		// Each of these also breaks every later rule.
		{"core/pnig", `[]`, "-32601 unknown method: core/pnig | did you mean 'core/ping'?"},
		{echo, `[]`, "-32602 invalid params for my-test.echo_it: expected an object, got a list" + byName},
		{echo, `{"Name":"a","on":1}`, "-32602 missing required param 'name' | reins my-test echo_it --help"},
		{echo, `{"name":1,"mdoe":1}`, "-32602 unknown param 'mdoe' for my-test.echo_it | did you mean 'mode'?"},
		{echo, `{"name":1}`, bad + "'name' for my-test.echo_it: expected string, got a number"},

		{"banana", `{}`, "-32601 unknown method: banana | core/schema lists every method"},
		{"core/ping", `{"x":1}`, "-32602 unknown param 'x' for core.ping | it takes no params"},
		{echo, `{"name":"a","n\u0061me":"b"}`, "-32602 invalid params for my-test.echo_it: repeated key 'name'" + byName},
		{echo, `{"name":null}`, bad + "'name' for my-test.echo_it: expected string, got null"},
		{echo, `{"name":"a","mode":"agnet"}`, bad + "'mode' for my-test.echo_it: expected one of plan, agent | did you mean 'agent'?"},
		{echo, `{"name":"a","on":"true"}`, bad + "'on' for my-test.echo_it: expected bool, got a string"},
		{echo, `{"name":"a","seq":-1}`, bad + "'seq' for my-test.echo_it: expected u64, got a fraction or a number out of range"},
		{echo, `{"name":"a","count":300}`, bad + "'count' for my-test.echo_it: the number is out of range"},
		{echo, `{"name":"a","env":{"A":1}}`, bad + "'env.A' for my-test.echo_it: expected string, got a number"},
		{echo, `{"name":"a","rules":{}}`, bad + "'rules' for my-test.echo_it: expected list of object, got an object"},
		{echo, `{"name":"a","rules":[{},{"Tool":"x"}]}`, "-32602 unknown param 'rules[1].Tool' for my-test.echo_it | did you mean 'tool'?"},
	} {
		if got := decode[reply](t, r.Exchange(t.Context(), request(1, c[0], c[1]))).String(); got != c[2] {
			t.Errorf("%s %s\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestFraming(t *testing.T) {
	const ping = `"jsonrpc":"2.0","method":"core/ping"`
	r := newRegistry()
	for in, want := range map[string]string{
		`{` + ping + `,"id":"a"}`:                  `"a":0`,
		"\ufeff {" + ping + `,"id":1e400}`:         `1e400:0`,
		`{` + ping + `,"id":null}`:                 `null:0`,
		`{` + ping + `}`:                           ``,
		`{"jsonrpc":"2.0","method":"no/such"}`:     ``,
		`[{` + ping + `}]`:                         ``,
		`[{` + ping + `,"id":1},{` + ping + `},7]`: `[1:0 null:-32600]`,
		``:                                      `null:-32700`,
		`{` + ping:                              `null:-32700`,
		`{} {}`:                                 `null:-32700`,
		strings.Repeat("[", 100_000):            `null:-32700`,
		`[]`:                                    `null:-32600`,
		`[1` + strings.Repeat(",1", 1000) + `]`: `null:-32600`,
		`{` + ping + `,"id":{}}`:                `null:-32600`,
		`{` + ping + `,"id":1,"method":"t/panic"}`:    `null:-32600`,
		`{"method":"core/ping","id":4}`:               `4:-32600`,
		`{"jsonrpc":"2.0","Method":"core/ping"}`:      `null:-32600`,
		`{"jsonrpc":"2.0","method":null,"id":"five"}`: `"five":-32600`,
	} {
		if got := summary(t, r.Exchange(t.Context(), []byte(in))); got != want {
			t.Errorf("%.80s\n got %s\nwant %s", in, got, want)
		}
	}
}

// summary gives id:code for each reply.
func summary(t *testing.T, data []byte) string {
	if data == nil {
		return ""
	}
	if data[0] == '[' {
		var parts []string
		for _, part := range decode[[]json.RawMessage](t, data) {
			parts = append(parts, summary(t, part))
		}
		return fmt.Sprint(parts)
	}
	r := decode[reply](t, data)
	if r.Error == nil {
		return string(r.ID) + ":0"
	}
	return fmt.Sprintf("%s:%d", r.ID, r.Error.Code)
}

func TestParamsReachNoLogOrError(t *testing.T) {
	var seen bytes.Buffer
	r := newRegistry()
	r.Log = slog.New(slog.NewTextHandler(&seen, &slog.HandlerOptions{Level: slog.LevelDebug}))
	for _, params := range []string{`{"name":"a","key":271828}`, `{"name":"a","key":"271828","x":1}`, `{"name":"a","count":271828}`, `"271828"`} {
		seen.Write(r.Exchange(t.Context(), request(1, "t/raw", params)))
	}
	r.Exchange(t.Context(), request(1, "t/raw", `{"name":"a","key":"271828"}`))
	if got := seen.String(); strings.Count(got, "method=t/raw") != 5 || strings.Contains(got, "271828\"") || strings.Contains(got, " 271828") {
		t.Errorf("got %s", got)
	}
}

func TestBadRegistrationsPanic(t *testing.T) {
	for _, name := range []string{"", "bare", "ns/", "/fn", "core/ping"} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%q was registered", name)
				}
			}()
			rpc.Handle(newRegistry(), name, "", func(context.Context, none) (none, error) { return none{}, errors.ErrUnsupported })
		}()
	}
}

type tree struct {
	Children protocol.List[tree] `json:"children"`
	At       time.Time           `json:"at,omitzero"`
	Blob     []byte              `json:"blob,omitempty"`
	Hidden   int                 `json:"-"`
}

func TestSchema(t *testing.T) {
	r := rpc.NewRegistry("")
	r.Namespace("a", "First.")
	rpc.Handle(r, "a/b", "Does b.", func(context.Context, echoParams) (*tree, error) { return nil, nil })
	wire, err := protocol.Marshal(r.Schema().Methods[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`{"method":"a/b","namespace":"a","function":"b","description":"Does b.","inputs":[{"name":"thread_id","ty":"String",`,
		`{"name":"name","ty":"String","comment":"who","required":true}`,
		`{"name":"key","ty":"String","comment":"","required":false,"secret":true}`,
		`"mode","ty":{"Enum":{"variants":["plan","agent"]}}`, `"count","ty":"I64"`, `"seq","ty":"U64"`, `"heat","ty":{"Option":"F64"}`,
		`"rules","ty":{"Array":{"Object":{"fields":[{"name":"tool"`, `"env","ty":{"Map":"String"}`, `"raw","ty":"Json"`,
		`"outputs":[{"name":"children","ty":{"Array":{"Ref":"tree"}}`, `"at","ty":"String"`, `"ty":"Bytes","comment":"","required":false}]}`,
	} {
		if !strings.Contains(string(wire), want) {
			t.Errorf("no %s in\n%s", want, wire)
		}
	}
	served := decode[protocol.Schema](t, decode[reply](t, r.Exchange(t.Context(), request(1, "core/schema", "{}"))).Result)
	if diff := cmp.Diff(r.Schema().Methods[0], served.Methods[0]); diff != "" {
		t.Errorf("the schema changed on the wire:\n%s", diff)
	}
	if want := (protocol.Namespace{Name: "a", Description: "First."}); served.Namespaces[0] != want {
		t.Errorf("got %v, want %v", served.Namespaces[0], want)
	}
}

func checkAnyMessage(t *testing.T, r *rpc.Registry, message []byte) {
	got := r.Exchange(t.Context(), message)
	if got == nil && !json.Valid(bytes.TrimPrefix(message, []byte("\ufeff"))) {
		t.Errorf("%q got no reply", message)
	}
	if got != nil && (!json.Valid(got) || bytes.Contains(got, []byte("\n")) || bytes.Contains(got, []byte("runtime error"))) {
		t.Errorf("%q got %q", message, got)
	}
}

const richParams = `{"name":"a","mode":"plan","seq":1,"heat":1.5,"rules":[{"tool":"x"}],"env":{"A":"b"},"raw":[null]}`

func TestDamagedMessagesGetOneLineOfJSON(t *testing.T) {
	r, random := newRegistry(), rand.New(rand.NewPCG(5, 6))
	const alphabet = "{}[]\",:0-n\\ \n\xff"
	for range 3000 {
		message := request(1, "my-test/echo_it", richParams)
		for range 1 + random.IntN(2) {
			message[random.IntN(len(message))] = alphabet[random.IntN(len(alphabet))]
		}
		checkAnyMessage(t, r, message)
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(request(1, "my-test/echo_it", richParams))
	f.Add([]byte(`[{"jsonrpc":"2.0","method":"ui/resolve","params":{"pending":"","kind":"text"}},1]`))
	r := newRegistry()
	f.Fuzz(func(t *testing.T, message []byte) { checkAnyMessage(t, r, message) })
}

func BenchmarkRegister(b *testing.B) {
	for b.Loop() {
		newRegistry()
	}
}
