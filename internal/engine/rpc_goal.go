package engine

import (
	"context"
	"strings"

	"github.com/reins/reins/protocol"
)

func (e *Engine) getGoal(ctx context.Context, p threadParams) (protocol.Goal, error) {
	_, s, err := e.storedState(ctx, p.ThreadID)
	return s.Goal.snapshot(), err
}

// goalOps makes a controller that submits ops and gives the goal after them.
func (e *Engine) goalOps(ops ...protocol.Op) func(context.Context, threadParams) (protocol.Goal, error) {
	return func(ctx context.Context, p threadParams) (protocol.Goal, error) {
		if err := e.submitAll(ctx, p.ThreadID, ops...); err != nil {
			return protocol.Goal{}, err
		}
		return e.getGoal(ctx, p)
	}
}

type goalParams struct {
	ThreadID    string  `json:"thread_id,omitempty" doc:"default: the attached thread"`
	Objective   string  `json:"objective" doc:"what to achieve; it may end in --check 'COMMAND'"`
	TokenBudget *uint64 `json:"token_budget,omitempty" doc:"pause once this many tokens are used"`
	Check       string  `json:"check,omitempty" doc:"a command that must succeed for the goal to be complete"`
}

func (e *Engine) setGoal(ctx context.Context, p goalParams) (protocol.Goal, error) {
	if p.Check == "" {
		p.Objective, p.Check = cutCheck(p.Objective)
	}
	return e.goalOps(protocol.SetGoalObjective{Objective: p.Objective, TokenBudget: p.TokenBudget, Check: p.Check})(ctx, threadParams{p.ThreadID})
}

// cutCheck splits a last, quoted --check from an objective. Without the quotes it is only words.
func cutCheck(typed string) (objective, check string) {
	typed = strings.TrimSpace(typed)
	for _, quote := range []string{`'`, `"`} {
		flag := " --check " + quote
		if rest, closed := strings.CutSuffix(typed, quote); closed && strings.Contains(rest, flag) {
			at := strings.LastIndex(rest, flag)
			return rest[:at], rest[at+len(flag):]
		}
	}
	return typed, ""
}
