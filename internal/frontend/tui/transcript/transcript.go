// Package transcript turns a thread's events into what a terminal shows.
//
// A Transcript is a pure reducer: the same events give the same state, whether
// they arrive live or are replayed. A Printer follows one, giving each
// finished line once.
package transcript

import (
	"fmt"
	"slices"
	"time"

	"github.com/reins/reins/protocol"
)

// Transcript is the state of one thread. The zero value is an empty thread.
type Transcript struct {
	// LastSeq is the number of the last event applied.
	LastSeq uint64
	Route   protocol.RouteChanged
	Goal    protocol.Goal
	Plan    protocol.Plan
	Usage   protocol.Usage
	// Context is the size in tokens of the last request and its reply.
	Context int
	// Worked is the length of all finished turns together.
	Worked time.Duration
	// Turn is the open turn, or nil.
	Turn *Turn
	// Approval is the open approval, or nil.
	Approval *protocol.ApprovalRequired
	// Form is the open form, or nil.
	Form       *protocol.FormRequested
	Compacting bool

	blocks  []block
	open    *stream // the reply or reasoning that is arriving
	running []*call
	rewinds
}

// Turn is a turn in progress.
type Turn struct {
	Started time.Time
	// failure is the last error shown, which the end of the turn need not repeat.
	failure string
	// prompted is false for the user's own shell command.
	prompted bool
}

// longTurn is the length from which a turn's end says how long it took.
const longTurn = 10 * time.Second

// Apply takes the next event. It reports false for one that it has already had.
func (t *Transcript) Apply(env protocol.EventEnvelope) bool {
	if env.Seq != 0 && env.Seq <= t.LastSeq {
		return false
	}
	t.LastSeq = max(t.LastSeq, env.Seq)
	at := time.UnixMilli(env.TS)
	switch e := env.Event.(type) {
	case protocol.TurnStarted:
		t.endTurn(at)
		t.Turn = &Turn{Started: at}
		t.markTurn(env.Seq)
	case protocol.TurnComplete:
		t.completeTurn(e, at)
	case protocol.UserMessage:
		if e.Continuation > 1 {
			e.Content, e.Provenance = fmt.Sprintf("Going on with the goal, turn %d", e.Continuation), protocol.Runtime
		}
		t.addMessage(message{e.Content, e.Provenance, e.Images})
	case protocol.TurnSteered:
		t.addMessage(message{text: e.Input, provenance: protocol.ExternalUser})
	case protocol.ResponseDelta:
		t.addDelta(e, env.Seq)
	case protocol.ResponseDiscarded:
		t.discard(e.FromSeq)
	case protocol.TurnUsage:
		t.addUsage(e)
	case protocol.ToolCallStarted:
		t.open = nil
		t.running = append(t.running, newCall(e, at))
	case protocol.ExecCommandOutputDelta:
		if c := t.call(e.ToolCallID); c != nil {
			c.addOutput(e.Delta)
		}
	case protocol.ToolCallComplete:
		t.completeCall(t.call(e.ToolCallID), e.Result, at)
	case protocol.ApprovalRequired:
		t.Approval = &e
	case protocol.FormRequested:
		t.Form = &e
	case protocol.FormClosed:
		t.Form = nil
	case protocol.ApprovalDecided:
		t.closeApproval(e.ID, at)
	case protocol.ApprovalWithdrawn:
		t.closeApproval(e.ID, at)
	case protocol.RouteChanged:
		t.Route = e
	case protocol.GoalUpdated:
		t.noteGoal(e.Snapshot)
	case protocol.PlanUpdated:
		t.notePlan(e.Plan)
	case protocol.SubagentProgress:
		t.noteSubagent(e)
	case protocol.Error:
		t.fail(e, at)
	default:
		t.announce(e)
	}
	return true
}

// announce handles the events that are only news, and skips those it does not know.
func (t *Transcript) announce(event protocol.Event) {
	switch e := event.(type) {
	case protocol.Status:
		t.Note(e.Message)
	case protocol.RequestManifestReady:
		t.blocks = append(t.blocks, verbatim(e.Rendered))
	case protocol.LeafMoved:
		t.rewind(e)
	case protocol.CompactionStarted:
		t.Compacting = true
	case protocol.CompactionCompleted:
		t.Compacting, t.Context = false, 0
		t.Note(e.Message)
	case protocol.CompactionCancelled:
		t.Compacting = false
		t.Note(e.Message)
	case protocol.CompactionFailed:
		t.Compacting = false
		t.Warn(e.Message)
	}
}

// Note adds a quiet remark.
func (t *Transcript) Note(text string) { t.blocks = append(t.blocks, notice{text: text}) }

// Warn adds a report of something that went wrong.
func (t *Transcript) Warn(text string) { t.blocks = append(t.blocks, notice{text: text, bad: true}) }

