// Package connect turns settings into live connections. It holds the drivers,
// tracks what each connection last reported, routes a turn to a model, and
// serves the connect, hub and kv controllers.
//
// Nothing here touches the network until a turn needs a model that cannot be
// worked out without it, or a client asks for connections to be ensured.
package connect

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/connect/catalog"
	"github.com/reins/reins/internal/connect/probe"
	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

// Driver is a kind of backend. Its methods may be called concurrently.
type Driver interface {
	// Describe gives the driver's inventory entry, without any I/O.
	Describe() protocol.Driver
	// Setup checks and completes a new connection, parking for what is
	// missing. It changes c and saves nothing.
	Setup(ctx context.Context, c *Conn) error
	// Login replaces c.Secrets with fresh ones from the user. It saves nothing.
	Login(ctx context.Context, c *Conn) error
	// Ensure starts a connection and reports on it. The report counts even
	// with an error, so that it can say that a sign-in is needed.
	Ensure(ctx context.Context, c Conn) (protocol.Live, error)
}

// Keys stores small values by scope and owner.
type Keys interface {
	Keys(scope, owner string) (map[string]string, error)
	// SetKey removes the key if value is nil.
	SetKey(scope, owner, key string, value *string) error
}

// Options are what a Hub works with.
type Options struct {
	Config  *config.Files
	Keys    Keys
	Environ []string
	// Workspace is the process's, and WorkspaceOf gives a thread's. For a
	// thread that does not exist yet, it gives the process's or "".
	Workspace   string
	WorkspaceOf func(threadID string) (string, error)
	// Drivers are served beside the completion drivers.
	Drivers []Driver
	// Plugins, if set, gives the state that packs have published for a thread.
	Plugins func(threadID string) map[string]json.RawMessage
	Log     *slog.Logger
}

// Hub is every connection of one home. It is safe for concurrent use.
type Hub struct {
	options Options
	drivers []Driver
	catalog catalog.Catalog
	http    *http.Client

	// ctx ends at Close, which waits for work.
	ctx  context.Context
	stop context.CancelFunc
	work sync.WaitGroup

	// saving orders changes to the set of saved connections.
	saving sync.Mutex

	mu     sync.Mutex
	states map[stateKey]*state
	// answering holds the base URLs of the local servers that the last probe found.
	answering map[string]bool
	watchers  map[*rpc.Session]context.CancelFunc
	// announce tells clients of a change, and announcing is true while it is about to.
	announce   func()
	announcing bool
}

// New makes a Hub. It reads no file and starts nothing.
func New(options Options) *Hub {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	h := &Hub{
		options:   options,
		http:      probe.NewClient(),
		states:    map[stateKey]*state{},
		answering: map[string]bool{},
		watchers:  map[*rpc.Session]context.CancelFunc{},
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	h.drivers = slices.Concat(h.completionDrivers(), options.Drivers)
	return h
}

// Close ends every probe and watch, and waits for them.
func (h *Hub) Close() {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	h.work.Wait()
	h.http.CloseIdleConnections()
}

// spawn runs f in the background, unless the hub is closed. The caller holds h.mu.
func (h *Hub) spawn(f func()) bool {
	if h.ctx.Err() != nil {
		return false
	}
	h.work.Go(f)
	return true
}

func (h *Hub) driver(name string) (Driver, error) {
	var names []string
	for _, d := range h.drivers {
		if names = append(names, d.Describe().Name); names[len(names)-1] == name {
			return d, nil
		}
	}
	return nil, Unknown("driver", name, names)
}
