package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/protocol"
)

const maxObjectiveBytes = 64 << 10

// goal is what a thread keeps working toward, turn after turn. The zero value is no goal.
type goal struct {
	Objective string  `json:"objective"`
	Status    string  `json:"status"`
	Budget    *uint64 `json:"budget,omitempty"`
	// Check is the user's command that must succeed before the model may call the goal complete.
	Check string `json:"check,omitempty"`
	// Provenance is that of whoever made the goal, and gates its continuations.
	Provenance string `json:"provenance"`
	// Note is the evidence, the blocker or the reason for a pause, as Status has it.
	Note string `json:"note,omitempty"`

	Tokens        uint64        `json:"tokens"`
	Time          time.Duration `json:"time"`
	Continuations uint64        `json:"continuations"`
	// Streak counts the continuations since activation, and Faults the turns in a row that a provider failed.
	Streak int `json:"streak"`
	Faults int `json:"faults,omitempty"`
}

func (g goal) exists() bool { return g.Status != "" }
func (g goal) active() bool { return g.Status == protocol.GoalActive }
func (g goal) spent() bool  { return g.Budget != nil && g.Tokens >= *g.Budget }

func (g goal) snapshot() protocol.Goal {
	if !g.exists() {
		return protocol.Goal{Status: protocol.GoalNone}
	}
	note := func(status string) *string {
		if g.Status != status || g.Note == "" {
			return nil
		}
		return &g.Note
	}
	return protocol.Goal{
		Objective: &g.Objective, Status: g.Status, TokenBudget: g.Budget, TokensUsed: g.Tokens,
		TimeUsedSeconds: uint64(g.Time.Seconds()), ContinuationCount: g.Continuations, Check: g.Check,
		Evidence: note(protocol.GoalComplete), Blocker: note(protocol.GoalBlocked), PauseReason: note(protocol.GoalPaused),
	}
}

// statement tells the model what the goal is, if it is active.
func (g goal) statement() string {
	if !g.active() {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "<goal>\n%s\n</goal>\n", g.Objective)
	b.WriteString("Work on this goal until it is met. Once you have verified that, call update_goal with status complete; if only the user can unblock you, with status blocked.\n")
	if g.Check != "" {
		fmt.Fprintf(&b, "It counts as complete only if this command succeeds: %s\n", g.Check)
	}
	return b.String()
}

// moveGoal stages the goal's new status.
func (t *thread) moveGoal(sessionID, status, note string) {
	g := &t.state.Goal
	if g.Status, g.Note = status, note; g.active() {
		g.Streak, g.Faults = 0, 0
	}
	t.announceGoal(sessionID)
}

func (t *thread) announceGoal(sessionID string) {
	t.emitFor(sessionID, t.state.Turn.ID, protocol.GoalUpdated{Snapshot: t.state.Goal.snapshot()})
}

// setObjective applies a set_goal_objective. Only new text resets the counters.
func (t *thread) setObjective(sessionID string, op protocol.SetGoalObjective) {
	g := &t.state.Goal
	if objective := strings.TrimSpace(op.Objective); objective != g.Objective {
		*g = goal{Objective: objective}
	}
	g.Budget, g.Check, g.Provenance = op.TokenBudget, strings.TrimSpace(op.Check), protocol.ExternalUser
	if op.Mode != "" {
		t.state.Mode, t.state.Given = op.Mode, given{Plan: op.Mode == protocol.ModePlan, Tools: op.AllowedTools}
	} else if op.AllowedTools != nil {
		t.state.Given.Tools = op.AllowedTools
	}
	t.moveGoal(sessionID, protocol.GoalActive, "")
	t.queueContinuation(sessionID)
}

// setGoalStatus applies a set_goal_status.
func (t *thread) setGoalStatus(sessionID string, op protocol.SetGoalStatus) {
	switch {
	case op.Clear:
		t.state.Goal = goal{}
		t.announceGoal(sessionID)
	case op.Status == protocol.GoalPaused:
		t.moveGoal(sessionID, op.Status, protocol.PauseUser)
	default:
		t.moveGoal(sessionID, op.Status, "")
	}
}

func isContinuation(op protocol.OpEnvelope) bool {
	return op.Op == protocol.Op(protocol.ContinueGoal{})
}

// queueContinuation queues the engine's own continue_goal, unless one is
// waiting. It is never stored: after a crash a goal is active but idle, as it
// is after a cancel, so no process calls a model unasked.
func (t *thread) queueContinuation(sessionID string) {
	if !t.draining() && !slices.ContainsFunc(t.queue, isContinuation) {
		t.queue = append(t.queue, protocol.OpEnvelope{OpID: protocol.NewID("op"), ThreadID: t.id, SessionID: sessionID, Op: protocol.ContinueGoal{}})
	}
}

// dropContinuation takes a continuation out of the queue, if one is waiting.
func (t *thread) dropContinuation() {
	if i := slices.IndexFunc(t.queue, isContinuation); i >= 0 {
		t.settle(t.queue[i])
		t.queue = slices.Delete(t.queue, i, i+1)
	}
}
