package wire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/netip"
	"net/url"
	"time"

	"github.com/reins/reins/internal/provider"
)

const (
	defaultSilence = 5 * time.Minute
	// localFirstByte allows for a server on a laptop, which is silent while it reads the prompt.
	localFirstByte = 15 * time.Minute
	// usageWait is how long a finished reply may take over its usage, and
	// drainWait how long an ended one may take to free its connection.
	usageWait = 10 * time.Second
	drainWait = 500 * time.Millisecond
	// maxStreamBytes bounds a stream with all its framing and keep-alives.
	maxStreamBytes = 512 << 20
)

var errSilent = errors.New("the server went silent")

// watchdog reads a response body, and ends the exchange when no byte comes for too long.
// A healthy stream may last for any length of time.
type watchdog struct {
	body  io.Reader
	timer *time.Timer
	idle  time.Duration
	total int
}

func newWatchdog(route provider.Route, u *url.URL, cancel context.CancelCauseFunc) *watchdog {
	first := defaultSilence
	if isLocal(u) {
		first = localFirstByte
	}
	return &watchdog{
		timer: time.AfterFunc(cmp.Or(route.FirstByte, first), func() { cancel(errSilent) }),
		idle:  cmp.Or(route.Idle, defaultSilence),
	}
}

// Read runs the idle timer only while it waits, so a slow consumer is not taken for a silent server.
func (w *watchdog) Read(p []byte) (int, error) {
	if w.total > 0 {
		w.timer.Reset(w.idle)
	}
	n, err := w.body.Read(p)
	if n > 0 {
		w.stop()
	}
	if w.total += n; w.total > maxStreamBytes {
		return n, errTooLarge
	}
	return n, err
}

func (w *watchdog) expectEnd() { w.idle = min(w.idle, usageWait) }

// drain reads to the end of the body, without which HTTP/1 cannot reuse the connection.
func (w *watchdog) drain() {
	w.timer.Reset(drainWait)
	_, _ = io.Copy(io.Discard, w.body) // a failure costs only the connection
}

func (w *watchdog) stop() { w.timer.Stop() }

func isLocal(u *url.URL) bool {
	addr, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && (addr.IsLoopback() || addr.IsPrivate())
}
