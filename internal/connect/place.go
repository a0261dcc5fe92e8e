package connect

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/rpc"
)

// place is the thread and the workspace that a call is about. There may be no thread.
type place struct {
	threadID, workspace string
	cfg                 *config.Config
}

// place falls back on the session's thread, and on the thread's workspace or the process's.
func (h *Hub) place(ctx context.Context, threadID, workspace string) (place, error) {
	threadID, _ = rpc.ThreadID(ctx, threadID) // having none is fine
	var err error
	if workspace == "" && threadID != "" && h.options.WorkspaceOf != nil {
		if workspace, err = h.options.WorkspaceOf(threadID); err != nil {
			return place{}, fmt.Errorf("find the thread's workspace: %w", err)
		}
	}
	at := place{threadID: threadID, workspace: cmp.Or(workspace, h.options.Workspace)}
	at.cfg, err = h.options.Config.Load(at.workspace)
	return at, err
}

// scoped is where a key lives.
type scoped struct{ scope, owner string }

// scopes lists those in force, the highest-ranking first.
func (at place) scopes() []scoped {
	wide := []scoped{{scopeProject, at.cfg.Workspace}, {scopeKernel, ""}}
	if at.threadID == "" {
		return wide
	}
	return append([]scoped{{scopeSession, at.threadID}}, wide...)
}
