package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/reins/reins/protocol"
)

// maxBacklog is the size of unread notifications at which the client stops
// reading, and so holds the sender back, unless a call awaits its reply.
const maxBacklog = 4 << 20

// Notification is a message that the core sent of its own accord.
type Notification struct {
	// Method is protocol.NotifyEvent, protocol.NotifyHubChanged or one added later.
	Method string
	// Params are the bytes as sent. For an event they are the envelope as the log stores it.
	Params json.RawMessage
}

// Event decodes a protocol.NotifyEvent notification.
func (n Notification) Event() (protocol.EventEnvelope, error) {
	var envelope protocol.EventEnvelope
	if n.Method != protocol.NotifyEvent {
		return envelope, fmt.Errorf("a %s notification holds no event", n.Method)
	}
	err := envelope.UnmarshalJSON(n.Params)
	return envelope, err
}

// Next waits for the next notification. None is ever dropped, and calls work
// however many are unread. Once the connection has ended, Next returns those
// that had arrived and then ErrClosed.
func (c *Client) Next(ctx context.Context) (Notification, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.backlog) == 0 {
		defer context.AfterFunc(ctx, c.wake)()
	}
	for len(c.backlog) == 0 && c.err == nil && ctx.Err() == nil {
		c.changed.Wait()
	}
	if err := ctx.Err(); err != nil {
		return Notification{}, err
	}
	if len(c.backlog) == 0 {
		return Notification{}, c.err
	}
	n := c.backlog[0]
	c.backlog[0], c.backlog = Notification{}, c.backlog[1:]
	c.backlogBytes -= len(n.Params)
	c.changed.Broadcast()
	return n, nil
}

// NextEvent waits for the next event of an attached thread. It discards other notifications.
func (c *Client) NextEvent(ctx context.Context) (protocol.EventEnvelope, error) {
	for {
		n, err := c.Next(ctx)
		if err != nil {
			return protocol.EventEnvelope{}, err
		}
		if n.Method == protocol.NotifyEvent {
			return n.Event()
		}
	}
}

func (c *Client) wake() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changed.Broadcast()
}

// message is a reply or a notification.
type message struct {
	ID     uint64          `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Error          `json:"error"`
}

func (m message) outcome() (json.RawMessage, error) {
	if m.Error != nil {
		return nil, m.Error
	}
	return m.Result, nil
}

func (c *Client) read() {
	var err error
	for err == nil {
		err = c.readOne()
	}
	if errors.Is(err, io.EOF) {
		_ = c.end(ErrClosed)
		return
	}
	_ = c.end(fmt.Errorf("%w: %w", ErrClosed, err))
}

func (c *Client) readOne() error {
	raw, err := c.transport.Receive()
	if err != nil {
		return err
	}
	var m message
	if err := json.Unmarshal(raw, &m); err != nil {
		return fmt.Errorf("unreadable message: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch reply := c.waiting[m.ID]; {
	case m.Method != "":
		c.backlog = append(c.backlog, Notification{m.Method, m.Params})
		c.backlogBytes += len(m.Params)
		c.changed.Broadcast()
	case reply != nil:
		delete(c.waiting, m.ID)
		reply <- m
	case m.ID == 0 && m.Error != nil: // about the connection, not a call
		return m.Error
	}
	for c.backlogBytes > maxBacklog && len(c.waiting) == 0 && c.err == nil {
		c.changed.Wait()
	}
	return c.err
}
