package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/protocol"
)

// call is one run of a handler.
type call struct {
	session *Session
	method  *method
	cancel  context.CancelCauseFunc
	// yield lets the session's next Ordered call run.
	yield func()

	// The session's mutex guards the rest.

	// settle takes the next outcome: first for the caller, and after a Park
	// for whoever resolves the form. It is nil once the handler has returned.
	settle func(outcome)
	// form is the one that the call last parked.
	form *form
}

type callKey struct{}

func callFrom(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}

// dispatch starts the calls of a message in order. Unless it fails, it calls
// reply once, with nil if no reply is due.
func (s *Session) dispatch(message []byte, reply func([]byte)) error {
	requests, batch, err := splitMessage(message)
	switch {
	case err != nil:
		reply(ErrorReply(err))
		return nil
	case batch:
		return s.startBatch(requests, reply)
	default:
		return s.start(requests[0], reply)
	}
}

func (s *Session) startBatch(requests []json.RawMessage, reply func([]byte)) error {
	reply, err := s.occupy(reply)
	if err != nil {
		return err
	}
	var calls sync.WaitGroup
	replies := make([][]byte, len(requests))
	for i, raw := range requests {
		calls.Add(1)
		if err := s.start(raw, func(r []byte) { replies[i] = r; calls.Done() }); err != nil {
			return err
		}
	}
	go func() {
		calls.Wait()
		due := slices.DeleteFunc(replies, func(r []byte) bool { return r == nil })
		if len(due) == 0 {
			reply(nil)
			return
		}
		reply(slices.Concat([]byte("["), bytes.Join(due, []byte(",")), []byte("]")))
	}()
	return nil
}

// occupy takes one of the session's slots, and returns a reply func that gives it back.
func (s *Session) occupy(reply func([]byte)) (func([]byte), error) {
	if s.ctx.Err() != nil {
		return nil, ErrClosed
	}
	select {
	case s.slots <- struct{}{}:
		return func(r []byte) { reply(r); <-s.slots }, nil
	case <-s.ctx.Done():
		return nil, ErrClosed
	}
}

// start fixes a request's place in the order and runs it in the background.
func (s *Session) start(raw json.RawMessage, reply func([]byte)) error {
	reply, err := s.occupy(reply)
	if err != nil {
		return err
	}
	req, err := parseRequest(raw)
	c := &call{session: s, yield: func() {}, settle: func(o outcome) {
		if req.id == nil {
			reply(nil)
			return
		}
		reply(encodeReply(req.id, o))
	}}
	if err == nil {
		c.method, err = s.registry.lookup(req.method)
	}
	if err != nil {
		c.settle(outcome{err: err})
		return nil
	}
	ctx, cancel := context.WithCancelCause(context.WithValue(s.ctx, callKey{}, c))
	c.cancel = cancel
	turn := s.admit(req, c)
	go func() {
		if turn != nil {
			<-turn
		}
		o := c.run(ctx, req.params)
		c.yield()
		cancel(nil)
		s.retire(req, c)(o)
	}()
	return nil
}

// admit records a call, and returns what it must wait for, if anything.
func (s *Session) admit(req request, c *call) (turn <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[string(req.id)] = c
	if c.method.ordered {
		done := make(chan struct{})
		c.yield = sync.OnceFunc(func() { close(done) })
		turn, s.lastOrdered = s.lastOrdered, done
	}
	return turn
}

// retire forgets a call, and returns the taker of its last outcome.
func (s *Session) retire(req request, c *call) (settle func(outcome)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls[string(req.id)] == c {
		delete(s.calls, string(req.id))
	}
	settle, c.settle = c.settle, nil
	return settle
}

func (c *call) run(ctx context.Context, params json.RawMessage) (o outcome) {
	log, began := c.session.registry.Log, time.Now()
	defer func() {
		if p := recover(); p != nil {
			log.Error("handler panicked", "method", c.method.name, "panic", p, "stack", string(debug.Stack()))
			o = outcome{err: &Error{
				Code:    protocol.RPCInternalError,
				Message: fmt.Sprintf("internal error in %s: %v", c.method.name, p),
				Hint:    "this is a bug in reins; please report it",
			}}
		}
		log.Debug("call", "method", c.method.name, "took", time.Since(began), "failed", o.err != nil)
	}()
	result, err := c.method.run(ctx, params)
	switch {
	case err == nil:
		return succeed(result)
	case errors.Is(err, ErrCancelled), errors.Is(context.Cause(ctx), ErrCancelled):
		return succeed(okResult{false})
	default:
		return outcome{err: err}
	}
}

func succeed(result any) outcome {
	raw, err := protocol.Marshal(result)
	if err != nil {
		return outcome{err: &Error{Code: protocol.RPCInternalError, Message: "encode the result: " + err.Error()}}
	}
	if t := reflect.TypeOf(result); kindOf(raw) == aNull && t != nil && t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8 {
		raw = []byte("[]")
	}
	return outcome{result: raw}
}
