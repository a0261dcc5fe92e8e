package transcript_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/frontend/tui/transcript"
	p "github.com/reins/reins/protocol"
)

// screen follows a transcript as the UI does.
type screen struct {
	transcript.Transcript
	printer *transcript.Printer
	lines   []string
}

func newScreen() *screen {
	s := &screen{}
	s.printer = transcript.NewPrinter(&s.Transcript)
	return s
}

// replay applies events without drawing between them.
func (s *screen) replay(events ...p.Event) *screen {
	for _, e := range events {
		s.Apply(p.EventEnvelope{Seq: s.LastSeq + 1, Event: e})
	}
	s.lines = append(s.lines, s.printer.Finished(50)...)
	return s
}

func (s *screen) play(events ...p.Event) *screen {
	for _, e := range events {
		s.replay(e)
	}
	return s
}

func (s *screen) want(t *testing.T, want string) {
	t.Helper()
	got := ansi.Strip(strings.Join(append(s.lines, s.printer.Live(50, "*")...), "\n"))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func say(text string) p.Event { return p.ResponseDelta{Delta: text, Channel: p.ChannelText} }

func start(id, tool, input string) p.Event {
	return p.ToolCallStarted{ToolCallID: id, ToolName: tool, Input: json.RawMessage(input)}
}

func finish(id, content string, success bool) p.Event {
	return p.ToolCallComplete{ToolCallID: id, Result: p.ToolResult{Content: content, Success: success}}
}

func TestATurnLooksTheSameLiveAndReplayed(t *testing.T) {
	events := []p.Event{
		p.TurnStarted{}, p.UserMessage{Content: "fix it", Provenance: p.ExternalUser, Images: 1},
		p.ResponseDelta{Delta: "**Plan**\n\na\nb\nc\nd", Channel: p.ChannelReasoning}, say("Look"), say("ing.\n"),
		start("1", "read", `{"path":"a.go"}`), start("2", "grep", `{"pattern":"x","path":"src"}`),
		finish("2", "a\nb\n", true), finish("1", "a", true), p.UnknownEvent{Kind: "from_the_future"},
		start("3", "edit", `{"path":"a.go"}`),
		p.ToolCallComplete{ToolCallID: "3", Result: p.ToolResult{Success: true, Metadata: &p.ToolMetadata{Diff: "@@ -1 +1 @@\n-a\n+b\n"}}},
		start("4", "bash", `{"command":"make"}`), finish("4", "1\n2\n3\n4\n5\n10%\r100%\n", true),
		p.TurnSteered{Input: "stop"}, p.Error{Code: p.CodeNoActiveTurn, Message: "another client's op"},
		p.Error{Code: p.CodeProviderError, Message: "no credit"}, p.TurnComplete{Status: p.Failed, Error: "no credit"},
	}
	const want = `
❯ fix it
  + 1 image

Plan
a
b
… 2 more lines (ctrl+o)

Looking.

✓ grep  x in src  2 lines
✓ read  a.go  1 line
✓ edit  a.go  +1 -1
  1 - a
  1 + b

✓ bash  make
  … 2 more lines (ctrl+o)
  3
  4
  5
  100%

❯ stop

✗ no credit`
	newScreen().play(events...).want(t, want)
	newScreen().replay(events...).want(t, want)
}

func TestADiscardedReply(t *testing.T) {
	events := []p.Event{p.TurnStarted{}, say("first\nhal"), p.ResponseDiscarded{FromSeq: 2}, say("second")}
	newScreen().replay(events...).want(t, "\nsecond")
	s := newScreen().play(events...)
	s.want(t, "\nfirst\n[cut off: disregard this reply]\n\nsecond")
	if s.LastReply() != "second" {
		t.Errorf("last reply: %q", s.LastReply())
	}
}

func TestANoteWaitsForTheReplyThatItInterrupts(t *testing.T) {
	s := newScreen().play(say("one\ntw"), p.Status{Message: "note"}, say("o"))
	s.want(t, "\none\ntwo\n\n· note")
	s.play(say("\nthree"), p.TurnComplete{}).want(t, "\none\ntwo\nthree\n\n· note")
}

func TestAGoalsEndIsSaidOnce(t *testing.T) {
	goal := p.Goal{Objective: new("ship"), Status: p.GoalComplete}
	newScreen().play(p.TurnStarted{}, start("1", "update_goal", `{"status":"complete"}`), p.GoalUpdated{Snapshot: goal},
		p.ToolCallComplete{ToolCallID: "1", Result: p.ToolResult{Success: true, Content: "The goal is complete."}},
	).want(t, "\n· The goal is "+goal.State())
}

func TestAStorageFailureEndsTheTurn(t *testing.T) {
	s := newScreen().play(p.TurnStarted{}, start("1", "bash", `{"command":"make"}`), p.ExecCommandOutputDelta{ToolCallID: "1", Delta: "cc\n"})
	s.want(t, "\n* bash  make\n  cc")
	s.Apply(p.EventEnvelope{Event: p.Error{Code: p.CodeStorageFailed, Message: "disk full"}})
	s.replay().want(t, "\n■ bash  make\n  cc\n  outcome unknown\n\n✗ disk full")
	if s.Busy() || s.LastSeq != 3 {
		t.Errorf("busy %v at seq %d", s.Busy(), s.LastSeq)
	}
}

func TestARepeatedEventIsSkipped(t *testing.T) {
	s := newScreen().play(say("a"), say("b"))
	s.Apply(p.EventEnvelope{Seq: 2, Event: say("b")})
	s.replay().want(t, "\nab")
}

// BenchmarkDelta is the cost of a delta, from its event to the rows on the screen.
func BenchmarkDelta(b *testing.B) {
	for _, turns := range []int{1, 100, 10000} {
		b.Run(fmt.Sprintf("turns=%d", turns), func(b *testing.B) {
			s := newScreen()
			for range turns {
				s.play(p.TurnStarted{}, say("An earlier **reply**.\n"), start("1", "read", `{"path":"a"}`), finish("1", "a", true), p.TurnComplete{})
			}
			for b.Loop() {
				s.lines = nil
				s.play(say("some `more` words "))
				s.printer.Live(50, "*")
			}
		})
	}
}
