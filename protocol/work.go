package protocol

import "cmp"

// The statuses of a Goal. GoalNone follows a clear.
const (
	GoalActive   = "active"
	GoalPaused   = "paused"
	GoalComplete = "complete"
	GoalBlocked  = "blocked"
	GoalNone     = "none"
)

// The reasons that a goal is paused.
const (
	PauseUser    = "user"
	PauseBudget  = "budget_limit"
	PauseBackoff = "backoff"
)

// State gives the goal's status, with its evidence, blocker or reason for pausing.
func (g Goal) State() string {
	if note := cmp.Or(g.Evidence, g.Blocker, g.PauseReason); note != nil {
		return g.Status + ": " + *note
	}
	return g.Status
}

// Plan is a thread's checklist.
type Plan struct {
	Steps List[PlanStep] `json:"steps"`
	// Proposed reports a plan that was written in plan mode and awaits approval.
	Proposed bool `json:"proposed,omitempty"`
}

// PlanStep is one item of a Plan.
type PlanStep struct {
	Step   string `json:"step"`
	Status string `json:"status"`
}

// The statuses of a PlanStep.
const (
	StepPending    = "pending"
	StepInProgress = "in_progress"
	StepCompleted  = "completed"
)

// Box is the step's checkbox, in ASCII.
func (s PlanStep) Box() string {
	switch s.Status {
	case StepCompleted:
		return "[x]"
	case StepInProgress:
		return "[>]"
	}
	return "[ ]"
}

// PlanUpdated gives the plan after each change. It has no steps after a clear.
type PlanUpdated struct {
	Plan Plan `json:"plan"`
}

// SubagentProgress says what the child thread of a task call is doing.
type SubagentProgress struct {
	ToolCallID string `json:"tool_call_id"`
	// SubagentID is the child thread, whose own log has the detail.
	SubagentID  string `json:"subagent_id"`
	Description string `json:"description"`
	// Activity is the child's latest call, on one line.
	Activity string `json:"activity,omitempty"`
	// Usage is all that the child and its own children have used so far.
	Usage Usage `json:"usage"`
}
