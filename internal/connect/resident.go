package connect

import (
	"context"
	"maps"
	"slices"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/protocol"
)

// Resident is a Driver whose connections keep running, one in each workspace,
// so that it knows their state better than their last report does.
type Resident interface {
	Driver
	// Report gives a connection's state, and starts nothing.
	Report(c Conn) (readyState string, live protocol.Live, err error)
	// Stop ends a connection, which has gone or has new secrets.
	Stop(id string)
}

// resident gives the named driver if it is a Resident, or else nil.
func (h *Hub) resident(name string) Resident {
	for _, d := range h.options.Drivers {
		if r, ok := d.(Resident); ok && d.Describe().Name == name {
			return r
		}
	}
	return nil
}

// placed gives a saved connection as it stands in a workspace. A server in a
// workspace's file steps aside for a provider from the environment.
func (h *Hub) placed(cfg *config.Config, saved config.Connection, fromEnviron []Conn) Conn {
	c := Conn{Connection: saved}
	if h.resident(c.Driver) != nil {
		c.Workspace = cfg.Workspace
		if _, taken := findConn(fromEnviron, c.ID); taken && c.File != h.options.Config.Path() {
			c.ID += "-mcp"
		}
	}
	return c
}

// Residence is the connections of Resident drivers that a thread sees.
type Residence struct {
	Workspace string
	Conns     []Conn
	// Keys are the thread's, over the project's and the kernel's. They are read only if there are Conns.
	Keys map[string]string
}

// Residents describes a thread's place. An empty id or workspace has the defaults of hub/snapshot.
func (h *Hub) Residents(ctx context.Context, threadID, workspace string) (Residence, error) {
	at, err := h.place(ctx, threadID, workspace)
	if err != nil {
		return Residence{}, err
	}
	r := Residence{Workspace: at.cfg.Workspace}
	if !slices.ContainsFunc(at.cfg.Connections, func(c config.Connection) bool { return h.resident(c.Driver) != nil }) {
		return r, nil
	}
	r.Conns = slices.DeleteFunc(h.connections(at.cfg), func(c Conn) bool { return c.Workspace == "" })
	r.Keys = map[string]string{}
	for _, in := range slices.Backward(at.scopes()) {
		keys, err := h.options.Keys.Keys(in.scope, in.owner)
		if err != nil {
			return r, err
		}
		maps.Copy(r.Keys, keys)
	}
	return r, nil
}

// Add is connect/adopt for another controller: it saves a connection, and does not start it.
func (h *Hub) Add(ctx context.Context, threadID string, c Conn) (id string, err error) {
	at, err := h.place(ctx, threadID, "")
	if err != nil {
		return "", err
	}
	id, _, err = h.add(ctx, at, adoptParams{Driver: c.Driver, Name: c.Name, Settings: c.RawSettings, Secrets: c.Secrets})
	return id, err
}

// stopResidents ends a connection in whichever driver runs it.
func (h *Hub) stopResidents(id string) {
	for _, d := range h.options.Drivers {
		if r, ok := d.(Resident); ok {
			r.Stop(id)
		}
	}
}
