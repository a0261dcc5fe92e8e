package tui

import (
	"github.com/reins/reins/internal/frontend/tui/style"
	"github.com/reins/reins/protocol"
)

// proposal is the question that follows a turn which proposed a plan.
type proposal struct {
	// owed reports a plan that the user has not been asked about.
	owed     bool
	question *question
}

// syncProposal asks about a new plan once its turn is over, and takes the question down when the user goes another way.
func (m *model) syncProposal() {
	p := &m.proposal
	wanted := m.thread.Plan.Proposed && m.mode == protocol.ModePlan && !m.busy() && len(m.queue) == 0 && m.editor.Shown() == ""
	switch {
	case !wanted && p.question != nil:
		m.dismiss(p.question)
		p.question = nil
	case wanted && p.owed:
		p.question = m.planQuestion()
		m.ask(p.question)
	}
	p.owed = p.owed && m.busy()
}

func (m *model) planQuestion() *question {
	q := &question{title: "Carry out this plan?", yields: true}
	q.body = func(width int) []string { return style.Faint.Block("", "Or type what to change.", width) }
	q.escape = func() { m.dismiss(q) }
	q.answers = []answer{
		{"", "Yes, in agent mode", "", func() {
			m.dismiss(q)
			m.request("plan/approve", params{"thread_id": m.threadID}, nil, nil)
		}},
		{"esc", "Not yet", "", q.escape},
	}
	return q
}
