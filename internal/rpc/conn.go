package rpc

import (
	"context"
	"io"
)

// Conn is the client's end of a session. It is the in-process transport as it
// stands; a server copies messages between it and a socket.
type Conn struct {
	s       *Session
	drained chan struct{}
}

// Connect opens a session. The caller must close it.
func (r *Registry) Connect() *Conn {
	s := r.newSession(context.Background())
	s.outbox = make(chan []byte, outboxSize)
	s.signalled = make(chan struct{}, 1)
	s.signals = map[string][]byte{}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions[s] = struct{}{}
	return &Conn{s, make(chan struct{})}
}

// Send starts the calls of one JSON-RPC message and does not wait for them,
// unless the session has too many in flight. A bad message gets an error
// reply; Send fails only with ErrClosed. Do not call it concurrently.
func (c *Conn) Send(message []byte) error {
	return c.s.dispatch(message, func(reply []byte) {
		if reply != nil {
			_ = c.s.send(reply) // a client that has gone needs no reply
		}
	})
}

// SendTooLarge stands for a message that the transport would not hold.
func (c *Conn) SendTooLarge() error { return c.s.send(ErrorReply(TooLarge())) }

// Receive returns the next reply or notification, which holds no newline.
// After Close it returns those already sent, and then io.EOF.
func (c *Conn) Receive() ([]byte, error) {
	for {
		select {
		case message := <-c.s.outbox:
			return message, nil
		case <-c.s.signalled:
			if message := c.s.takeSignal(); message != nil {
				return message, nil
			}
		case <-c.s.ctx.Done():
			select {
			case message := <-c.s.outbox:
				return message, nil
			default:
				return nil, io.EOF
			}
		}
	}
}

// Ready reports whether Receive has a message waiting, so that a writer can put off a flush.
func (c *Conn) Ready() bool { return len(c.s.outbox) > 0 }

// Drain stops the session from taking calls and waits until those in flight
// have been answered, or ctx ends. It cancels parked calls, which nobody can
// answer now. Notifications go on until Close.
func (c *Conn) Drain(ctx context.Context) {
	if c.s.cancelForms() {
		go c.takeSlots()
	}
	select {
	case <-c.drained:
	case <-ctx.Done():
	}
}

func (c *Conn) takeSlots() {
	defer close(c.drained)
	for range maxCalls {
		select {
		case c.s.slots <- struct{}{}:
		case <-c.s.ctx.Done():
			return
		}
	}
}

// Close ends the session and cancels its calls. Turns that it started go on.
func (c *Conn) Close() error {
	c.s.close()
	r := c.s.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, c.s)
	return nil
}

// Exchange answers one message in a session of its own, which can neither be
// notified nor park. The reply is nil if the message held only notifications,
// or if ctx ended first.
func (r *Registry) Exchange(ctx context.Context, message []byte) []byte {
	s := r.newSession(ctx)
	defer s.close()
	replies := make(chan []byte, 1)
	if s.dispatch(message, func(reply []byte) { replies <- reply }) != nil {
		return nil
	}
	select {
	case reply := <-replies:
		return reply
	case <-ctx.Done():
		return nil
	}
}
