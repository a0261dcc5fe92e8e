package engine

import (
	"context"
	"strings"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/protocol"
)

// ask makes one model call, retries included, and stores the reply. What
// clients were shown always ends up in the history or is withdrawn.
func (t *turn) ask(ctx context.Context) (provider.Message, error) {
	s := stream{turn: t}
	reply, err := t.callModel(ctx, t.request(), provider.Observer{
		Delta: s.delta, Discard: s.discard, Status: t.status, Learned: t.learn,
	})
	switch {
	case err == nil:
		t.keep(reply)
	case ctx.Err() == nil:
		s.discard()
	case reply.Message.Text != "":
		t.locked(func(th *thread) { t.record(th, partialReply(reply.Message.Text)) })
	}
	return reply.Message, err
}

// callModel is the one way to the model, so that every call is counted.
func (t *turn) callModel(ctx context.Context, request provider.Request, observer provider.Observer) (provider.Reply, error) {
	e := t.thread.engine
	if err := e.meter.admit(e.opts.Limits); err != nil {
		return provider.Reply{}, err
	}
	reply, err := provider.Ask(ctx, t.model, request, observer)
	if err == nil {
		t.charge(reply.Usage)
	}
	return reply, err
}

// partialReply is what is kept of a reply that was interrupted: its text alone.
func partialReply(text string) entry {
	return entry{Message: provider.Message{Role: provider.Assistant, Text: text}}
}

func (t *turn) keep(reply provider.Reply) {
	t.locked(func(th *thread) {
		t.record(th, entry{Message: reply.Message, Usage: &reply.Usage})
		if t.parent != nil {
			t.parent.answer = reply.Message.Text
		}
		if reply.Truncated {
			th.emit(protocol.Status{Message: "The reply was cut off at the model's output limit."})
		} else if strings.TrimSpace(reply.Message.Text) == "" && len(reply.Message.Calls) == 0 {
			th.emit(protocol.Status{Message: "The model ended its turn without a reply."})
		}
	})
}

// learn keeps the adaptations that a provider's refusal taught, for the calls to come.
func (t *turn) learn(quirks provider.Quirks) {
	t.epoch.Quirks = quirks
	t.locked(func(th *thread) { th.pin(t.epoch, protocol.PrefixCacheChange{PinReason: changeModel}) })
}

// stream turns the pieces of a reply into events.
type stream struct {
	*turn
	// first is the seq of the attempt's first delta, or 0.
	first uint64
}

func (s *stream) delta(d provider.Delta) {
	var kind protocol.Event = protocol.ResponseDelta{Channel: protocol.ChannelText}
	if d.Reasoning {
		kind = protocol.ResponseDelta{Channel: protocol.ChannelReasoning}
	}
	s.locked(func(th *thread) {
		if seq := th.emitDelta(kind, d.Text); s.first == 0 {
			s.first = seq
		}
	})
}

func (s *stream) discard() {
	if s.first != 0 {
		s.emit(protocol.ResponseDiscarded{FromSeq: s.first})
		s.first = 0
	}
}
