package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reins/reins/internal/plugin"
	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

// RegisterPacks adds the goal and plan controllers, which are also the server halves of /goal and /plan.
func (e *Engine) RegisterPacks(r *rpc.Registry, plugins *plugin.Registry) {
	e.packsChanged = plugins.Changed

	goal := newHalf(r, plugins, "goal", "What a thread keeps working toward, turn after turn.")
	serve(goal, "get", "Describe the goal.", e.getGoal)
	serve(goal, "set", "Set the objective and start work on it.", e.setGoal)
	serve(goal, "pause", "Start no further turn toward the goal.", e.goalOps(protocol.SetGoalStatus{Status: protocol.GoalPaused}))
	serve(goal, "resume", "Take the goal up again.", e.goalOps(protocol.SetGoalStatus{Status: protocol.GoalActive}, protocol.ContinueGoal{}))
	serve(goal, "clear", "Remove the goal.", e.goalOps(protocol.SetGoalStatus{Status: protocol.GoalNone, Clear: true}))

	plan := newHalf(r, plugins, "plan", "A thread's checklist, from planning to carrying it out.")
	serve(plan, "get", "Give the plan's steps.", e.getPlan)
	serve(plan, "start", "Run a read-only turn that ends in a plan.", e.startPlan)
	serve(plan, "approve", "Carry the plan out, in agent mode.", e.approvePlan)
	serve(plan, "clear", "Remove the plan.", e.clearPlan)
}

// half is a namespace that plugin/method can reach too.
type half struct {
	name     string
	registry *rpc.Registry
	methods  map[string]func(ctx context.Context, threadID string, args json.RawMessage) (any, error)
}

func newHalf(r *rpc.Registry, plugins *plugin.Registry, name, description string) half {
	h := half{name, r, map[string]func(context.Context, string, json.RawMessage) (any, error){}}
	r.Namespace(name, description)
	plugins.Provide(name, h)
	return h
}

func serve[P, R any](h half, method, description string, f func(context.Context, P) (R, error)) {
	rpc.Handle(h.registry, h.name+"/"+method, description, f)
	h.methods[method] = func(ctx context.Context, threadID string, args json.RawMessage) (any, error) {
		var params P
		if err := cmp.Or(json.Unmarshal(args, &params), json.Unmarshal(mustEncode(threadParams{threadID}), &params)); err != nil {
			return nil, err
		}
		return f(ctx, params)
	}
}

// Call implements plugin.Half.
func (h half) Call(ctx context.Context, threadID, method string, args json.RawMessage) (any, error) {
	if h.methods[method] == nil {
		return nil, fmt.Errorf("%s has no method %.80q; run `reins %s --help` to see them", h.name, method, h.name)
	}
	return h.methods[method](ctx, threadID, args)
}

// State implements plugin.Half.
func (h half) State(threadID string) (any, error) {
	if threadID == "" {
		return nil, nil
	}
	return h.Call(context.Background(), threadID, "get", json.RawMessage("{}"))
}

// storedState returns the state of the thread that a call is about. The attached thread need not exist yet.
func (e *Engine) storedState(ctx context.Context, given string) (id string, s state, err error) {
	if id, err = rpc.ThreadID(ctx, given); err != nil {
		return "", s, err
	}
	row, err := e.rowOrNew(id)
	if err == nil {
		s, err = stateOf(row)
	}
	return id, s, err
}

// submitAll submits ops to the thread that a call is about, and stops at a refusal.
func (e *Engine) submitAll(ctx context.Context, given string, ops ...protocol.Op) error {
	id, err := rpc.ThreadID(ctx, given)
	for i := 0; i < len(ops) && err == nil; i++ {
		envelope := protocol.Headless(id, "")
		envelope.Op = ops[i]
		if refusal, refused := e.Submit(ctx, envelope).Event.(protocol.Error); refused {
			err = refusal
		}
	}
	return err
}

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
