package rpc_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/reins/reins/internal/rpc"
)

// peer speaks raw JSON-RPC to a session.
type peer struct {
	*rpc.Conn
	t *testing.T
}

func connect(t *testing.T, r *rpc.Registry) peer {
	conn := r.Connect()
	t.Cleanup(func() { conn.Close() })
	return peer{conn, t}
}

func (p peer) send(id int, method, params string) {
	p.t.Helper()
	if err := p.Send(request(id, method, params)); err != nil {
		p.t.Fatal(err)
	}
}

func (p peer) next() reply {
	p.t.Helper()
	message, err := p.Receive()
	if err != nil {
		p.t.Fatal(err)
	}
	return decode[reply](p.t, message)
}

func (p peer) call(method, params string) reply {
	p.t.Helper()
	p.send(99, method, params)
	return p.next()
}

func (p peer) expect(got reply, want string) {
	p.t.Helper()
	if got.String() != want {
		p.t.Errorf("got %s, want %s", got, want)
	}
}

func TestOrderedCallsRunInArrivalOrder(t *testing.T) {
	r := newRegistry()
	var got, want []int
	record := func(_ context.Context, p struct{ N int }) (none, error) {
		got = append(got, p.N)
		return none{}, nil
	}
	rpc.Handle(r, "t/even", "", record, rpc.Ordered)
	rpc.Handle(r, "t/odd", "", record, rpc.Ordered)
	p := connect(t, r)
	p.call("t/panic", "{}") // must not keep its turn
	const calls = 2000
	go func() {
		for n := range calls {
			p.send(n, []string{"t/even", "t/odd"}[n%2], fmt.Sprintf(`{"N":%d}`, n))
		}
	}()
	for n := range calls {
		p.next()
		want = append(want, n)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the order %v", got)
	}
}

func handleSlow(r *rpc.Registry, name string, release <-chan struct{}, options ...rpc.Option) *atomic.Int32 {
	started := new(atomic.Int32)
	rpc.Handle(r, name, "", func(ctx context.Context, _ none) (string, error) {
		started.Add(1)
		select {
		case <-release:
			return "done", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}, options...)
	return started
}

func TestASlowCallBlocksNoOtherAndCanBeCancelled(t *testing.T) {
	r := newRegistry()
	handleSlow(r, "t/slow", nil, rpc.Ordered)
	p := connect(t, r)
	p.send(1, "t/slow", "{}")
	p.expect(p.call("core/ping", "{}"), `{"ok":true}`)

	other := connect(t, r)
	other.expect(other.call("core/cancel", `{"id":1}`), `{"ok":false}`)
	if err := p.Send([]byte(`{"jsonrpc":"2.0","method":"core/cancel","params":{"id":1}}`)); err != nil {
		t.Fatal(err)
	}
	p.expect(p.next(), "-32000 context canceled")
}

func TestCallsInFlightAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, release := newRegistry(), make(chan struct{})
		started := handleSlow(r, "t/slow", release)
		p := connect(t, r)
		go func() {
			for id := range 300 {
				p.send(id, "t/slow", "{}")
			}
		}()
		synctest.Wait()
		if got := started.Load(); got != 256 {
			t.Errorf("%d calls started, want 256", got)
		}
		close(release)
		for range 300 {
			p.expect(p.next(), `"done"`)
		}
	})
}

func TestDrainWaitsForReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, release := newRegistry(), make(chan struct{})
		handleSlow(r, "t/slow", release)
		p := connect(t, r)
		p.send(1, "t/slow", "{}")
		go func() { p.Drain(t.Context()); p.Close() }()
		synctest.Wait()
		close(release)
		p.expect(p.next(), `"done"`)
		if _, err := p.Receive(); !errors.Is(err, io.EOF) {
			t.Errorf("after the reply: got %v, want EOF", err)
		}
	})
}

func TestBroadcastsCoalesce(t *testing.T) {
	r := newRegistry()
	p := connect(t, r)
	for n := range 1000 {
		r.Broadcast("hub/changed", map[string]int{"n": n})
	}
	r.Broadcast("other/changed", nil)
	first, second := p.next(), p.next()
	got := []string{first.Method + string(first.Params), second.Method + string(second.Params)}
	slices.Sort(got)
	if want := []string{`hub/changed{"n":999}`, `other/changed{}`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	p.expect(p.call("core/ping", "{}"), `{"ok":true}`)
}

func TestNotifyWaitsForTheClientUntilItLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, ended := newRegistry(), make(chan error, 1)
		rpc.Handle(r, "t/flood", "", func(ctx context.Context, _ none) (_ none, err error) {
			for err == nil {
				err = rpc.SessionFrom(ctx).Notify("t/tick", json.RawMessage("{\n}"))
			}
			ended <- err
			return none{}, err
		})
		p := connect(t, r)
		p.send(1, "t/flood", "{}")
		synctest.Wait()
		if got := p.next(); len(ended) > 0 || string(got.Params) != "{}" {
			t.Errorf("got %q, with %d senders given up", got.Params, len(ended))
		}
		p.Close()
		if err := <-ended; !errors.Is(err, rpc.ErrClosed) {
			t.Errorf("got %v", err)
		}
	})
}
