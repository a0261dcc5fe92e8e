package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/reins/reins/client"
	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

type none = struct{}

func connect(t testing.TB, r *rpc.Registry) *client.Client {
	c := client.New(r.Connect())
	t.Cleanup(func() { c.Close() })
	return c
}

func TestUnreadNotificationsHoldTheSenderButNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const total = 300
		note := func(n int) string { return fmt.Sprintf(`{"n": %d, "pad": "%s"}`, n, strings.Repeat("x", 32<<10)) }
		var sent atomic.Int32
		r := rpc.NewRegistry("")
		start := make(chan struct{})
		rpc.Handle(r, "t/flood", "", func(ctx context.Context, _ none) (none, error) {
			go func() {
				<-start
				for n := 0; n < total && rpc.SessionFrom(ctx).Notify("t/note", json.RawMessage(note(n))) == nil; n++ {
					sent.Add(1)
				}
			}()
			return none{}, nil
		})
		c := connect(t, r)
		if err := c.Call(t.Context(), "t/flood", nil, nil); err != nil {
			t.Fatal(err)
		}
		close(start)
		if synctest.Wait(); sent.Load() == total {
			t.Error("the client buffered everything")
		}
		if err := c.Call(t.Context(), "core/ping", nil, nil); err != nil {
			t.Fatal(err)
		}
		for n := range total {
			if got, err := c.Next(t.Context()); err != nil || string(got.Params) != note(n) {
				t.Fatalf("notification %d: got %.20s, %v", n, got.Params, err)
			}
		}
	})
}

func handleWait(r *rpc.Registry) (started, stopped chan struct{}) {
	started, stopped = make(chan struct{}), make(chan struct{})
	rpc.Handle(r, "t/wait", "", func(ctx context.Context, _ none) (none, error) {
		close(started)
		<-ctx.Done()
		close(stopped)
		return none{}, ctx.Err()
	})
	return started, stopped
}

func TestCancellingACallStopsItsHandler(t *testing.T) {
	r := rpc.NewRegistry("")
	started, stopped := handleWait(r)
	c := connect(t, r)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-started; cancel() }()
	if err := c.Call(ctx, "t/wait", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("Call: got %v", err)
	}
	<-stopped
	if _, err := c.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Next: got %v", err)
	}
	if err := c.Call(t.Context(), "core/ping", nil, nil); err != nil {
		t.Errorf("the next call: %v", err)
	}
}

func TestALostConnectionFailsCallsAndKeepsWhatArrived(t *testing.T) {
	r := rpc.NewRegistry("")
	conn := r.Connect()
	rpc.Handle(r, "t/last", "", func(ctx context.Context, _ none) (none, error) {
		return none{}, errors.Join(rpc.SessionFrom(ctx).Notify("t/bye", nil), conn.Close())
	})
	c := client.New(conn)
	if err := c.Call(t.Context(), "t/last", nil, nil); !errors.Is(err, client.ErrClosed) {
		t.Errorf("Call: got %v", err)
	}
	if n, err := c.Next(t.Context()); err != nil || n.Method != "t/bye" {
		t.Errorf("first Next: got %v, %v", n, err)
	}
	if _, err := c.Next(t.Context()); !errors.Is(err, client.ErrClosed) {
		t.Errorf("second Next: got %v", err)
	}
}

func TestErrorsCarryCodeAndHint(t *testing.T) {
	c := connect(t, rpc.NewRegistry(""))
	got, ok := errors.AsType[*client.Error](c.Call(t.Context(), "core/pign", nil, nil))
	if !ok || got.Code != protocol.RPCUnknownMethod || got.Hint != "did you mean 'core/ping'?" || got.Unwrap() != nil {
		t.Errorf("got %#v", got)
	}
	err := c.Call(t.Context(), "core/ping", json.RawMessage(`"`+strings.Repeat("x", protocol.MaxMessageBytes)+`"`), nil)
	if err == nil || err.Error() != "the call to core/ping is over the limit of 32 MiB" {
		t.Errorf("too large: got %v", err)
	}
}

func TestDialSaysWhenNoServerRuns(t *testing.T) {
	home := t.TempDir()
	t.Setenv("REINS_HOME", home)
	if _, err := client.Dial(t.Context(), ""); !errors.Is(err, client.ErrNoServer) || !strings.Contains(err.Error(), home) {
		t.Errorf("without a file: got %v", err)
	}
	stale := fmt.Sprintf(`{"socket":%q}`, filepath.Join(home, "gone"))
	if err := os.WriteFile(filepath.Join(home, client.ServerFile), []byte(stale), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := client.Dial(t.Context(), home); !errors.Is(err, client.ErrNoServer) {
		t.Errorf("after a crash: got %v", err)
	}
}

func BenchmarkCallInProcess(b *testing.B) {
	c := connect(b, rpc.NewRegistry(""))
	for b.Loop() {
		if err := c.Call(b.Context(), "core/ping", nil, nil); err != nil {
			b.Fatal(err)
		}
	}
}
