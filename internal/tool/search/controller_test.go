package search

import (
	"strings"
	"testing"

	"github.com/reins/reins/internal/rpc"
)

func TestWorkspaceFiles(t *testing.T) {
	th := project(t)
	reg := rpc.NewRegistry("test")
	Register(reg, func(threadID string) (string, error) { return th.Path(threadID), nil })
	for params, want := range map[string]string{
		`{"limit":2}`:          `"result":[".github/ci.yml",".gitignore"]`,
		`{"thread_id":"src"}`:  `"result":["b.go","ui/c.tsx"]`,
		`{"thread_id":"gone"}`: `no such file`,
		`{"limit":-1}`:         `out of range`,
	} {
		got := reg.Exchange(t.Context(), []byte(`{"jsonrpc":"2.0","id":1,"method":"workspace/files","params":`+params+`}`))
		if !strings.Contains(string(got), want) {
			t.Errorf("%s: got %s, want %s", params, got, want)
		}
	}
}