// Show adds lines that the caller draws. They must be safe.
func (t *Transcript) Show(draw func(width int) []string) { t.blocks = append(t.blocks, drawn(draw)) }

// Busy reports whether the thread is at work.
func (t *Transcript) Busy() bool { return t.Turn != nil || t.Compacting }

// Thinking reports whether reasoning is arriving.
func (t *Transcript) Thinking() bool { return t.open != nil && t.open.reasoning }

// LastReply returns the Markdown source of the model's latest reply.
func (t *Transcript) LastReply() string {
	for _, b := range slices.Backward(t.blocks) {
		if s, ok := b.(*stream); ok && !s.reasoning && !s.discarded {
			return s.source.String()
		}
	}
	return ""
}

func (t *Transcript) addMessage(m message) {
	t.blocks, t.open = append(t.blocks, m), nil
	if t.Turn != nil {
		t.Turn.prompted = true
	}
}

func (t *Transcript) addDelta(e protocol.ResponseDelta, seq uint64) {
	if reasoning := e.Channel == protocol.ChannelReasoning; t.open == nil || t.open.reasoning != reasoning {
		t.open = &stream{seq: seq, reasoning: reasoning}
		t.blocks = append(t.blocks, t.open)
	}
	t.open.source.WriteString(e.Delta)
}

func (t *Transcript) discard(from uint64) {
	t.open = nil
	for _, b := range slices.Backward(t.blocks) {
		if s, ok := b.(*stream); ok {
			if s.seq < from {
				return
			}
			s.discarded = true
		}
	}
}

func (t *Transcript) addUsage(e protocol.TurnUsage) {
	t.open, t.Context = nil, e.InputTokens+e.OutputTokens
	t.Usage.Calls++
	t.Usage.InputTokens += e.InputTokens
	t.Usage.OutputTokens += e.OutputTokens
	if e.PromptCacheHitTokens != nil {
		t.Usage.CacheHitTokens += *e.PromptCacheHitTokens
	}
	if e.CostUSD != nil {
		t.Usage.CostUSD += *e.CostUSD
	}
}

func (t *Transcript) call(id string) *call {
	if i := slices.IndexFunc(t.running, func(c *call) bool { return c.id == id }); i >= 0 {
		return t.running[i]
	}
	return nil
}

func (t *Transcript) completeCall(c *call, result protocol.ToolResult, at time.Time) {
	if c == nil {
		return
	}
	c.result, c.took = &result, at.Sub(c.started)
	t.running = slices.DeleteFunc(t.running, func(other *call) bool { return other == c })
	// The checklist, and the note on the goal, say all that these two would.
	if c.tool != "update_plan" && c.tool != "update_goal" || !result.Success {
		t.blocks = append(t.blocks, c)
	}
}

func (t *Transcript) closeApproval(id string, at time.Time) {
	if t.Approval == nil || t.Approval.ID != id {
		return
	}
	if c := t.call(t.Approval.ToolCallID); c != nil && t.Approval.SubagentID == "" {
		c.started = at // the wait was the user's time, not the tool's
	}
	t.Approval = nil
}

func (t *Transcript) fail(e protocol.Error, at time.Time) {
	switch e.Code {
	case protocol.CodeInvalidOp, protocol.CodeOpIDConflict, protocol.CodeQueueFull, protocol.CodeNoActiveTurn, protocol.CodeNoGoal,
		protocol.CodeNotPending, protocol.CodeThreadBusy, protocol.CodeShuttingDown:
		return // a refusal is the business of whoever sent the op
	case protocol.CodeStorageFailed:
		t.endTurn(at) // no TurnComplete will come
	}
	if t.Turn != nil {
		t.Turn.failure = e.Message
	}
	t.open = nil
	t.Warn(e.Message)
}

func (t *Transcript) completeTurn(e protocol.TurnComplete, at time.Time) {
	turn := t.Turn
	if t.endTurn(at); turn == nil || !turn.prompted {
		return
	}
	t.Worked += at.Sub(turn.Started)
	switch {
	case e.Status == protocol.Interrupted:
		t.Note("Interrupted.")
	case e.Status == protocol.Failed && turn.failure == "":
		t.Warn(e.Error)
	case e.Status == protocol.Completed && at.Sub(turn.Started) >= longTurn:
		t.Note("Done in " + Duration(at.Sub(turn.Started)) + ".")
	}
}

func (t *Transcript) endTurn(at time.Time) {
	for len(t.running) > 0 {
		t.completeCall(t.running[0], protocol.ToolResult{Error: &protocol.ToolError{Kind: protocol.Cancelled, Message: "outcome unknown"}}, at)
	}
	t.Turn, t.Approval, t.Form, t.open, t.Compacting = nil, nil, nil, nil, false
}
