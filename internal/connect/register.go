package connect

import (
	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

// Register adds the hub's controllers, and has changes announced through reg.
func (h *Hub) Register(reg *rpc.Registry) {
	h.mu.Lock()
	h.announce = func() { reg.Broadcast(protocol.NotifyHubChanged, struct{}{}) }
	h.mu.Unlock()

	reg.Namespace("connect", "Connections to model providers.")
	rpc.Handle(reg, "connect/list", "List the connections, and what each last reported.", h.list)
	rpc.Handle(reg, "connect/adopt", "Add a connection, asking for what is missing, and make it current.", h.adopt)
	rpc.Handle(reg, "connect/drop", "Remove a connection and its secrets.", h.drop)
	rpc.Handle(reg, "connect/login", "Sign in again, or give a new key.", h.login)
	rpc.Handle(reg, "connect/logout", "Erase a connection's secrets.", h.logout)

	reg.Namespace("hub", "What slash commands can read.")
	rpc.Handle(reg, "hub/snapshot", "Give the drivers, connections, keys and packs.", h.snapshot)
	rpc.Handle(reg, "hub/watch", "Keep connections and local servers up to date while a picker is open.", h.watch, rpc.Ordered)

	reg.Namespace("kv", "Keys of a thread, a project or the home, such as connection and model.")
	rpc.Handle(reg, "kv/get", "Read a key.", h.getKey, rpc.Ordered)
	rpc.Handle(reg, "kv/set", "Set a key.", h.setKey, rpc.Ordered)
	rpc.Handle(reg, "kv/clear", "Remove a key.", h.clearKey, rpc.Ordered)

	rpc.Handle(reg, "config/update_model_settings", "Save the default model, and the server that has it.", h.updateModelSettings)
}

// done is the result of an action that has no other.
type done struct {
	OK bool `json:"ok"`
}
