package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/protocol"
)

const (
	// maxForms bounds the forms that one session leaves unanswered.
	maxForms = 64
	// maxAnswers bounds the answers to one form that its handler has yet to read.
	maxAnswers = 4
)

// ErrCancelled reports that the user cancelled a form or left. A handler that
// returns it, wrapped or not, replies {"ok":false}.
var ErrCancelled = errors.New("cancelled")

// form is a question that a call has parked.
type form struct {
	kind    string
	call    *call
	answers chan protocol.Answer
	// settled closes once next holds the call's result or its next form.
	settled chan struct{}
	next    outcome
}

// Park replies to the call with a form and waits for the user's answer. What
// the handler does next, return or park again, is the reply to that answer.
//
// The answer always suits the form: text for an input, accept for a confirm,
// opened or text for a URL. If the user declines, then or later, the handler's
// context ends and Park returns ErrCancelled. Where nobody can be asked, the
// error names what was missing.
//
// If ctx ends first the handler may carry on; its outcome is kept for the answer.
func Park(ctx context.Context, spec protocol.Form) (protocol.Answer, error) {
	c := callFrom(ctx)
	if c == nil || !c.session.Lasting() {
		return protocol.Answer{}, Fail(spec.Missing(), "pass it in the params if the method takes it, or call from a terminal or over the session socket, where it can be asked")
	}
	id := protocol.NewID("pending")
	f := &form{kind: spec.Kind, call: c, answers: make(chan protocol.Answer, maxAnswers), settled: make(chan struct{})}
	settle, err := c.session.park(ctx, id, f)
	if err != nil {
		return protocol.Answer{}, err
	}
	c.yield()
	settle(succeed(protocol.Parked{Form: "ui", Pending: id, Body: source(spec), Spec: spec}))
	select {
	case answer := <-f.answers:
		return answer, nil
	case <-ctx.Done():
		return protocol.Answer{}, c.session.whyEnded(ctx)
	}
}

// Answers delivers further answers to the form that the handler last parked.
// After opened, a sign-in waits on it for a pasted redirect, beside its
// callback and ctx.Done, which is how a cancel arrives. Every ui/resolve that
// is waiting then gets the same outcome.
func Answers(ctx context.Context) <-chan protocol.Answer {
	c := callFrom(ctx)
	if c == nil {
		return nil
	}
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	if c.form == nil {
		return nil
	}
	return c.form.answers
}

// park makes f the taker of its call's next outcome, and returns the previous taker.
func (s *Session) park(ctx context.Context, id string, f *form) (settle func(outcome), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return nil, s.whyEnded(ctx)
	case s.draining, f.call.settle == nil:
		return nil, ErrCancelled
	case len(s.forms) >= maxForms:
		return nil, Fail(fmt.Sprintf("this session has %d unanswered forms", maxForms), "answer or cancel some with ui/resolve")
	}
	settle = f.call.settle
	s.forms[id], f.call.form = f, f
	f.call.settle = func(o outcome) {
		f.next = o
		close(f.settled)
	}
	return settle, nil
}

func (s *Session) whyEnded(ctx context.Context) error {
	if s.ctx.Err() != nil {
		return ErrCancelled
	}
	return context.Cause(ctx)
}

// cancelForms cancels every call that is parked, and any that parks later.
// It reports whether this is the first time.
func (s *Session) cancelForms() (first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, s.draining = !s.draining, true
	for _, f := range s.forms {
		f.call.cancel(ErrCancelled)
	}
	return first
}

type resolveParams struct {
	Pending string `json:"pending" doc:"id of the parked form"`
	Kind    string `json:"kind" enum:"text,accept,opened,dismiss,cancel" doc:"what the user did"`
	Input   string `json:"input,omitempty" secret:"true" doc:"what the user typed, with text"`
	URL     string `json:"url,omitempty" doc:"the page that was opened, with opened"`
}

func resolve(ctx context.Context, p resolveParams) (json.RawMessage, error) {
	c := callFrom(ctx)
	s := c.session
	s.mu.Lock()
	f := s.forms[p.Pending]
	s.mu.Unlock()
	if f == nil {
		return nil, Fail(fmt.Sprintf("no form '%s' is pending in this session", quoted(p.Pending)), "it was answered already, or another session parked it; call the method again")
	}
	if err := f.answer(protocol.Answer{Kind: p.Kind, Input: p.Input, URL: p.URL}); err != nil {
		return nil, err
	}
	c.yield()
	// Whoever stops waiting for the outcome no longer wants it.
	defer context.AfterFunc(ctx, func() { f.call.cancel(ErrCancelled) })()
	<-f.settled
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.forms, p.Pending)
	return f.next.result, f.next.err
}

func (f *form) answer(a protocol.Answer) error {
	switch suited := answersTo(f.kind); {
	case slices.Contains(suited, a.Kind):
		select {
		case f.answers <- a:
			return nil
		default:
			return Fail("the form has been answered already", "wait for the reply, or cancel")
		}
	case a.Kind == protocol.AnswerCancel, a.Kind == protocol.AnswerDismiss:
		f.call.cancel(ErrCancelled)
		return nil
	default:
		return invalidParams(fmt.Sprintf("'%s' does not answer this %s form", a.Kind, f.kind), "send "+strings.Join(suited, ", ")+" or cancel")
	}
}

func answersTo(formKind string) []string {
	switch formKind {
	case protocol.FormInput:
		return []string{protocol.AnswerText}
	case protocol.FormConfirm:
		return []string{protocol.AnswerAccept}
	case protocol.FormOpenURL:
		return []string{protocol.AnswerOpened, protocol.AnswerText}
	default:
		return []string{protocol.AnswerDismiss, protocol.AnswerAccept}
	}
}

// source writes a form as Scheme. Its texts stay string literals, whatever they hold.
func source(spec protocol.Form) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	var b strings.Builder
	b.WriteString("(harness/" + cmp.Or(spec.Kind, protocol.FormNotice))
	for _, option := range [][2]string{
		{"url", spec.URL}, {"message", spec.Message}, {"name", spec.Name}, {"description", spec.Description}, {"input", spec.Input},
	} {
		if option[1] != "" {
			fmt.Fprintf(&b, ` :%s "%s"`, option[0], escape.Replace(option[1]))
		}
	}
	if spec.Secret {
		b.WriteString(" :secret #t")
	}
	return b.String() + ")"
}
