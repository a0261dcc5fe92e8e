package engine

import (
	"sync"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/protocol"
)

// Limits bound all that an engine's threads use together, sub-agents and compaction included. Zero means no limit.
type Limits struct {
	Calls   uint
	CostUSD float64
}

// meter holds an engine to its limits. It is safe for concurrent use.
type meter struct {
	mu    sync.Mutex
	calls uint
	cost  float64
	// unpriced reports a call whose cost is not known.
	unpriced bool
}

// admit counts a model call that is about to be made, or refuses it.
func (m *meter) admit(limits Limits) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case limits.Calls > 0 && m.calls >= limits.Calls:
		return refuse(protocol.CodeLimitReached, "stopped after %d model calls, the limit that --max-turns sets; resume the thread to go on", m.calls)
	case limits.CostUSD > 0 && m.unpriced:
		return refuse(protocol.CodeLimitReached, `--max-cost cannot be kept to, since this model's price is not known; set "price" in its connection's settings`)
	case limits.CostUSD > 0 && m.cost >= limits.CostUSD:
		return refuse(protocol.CodeLimitReached, "stopped at $%.4f, since --max-cost is $%g; resume the thread to go on", m.cost, limits.CostUSD)
	}
	m.calls++
	return nil
}

func (m *meter) add(used provider.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cost += usageOf(used).CostUSD
	m.unpriced = m.unpriced || used.CostUSD == nil
}

// charge counts a model call toward the limits, every parent's task call, and the goal.
func (t *turn) charge(used provider.Usage) {
	t.thread.engine.meter.add(used)
	if !used.Estimated {
		t.emit(protocol.TurnUsage{InputTokens: used.Input, OutputTokens: used.Output, PromptCacheHitTokens: used.CacheRead, CostUSD: used.CostUSD})
	}
	for ; t.parent != nil; t = t.parent.turn {
		t.parent.report(func(p *protocol.SubagentProgress) { p.Usage.Add(usageOf(used)) })
	}
	t.locked(func(th *thread) {
		now := th.engine.opts.Now()
		if g := &th.state.Goal; g.active() {
			g.Tokens += uint64(used.Input + used.Output)
			g.Time += now.Sub(t.charged)
		}
		t.charged = now
	})
}
