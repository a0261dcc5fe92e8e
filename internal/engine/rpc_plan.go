package engine

import (
	"context"

	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

func (e *Engine) getPlan(ctx context.Context, p threadParams) (protocol.Plan, error) {
	_, s, err := e.storedState(ctx, p.ThreadID)
	s.Plan.Proposed = s.Plan.Proposed || s.Mode == protocol.ModePlan // a plan may be in prose alone
	return s.Plan, err
}

type planParams struct {
	ThreadID string `json:"thread_id,omitempty" doc:"default: the attached thread"`
	Request  string `json:"request" doc:"what to plan"`
}

func (e *Engine) startPlan(ctx context.Context, p planParams) (done, error) {
	message := protocol.NewSendMessage(p.Request)
	message.Mode = protocol.ModePlan
	return done{true}, e.submitAll(ctx, p.ThreadID, message)
}

func (e *Engine) approvePlan(ctx context.Context, p threadParams) (done, error) {
	_, s, err := e.storedState(ctx, p.ThreadID)
	switch {
	case err != nil:
		return done{}, err
	case s.Turn.ID != "":
		return done{}, rpc.Fail("a turn is running, and may yet change the plan", "approve the plan once that has ended")
	case len(s.Plan.Steps) == 0 && s.Mode != protocol.ModePlan:
		return done{}, rpc.Fail("there is no plan to approve", "make one with /plan and what you want done")
	}
	return done{true}, e.submitAll(ctx, p.ThreadID, protocol.NewSendMessage("The plan is approved. Carry it out, and keep its steps up to date with update_plan."))
}

func (e *Engine) clearPlan(ctx context.Context, p threadParams) (done, error) {
	id, s, err := e.storedState(ctx, p.ThreadID)
	if err != nil || len(s.Plan.Steps) == 0 {
		return done{true}, err
	}
	return done{true}, e.with(id, func(t *thread) error {
		if err := t.own(); err != nil {
			return err
		}
		t.setPlan("", protocol.Plan{})
		if t.job == nil {
			return t.release()
		}
		return t.flush()
	})
}
