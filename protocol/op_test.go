package protocol_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/reins/reins/protocol"
)

type vector struct {
	Name, Error      string
	Input, Canonical json.RawMessage
}

func vectors(t testing.TB) (all []vector) {
	data, err := os.ReadFile("testdata/ops.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var v vector
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		all = append(all, v)
	}
	return all
}

func canonical(data []byte) (string, error) {
	var envelope protocol.OpEnvelope
	if err := envelope.UnmarshalJSON(data); err != nil {
		return "", err
	}
	out, err := protocol.Marshal(envelope)
	return string(out), err
}

func TestVectors(t *testing.T) {
	for _, v := range vectors(t) {
		t.Run(v.Name, func(t *testing.T) {
			got, err := canonical(v.Input)
			if v.Error != "" {
				if err == nil || !strings.Contains(err.Error(), v.Error) {
					t.Fatalf("got %v, want an error that names %s", err, v.Error)
				}
			} else if err != nil || got != string(v.Canonical) {
				t.Fatalf("got  %s (%v)\nwant %s", got, err, v.Canonical)
			}
		})
	}
}

func TestOpsDecodeStrictly(t *testing.T) {
	for op, want := range map[string]string{
		`{"kind":"steer","content":"a","content":"b"}`:                               `repeated key "content"`,
		`{"kind":"cancel","kind":"cancel"}`:                                          `repeated key "kind"`,
		`{"kind":"send_message","content":"a","allowed_tools":[null]}`:               `"allowed_tools": item 0: want a string`,
		`{"kind":"dynamic_tool_result","call_id":"c","success":true,"content":[{}]}`: `missing field "type"`,
		`{"kind":"undo","turns":-1}`:                                                 `"turns": want a whole number`,
		`{"kind":"cancel"} {}`:                                                       "text follows",
		`{"kind":"cancel"`:                                                           "not valid JSON",
		`null`:                                                                       "want a JSON object",
	} {
		if _, err := protocol.DecodeOp([]byte(op)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", op, err, want)
		}
	}
}

func TestAddedOpsWriteTheirDefaults(t *testing.T) {
	for kind, want := range map[string]string{
		"change_mode":     `{"kind":"change_mode","mode":"agent","approval_mode":"suggest"}`,
		"undo":            `{"kind":"undo","turns":1,"files":true,"conversation":true}`,
		"redo":            `{"kind":"redo"}`,
		"compact_context": `{"kind":"compact_context"}`,
	} {
		op, err := protocol.DecodeOp([]byte(`{"kind":"` + kind + `"}`))
		if got, _ := protocol.EncodeOp(op); err != nil || string(got) != want || op.IsSendMessage() {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

func TestHeadless(t *testing.T) {
	const uuid = `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`
	want := regexp.MustCompile(`^\{"op_id":"op-` + uuid + `","thread_id":"T","session_id":"session-` + uuid + `","op":` +
		regexp.QuoteMeta(`{"kind":"send_message","content":"hi","mode":"agent","allowed_tools":null,"dynamic_tools":[],"provenance":"external_user"}}`) + `$`)
	envelope := protocol.Headless("T", "hi")
	if got, _ := protocol.Marshal(envelope); !want.Match(got) || !envelope.Op.IsSendMessage() {
		t.Errorf("got %s", got)
	}
	if again := protocol.Headless("T", "hi"); again.OpID == envelope.OpID || again.SessionID == envelope.SessionID {
		t.Error("ids repeat")
	}
}

func TestAnyTextSurvivesUnescaped(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`\`, "u2028", "\u2028", "\u2029", `"`, "<", "&", "\n", "\x00", "日", "😀"}
	for range 2000 {
		var b strings.Builder
		for range r.IntN(10) {
			b.WriteString(pieces[r.IntN(len(pieces))])
		}
		want := protocol.Steer{Content: b.String()}
		data, _ := protocol.EncodeOp(want)
		if got, err := protocol.DecodeOp(data); err != nil || got != want {
			t.Fatalf("%q came back as %q (%v)", want, got, err)
		}
		for _, plain := range []string{"\u2028", "<", "&", "日"} {
			if bytes.Count(data, []byte(plain)) != strings.Count(want.Content, plain) {
				t.Fatalf("%q is escaped in %s", plain, data)
			}
		}
	}
}

func FuzzOpEnvelope(f *testing.F) {
	for _, v := range vectors(f) {
		f.Add([]byte(v.Input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		once, err := canonical(data)
		if err != nil {
			return
		}
		if twice, err := canonical([]byte(once)); err != nil || twice != once {
			t.Fatalf("%s came back as %s (%v)", once, twice, err)
		}
	})
}

func TestEventWireForm(t *testing.T) {
	const head = `{"seq":7,"thread_id":"T","session_id":"S","turn_id":"U","event":{"event":`
	complete := func(r protocol.ToolResult) protocol.Event {
		return protocol.ToolCallComplete{ToolCallID: "c", ToolName: "n", Result: r}
	}
	const call = `"tool_call_complete","thread_id":"T","session_id":"S","tool_call_id":"c","tool_name":"n","result":`
	for want, event := range map[string]protocol.Event{
		`"response_delta","thread_id":"T","session_id":"S","delta":"<é>","channel":"text"`: protocol.ResponseDelta{Delta: "<é>", Channel: "text"},
		`"shutdown_complete","thread_id":"T","session_id":"S"`:                             protocol.ShutdownComplete{},
		call + `{"outcome":"ok","content":"","success":false}`:                             complete(protocol.ToolResult{}),
		call + `{"outcome":"err","error":{"kind":"timeout","seconds":3}}`:                  complete(protocol.ToolResult{Error: &protocol.ToolError{Kind: "timeout", Seconds: 3}}),
	} {
		envelope := protocol.EventEnvelope{Seq: 7, ThreadID: "T", SessionID: "S", TurnID: "U", Event: event, TS: 9}
		got, err := protocol.Marshal(envelope)
		if want = head + want + `},"ts":9}`; err != nil || string(got) != want {
			t.Errorf("got  %s (%v)\nwant %s", got, err, want)
		}
		var back protocol.EventEnvelope
		if err := json.Unmarshal(got, &back); err != nil || !reflect.DeepEqual(back, envelope) {
			t.Errorf("%s came back as %+v (%v)", got, back, err)
		}
	}
}

func TestEventsFromLaterReleasesAreKept(t *testing.T) {
	const line = `{"seq":1,"thread_id":"T","session_id":"S","turn_id":null,"event":{"event":"novel","x":1},"ts":2}`
	var envelope protocol.EventEnvelope
	if err := json.Unmarshal([]byte(line), &envelope); err != nil || envelope.Event.Name() != "novel" {
		t.Fatalf("got %+v, %v", envelope, err)
	}
	if got, _ := protocol.Marshal(envelope); string(got) != line {
		t.Errorf("got %s", got)
	}
	err := json.Unmarshal([]byte(`{"event":{"event":"response_delta","delta":"a","novel":true}}`), &envelope)
	if want := (protocol.ResponseDelta{Delta: "a", Channel: protocol.ChannelText}); err != nil || envelope.Event != want {
		t.Errorf("got %+v, %v", envelope.Event, err)
	}
}
