package connect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/connect/endpoint"
	"github.com/reins/reins/protocol"
)

type snapshotParams struct {
	ThreadID  string `json:"thread_id,omitempty" doc:"default: the session's thread"`
	Workspace string `json:"workspace,omitempty" doc:"default: the thread's"`
	Wait      bool   `json:"wait,omitempty" doc:"first look for local servers and ask every connection"`
}

// snapshot touches the network only if it is told to wait.
func (h *Hub) snapshot(ctx context.Context, p snapshotParams) (protocol.Hub, error) {
	at, err := h.place(ctx, p.ThreadID, p.Workspace)
	if err != nil {
		return protocol.Hub{}, err
	}
	if p.Wait {
		if err := wait(ctx, h.refresh(ctx, at, 0)...); err != nil {
			return protocol.Hub{}, err
		}
	}
	hub := protocol.Hub{Drivers: h.inventory(at.cfg), Packs: at.cfg.Packs, CommandDirs: at.cfg.CommandDirs, DisabledPacks: at.cfg.DisabledPacks}
	if hub.Keys, err = h.keysInForce(ctx, at); err != nil {
		return protocol.Hub{}, err
	}
	for _, c := range h.listed(at.cfg, hub.Keys[protocol.KeyConnection]) {
		hub.Connections = append(hub.Connections, h.entry(c))
	}
	if h.options.Plugins != nil {
		hub.Plugins = h.options.Plugins(at.threadID)
	}
	hub.LastUsedModels, err = h.options.Keys.Keys(scopeLastUsed, "")
	return hub, err
}

func (h *Hub) list(ctx context.Context, p snapshotParams) (protocol.List[protocol.Connection], error) {
	hub, err := h.snapshot(ctx, p)
	return hub.Connections, err
}

// listed gives the connections that are set up, and a local server that is in use without being saved.
func (h *Hub) listed(cfg *config.Config, current string) []Conn {
	conns := h.connections(cfg)
	if _, isListed := findConn(conns, current); !isListed {
		if local, ok := findConn(localConns(cfg), current); ok {
			conns = append(conns, local)
		}
	}
	return conns
}

// inventory describes the drivers, with an offer for each local server that was found.
func (h *Hub) inventory(cfg *config.Config) []protocol.Driver {
	var local []protocol.Offer
	for _, c := range h.discovered(cfg) {
		local = append(local, offer(c.Name, "Running now", c.baseURL()))
	}
	var drivers []protocol.Driver
	for _, driver := range h.drivers {
		entry := driver.Describe()
		if entry.Name == driverCompat {
			entry.Offers = slices.Concat(local, entry.Offers)
		}
		drivers = append(drivers, entry)
	}
	return drivers
}

// entry describes a connection, and holds no secret.
func (h *Hub) entry(c Conn) protocol.Connection {
	report := h.status(c)
	entry := protocol.Connection{
		ID: c.ID, Name: c.Name, Driver: c.Driver, Configuration: c.PublicSettings(),
		ReadyState: report.readyState, Error: report.message(), Live: report.live,
	}
	// Typed with no scheme, a URL's password would not be seen for one.
	for name, value := range entry.Configuration {
		if url, _ := value.(string); fold(name) == "baseurl" && strings.ContainsAny(url, "@?") {
			base, _ := endpoint.Clean(c.baseURL())
			entry.Configuration[name] = base.String()
		}
	}
	if t, err := h.open(c); err == nil {
		known := t.credentials()
		entry.Live.KeyMask, entry.Live.Identity, entry.Live.CatalogName = known.KeyMask, known.Identity, known.CatalogName
		entry.Live.Auth = cmp.Or(known.Auth, entry.Live.Auth)
	}
	return entry
}
