//go:build unix

package headless_test

import (
	"testing"

	"github.com/reins/reins/internal/coretest"
	"github.com/reins/reins/internal/fakemodel"
	"github.com/reins/reins/internal/sandbox"
	"github.com/reins/reins/internal/testenv"
)

func TestADeniedHostCountsThoughItsCommandSucceeds(t *testing.T) {
	testenv.Need(t, "curl")
	if why := sandbox.Probe(testenv.Binary(t)); why != nil {
		testenv.Skip(t, why.Error())
	}
	w := coretest.NewWorld(t)
	w.Model.Add(fakemodel.Call("bash", `{"command":"curl -s --noproxy '' `+w.Model.URL+`/models; true"}`), fakemodel.Say("ok"))
	contains(t, w.Run(1, "exec", "--sandbox", "on", "--fail-on-denied", "go").Stderr, "1 tool call denied:\n  bash connecting to localhost:")
}
