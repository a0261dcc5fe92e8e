package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/protocol"
)

const (
	resetCompaction = "reset:compaction"
	// maxOverflows bounds the compactions that one model call's refusals may cause.
	maxOverflows = 2
	// minRoomTokens is the least room for history that a guess at a window leaves.
	minRoomTokens = 2000
)

// askWithRoom makes a model call. It compacts first if the window is nearly
// full, and again if the provider says that the request does not fit.
func (t *turn) askWithRoom(ctx context.Context) (provider.Message, error) {
	if t.full(t.window) && !t.cannotCompact {
		t.cannotCompact = t.compact(ctx, "") != nil // the request may fit all the same
	}
	for overflows := 0; ; overflows++ {
		reply, err := t.ask(ctx)
		failure := overflowIn(err)
		if failure == nil {
			return reply, err
		}
		t.shrinkWindow(t.size() * 9 / 10)
		if overflows == maxOverflows || t.spare(t.window) <= 0 {
			failure.Hint = fmt.Sprintf("compaction cannot help, since the latest message is about %d tokens and the system prompt and tools %d; "+
				"send less, put the text in a file, or use a model with a larger window", tokensOf(t.kept(1)...), t.prefixTokens())
			return reply, err
		}
		t.overflowed = true
		if err := t.compact(ctx, ""); err != nil {
			return reply, err
		}
	}
}

func overflowIn(err error) *provider.Error {
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Kind == provider.Overflow {
		return failure
	}
	return nil
}

func (c conversation) prefixTokens() int { return conversation{epoch: c.epoch}.size() }

// shrinkWindow lowers the turn's idea of the window, after a refusal, and reports whether it could.
func (t *turn) shrinkWindow(tokens int) bool {
	if tokens = max(tokens, t.prefixTokens()+minRoomTokens); t.window != 0 && tokens >= t.window {
		return false
	}
	t.window = tokens
	return true
}

// compactContext runs a compact_context op, which is no turn.
func (j *job) compactContext(ctx context.Context, op protocol.CompactContext) error {
	model, err := j.resolve(ctx, nil, nil, false)
	if err != nil {
		return err
	}
	var leaf string
	j.locked(func(th *thread) { leaf = th.row.Leaf })
	t := &turn{job: j, model: model, window: model.Route().ContextWindow}
	if t.conversation, err = j.thread.engine.loadConversation(j.ThreadID, leaf); err != nil {
		return err
	}
	if t.epoch.Model != modelID(model.Route()) {
		t.epoch.Model, t.epoch.Quirks = modelID(model.Route()), nil
	}
	j.locked(func(th *thread) { th.settle(j.OpEnvelope) })
	_ = t.compact(ctx, strings.TrimSpace(op.Focus)) // its events say how it ended
	return nil
}

// compact puts a summary in the place of the history, which stays in the
// store. If it fails or is cancelled, nothing changes.
func (t *turn) compact(ctx context.Context, focus string) error {
	before := t.size()
	t.locked(func(th *thread) {
		th.state.Compacting = true
		th.emit(protocol.CompactionStarted{Message: fmt.Sprintf("Compacting about %d tokens of context.", before)})
	})
	summary, used, err := t.summarize(ctx, focus)
	instructions := t.thread.engine.instructions(t.workspace).Read().Text // the turn's start gave the notices
	t.locked(func(th *thread) {
		th.state.Compacting = false
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
			th.emit(protocol.CompactionCancelled{Message: "Compaction was cancelled, and nothing changed."})
		case err != nil:
			th.emit(protocol.CompactionFailed{Message: fmt.Sprintf("Compaction failed, and nothing changed: %v.", err)})
		default:
			e := t.compacted(t.window, summary, th.state.standing())
			if e.Usage = &used; t.meta != "" {
				e.Context += "\n\n" + t.meta
			}
			t.record(th, e)
			// Any <context_update> is gone with the history, and the cache is lost anyway.
			changed := t.epoch.instruct(instructions)
			th.pin(t.epoch, protocol.PrefixCacheChange{PinReason: resetCompaction, SystemPromptChanged: changed})
			th.emit(protocol.CompactionCompleted{Message: fmt.Sprintf("Compacted the context from about %d tokens to %d.", before, t.size())})
		}
	})
	t.overflowed = false
	return err
}

// summarize has the model write a summary. It cannot overflow: when the
// history does not fit, the model gets a transcript, cut until that does.
func (t *turn) summarize(ctx context.Context, focus string) (summary string, used provider.Usage, err error) {
	if t.spare(t.window) <= 0 {
		return "", used, errors.New("there is nothing to compact yet")
	}
	inPlace := !t.overflowed && (t.window == 0 || t.size()*10 <= t.window*9)
	for {
		request := t.summaryInPlace(t.window, focus)
		if !inPlace {
			request = t.summaryOfTranscript(t.window, focus)
		}
		reply, err := t.callModel(ctx, request, provider.Observer{Status: t.status})
		summary := strings.TrimSpace(reply.Message.Text)
		switch {
		case overflowIn(err) != nil:
			if !t.shrinkWindow(min(cmp.Or(t.window, t.size()), t.size())/2) && !inPlace {
				return "", used, err
			}
		case err != nil:
			return "", used, err
		case summary != "" && len(reply.Message.Calls) == 0:
			return summary, reply.Usage, nil
		case !inPlace:
			return "", used, errors.New("the model wrote no summary")
		}
		inPlace = false
	}
}
