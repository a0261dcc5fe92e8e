package search

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reins/reins/internal/rpc"
)

const (
	defaultListed = 20_000
	maxListed     = 100_000
)

type filesParams struct {
	ThreadID string `json:"thread_id,omitempty" doc:"thread whose workspace is listed; default the session's"`
	Limit    int    `json:"limit,omitempty" doc:"most paths to return; default 20000"`
}

// Register adds the controller workspace/files. For a caller that has no
// thread, workspaceOf is given "".
func Register(reg *rpc.Registry, workspaceOf func(threadID string) (string, error)) {
	reg.Namespace("workspace", "The folder that a thread works in.")
	rpc.Handle(reg, "workspace/files", "List the workspace's files, honouring .gitignore.",
		func(ctx context.Context, p filesParams) ([]string, error) {
			if p.Limit < 0 || p.Limit > maxListed {
				return nil, rpc.Fail(fmt.Sprintf("limit %d is out of range", p.Limit), fmt.Sprintf("give a limit from 1 to %d", maxListed))
			}
			threadID, _ := rpc.ThreadID(ctx, p.ThreadID) // it fails only for want of a thread
			root, err := workspaceOf(threadID)
			if err != nil {
				return nil, err
			}
			return Files(ctx, root, cmp.Or(p.Limit, defaultListed))
		})
}
